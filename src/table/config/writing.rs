//! The options that say which rows a write takes, and to which buckets they go.

use super::{Options, Setting};
use crate::error::{Result, ensure, error};
use crate::spec::schema::Schema;
use crate::spec::types::Kind;

#[derive(Debug)]
pub(crate) struct WritingOptions {
    /// The position of the column that gives each row's kind.
    pub(crate) kind_column: Setting<Option<usize>>,
    pub(crate) ignores_update_before: Setting<bool>,
    /// Whether an overwrite that names no partition replaces only those that get rows.
    pub(crate) overwrites_dynamically: Setting<bool>,
    pub(crate) bucket_key: Setting<BucketKey>,
    pub(crate) dynamic_buckets: Setting<DynamicBucketOptions>,
}

/// The columns that choose a row's bucket, and how they do.
#[derive(Debug)]
pub(crate) struct BucketKey {
    pub(crate) positions: Vec<usize>,
    /// False if it is the primary key, for want of a `bucket-key`.
    pub(crate) is_named: bool,
    pub(crate) function: Setting<BucketFunction>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum BucketFunction {
    Default,
    Modulo,
    Hive,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct DynamicBucketOptions {
    pub(crate) max_buckets: i32,
    /// A bucket takes new keys until it has so many.
    pub(crate) target_keys: u64,
}

impl WritingOptions {
    pub(super) fn of(options: Options) -> Self {
        Self {
            kind_column: kind_column(options).into(),
            ignores_update_before: options.flag("ignore-update-before", false).into(),
            overwrites_dynamically: options.flag("dynamic-partition-overwrite", true).into(),
            bucket_key: BucketKey::of(options).into(),
            dynamic_buckets: DynamicBucketOptions::of(options).into(),
        }
    }
}

fn kind_column(options: Options) -> Result<Option<usize>> {
    let Some(name) = options.text("rowkind.field") else { return Ok(None) };
    let position = options.0.position(name).filter(|position| options.0.fields[*position].kind().is_text());
    ensure!(position.is_some(), InvalidInput, "rowkind.field names {name:?}, which is not a column of text");
    Ok(position)
}

impl BucketKey {
    pub(crate) fn of(options: Options) -> Result<Self> {
        const KEY: &str = "bucket-key";
        let schema = options.0;
        let is_named = options.text(KEY).is_some_and(|names| !names.trim().is_empty());
        let positions = if is_named {
            options.untrimmed_names(KEY).into_iter().map(|name| key_column(schema, name)).collect::<Result<_>>()?
        } else {
            schema.key_positions()
        };
        let function = BucketFunction::of(options, &positions).into();
        Ok(Self { positions, is_named, function })
    }
}

fn key_column(schema: &Schema, name: &str) -> Result<usize> {
    let position = schema.position(name).filter(|position| schema.fields[*position].kind().has_order());
    let position =
        position.ok_or_else(|| error!(InvalidInput, "bucket-key names {name:?}, which is not a plain column"))?;
    let is_partition = schema.partition_positions().contains(&position);
    ensure!(!is_partition, InvalidInput, "bucket-key names the partition column {name:?}");
    let is_allowed = schema.is_append() || schema.key_positions().contains(&position);
    ensure!(is_allowed, InvalidInput, "bucket-key names {name:?}, which is not in the primary key");
    Ok(position)
}

impl BucketFunction {
    fn of(options: Options, positions: &[usize]) -> Result<Self> {
        const KEY: &str = "bucket-function.type";
        let kinds: Vec<&Kind> = positions.iter().map(|position| options.0.fields[*position].kind()).collect();
        match options.text(KEY).unwrap_or("default").to_ascii_lowercase().as_str() {
            "default" => Ok(Self::Default),
            "mod" if matches!(kinds[..], [Kind::Int | Kind::BigInt]) => Ok(Self::Modulo),
            "hive" if !kinds.iter().any(|kind| matches!(kind, Kind::Timestamp { .. })) => Ok(Self::Hive),
            "mod" | "hive" => Err(error!(InvalidInput, "{KEY} does not suit the bucket key's type")),
            _ => Err(options.refusal(KEY)),
        }
    }
}

impl DynamicBucketOptions {
    fn of(options: Options) -> Result<Self> {
        const KEY: &str = "dynamic-bucket.max-buckets";
        const UNLIMITED: i32 = -1;
        /// Java keeps a bucket's number in a `short`.
        const MAX_BUCKETS: i32 = i16::MAX as i32;
        let max_buckets = options.number(KEY)?.filter(|count| *count != UNLIMITED).unwrap_or(MAX_BUCKETS);
        ensure!((1..=MAX_BUCKETS).contains(&max_buckets), InvalidInput, "{KEY} must be from 1 to {MAX_BUCKETS}");
        Ok(Self { max_buckets, target_keys: options.number_or("dynamic-bucket.target-row-num", 2_000_000)? })
    }
}
