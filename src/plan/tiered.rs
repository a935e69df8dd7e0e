//! The `tiered` strategy: Paimon's universal compaction.

use serde::Deserialize;

use super::{BucketTask, CompactionPlan, CompactionPlanner};
use crate::error::{Result, ensure};
use crate::kinds::append::clustered::ClusterRules;
use crate::kinds::keyed::levels::LevelRules;
use crate::kinds::postponed::plan::with_assigning;
use crate::note::{Note, NoteCode};
use crate::table::config::compaction::UniversalOptions;
use crate::table::sections::newest_first;
use crate::table::{Bucket, LiveFile, TableState};

/// Merges a bucket's newest sorted runs once there are too many, making the picks that Java's writers make.
///
/// In a table with `clustering.incremental`, the runs are sorted by its columns.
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
        let triggers = Triggers::of(table, &self.options)?;
        if let Some(rules) = ClusterRules::of(table)? {
            return cluster(table, &rules, &triggers.for_clustering(false));
        }
        let rules = LevelRules::of(table, "tiered")?;
        let tasks = table.real_buckets().filter_map(|bucket| triggers.task(table, &rules, bucket).transpose());
        let tasks = tasks.collect::<Result<_>>()?;
        CompactionPlan::new(table, "tiered", with_assigning(table, tasks, 0), Default::default())
    }
}

fn cluster(table: &TableState, rules: &ClusterRules, triggers: &Triggers) -> Result<CompactionPlan> {
    let tasks = table.buckets.iter().filter_map(|bucket| rules.tiered(bucket, triggers)).collect();
    let mut plan = CompactionPlan::new(table, "tiered", tasks, Default::default())?;
    if plan.tasks.is_empty() && table.files().any(|file| file.level == 0) {
        let text = "Some files are not clustered, but too few to start a compaction. The strategy full takes them all.";
        plan.add_notes([Note::new(NoteCode::FilesAwaitClustering, text)]);
    }
    Ok(plan)
}

/// The files of one sorted run.
type Run<'a> = Vec<&'a LiveFile>;

fn level_of(run: &Run) -> i32 {
    run[0].meta.level
}

fn bytes_of(runs: &[Run]) -> u64 {
    runs.iter().flatten().fold(0, |sum, file| sum.saturating_add(file.meta.file_size))
}

/// The table's triggers, with the planner's own in their place.
pub(crate) struct Triggers(UniversalOptions);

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

    /// Java clusters without the triggers of an early full compaction.
    pub(super) fn for_clustering(&self, empties_level_zero: bool) -> Self {
        Self(UniversalOptions { total_size: None, incremental_size: None, empties_level_zero, ..self.0 })
    }

    pub(super) fn task<'a>(
        &self,
        table: &TableState,
        rules: &LevelRules,
        bucket: &'a Bucket,
    ) -> Result<Option<BucketTask<'a>>> {
        let runs = newest_first(&bucket.files);

        match self.pick(&runs, rules.top_level(bucket)) {
            Some((count, cause)) => rules.prefix_task(table, bucket, &runs, count, cause),
            None => Ok(None),
        }
    }

    /// How many of the newest runs to merge, and why.
    pub(crate) fn pick(&self, runs: &[Run], top_level: i32) -> Option<(usize, &'static str)> {
        let (oldest, newer) = runs.split_last()?;
        let all = runs.len();
        let max_runs = self.0.max_sorted_runs as usize;
        let below_top = bytes_of(if level_of(oldest) == top_level { newer } else { runs });
        let is_amplified = u128::from(bytes_of(newer)) * 100
            > u128::from(self.0.amplification_percent) * u128::from(bytes_of(&runs[newer.len()..]));
        let up_to = |level| runs.iter().take_while(|run| level_of(run) <= level).count();
        if all > 1 && self.0.total_size.is_some_and(|size| bytes_of(runs) < size) {
            Some((all, "a small bucket"))
        } else if all > 1 && self.0.incremental_size.is_some_and(|size| below_top > size) {
            Some((all, "much new data"))
        } else if all >= max_runs && is_amplified {
            Some((all, "size amplification"))
        } else if all >= max_runs && self.grown_from(runs, 1) > 1 {
            Some((self.grown_from(runs, 1), "runs of similar size"))
        } else if all > max_runs {
            Some((self.grown_from(runs, (all - max_runs + 1).min(all)), "too many runs"))
        } else if self.0.empties_level_zero && up_to(0) > 0 {
            Some((self.grown_from(runs, up_to(1)), "files at level 0"))
        } else {
            None
        }
    }

    /// Takes further runs while each is no bigger than those before it together, give or take the ratio.
    pub(crate) fn grown_from(&self, runs: &[Run], mut count: usize) -> usize {
        let mut bytes = bytes_of(&runs[..count]);
        while let Some(next) = runs.get(count..=count).map(bytes_of)
            && bytes as f64 * (100.0 + f64::from(self.0.ratio_percent)) / 100.0 >= next as f64
        {
            bytes = bytes.saturating_add(next);
            count += 1;
        }
        count
    }
}
