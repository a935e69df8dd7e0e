//! The `full` strategy.

use super::levels::LevelRules;
use super::{CompactionPlan, CompactionPlanner, CompactionTask};
use crate::error::Result;
use crate::table::{Bucket, TableState};

/// Brings every bucket to one sorted run at the top level, with no deletes left.
///
/// A file that overlaps no other and is at least `target-file-size` × `compaction.small-file-ratio` big moves up
/// without being rewritten, unless it may hold deletes or holds a dropped column.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct FullPlanner {}

impl FullPlanner {
    /// A planner that follows the table's own options.
    pub fn new() -> Self {
        Self {}
    }
}

impl CompactionPlanner for FullPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let rules = LevelRules::of(table, "full")?;
        let tasks = table.buckets.iter().filter_map(|bucket| plan_bucket(bucket, &rules)).collect();
        Ok(CompactionPlan::new(table, "full", tasks))
    }
}

fn plan_bucket(bucket: &Bucket, rules: &LevelRules) -> Option<CompactionTask> {
    let top_level = rules.top_level(bucket);
    let is_compacted = bucket.files.iter().all(|file| file.meta.level == top_level);
    if is_compacted && !rules.rewrite_all {
        return None;
    }
    let reason = match bucket.sorted_runs() {
        _ if is_compacted => "the table sets compaction.force-rewrite-all-files".into(),
        1 => "1 sorted run, below the top level".into(),
        runs => format!("{runs} sorted runs to merge"),
    };
    Some(rules.task(bucket, bucket.files.iter().collect(), top_level, reason))
}
