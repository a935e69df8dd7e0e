//! Learns the sizes of many files in few requests.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{ErrorKind, Result};
use crate::io::{Io, try_join};

#[derive(Default)]
pub(crate) struct Sizes {
    listed: BTreeSet<String>,
    known: BTreeMap<String, Option<u64>>,
}

impl Sizes {
    /// Lists each folder once, and asks for a file itself only where the listing does not tell.
    pub(crate) async fn learn(&mut self, io: &Io, paths: &[&str]) -> Result<()> {
        let folders = paths.iter().filter_map(|path| Some(path.rsplit_once('/')?.0));
        let unlisted: Vec<&str> = folders.filter(|folder| self.listed.insert((*folder).into())).collect();
        let listings = try_join(unlisted.iter().map(|folder| async {
            match io.list(folder).await {
                Err(cause) if cause.kind() == ErrorKind::Unsupported => Ok(Vec::new()),
                listed => listed,
            }
        }));
        for (folder, entries) in unlisted.iter().zip(listings.await?) {
            let told = entries.into_iter().filter(|entry| entry.bytes.is_some() || entry.is_directory);
            self.known.extend(told.map(|entry| (format!("{folder}/{}", entry.name), entry.bytes)));
        }
        let unknown: Vec<&str> = paths.iter().copied().filter(|path| !self.known.contains_key(*path)).collect();
        let sizes = try_join(unknown.iter().map(|path| io.size(path))).await?;
        self.known.extend(unknown.into_iter().map(String::from).zip(sizes));
        Ok(())
    }

    /// For a path that has been learnt; `None` if there is no such file.
    pub(crate) fn of(&self, path: &str) -> Option<u64> {
        self.known.get(path).copied().flatten()
    }
}
