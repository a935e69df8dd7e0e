//! The task that places a partition's postponed rows in real buckets.
//!
//! At output level 0 it only places them. At any other, it then brings the whole partition to the top level.

use crate::collections::Set;
use crate::error::{Result, ensure, error};
use crate::kinds::postponed::order::by_time;
use crate::plan::{CheckedTask, TaskEstimate};
use crate::table::TableState;

/// Placing takes the place of any other task in its partition.
pub(crate) fn with_placing<'a>(
    table: &'a TableState,
    mut tasks: Vec<CheckedTask<'a>>,
    output_level: i32,
) -> Vec<CheckedTask<'a>> {
    for bucket in table.buckets.iter().filter(|bucket| bucket.is_postponed()) {
        tasks.retain(|task| task.bucket.partition != bucket.partition);
        let then = if output_level > 0 { ", which are then merged" } else { "" };
        let reason = format!("postponed rows to place in buckets{then}");
        tasks.push(CheckedTask::new(bucket, output_level, vec![bucket.in_replay_order()], reason));
    }
    tasks
}

/// The order in which a plan lists the files does not count.
pub(crate) fn put_oldest_first(task: &mut CheckedTask) -> Result<()> {
    let is_one_group = task.rewrites.len() == 1 && task.moves.is_empty();
    ensure!(
        is_one_group && task.bucket.may_replay(&task.rewrites[0]),
        InvalidInput,
        "postponed files must be placed as one group, the oldest first"
    );
    ensure!(task.output_level >= 0, InvalidInput, "its output level is below 0");
    task.rewrites[0] = by_time(std::mem::take(&mut task.rewrites[0]));
    Ok(())
}

pub(crate) fn ensure_alone(tasks: &[CheckedTask]) -> Result<()> {
    let buckets = || tasks.iter().map(|task| task.bucket);
    let placing: Set<_> = buckets().filter(|bucket| bucket.is_postponed()).map(|bucket| &bucket.partition).collect();
    match buckets().find(|bucket| !bucket.is_postponed() && placing.contains(&bucket.partition)) {
        Some(bucket) => Err(error!(InvalidInput, "another task places postponed rows in {}", bucket.directory)),
        None => Ok(()),
    }
}

/// Adds the partition's real buckets to the estimate for the postponed files alone.
pub(crate) fn estimate(table: &TableState, task: &CheckedTask, alone: TaskEstimate) -> Result<TaskEstimate> {
    let real = || table.real_buckets_of(&task.bucket.partition);
    let (buckets, staying) =
        (table.buckets_for(task.bucket)? as u64, alone.files_before - task.inputs().count() as u64);
    let (placed, deepest) = (buckets.min(alone.records), real().map(|bucket| bucket.sorted_runs()).max().unwrap_or(0));
    let mut whole = TaskEstimate {
        files_after: (staying + placed).max(alone.files_after),
        sorted_runs_after: staying.max(deepest as u64 + 1),
        ..alone
    };
    if task.output_level > 0 {
        for file in real().flat_map(|bucket| &bucket.files) {
            whole.bytes += file.meta.file_size;
            whole.records += file.meta.row_count;
            whole.files_before += 1;
        }
        whole.files_after = staying + buckets.max(whole.bytes.div_ceil(table.target_file_size()?.max(1)));
        whole.sorted_runs_after = staying.max(1);
    }
    Ok(whole)
}
