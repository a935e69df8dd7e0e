//! What an erasure may give up, and what it reports.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::holders::Holders;

/// What may go with the rows. By default a tag, branch or consumer that holds a copy stops the erasure.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct EraseOptions {
    /// Deletes the tags that hold a copy.
    pub(super) drop_tags: bool,
    /// Deletes the other branches that hold one.
    pub(super) drop_branches: bool,
    /// Deletes the consumers that have yet to read a snapshot which must go.
    pub(super) drop_consumers: bool,
    /// An orphan that holds a copy is removed only from this age on, since a writer may yet commit it. The default is a day.
    #[serde(rename = "olderThanMillis", deserialize_with = "crate::maintain::age_in_millis")]
    #[cfg_attr(test, ts(rename = "olderThanMillis", as = "Option<u64>"))]
    pub(super) older_than: Option<Duration>,
    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub(super) memory_bytes: Option<u64>,
    /// Only reports what would go.
    pub(crate) dry_run: bool,
}

impl EraseOptions {
    /// Deletes the tags that hold a copy.
    pub fn drop_tags(self, drop_tags: bool) -> Self {
        Self { drop_tags, ..self }
    }

    /// Deletes the other branches that hold a copy.
    pub fn drop_branches(self, drop_branches: bool) -> Self {
        Self { drop_branches, ..self }
    }

    /// Deletes the consumers that have yet to read a snapshot which must go.
    pub fn drop_consumers(self, drop_consumers: bool) -> Self {
        Self { drop_consumers, ..self }
    }

    /// An orphan that holds a copy is removed only from this age on, since a writer may yet commit it. The default is a day.
    pub fn older_than(self, age: Duration) -> Self {
        Self { older_than: Some(age), ..self }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }

    /// Only reports what would go.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What went with the rows or, in a dry run, would go. After a real run, no stored file holds a copy.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Erased {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// The table's rows that matched. There may be copies of rows that were deleted earlier too.
    pub rows: u64,
    /// The stored files that held a copy, manifests among them.
    pub files: u64,
    /// How many snapshots expired. A dry run does not count those that the erasure itself makes.
    pub snapshots: u64,
    /// How many long-lived changelogs expired.
    pub changelogs: u64,
    /// The tags that were deleted.
    pub tags: Vec<String>,
    /// The branches that were deleted.
    pub branches: Vec<String>,
    /// The consumers that were deleted.
    pub consumers: Vec<String>,
    /// The paths of the files that held a copy although no snapshot named them.
    pub orphans: Vec<String>,
    /// How many data files were searched.
    pub files_scanned: u64,
    /// The newest snapshot.
    pub snapshot: Option<i64>,
}

impl Erased {
    pub(super) fn of(found: &Holders, rows: u64, dry_run: bool) -> Self {
        Self {
            dry_run,
            rows,
            files: found.files,
            snapshots: found.snapshots,
            changelogs: found.changelogs,
            tags: found.tags.clone(),
            branches: found.branches.clone(),
            consumers: found.consumers.clone(),
            orphans: found.orphans.iter().map(|orphan| orphan.path.clone()).collect(),
            files_scanned: 0,
            snapshot: found.newest_snapshot,
        }
    }
}
