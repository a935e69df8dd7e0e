//! What executing a task yields, and committing takes.

use crate::format::binary_row::BinaryRow;
use crate::format::manifest::{DataFileMeta, FileKind, ManifestEntry};

/// The change to one bucket.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct CommitMessage {
    pub(crate) partition: BinaryRow,
    pub(crate) bucket: i32,
    pub(crate) total_buckets: i32,
    pub(crate) compact_increment: CompactIncrement,
}

/// A file that only moves is on both sides, at its old level and its new one.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct CompactIncrement {
    pub(crate) compact_before: Vec<DataFileMeta>,
    pub(crate) compact_after: Vec<DataFileMeta>,
}

impl CommitMessage {
    /// Deletions first: expiry would otherwise remove a file that only moved.
    pub(crate) fn entries(&self) -> impl Iterator<Item = ManifestEntry> {
        let before = self.compact_increment.compact_before.iter().map(|file| (FileKind::Delete, file));
        let after = self.compact_increment.compact_after.iter().map(|file| (FileKind::Add, file));
        before.chain(after).map(|(kind, file)| ManifestEntry {
            kind,
            partition: self.partition.clone(),
            bucket: self.bucket,
            total_buckets: self.total_buckets,
            file: file.clone(),
        })
    }
}
