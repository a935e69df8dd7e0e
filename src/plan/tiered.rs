//! The `tiered` strategy: Paimon's universal compaction.

use serde::Deserialize;

use super::{CompactionPlan, CompactionPlanner};
use crate::error::{Result, ensure};
use crate::kinds::keyed::levels::LevelRules;
use crate::kinds::postponed::plan::with_placing;
use crate::table::options::Options;
use crate::table::sections::newest_first;
use crate::table::{LiveFile, TableState};

/// Merges a bucket's newest sorted runs once there are too many, making the picks that Java's writers make.
///
/// Where merging only some runs could change the rows, it merges all of them, and the task's reason says why.
#[derive(Debug, Clone, Default)]
pub struct TieredPlanner {
    options: TieredOptions,
}

/// The options of a [`TieredPlanner`].
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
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
        let (rules, triggers) = (LevelRules::of(table, "tiered")?, Triggers::of(table.options(), &self.options)?);
        // Java's writers keep level 0 of such a table empty.
        let empties_level_zero =
            triggers.empties_level_zero || table.hides_level_zero() || table.change_rules().looks_up;
        let mut tasks = Vec::new();
        for bucket in table.real_buckets() {
            let runs = newest_first(&bucket.files);
            let sizes: Vec<Run> = runs.iter().map(|files| Run::of(files)).collect();
            if let Some((count, cause)) = triggers.pick(&sizes, rules.top_level(bucket), empties_level_zero) {
                tasks.extend(rules.prefix_task(table, bucket, &runs, count, cause)?);
            }
        }
        CompactionPlan::new(table, "tiered", with_placing(table, tasks, 0), Default::default())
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

struct Triggers {
    runs: usize,
    amplification_percent: u32,
    ratio_percent: u32,
    total_size: Option<u64>,
    incremental_size: Option<u64>,
    empties_level_zero: bool,
}

impl Triggers {
    fn of(options: Options, own: &TieredOptions) -> Result<Self> {
        Ok(Self {
            runs: own.max_sorted_runs.or(options.number("num-sorted-run.compaction-trigger")?).unwrap_or(5) as usize,
            amplification_percent: own
                .size_amplification_percent
                .or(options.number("compaction.max-size-amplification-percent")?)
                .unwrap_or(200),
            ratio_percent: own.size_ratio_percent.or(options.number("compaction.size-ratio")?).unwrap_or(1),
            total_size: options.size("compaction.total-size-threshold")?,
            incremental_size: options.size("compaction.incremental-size-threshold")?,
            empties_level_zero: options.flag("compaction.force-up-level-0", false)?,
        })
    }

    /// How many of the newest runs to merge, and why.
    fn pick(&self, runs: &[Run], top_level: i32, empties_level_zero: bool) -> Option<(usize, &'static str)> {
        let ((oldest, newer), all) = (runs.split_last()?, runs.len());
        let below_top = bytes_of(if oldest.level == top_level { newer } else { runs });
        let is_amplified =
            u128::from(bytes_of(newer)) * 100 > u128::from(self.amplification_percent) * u128::from(oldest.bytes);
        let up_to = |level| runs.iter().take_while(|run| run.level <= level).count();
        Some(match () {
            () if all > 1 && self.total_size.is_some_and(|size| bytes_of(runs) < size) => (all, "a small bucket"),
            () if all > 1 && self.incremental_size.is_some_and(|size| below_top > size) => (all, "much new data"),
            () if all >= self.runs && is_amplified => (all, "size amplification"),
            () if all >= self.runs && self.grown(runs, 1) > 1 => (self.grown(runs, 1), "runs of similar size"),
            () if all > self.runs => (self.grown(runs, (all - self.runs + 1).min(all)), "too many runs"),
            () if empties_level_zero && up_to(0) > 0 => (self.grown(runs, up_to(1)), "files at level 0"),
            () => return None,
        })
    }

    /// Takes further runs while each is no bigger than those before it together, give or take the ratio.
    fn grown(&self, runs: &[Run], mut count: usize) -> usize {
        let mut bytes = bytes_of(&runs[..count]);
        while let Some(next) = runs.get(count)
            && bytes as f64 * (100.0 + f64::from(self.ratio_percent)) / 100.0 >= next.bytes as f64
        {
            (bytes, count) = (bytes.saturating_add(next.bytes), count + 1);
        }
        count
    }
}
