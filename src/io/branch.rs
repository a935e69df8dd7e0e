//! A branch has its own snapshots, schemas, tags, consumers and changelogs, and shares every other file.

use super::Io;
use crate::error::{Error, ErrorKind, Result, ensure};

const MAIN: &str = "main";
const OWN_FOLDERS: [&str; 5] = ["snapshot", "schema", "tag", "consumer", "changelog"];

impl Io {
    /// The same operation's view of a branch: requests for a branch's own files go to that branch's folder.
    pub(crate) fn on_branch(&self, name: &str) -> Result<Self> {
        let is_name = !name.trim().is_empty() && !name.contains(['/', '\\', '\0']);
        ensure!(is_name, InvalidInput, "{name:?} is not a branch's name");
        Ok(Self(self.0.clone(), (name != MAIN).then(|| name.into())))
    }

    /// `None` for `main`.
    pub(crate) fn branch(&self) -> Option<&str> {
        self.1.as_deref()
    }

    /// Where a path lies, relative to the table.
    pub(crate) fn locate(&self, path: &str) -> String {
        let (folder, rest) = path.split_once('/').unwrap_or((path, ""));
        match self.branch() {
            Some(name) if OWN_FOLDERS.contains(&folder) && !rest.contains('/') => {
                format!("branch/branch-{name}/{path}")
            }
            _ => path.into(),
        }
    }

    /// Runs `work` on a branch, so that its errors too name the files where they lie.
    pub(crate) async fn within<T>(&self, branch: Option<&str>, work: impl AsyncFnOnce(Io) -> Result<T>) -> Result<T> {
        let io = self.on_branch(branch.unwrap_or(MAIN))?;
        let relocate = |cause: Error| match cause.file() {
            Some(file) if cause.kind() != ErrorKind::InvalidInput => Some(io.locate(file)),
            file => file.map(Into::into),
        };
        work(io.clone()).await.map_err(|cause| cause.clone().with_file(relocate(cause)))
    }
}
