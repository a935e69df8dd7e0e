//! The compactions that a change of rows needs before or after it.

use super::{BucketTask, CheckedTask, full};
use crate::collections::Set;
use crate::error::Result;
use crate::kinds::keyed::levels::LevelRules;
use crate::table::sections::newest_first;
use crate::table::state::{Bucket, TableState};

/// How far to compact a bucket of a table with a primary key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// Postponed rows are only placed.
    LevelZero,
    Full,
}

/// A bucket that is that far already gets no task.
pub(crate) fn tasks_for<'a>(table: &'a TableState, buckets: &[(&'a Bucket, Depth)]) -> Result<Vec<CheckedTask<'a>>> {
    if buckets.is_empty() {
        return Ok(Vec::new());
    }
    let mut rules = LevelRules::of(table, "full")?;
    rules.rewrite_all = false;
    let placing: Set<_> =
        buckets.iter().filter(|(bucket, _)| bucket.is_postponed()).map(|(bucket, _)| &bucket.partition).collect();
    let mut tasks = Vec::new();
    for &(bucket, depth) in buckets {
        let new_files = bucket.files.iter().filter(|file| file.meta.level == 0).count();
        let task = match depth {
            _ if bucket.is_postponed() => {
                let level = if depth == Depth::Full { table.config().compaction.top_level.get()? } else { 0 };
                Some(BucketTask::new(bucket, level, vec![bucket.in_replay_order()], String::new()))
            }
            _ if placing.contains(&bucket.partition) => None,
            Depth::Full => full::plan_bucket(bucket, &rules),
            Depth::LevelZero if new_files == 0 => None,
            Depth::LevelZero => rules.prefix_task(table, bucket, &newest_first(&bucket.files), new_files, "")?,
        };
        tasks.extend(task.map(|task| task.checked(table)).transpose()?);
    }
    Ok(tasks)
}
