//! Fetches the sizes of many files in few requests.

use super::{Fault, fault};
use crate::collections::{Map, Set};
use crate::error::{ErrorKind, Result};
use crate::io::compiled_once;
use crate::io::{Io, try_join};
use crate::spec::external::is_address;
use crate::spec::paths;

#[derive(Default)]
pub(crate) struct Sizes {
    listed: Set<String>,
    /// The error is the refusal of an external path for which no store was passed.
    known: Map<String, Result<Option<u64>>>,
}

impl Sizes {
    /// Lists each of the table's folders once, and asks for a file itself only where the listing does not tell.
    #[compiled_once(?Send)]
    pub(crate) async fn fetch(&mut self, io: &Io, paths: &[&str]) -> Result<()> {
        let folders = paths.iter().filter(|path| !is_address(path)).filter_map(|path| Some(path.rsplit_once('/')?.0));
        let unlisted: Vec<&str> = folders.filter(|folder| self.listed.insert((*folder).into())).collect();
        let listings = try_join(unlisted.iter().map(|folder| async {
            match io.list(folder).await {
                Err(cause) if cause.kind() == ErrorKind::Unsupported => Ok(Vec::new()),
                listed => listed,
            }
        }));
        for (folder, entries) in unlisted.iter().zip(listings.await?) {
            for entry in entries.into_iter().filter(|entry| entry.bytes.is_some() || entry.is_directory) {
                self.known.insert(paths::join(folder, &entry.name), Ok(entry.bytes));
            }
        }
        let unknown: Vec<&str> = paths.iter().copied().filter(|path| !self.known.contains_key(*path)).collect();
        let sizes = try_join(unknown.iter().map(|path| async {
            match io.size(path).await {
                Err(cause) if cause.kind() != ErrorKind::Unsupported || !is_address(path) => Err(cause),
                size => Ok(size),
            }
        }));
        for (path, size) in unknown.iter().zip(sizes.await?) {
            self.known.insert((*path).into(), size);
        }
        Ok(())
    }

    /// The size of a path that has been fetched; `None` if there is no such file.
    pub(crate) fn of(&self, path: &str) -> Result<Option<u64>> {
        self.known.get(path).cloned().unwrap_or(Ok(None))
    }

    pub(crate) fn fault(&self, path: &str, expected: Option<u64>) -> Option<Fault> {
        match self.of(path) {
            Ok(found) => Fault::of_size(path, found, expected),
            Err(refusal) => Some(fault!(NotChecked, path, "{}", refusal.cause())),
        }
    }
}
