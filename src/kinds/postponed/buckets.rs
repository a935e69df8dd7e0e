//! Rows that wait, unsorted and unread, in a partition's postponed bucket.

use crate::error::{Result, ensure};
use crate::spec::binary_row::BinaryRow;
use crate::table::options::POSTPONE_BUCKET;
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
        const TARGET: &str = "postpone.target-row-num-per-bucket";
        let mut files = self.real_buckets_of(&postponed.partition).flat_map(|bucket| &bucket.files);
        let rows: u64 = postponed.files.iter().map(|file| file.meta.row_count).sum();
        let count = match (files.find(|file| file.total_buckets > 0), self.options().number::<u64>(TARGET)?) {
            (Some(file), _) => file.total_buckets,
            (None, Some(0)) => 0,
            (None, Some(target)) => i32::try_from(rows.div_ceil(target).max(1)).unwrap_or(0),
            (None, None) => self.options().number("postpone.default-bucket-num")?.unwrap_or(1),
        };
        ensure!(count > 0, InvalidInput, "{TARGET} and postpone.default-bucket-num must be above 0");
        Ok(count)
    }

    /// The real buckets of that partition, as a table of fixed buckets.
    pub(crate) fn with_fixed_buckets(&self, postponed: &Bucket) -> Result<Self> {
        let (mut schema, partition) = (self.schema.clone(), &postponed.partition);
        schema.options.insert("bucket".into(), self.buckets_for(postponed)?.to_string());
        Ok(Self {
            schema,
            other_schemas: self.other_schemas.clone(),
            snapshot: self.snapshot.clone(),
            manifests: Vec::new(),
            indexes: self.indexes_in(partition).to_vec(),
            buckets: self.real_buckets_of(partition).cloned().collect(),
            branch: self.branch.clone(),
            jvm: self.jvm.clone(),
            clock: self.clock.clone(),
            folders: self.folders.clone(),
            ..*self
        })
    }
}
