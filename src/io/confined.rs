//! Keeps every request inside the stores that the user passed, whatever a file of the table names.

use std::io::{self, ErrorKind};

use super::Entry;
use super::store::{Store, StoreUpload};
use crate::spec::external::{is_address, parts};

/// A table's own store, and one for each external path that it may reach.
pub(crate) struct Confined {
    table: Box<dyn Store>,
    external: Vec<(String, Box<dyn Store>)>,
}

impl Confined {
    pub(crate) fn new(table: impl Store + 'static) -> Self {
        Self { table: Box::new(table), external: Vec::new() }
    }

    pub(crate) fn add_external(&mut self, address: String, store: impl Store + 'static) {
        self.external.push((address, Box::new(store)));
        self.external.sort_by_key(|(address, _)| std::cmp::Reverse(parts(address).count()));
    }

    fn serve<T>(&self, path: &str, request: impl FnOnce(&dyn Store, &str) -> io::Result<T>) -> io::Result<T> {
        if path.split(['/', '\\']).any(|name| name == "..") || path.starts_with('\\') {
            return Err(io::Error::new(ErrorKind::InvalidInput, "the path leads outside the table"));
        }
        if !is_address(path) {
            return request(&*self.table, path);
        }
        for (root, store) in &self.external {
            let mut rest = parts(path);
            if is_address(root) && parts(root).all(|part| rest.next() == Some(part)) {
                return request(&**store, &rest.collect::<Vec<_>>().join("/"));
            }
        }
        Err(io::Error::new(ErrorKind::Unsupported, "it is at an external path, and no store was given for that"))
    }
}

impl Store for Confined {
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        self.serve(path, |store, path| store.get(path))
    }

    fn get_at_most(&self, path: &str, most_bytes: u64) -> io::Result<Option<Vec<u8>>> {
        self.serve(path, |store, path| store.get_at_most(path, most_bytes))
    }

    fn get_range(&self, path: &str, offset: u64, length: usize) -> io::Result<Option<Vec<u8>>> {
        self.serve(path, |store, path| store.get_range(path, offset, length))
    }

    fn size(&self, path: &str) -> io::Result<Option<u64>> {
        self.serve(path, |store, path| store.size(path))
    }

    fn list(&self, path: &str) -> io::Result<Vec<Entry>> {
        self.serve(path, |store, path| store.list(path))
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self.serve(path, |store, path| store.put(path, bytes))
    }

    fn create_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        self.serve(path, |store, path| store.create_if_absent(path, bytes))
    }

    fn ensure_can_commit(&self) -> io::Result<()> {
        self.table.ensure_can_commit()
    }

    fn delete(&self, path: &str) -> io::Result<()> {
        self.serve(path, |store, path| store.delete(path))
    }

    fn upload(&self, path: &str) -> io::Result<Option<Box<dyn StoreUpload>>> {
        self.serve(path, |store, path| store.upload(path))
    }
}
