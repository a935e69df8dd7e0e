//! A task on the table's own files, as planners draft it.

use itertools::Itertools;

use super::RowOrder;
use crate::collections::Arranged;
use crate::collections::Set;
use crate::error::{Result, error};
use crate::table::config::NOT_FIXED;
use crate::table::{Bucket, LiveFile};

#[derive(Clone)]
pub(crate) struct BucketTask<'a> {
    pub(crate) bucket: &'a Bucket,
    pub(crate) reason: String,
    pub(crate) output_level: i32,
    /// Each group is merged into new files.
    pub(crate) rewrites: Vec<Vec<&'a LiveFile>>,
    /// These only change their level.
    pub(crate) moves: Vec<&'a LiveFile>,
    /// Deletes must stay while they may hide something older.
    pub(crate) keeps_deletes: bool,
    /// `None` if the rows keep their order.
    pub(crate) order: Option<RowOrder>,
}

impl<'a> BucketTask<'a> {
    pub(crate) fn new(bucket: &'a Bucket, output_level: i32, rewrites: Vec<Vec<&'a LiveFile>>, reason: String) -> Self {
        let keeps_deletes = bucket.files.iter().any(|file| file.meta.level > output_level);
        Self { bucket, reason, output_level, rewrites, moves: Vec::new(), keeps_deletes, order: None }
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &'a LiveFile> {
        self.rewrites.iter().flatten().chain(&self.moves).copied()
    }

    /// The bucket's files that stay as they are, or only move.
    pub(crate) fn not_rewritten(&self) -> Vec<&'a LiveFile> {
        let rewritten: Set<&String> = self.rewrites.iter().flatten().map(|file| &file.meta.file_name).collect();
        self.bucket.files.iter().filter(|file| !rewritten.contains(&file.meta.file_name)).collect()
    }
}

/// The `bucket` option may have changed since the files were written, so the files decide.
pub(crate) fn total_buckets(bucket: &Bucket) -> Result<i32> {
    let totals = bucket.files.iter().map(|file| i64::from(file.total_buckets)).arranged().dedup().collect_vec();
    if totals.iter().filter(|total| **total > 0).count() > 1 {
        let disagreement = error!(Unsupported, "its files disagree on the number of buckets: {totals:?}")
            .with_hint("Run lithify rescale on the partition.");
        return Err(disagreement.in_file(&bucket.directory));
    }
    Ok(bucket.files.iter().map(|file| file.total_buckets).max().unwrap_or(NOT_FIXED))
}
