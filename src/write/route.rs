//! Sends each row to Java's partition and bucket.

use std::collections::BTreeMap;

use crate::column::Records;
use crate::error::{Result, ensure, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::java_hash::{hive_hash, polynomial, row_hash};
use crate::spec::schema::Schema;
use crate::spec::types::Kind;
use crate::table::options::Options;

/// The rows of a batch, by partition and bucket.
pub(crate) type Routes = BTreeMap<(BinaryRow, i32), Vec<usize>>;

pub(crate) struct Router<'a> {
    schema: &'a Schema,
    partition: Vec<usize>,
    bucket_key: Vec<usize>,
    /// With -1, every row is routed to bucket 0; dynamic buckets are chosen afterwards.
    bucket_count: i32,
    function: Function,
}

enum Function {
    Default,
    Modulo,
    Hive,
}

impl<'a> Router<'a> {
    pub(crate) fn new(schema: &'a Schema) -> Result<Self> {
        const FUNCTION: &str = "bucket-function.type";
        let (options, bucket_count) = (Options(schema), Options(schema).bucket_count()?);
        let named = options.text("bucket-key").filter(|names| !names.trim().is_empty());
        let bucket_key = match named {
            Some(_) => {
                let names = options.untrimmed_names("bucket-key");
                names.into_iter().map(|name| key_column(schema, name)).collect::<Result<_>>()?
            }
            None => schema.key_positions(),
        };
        if bucket_count == -1 {
            let crosses = schema.partition_keys.iter().any(|key| !schema.primary_keys.contains(key));
            ensure!(
                schema.is_append() || !crosses,
                Unsupported,
                "writing to a table whose primary key lacks a partition column is not supported"
            );
            ensure!(named.is_none(), InvalidInput, "bucket-key needs a number of buckets: set bucket too");
        } else {
            ensure!(bucket_count > 0, InvalidInput, "bucket={bucket_count} is not a number of buckets");
            ensure!(!bucket_key.is_empty(), InvalidInput, "a table with buckets and no primary key needs a bucket-key");
        }
        let kinds: Vec<&Kind> = bucket_key.iter().map(|position| schema.fields[*position].kind()).collect();
        let function = match options.text(FUNCTION).unwrap_or("default").to_ascii_lowercase().as_str() {
            "default" => Function::Default,
            "mod" if matches!(kinds[..], [Kind::Int | Kind::BigInt]) => Function::Modulo,
            "hive" if !kinds.iter().any(|kind| matches!(kind, Kind::Timestamp { .. })) => Function::Hive,
            "mod" | "hive" => return Err(error!(InvalidInput, "{FUNCTION} does not suit the bucket key's type")),
            _ => return Err(options.refusal(FUNCTION)),
        };
        Ok(Self { schema, partition: schema.partition_positions(), bucket_key, bucket_count, function })
    }

    pub(crate) fn route(&self, records: &Records) -> Routes {
        let values = |positions: &[usize], row| records.values_at(&self.schema.fields, positions, row);
        let mut routes = Routes::new();
        if self.partition.is_empty() && self.bucket_count <= 1 {
            routes.extend((records.len() > 0).then(|| ((BinaryRow::encode([], &[]), 0), (0..records.len()).collect())));
            return routes;
        }
        for row in 0..records.len() {
            let bucket = if self.bucket_count > 1 { self.bucket(&values(&self.bucket_key, row)) } else { 0 };
            routes.entry((self.encode(&self.partition, &values(&self.partition, row)), bucket)).or_default().push(row);
        }
        routes
    }

    /// What the index of a dynamic bucket holds.
    pub(crate) fn key_hash(&self, records: &Records, row: usize) -> i32 {
        row_hash(&self.encode(&self.bucket_key, &records.values_at(&self.schema.fields, &self.bucket_key, row)))
    }

    fn bucket(&self, key: &[Datum]) -> i32 {
        match (&self.function, key) {
            (Function::Default, _) => (row_hash(&self.encode(&self.bucket_key, key)) % self.bucket_count).abs(),
            (Function::Modulo, [Datum::Int(number)]) => number.rem_euclid(self.bucket_count.into()) as i32,
            (Function::Modulo, _) => 0,
            (Function::Hive, _) => {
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

fn key_column(schema: &Schema, name: &str) -> Result<usize> {
    let position = schema.position(name).filter(|position| !schema.fields[*position].kind().is_nested());
    let position =
        position.ok_or_else(|| error!(InvalidInput, "bucket-key names {name:?}, which is not a plain column"))?;
    ensure!(
        !schema.partition_positions().contains(&position),
        InvalidInput,
        "bucket-key names the partition column {name:?}"
    );
    let is_allowed = schema.primary_keys.is_empty() || schema.key_positions().contains(&position);
    ensure!(is_allowed, InvalidInput, "bucket-key names {name:?}, which is not in the primary key");
    Ok(position)
}
