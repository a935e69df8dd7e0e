//! What an operation asks of its host, and what the host answers.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{HttpRequest, HttpResponse, StoreAccess};

/// Ties a [`Response`] to its request, within one operation.
pub type RequestId = u32;

/// A request, and the store that it is for.
#[derive(Debug)]
#[non_exhaustive]
pub struct Call {
    /// To be given back with the response.
    pub id: RequestId,
    /// The store to ask.
    pub target: Target,
    /// What to ask it.
    pub request: Request,
}

/// One of a host's stores.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    /// The table's own.
    Table,
    /// The one for the address at this index of [`Setting::external`](super::Setting::external).
    External(usize),
    /// The one that [`Request::Open`] last put into this slot.
    Opened(usize),
}

/// The most that an operation does to its store.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Intent {
    /// It changes nothing.
    #[default]
    Read,
    /// It writes or deletes files.
    Write,
    /// It also relies on an atomic [`Request::CreateIfAbsent`].
    Commit,
}

/// Something for a store to do.
///
/// Paths are relative to the store's root, with `/` between folders, and never lead out of it. A write must be durable
/// when it is answered, and a reader must never see part of one.
#[derive(Debug)]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Request {
    /// Reads a whole metadata file. Answer `Bytes` or `NotFound`; or `Unsupported` for more than 256 MiB.
    Get { path: String },
    /// Reads `length` bytes from `offset`, or fewer where the file ends. Answer `Bytes` or `NotFound`.
    GetRange { path: String, offset: u64, length: usize },
    /// Answer `Size` or `NotFound`.
    Size { path: String },
    /// Lists what lies directly inside a folder. Answer `Entries`, with none if there is no such folder.
    List { path: String },
    /// Writes a file, replacing any that is there. Answer `Done`, as for all below.
    Put { path: String, bytes: Bytes },
    /// Adds a part to an upload, or begins one. Parts come one at a time; all but the last are of 5 MiB.
    PutPart { path: String, bytes: Bytes },
    /// Makes an upload's parts visible as one file.
    Complete { path: String },
    /// Drops an upload, if there is one.
    Abort { path: String },
    /// Writes a file in one atomic step, or answers `AlreadyExists`. Commits rest on this.
    CreateIfAbsent { path: String, bytes: Bytes },
    /// Removes a file. A missing one is no error.
    Delete { path: String },
    /// Removes an empty folder. A missing one is no error, so a store without folders does nothing.
    DeleteFolder { path: String },
    /// Lets this much time pass.
    Wait { millis: u32 },
    /// Makes sure that the store can write and, if `commits`, create a file atomically. It stands for the [`Intent`]
    /// where the store or the work is not known at the first step.
    Prepare { commits: bool },
    /// Opens a store in the slot that the target names, in place of any that is there. It is for a catalog's table, or
    /// for the Iceberg metadata that a table keeps in its warehouse.
    Open(StoreAccess),
    /// Asks a catalog, whatever the target. Answer `Http`, or `Failed` if no reply came.
    Http(HttpRequest),
}

impl Request {
    pub(super) fn path_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Get { path }
            | Self::GetRange { path, .. }
            | Self::Size { path }
            | Self::List { path }
            | Self::Put { path, .. }
            | Self::PutPart { path, .. }
            | Self::Complete { path }
            | Self::Abort { path }
            | Self::CreateIfAbsent { path, .. }
            | Self::Delete { path }
            | Self::DeleteFolder { path } => Some(path),
            Self::Wait { .. } | Self::Prepare { .. } | Self::Open(_) | Self::Http(_) => None,
        }
    }
}

/// A store's answer. Each [`Request`] names those that fit it, and any may get `Failed` or `Unsupported`.
#[derive(Debug)]
pub enum Response {
    /// It was carried out.
    Done,
    /// What was read.
    Bytes(Bytes),
    /// A file's size in bytes.
    Size(u64),
    /// A folder's files and folders, in any order.
    Entries(Vec<Entry>),
    /// A catalog's reply.
    Http(HttpResponse),
    /// There is no such file.
    NotFound,
    /// The file was there already, and is unchanged.
    AlreadyExists,
    /// The store's error, which becomes the operation's [source](std::error::Error::source). A write may have happened
    /// all the same.
    Failed(Box<dyn std::error::Error + Send + Sync>),
    /// The store never does this, as a web server never lists. Nothing happened.
    Unsupported(Box<dyn std::error::Error + Send + Sync>),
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    /// Checking a table. Snapshots and tags are counted or, in a deep check, records.
    Validate,
    /// Deleting files, which are counted in place of records.
    Remove,
    /// Reading a table's history. Snapshots are counted.
    History,
    /// Looking at many tables, which are counted.
    Status,
}

/// How far the current phase has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Progress {
    /// What the operation is doing.
    pub phase: Phase,
    /// What has been handled so far in this phase: records, unless the phase says otherwise.
    pub done: u64,
    /// What there is to handle in this phase; zero where that is not known.
    pub total: u64,
}
