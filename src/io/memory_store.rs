//! A table held in memory.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Entry;
use super::store::Store;

/// A table held in memory. Clones share their files.
#[derive(Debug, Clone, Default)]
pub struct MemoryStore(Arc<Mutex<BTreeMap<String, Vec<u8>>>>);

impl MemoryStore {
    /// A store with no files.
    pub fn new() -> Self {
        Self::default()
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<String, Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        Ok(self.files().get(path).cloned())
    }

    fn get_range(&self, path: &str, offset: u64, length: usize) -> io::Result<Option<Vec<u8>>> {
        Ok(self.files().get(path).map(|bytes| {
            let rest = usize::try_from(offset).ok().and_then(|start| bytes.get(start..)).unwrap_or_default();
            rest[..length.min(rest.len())].to_vec()
        }))
    }

    fn size(&self, path: &str) -> io::Result<Option<u64>> {
        Ok(self.files().get(path).map(|bytes| bytes.len() as u64))
    }

    fn list(&self, path: &str) -> io::Result<Vec<Entry>> {
        let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
        let mut entries: Vec<Entry> = (self.files().keys().filter_map(|key| key.strip_prefix(&prefix)))
            .map(|rest| rest.split_once('/').map_or(Entry::new(rest, false), |(name, _)| Entry::new(name, true)))
            .collect();
        entries.dedup();
        Ok(entries)
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self.files().insert(path.into(), bytes.to_vec());
        Ok(())
    }

    fn create_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        let mut files = self.files();
        let absent = !files.contains_key(path);
        if absent {
            files.insert(path.into(), bytes.to_vec());
        }
        Ok(absent)
    }

    fn delete(&self, path: &str) -> io::Result<()> {
        self.files().remove(path);
        Ok(())
    }
}
