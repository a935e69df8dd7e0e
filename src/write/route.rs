//! Sends each row to Java's partition and bucket.

use crate::collections::Map;
use crate::column::Records;
use crate::error::{Result, ensure, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::java_hash::{hive_hash, polynomial, row_hash};
use crate::table::TableSchema;
use crate::table::config::BucketMode;
use crate::table::config::POSTPONE_BUCKET;
use crate::table::config::writing::BucketFunction;

/// The rows of a batch, by partition and bucket.
pub(crate) type Routes = Map<(BinaryRow, i32), Vec<usize>>;

pub(crate) struct Router<'a> {
    schema: &'a TableSchema,
    partition: Vec<usize>,
    pub(crate) bucket_key: &'a [usize],
    /// It is 1 for dynamic buckets, which are chosen afterwards.
    bucket_count: i32,
    /// The number of the bucket, if there is just one.
    only_bucket: i32,
    function: BucketFunction,
}

impl<'a> Router<'a> {
    /// `buckets` is the table's own mode, unless the rows are for a partition that has another.
    pub(crate) fn new(schema: &'a TableSchema, buckets: BucketMode) -> Result<Self> {
        let key = schema.config().writing.bucket_key.as_ref()?;
        let bucket_count = match buckets {
            BucketMode::Fixed(count) => {
                let has_key = !key.positions.is_empty();
                ensure!(has_key, InvalidInput, "a table with buckets and no primary key needs a bucket-key");
                count
            }
            BucketMode::Dynamic | BucketMode::CrossPartition | BucketMode::Unaware => {
                ensure!(!key.is_named, InvalidInput, "bucket-key needs a number of buckets: set bucket too");
                1
            }
            BucketMode::Postponed => 1,
            BucketMode::Invalid(_) => {
                return Err(error!(InvalidInput, "bucket={} is not a number of buckets", buckets.total()));
            }
        };
        let partition = schema.partition_positions();
        let function = key.function.get()?;
        let only_bucket = if buckets == BucketMode::Postponed { POSTPONE_BUCKET } else { 0 };
        Ok(Self { schema, partition, bucket_key: &key.positions, bucket_count, only_bucket, function })
    }

    pub(crate) fn route(&self, records: &Records) -> Routes {
        let values = |positions: &[usize], row| records.values_at(&self.schema.fields, positions, row);
        let mut routes = Routes::default();
        if self.partition.is_empty() && self.bucket_count <= 1 {
            routes.extend(
                (records.len() > 0)
                    .then(|| ((BinaryRow::encode([], &[]), self.only_bucket), (0..records.len()).collect())),
            );
            return routes;
        }
        for row in 0..records.len() {
            let bucket =
                if self.bucket_count > 1 { self.bucket(&values(self.bucket_key, row)) } else { self.only_bucket };
            routes.entry((self.encode(&self.partition, &values(&self.partition, row)), bucket)).or_default().push(row);
        }
        routes
    }

    /// What the index of a dynamic bucket holds.
    pub(crate) fn key_hash(&self, records: &Records, row: usize) -> i32 {
        row_hash(&self.encode(self.bucket_key, &records.values_at(&self.schema.fields, self.bucket_key, row)))
    }

    /// The bucket of the rows with these values in the bucket key.
    pub(crate) fn bucket(&self, key: &[Datum]) -> i32 {
        match (&self.function, key) {
            (BucketFunction::Default, _) => (row_hash(&self.encode(self.bucket_key, key)) % self.bucket_count).abs(),
            (BucketFunction::Modulo, [Datum::Int(number)]) => number.rem_euclid(self.bucket_count.into()) as i32,
            (BucketFunction::Modulo, _) => 0,
            (BucketFunction::Hive, _) => {
                let hashes =
                    self.bucket_key.iter().zip(key).map(|(at, value)| hive_hash(self.schema.fields[*at].kind(), value));
                (polynomial(hashes) & i32::MAX) % self.bucket_count
            }
        }
    }

    fn encode(&self, positions: &[usize], values: &[Datum]) -> BinaryRow {
        BinaryRow::encode(positions.iter().map(|position| &self.schema.fields[*position]), values)
    }
}
