//! Rows that wait, unsorted and unread, in a partition's postponed bucket.

use crate::error::Result;
use crate::spec::binary_row::BinaryRow;
use crate::table::config::POSTPONE_BUCKET;
use crate::table::{Bucket, TableState};

impl Bucket {
    pub(crate) fn is_postponed(&self) -> bool {
        self.number == POSTPONE_BUCKET
    }
}

impl TableState {
    /// All but the postponed ones.
    pub(crate) fn real_buckets(&self) -> impl Iterator<Item = &Bucket> {
        self.buckets.iter().filter(|bucket| !bucket.is_postponed())
    }

    pub(crate) fn real_buckets_of<'a>(&'a self, partition: &'a BinaryRow) -> impl Iterator<Item = &'a Bucket> {
        self.real_buckets().filter(move |bucket| bucket.partition == *partition)
    }

    /// How many real buckets the partition of a postponed bucket has, or is to get.
    pub(crate) fn buckets_for(&self, postponed: &Bucket) -> Result<i32> {
        let mut files = self.real_buckets_of(&postponed.partition).flat_map(|bucket| &bucket.files);
        let stored = files.find(|file| file.total_buckets > 0).map(|file| file.total_buckets);
        let rows: u64 = postponed.files.iter().map(|file| file.meta.row_count).sum();
        self.config().compaction.postponed.bucket_count(stored, rows)
    }

    /// The table with only the real buckets of one partition.
    pub(super) fn narrowed_to(&self, partition: &BinaryRow) -> Self {
        Self {
            indexes: self.indexes_in(partition).to_vec(),
            buckets: self.real_buckets_of(partition).cloned().collect(),
            ..self.emptied()
        }
    }
}
