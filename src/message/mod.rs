//! What writing or executing yields, and committing takes.

pub(crate) mod json;

use crate::format::binary_row::BinaryRow;
use crate::format::manifest::{DataFileMeta, FileKind, ManifestEntry};

/// What a write or a compaction task changes in one bucket, once it is committed.
///
/// It serializes to versioned JSON, so it can be stored, or committed by another process.
#[derive(Debug, Clone, PartialEq)]
pub struct CommitMessage {
    pub(crate) partition: BinaryRow,
    pub(crate) bucket: i32,
    pub(crate) total_buckets: i32,
    /// The newest snapshot when the work began; `None` before the first commit.
    pub(crate) check_from_snapshot: Option<i64>,
    /// The schema that a compaction was planned under; `None` for a write.
    pub(crate) schema_id: Option<i64>,
    pub(crate) data_increment: DataIncrement,
    pub(crate) compact_increment: CompactIncrement,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct DataIncrement {
    pub(crate) new_files: Vec<DataFileMeta>,
}

/// A file that only moves is on both sides, at its old level and its new one.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct CompactIncrement {
    pub(crate) compact_before: Vec<DataFileMeta>,
    pub(crate) compact_after: Vec<DataFileMeta>,
}

impl CommitMessage {
    pub(crate) fn is_compaction(&self) -> bool {
        self.compact_increment != CompactIncrement::default()
    }

    pub(crate) fn added(&self) -> impl Iterator<Item = &DataFileMeta> {
        self.data_increment.new_files.iter().chain(&self.compact_increment.compact_after)
    }

    /// A moved file is deleted before it is added, or expiry would remove it.
    pub(crate) fn entries(&self) -> impl Iterator<Item = ManifestEntry> {
        let parts = [
            (FileKind::Add, &self.data_increment.new_files),
            (FileKind::Delete, &self.compact_increment.compact_before),
            (FileKind::Add, &self.compact_increment.compact_after),
        ];
        let files = parts.into_iter().flat_map(|(kind, files)| files.iter().map(move |file| (kind, file)));
        files.map(|(kind, file)| ManifestEntry {
            kind,
            partition: self.partition.clone(),
            bucket: self.bucket,
            total_buckets: self.total_buckets,
            file: file.clone(),
        })
    }
}
