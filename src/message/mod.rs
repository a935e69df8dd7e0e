//! What writing or executing yields, and committing takes.

mod faulty_field;
mod java;
mod java_rows;
mod json;
pub(crate) mod tagged;

use self::tagged::Tagged;
use crate::collections::Set;
use crate::error::Result;
use crate::plan::origin::Origin;
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::IndexFileMeta;
use crate::spec::manifest::{DataFileMeta, FileKind, ManifestEntry};
use crate::table::TableState;

/// What a write or a compaction task changes in one bucket, once it is committed.
///
/// It serializes to versioned JSON, so it can be stored, or committed by another process.
#[derive(Debug, Clone, PartialEq)]
pub struct CommitMessage {
    /// Java compares partitions by these bytes, so they alone identify the partition.
    pub(crate) partition: BinaryRow,
    /// The partition in readable form, if the message's maker knew the columns' types.
    pub(crate) partition_values: Option<Vec<Tagged>>,
    pub(crate) bucket: i32,
    /// `None` stands for the number of buckets that the table has at the commit.
    pub(crate) total_buckets: Option<i32>,
    /// The newest snapshot when the work began; `None` before the first commit.
    pub(crate) check_from_snapshot: Option<i64>,
    /// The newest schema when the work began. Version 1 states it only for a compaction.
    pub(crate) schema_id: Option<i64>,
    /// `None` in version 1, and in Java's form.
    pub(crate) origin: Option<Origin>,
    /// It came in Java's form, which need not say which snapshot the work began from.
    pub(crate) from_java: bool,
    /// For a task that placed postponed rows, or a write whose keys may change partition: how many messages it gave,
    /// which only make sense together.
    pub(crate) together: Option<u64>,
    pub(crate) data_increment: Increment,
    pub(crate) compact_increment: Increment,
}

/// A file that only moves is both removed and added, at its old level and its new one.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Increment {
    pub(crate) added: Vec<DataFileMeta>,
    pub(crate) removed: Vec<DataFileMeta>,
    pub(crate) changelog: Vec<DataFileMeta>,
    pub(crate) added_indexes: Vec<IndexFileMeta>,
    pub(crate) removed_indexes: Vec<IndexFileMeta>,
}

/// Which of a message's two increments a snapshot commits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Change {
    Append,
    Compaction,
}

impl CommitMessage {
    /// A message that changes nothing yet, for work that begins from this state.
    pub(crate) fn new(table: &TableState, partition: BinaryRow, bucket: i32, total_buckets: i32) -> Result<Self> {
        Ok(Self {
            partition_values: Some(tagged::partition(&table.schema, &partition)?),
            partition,
            bucket,
            total_buckets: Some(total_buckets),
            check_from_snapshot: table.snapshot_id(),
            schema_id: Some(table.schema.id),
            origin: Some(Origin::of(table)),
            from_java: false,
            together: None,
            data_increment: Increment::default(),
            compact_increment: Increment::default(),
        })
    }

    pub(crate) fn id(&self) -> (&BinaryRow, i32) {
        (&self.partition, self.bucket)
    }

    pub(crate) fn increment(&self, change: Change) -> &Increment {
        if change == Change::Append { &self.data_increment } else { &self.compact_increment }
    }

    /// The manifest entries, in Java's order. A moved file is deleted before it is added, or expiry would remove it.
    pub(crate) fn entries(&self, change: Change) -> Vec<ManifestEntry> {
        let Increment { added, removed, .. } = self.increment(change);
        let mut parts = [(FileKind::Add, added), (FileKind::Delete, removed)];
        if change == Change::Compaction || self.increment(change).written().count() < added.len() {
            parts.reverse();
        }
        parts.into_iter().flat_map(|(kind, files)| files.iter().map(move |file| self.entry(kind, file))).collect()
    }

    pub(crate) fn entry(&self, kind: FileKind, file: &DataFileMeta) -> ManifestEntry {
        let partition = self.partition.clone();
        let total_buckets = self.total_buckets.unwrap_or(-1);
        ManifestEntry { kind, partition, bucket: self.bucket, total_buckets, file: file.clone() }
    }
}

impl Increment {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The data files that are new, not just moved.
    pub(crate) fn written(&self) -> impl Iterator<Item = &DataFileMeta> {
        let removed: Set<_> = self.removed.iter().map(|file| &file.file_name).collect();
        self.added.iter().filter(move |file| !removed.contains(&file.file_name))
    }
}
