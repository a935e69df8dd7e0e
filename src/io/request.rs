//! What an operation asks of its host, and what the host answers.

use bytes::Bytes;
use serde::Serialize;

pub(crate) type RequestId = u32;

/// Paths are relative to the table, with `/` between folders.
#[derive(Debug)]
pub(crate) enum Request {
    Get {
        path: String,
    },
    GetRange {
        path: String,
        offset: u64,
        length: usize,
    },
    Size {
        path: String,
    },
    List {
        path: String,
    },
    Put {
        path: String,
        bytes: Bytes,
    },
    /// Parts come in order, one at a time; all but the last are of equal size.
    PutPart {
        path: String,
        bytes: Bytes,
    },
    Complete {
        path: String,
    },
    Abort {
        path: String,
    },
    CreateIfAbsent {
        path: String,
        bytes: Bytes,
    },
    Delete {
        path: String,
    },
    Wait {
        millis: u32,
    },
}

#[derive(Debug)]
pub(crate) enum Response {
    Done,
    Bytes(Bytes),
    Size(u64),
    Entries(Vec<Entry>),
    NotFound,
    AlreadyExists,
    /// For a write, the outcome is unknown: it may have happened all the same.
    Failed(String),
    /// The store never does this, as a web server never lists. Nothing happened.
    Unsupported(String),
}

/// A file or folder directly inside a listed folder.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The name, without the listed folder's path.
    pub name: String,
    /// Whether it is a folder.
    pub is_directory: bool,
    /// A file's size, if the listing tells it.
    pub bytes: Option<u64>,
    /// When a file was last written, in milliseconds since 1970. Without it, `clean` cannot tell the file's age.
    pub modified_millis: Option<i64>,
}

impl Entry {
    /// An entry for [`Store::list`](crate::Store::list) to return.
    pub fn new(name: impl Into<String>, is_directory: bool) -> Self {
        Self { name: name.into(), is_directory, bytes: None, modified_millis: None }
    }

    /// Adds the file's size.
    #[must_use]
    pub fn with_bytes(self, bytes: u64) -> Self {
        Self { bytes: Some(bytes), ..self }
    }

    /// Adds when the file was last written.
    #[must_use]
    pub fn with_modified_millis(self, millis: i64) -> Self {
        Self { modified_millis: Some(millis), ..self }
    }
}

/// The stage that an operation has reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// Reading rows for the caller.
    Read,
    /// Taking rows from the caller.
    Write,
    /// Merging old files into new ones.
    Rewrite,
    /// Reading old and new files back to compare them.
    Verify,
    /// Writing manifests and the snapshot.
    Commit,
    /// Checking a table. Records are counted once data files are read.
    Validate,
    /// Deleting files, which are counted in place of records.
    Remove,
}

/// How far the current phase has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// The stage.
    pub phase: Phase,
    /// Records handled so far in this phase.
    pub done: u64,
    /// Records to handle in this phase; zero where that is not known.
    pub total: u64,
}
