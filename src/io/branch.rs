//! A branch has its own snapshots, schemas, tags, consumers and changelogs, and shares every other file.

use super::Io;
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::spec::paths::{self, MAIN_BRANCH};

impl Io {
    /// The same operation's view of a branch: requests for a branch's own files go to that branch's folder.
    pub(crate) fn on_branch(&self, name: &str) -> Result<Self> {
        let is_name = !name.trim().is_empty() && !name.contains(['/', '\\', '\0']);
        ensure!(is_name, InvalidInput, "{name:?} is not a branch's name");
        Ok(Self(self.0.clone(), (name != MAIN_BRANCH).then(|| name.into())))
    }

    /// `None` for `main`.
    pub(crate) fn branch(&self) -> Option<&str> {
        self.1.as_deref()
    }

    /// Where a path lies, relative to the table.
    pub(crate) fn locate(&self, path: &str) -> String {
        self.branch().map_or_else(|| path.into(), |name| paths::on_branch(name, path))
    }

    /// Makes an error name a branch's file where it lies. A file in the caller's input is left as it is.
    pub(super) fn with_file_located(&self, cause: Error) -> Error {
        match cause.file().filter(|_| cause.kind() != ErrorKind::InvalidInput).map(|file| self.locate(file)) {
            Some(file) => cause.with_file(Some(file)),
            None => cause,
        }
    }
}
