//! The kinds of tables and buckets. Each stage matches on one of these, and calls into `crate::kinds`.

use super::Options;
use crate::error::Result;
use crate::spec::schema::Schema;

/// The number of the bucket in which a partition's postponed rows wait.
pub(crate) const POSTPONE_BUCKET: i32 = -2;
/// What Paimon stores as the number of buckets where that is not fixed.
pub(crate) const NOT_FIXED: i32 = -1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TableKind {
    /// A table with a primary key.
    Keyed,
    /// A table without a primary key, each of whose files holds whole rows.
    Append,
    /// An append table with data evolution, in which several files each hold some columns of the same rows.
    Evolution,
}

/// How one bucket's files are read and compacted: as the table's kind says, unless they are postponed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum BucketKind {
    Keyed,
    Append,
    Evolution,
    /// The unsorted rows of a keyed table that have not been assigned to a real bucket yet.
    Postponed,
}

/// How rows are spread over the buckets of a partition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BucketMode {
    /// Rows go to one of so many buckets, by their bucket key.
    Fixed(i32),
    /// A hash index records the bucket of each key.
    Dynamic,
    /// Dynamic buckets whose primary key lacks a partition column, so that a key may move between partitions.
    CrossPartition,
    /// An append table that puts all rows in bucket 0.
    Unaware,
    /// Writers leave rows in the postponed bucket, and a compaction assigns them to real ones.
    Postponed,
    /// A number that Java rejects. Stored files can still be read and compacted.
    Invalid(i32),
}

impl TableKind {
    pub(super) fn of(options: Options) -> Self {
        if !options.0.is_append() {
            Self::Keyed
        } else if options.is("data-evolution.enabled", "true") {
            Self::Evolution
        } else {
            Self::Append
        }
    }

    pub(crate) fn has_primary_key(self) -> bool {
        match self {
            Self::Keyed => true,
            Self::Append | Self::Evolution => false,
        }
    }

    pub(crate) fn of_bucket(self, number: i32) -> BucketKind {
        match self {
            Self::Keyed if number == POSTPONE_BUCKET => BucketKind::Postponed,
            Self::Keyed => BucketKind::Keyed,
            Self::Append => BucketKind::Append,
            Self::Evolution => BucketKind::Evolution,
        }
    }
}

impl BucketMode {
    pub(super) fn of(options: Options) -> Result<Self> {
        Ok(Self::from_total(options.0, options.number("bucket")?.unwrap_or(NOT_FIXED)))
    }

    /// The mode that an entry of a manifest, or a message, was written under.
    pub(crate) fn from_total(schema: &Schema, total_buckets: i32) -> Self {
        let crosses_partitions = || schema.partition_keys.iter().any(|key| !schema.primary_keys.contains(key));
        match total_buckets {
            1.. => Self::Fixed(total_buckets),
            NOT_FIXED if schema.is_append() => Self::Unaware,
            NOT_FIXED if crosses_partitions() => Self::CrossPartition,
            NOT_FIXED => Self::Dynamic,
            POSTPONE_BUCKET => Self::Postponed,
            _ => Self::Invalid(total_buckets),
        }
    }

    /// The number that manifests and messages store for it.
    pub(crate) fn total(self) -> i32 {
        match self {
            Self::Fixed(count) | Self::Invalid(count) => count,
            Self::Dynamic | Self::CrossPartition | Self::Unaware => NOT_FIXED,
            Self::Postponed => POSTPONE_BUCKET,
        }
    }

    pub(crate) fn fixed_count(self) -> Option<i32> {
        if let Self::Fixed(count) = self { Some(count) } else { None }
    }
}
