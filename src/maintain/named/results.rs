//! What listing, making and deleting tags and branches report.

use serde::Serialize;

use crate::note::{Note, messages_of};
use crate::spec::snapshot::Snapshot;
use crate::spec::tag::TagEnd;

/// One tag.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TagInfo {
    /// Its name.
    pub name: String,
    /// The snapshot that it keeps.
    pub snapshot: i64,
    /// When that was committed, in milliseconds since 1970.
    pub commit_time_millis: i64,
    /// When the tag may expire, on the wall clock of the table's writers; `None` if it stays.
    pub expires_local_millis: Option<i64>,
}

/// The tag that was made or, in a dry run, would be.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CreatedTag {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// False if the snapshot had this tag already.
    pub is_new: bool,
    /// The tag.
    #[serde(flatten)]
    pub tag: TagInfo,
}

/// The branch that was made or, in a dry run, would be.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CreatedBranch {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// Its name.
    pub name: String,
    /// The tag of `main` that it begins at; `None` if it is empty.
    pub tag: Option<TagInfo>,
}

/// What deleting a tag or a branch removed or, in a dry run, would remove.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Deleted {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// How many files were removed, its own included.
    pub files: u64,
    /// The size of those files.
    pub bytes: u64,
    /// Their paths, relative to the table.
    pub paths: Vec<String>,
    /// What else to know.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

impl TagInfo {
    pub(super) fn of(name: &str, tag: &Snapshot) -> Self {
        let expires_local_millis = if let TagEnd::At(millis) = TagEnd::of(tag) { Some(millis) } else { None };
        Self { name: name.into(), snapshot: tag.id, commit_time_millis: tag.time_millis, expires_local_millis }
    }
}

impl Deleted {
    pub(super) fn new(dry_run: bool, paths: Vec<String>, bytes: u64, note_details: Vec<Note>) -> Self {
        Self { dry_run, files: paths.len() as u64, bytes, paths, notes: messages_of(&note_details), note_details }
    }
}
