//! The `tiered` strategy: Paimon's universal compaction.

use serde::Deserialize;

use super::{BucketTask, CompactionPlan, CompactionPlanner};
use crate::error::{Result, ensure};
use crate::kinds::keyed::levels::LevelRules;
use crate::kinds::postponed::plan::with_assigning;
use crate::table::config::compaction::UniversalOptions;
use crate::table::sections::newest_first;
use crate::table::{Bucket, LiveFile, TableState};

/// Merges a bucket's newest sorted runs once there are too many, making the picks that Java's writers make.
///
/// Where merging only some runs could change the rows, it merges all of them, and the task's reason says why.
#[derive(Debug, Clone, Default)]
pub struct TieredPlanner {
    options: TieredOptions,
}

/// The options of a [`TieredPlanner`].
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct TieredOptions {
    /// How many runs start a compaction. By default `num-sorted-run.compaction-trigger`.
    pub max_sorted_runs: Option<u32>,
    /// By default `compaction.max-size-amplification-percent`.
    pub size_amplification_percent: Option<u32>,
    /// By default `compaction.size-ratio`.
    pub size_ratio_percent: Option<u32>,
}

impl TieredPlanner {
    /// A planner that follows the table's own options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fails for options that make no sense.
    pub fn with_options(options: TieredOptions) -> Result<Self> {
        ensure!(options.max_sorted_runs != Some(0), InvalidInput, "maxSortedRuns must be at least 1");
        Ok(Self { options })
    }
}

impl CompactionPlanner for TieredPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let rules = LevelRules::of(table, "tiered")?;
        let triggers = Triggers::of(table, &self.options)?;
        let tasks = table.real_buckets().filter_map(|bucket| triggers.task(table, &rules, bucket).transpose());
        let tasks = tasks.collect::<Result<_>>()?;
        CompactionPlan::new(table, "tiered", with_assigning(table, tasks, 0), Default::default())
    }
}

struct Run {
    level: i32,
    bytes: u64,
}

impl Run {
    fn of(files: &[&LiveFile]) -> Self {
        Self { level: files[0].meta.level, bytes: files.iter().map(|file| file.meta.file_size).sum() }
    }
}

fn bytes_of(runs: &[Run]) -> u64 {
    runs.iter().fold(0, |sum, run| sum.saturating_add(run.bytes))
}

/// The table's triggers, with the planner's own in their place.
pub(super) struct Triggers(UniversalOptions);

impl Triggers {
    pub(super) fn of(table: &TableState, own: &TieredOptions) -> Result<Self> {
        let options = table.config().compaction.universal.get()?;
        Ok(Self(UniversalOptions {
            max_sorted_runs: own.max_sorted_runs.unwrap_or(options.max_sorted_runs),
            amplification_percent: own.size_amplification_percent.unwrap_or(options.amplification_percent),
            ratio_percent: own.size_ratio_percent.unwrap_or(options.ratio_percent),
            // Java's writers keep level 0 of such a table empty.
            empties_level_zero: options.empties_level_zero || table.hides_level_zero() || table.change_rules().looks_up,
            ..options
        }))
    }

    pub(super) fn task<'a>(
        &self,
        table: &TableState,
        rules: &LevelRules,
        bucket: &'a Bucket,
    ) -> Result<Option<BucketTask<'a>>> {
        let runs = newest_first(&bucket.files);
        let sizes: Vec<Run> = runs.iter().map(|files| Run::of(files)).collect();
        match self.pick(&sizes, rules.top_level(bucket)) {
            Some((count, cause)) => rules.prefix_task(table, bucket, &runs, count, cause),
            None => Ok(None),
        }
    }

    /// How many of the newest runs to merge, and why.
    fn pick(&self, runs: &[Run], top_level: i32) -> Option<(usize, &'static str)> {
        let (oldest, newer) = runs.split_last()?;
        let (all, max_runs) = (runs.len(), self.0.max_sorted_runs as usize);
        let below_top = bytes_of(if oldest.level == top_level { newer } else { runs });
        let is_amplified =
            u128::from(bytes_of(newer)) * 100 > u128::from(self.0.amplification_percent) * u128::from(oldest.bytes);
        let up_to = |level| runs.iter().take_while(|run| run.level <= level).count();
        if all > 1 && self.0.total_size.is_some_and(|size| bytes_of(runs) < size) {
            Some((all, "a small bucket"))
        } else if all > 1 && self.0.incremental_size.is_some_and(|size| below_top > size) {
            Some((all, "much new data"))
        } else if all >= max_runs && is_amplified {
            Some((all, "size amplification"))
        } else if all >= max_runs && self.grown(runs, 1) > 1 {
            Some((self.grown(runs, 1), "runs of similar size"))
        } else if all > max_runs {
            Some((self.grown(runs, (all - max_runs + 1).min(all)), "too many runs"))
        } else if self.0.empties_level_zero && up_to(0) > 0 {
            Some((self.grown(runs, up_to(1)), "files at level 0"))
        } else {
            None
        }
    }

    /// Takes further runs while each is no bigger than those before it together, give or take the ratio.
    fn grown(&self, runs: &[Run], mut count: usize) -> usize {
        let mut bytes = bytes_of(&runs[..count]);
        while let Some(next) = runs.get(count)
            && bytes as f64 * (100.0 + f64::from(self.0.ratio_percent)) / 100.0 >= next.bytes as f64
        {
            bytes = bytes.saturating_add(next.bytes);
            count += 1;
        }
        count
    }
}
