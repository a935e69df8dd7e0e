//! The `full` strategy.

use serde::Deserialize;

use super::{BucketTask, CompactionPlan, CompactionPlanner};
use crate::error::{Result, ensure};
use crate::kinds::append::clustered::ClusterRules;
use crate::kinds::keyed::levels::LevelRules;
use crate::kinds::postponed::plan::with_assigning;
use crate::table::{Bucket, TableState};

/// Brings every bucket to one sorted run at the top level, with no deletes left.
///
/// A file that overlaps no other and is at least `target-file-size` × `compaction.small-file-ratio` big moves up
/// without being rewritten, unless it may hold deletes, or holds expired records or a dropped column.
///
/// In a table with `clustering.incremental`, it sorts each bucket as a whole by the table's columns.
#[derive(Debug, Clone, Default)]
pub struct FullPlanner {
    options: FullOptions,
}

/// The options of a [`FullPlanner`].
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct FullOptions {
    /// Rewrites every file, needed or not. By default `compaction.force-rewrite-all-files`.
    pub rewrite_all: Option<bool>,
    /// Leaves alone a bucket with fewer sorted runs than this. By default 1.
    pub min_sorted_runs: Option<u32>,
}

impl FullPlanner {
    /// A planner that follows the table's own options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fails for options that make no sense.
    pub fn with_options(options: FullOptions) -> Result<Self> {
        ensure!(options.min_sorted_runs != Some(0), InvalidInput, "minSortedRuns must be at least 1");
        Ok(Self { options })
    }
}

impl CompactionPlanner for FullPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let least_runs = self.options.min_sorted_runs.unwrap_or(1) as usize;
        let buckets = table.real_buckets().filter(|bucket| bucket.sorted_runs() >= least_runs);
        if let Some(rules) = ClusterRules::of(table)? {
            let rewrites_all = self.options.rewrite_all.unwrap_or(false);
            let tasks = buckets.filter_map(|bucket| rules.full(bucket, rewrites_all)).collect();
            return CompactionPlan::new(table, "full", tasks, Default::default());
        }
        let mut rules = LevelRules::of(table, "full")?;
        rules.rewrite_all = self.options.rewrite_all.unwrap_or(rules.rewrite_all);
        let tasks = buckets.filter_map(|bucket| plan_bucket(bucket, &rules)).collect();
        CompactionPlan::new(
            table,
            "full",
            with_assigning(table, tasks, table.config().compaction.top_level.get()?),
            Default::default(),
        )
    }
}

pub(super) fn plan_bucket<'a>(bucket: &'a Bucket, rules: &LevelRules) -> Option<BucketTask<'a>> {
    let top_level = rules.top_level(bucket);
    let is_compacted = bucket.files.iter().all(|file| file.meta.level == top_level);
    if is_compacted && !rules.rewrite_all {
        let dirty = bucket.files.iter().filter(|file| file.vector.is_some() || rules.holds_expired(file));
        let groups: Vec<_> = dirty.map(|file| vec![file]).collect();
        let reason = format!("deleted or expired rows in {} of {} files", groups.len(), bucket.files.len());
        return (!groups.is_empty()).then(|| BucketTask::new(bucket, top_level, groups, reason));
    }
    let reason = match bucket.sorted_runs() {
        _ if is_compacted => "every file is to be rewritten".into(),
        1 => "1 sorted run, below the top level".into(),
        runs => format!("{runs} sorted runs to merge"),
    };
    Some(rules.task(bucket, bucket.files.iter().collect(), top_level, reason))
}
