//! What `history` reports.

use serde::Serialize;

use crate::note::Note;

/// A branch's past.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct History {
    /// Oldest first. They include the expired snapshots that a tag keeps.
    pub snapshots: Vec<SnapshotInfo>,
    /// The table's other branches, which include `main` if this is the history of another.
    pub branches: Vec<BranchInfo>,
    /// What is left out, and why.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

/// One commit, and the table as it left it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SnapshotInfo {
    /// The snapshot's id.
    pub snapshot: i64,
    /// The schema that it was committed with.
    pub schema_id: i64,
    /// `APPEND`, `COMPACT`, `OVERWRITE` or `ANALYZE`.
    pub commit_kind: String,
    /// In milliseconds since 1970.
    pub commit_time_millis: i64,
    /// The name that its writer gave itself.
    pub commit_user: String,
    /// The tags on it, by name.
    pub tags: Vec<String>,
    /// If so, it can be read only by one of its tags.
    pub has_expired: bool,
    /// `None` if its manifests cannot be read.
    pub contents: Option<Contents>,
    /// `None` if the commit's own manifests cannot be read.
    pub changes: Option<Changes>,
}

/// The live data files of a snapshot.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Contents {
    /// The files, summed.
    #[serde(flatten)]
    pub sums: FileSums,
    /// The records that are known to be retractions or in deletion vectors.
    pub deleted_records: u64,
}

/// What a commit did to the data files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Changes {
    /// The new files.
    pub added: FileSums,
    /// The files that left the table.
    pub removed: FileSums,
    /// The files that only changed their level.
    pub moved: FileSums,
}

/// Sums over some data files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct FileSums {
    /// How many there are.
    pub files: u64,
    /// The size of those files.
    pub bytes: u64,
    /// Their stored records.
    pub records: u64,
}

/// Another branch of the same table.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BranchInfo {
    /// Its name.
    pub name: String,
    /// Its newest snapshot; `None` before its first commit.
    pub snapshot: Option<i64>,
    /// The newest snapshot that both branches still have, if there is one.
    pub shared_snapshot: Option<i64>,
}
