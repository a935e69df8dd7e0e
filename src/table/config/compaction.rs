//! The options that say when and how far to compact. None of them changes the rows.

use super::{BucketMode, Options, Setting};
use crate::error::{Result, ensure};

pub(super) const RUN_TRIGGER: &str = "num-sorted-run.compaction-trigger";
pub(super) const DEFAULT_RUN_TRIGGER: u8 = 5;
const POSTPONED_ROWS_PER_BUCKET: &str = "postpone.target-row-num-per-bucket";
const POSTPONED_BUCKETS: &str = "postpone.default-bucket-num";

#[derive(Debug)]
pub(crate) struct CompactionOptions {
    /// Writers leave all compaction to a job of its own.
    pub(crate) is_write_only: bool,
    /// `num-levels` - 1, where a full compaction puts its files.
    pub(crate) top_level: Setting<i32>,
    small_file_ratio: Setting<f64>,
    pub(crate) rewrites_all_files: Setting<bool>,
    pub(crate) universal: Setting<UniversalOptions>,
    /// A file of an append table is rewritten once more than this share of its rows is deleted.
    pub(crate) deleted_share: Setting<f64>,
    /// Java compacts a bucket of an append table once it has so many small files.
    pub(crate) min_small_files: Setting<u64>,
    /// Whether the rows of an append table's bucket are read in the order of writing.
    pub(crate) keeps_append_order: Setting<bool>,
    /// Whether new deletion vectors have Iceberg's 64-bit form.
    pub(crate) has_64_bit_vectors: Setting<bool>,
    /// The size at which an index file of deletion vectors ends, where a bucket may have several.
    pub(crate) vector_file_bytes: Setting<u64>,
    pub(crate) postponed: PostponedOptions,
}

/// The triggers of Paimon's universal compaction.
#[derive(Debug, Clone, Copy)]
pub(crate) struct UniversalOptions {
    pub(crate) max_sorted_runs: u32,
    pub(crate) amplification_percent: u32,
    pub(crate) ratio_percent: u32,
    /// A bucket below this size is merged whole.
    pub(crate) total_size: Option<u64>,
    /// So is a bucket with more than this above its top level.
    pub(crate) incremental_size: Option<u64>,
    pub(crate) empties_level_zero: bool,
}

/// How many real buckets a partition gets when its first postponed rows are assigned.
#[derive(Debug)]
pub(crate) struct PostponedOptions {
    rows_per_bucket: Setting<Option<u64>>,
    default_count: Setting<i32>,
}

impl CompactionOptions {
    pub(super) fn of(options: Options) -> Self {
        let keeps_append_order = BucketMode::of(options)
            .and_then(|mode| Ok(mode.fixed_count().is_some() && options.flag("bucket-append-ordered", true)?));
        Self {
            is_write_only: options.is("write-only", "true"),
            top_level: top_level(options).into(),
            small_file_ratio: options.fraction("compaction.small-file-ratio").map(|ratio| ratio.unwrap_or(0.7)).into(),
            rewrites_all_files: options.flag("compaction.force-rewrite-all-files", false).into(),
            universal: UniversalOptions::of(options).into(),
            deleted_share: options.number_or("compaction.delete-ratio-threshold", 0.1).into(),
            min_small_files: options.number_or("compaction.min.file-num", 5).into(),
            keeps_append_order: keeps_append_order.into(),
            has_64_bit_vectors: options.flag("deletion-vectors.bitmap64", false).into(),
            vector_file_bytes: options.size_or("deletion-vector.index-file.target-size", 2 << 20).into(),
            postponed: PostponedOptions {
                rows_per_bucket: options.number(POSTPONED_ROWS_PER_BUCKET).into(),
                default_count: options.number_or(POSTPONED_BUCKETS, 1).into(),
            },
        }
    }

    /// A file below this size is worth rewriting even if it overlaps nothing.
    pub(crate) fn small_file_size(&self, target_size: u64) -> Result<u64> {
        Ok((target_size as f64 * self.small_file_ratio.get()?) as u64)
    }
}

pub(super) fn top_level(options: Options) -> Result<i32> {
    let trigger: i32 = options.number_or(RUN_TRIGGER, DEFAULT_RUN_TRIGGER.into())?;
    Ok(options.number_or("num-levels", trigger.saturating_add(1))?.max(2) - 1)
}

impl UniversalOptions {
    fn of(options: Options) -> Result<Self> {
        Ok(Self {
            max_sorted_runs: options.number_or(RUN_TRIGGER, DEFAULT_RUN_TRIGGER.into())?,
            amplification_percent: options.number_or("compaction.max-size-amplification-percent", 200)?,
            ratio_percent: options.number_or("compaction.size-ratio", 1)?,
            total_size: options.size("compaction.total-size-threshold")?,
            incremental_size: options.size("compaction.incremental-size-threshold")?,
            empties_level_zero: options.flag("compaction.force-up-level-0", false)?,
        })
    }
}

impl PostponedOptions {
    /// `stored` is the number of buckets that the partition's real files were written for, if it has any.
    pub(crate) fn bucket_count(&self, stored: Option<i32>, waiting_rows: u64) -> Result<i32> {
        let count = match (stored, self.rows_per_bucket.get()?) {
            (Some(count), _) => count,
            (None, Some(0)) => 0,
            (None, Some(rows)) => i32::try_from(waiting_rows.div_ceil(rows).max(1)).unwrap_or(0),
            (None, None) => self.default_count.get()?,
        };
        ensure!(count > 0, InvalidInput, "{POSTPONED_ROWS_PER_BUCKET} and {POSTPONED_BUCKETS} must be above 0");
        Ok(count)
    }
}
