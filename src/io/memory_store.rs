//! A table held in memory.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Entry;
use super::blocking::now_millis;
use super::store::Store;

/// A table held in memory. Clones share their files.
#[derive(Debug, Clone, Default)]
pub struct MemoryStore(Arc<Mutex<BTreeMap<String, File>>>);

#[derive(Debug)]
struct File {
    bytes: Vec<u8>,
    modified_millis: i64,
}

impl File {
    fn new(bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec(), modified_millis: now_millis() }
    }
}

impl MemoryStore {
    /// A store with no files.
    pub fn new() -> Self {
        Self::default()
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<String, File>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.files().get(path).map(|file| file.bytes.clone()))
    }

    fn get_range(&self, path: &str, offset: u64, length: usize) -> io::Result<Option<Vec<u8>>> {
        Ok(self.files().get(path).map(|File { bytes, .. }| {
            let rest = usize::try_from(offset).ok().and_then(|start| bytes.get(start..)).unwrap_or_default();
            rest[..length.min(rest.len())].to_vec()
        }))
    }

    fn size(&self, path: &str) -> io::Result<Option<u64>> {
        Ok(self.files().get(path).map(|file| file.bytes.len() as u64))
    }

    fn list(&self, path: &str) -> io::Result<Vec<Entry>> {
        let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
        let describe = |(key, file): (&String, &File)| {
            let rest = key.strip_prefix(&prefix)?;
            Some(match rest.split_once('/') {
                Some((name, _)) => Entry::new(name, true),
                None => Entry::new(rest, false)
                    .with_bytes(file.bytes.len() as u64)
                    .with_modified_millis(file.modified_millis),
            })
        };
        let mut entries: Vec<Entry> = self.files().range(prefix.clone()..).map_while(describe).collect();
        entries.dedup();
        Ok(entries)
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self.files().insert(path.into(), File::new(bytes));
        Ok(())
    }

    fn create_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        let mut files = self.files();
        let absent = !files.contains_key(path);
        if absent {
            files.insert(path.into(), File::new(bytes));
        }
        Ok(absent)
    }

    fn delete(&self, path: &str) -> io::Result<()> {
        self.files().remove(path);
        Ok(())
    }
}
