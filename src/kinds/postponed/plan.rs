//! The task that assigns a partition's postponed rows to real buckets.
//!
//! At output level 0 it only assigns them. At any other, it then brings the whole partition to the top level.

use super::order::by_time;
use crate::collections::Set;
use crate::error::{Result, ensure, error};
use crate::plan::requests::{DECODED_RATIO, Output, REMOVAL_REQUESTS, RequestModel, bytes_of};
use crate::plan::search::{Usable, longest};
use crate::plan::{BucketTask, Placement};
use crate::table::{Bucket, LiveFile, TableState};

/// Assigning replaces any other task in its partition.
pub(crate) fn with_assigning<'a>(
    table: &'a TableState,
    mut tasks: Vec<BucketTask<'a>>,
    output_level: i32,
) -> Vec<BucketTask<'a>> {
    for bucket in table.buckets.iter().filter(|bucket| bucket.is_postponed()) {
        tasks.retain(|task| task.bucket.partition != bucket.partition);
        let then = if output_level > 0 { ", which are then merged" } else { "" };
        let reason = format!("postponed rows to place in buckets{then}");
        tasks.push(BucketTask::new(bucket, output_level, vec![bucket.in_replay_order()], reason));
    }
    tasks
}

/// It also puts the files in the order of replay, since the order in which a plan lists them does not count.
pub(crate) fn check(task: &mut BucketTask) -> Result<()> {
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

pub(crate) fn ensure_alone<'a>(busy: impl Iterator<Item = &'a Bucket> + Clone) -> Result<()> {
    let buckets = || busy.clone();
    let assigning: Set<_> = buckets().filter(|bucket| bucket.is_postponed()).map(|bucket| &bucket.partition).collect();
    match buckets().find(|bucket| !bucket.is_postponed() && assigning.contains(&bucket.partition)) {
        Some(bucket) => Err(error!(InvalidInput, "another task places postponed rows in {}", bucket.directory)),
        None => Ok(()),
    }
}

/// `None` unless the task is for a postponed bucket.
pub(crate) fn placement(table: &TableState, task: &BucketTask) -> Result<Option<Placement>> {
    let buckets = task.bucket.is_postponed().then(|| table.buckets_for(task.bucket)).transpose()?;
    Ok(buckets.map(|buckets| Placement { buckets, merges: task.output_level > 0 }))
}

/// As many of the oldest files as are usable. Their rows are assigned, but not merged.
pub(crate) fn shrink<'a>(task: &BucketTask<'a>, usable: Usable<'_, 'a>) -> Option<BucketTask<'a>> {
    let files: Vec<&LiveFile> = task.inputs().collect();
    longest(1, files.len(), |count| {
        usable(BucketTask::new(task.bucket, 0, vec![files[..count].to_vec()], String::new()))
    })
}

/// Each flush of the write buffer makes a file in every bucket, which is then merged with those that are there.
pub(crate) fn requests(model: &RequestModel, task: &BucketTask) -> Result<u64> {
    let buckets = model.table.buckets_for(task.bucket)? as u64;
    let bytes = bytes_of(task.inputs());
    let flushes = (bytes * DECODED_RATIO).div_ceil(model.memory.write_buffer_bytes() as u64).max(1);
    let assigned = Output::of(bytes, flushes * buckets);
    let assigning = model.to_read_inputs(task) + model.to_write(assigned);
    if task.output_level == 0 {
        return Ok(assigning);
    }
    let real = || model.table.real_buckets_of(&task.bucket.partition);
    let old = || real().flat_map(|bucket| &bucket.files);
    let open_files = flushes as usize + real().map(|bucket| bucket.sorted_runs()).max().unwrap_or(0);
    let reads = model.to_read_all(old(), open_files) + model.to_read_back(assigned, open_files);
    let bytes = bytes + bytes_of(old());
    let merged = Output::of(bytes, buckets + bytes / model.target_file_bytes);
    Ok(assigning + reads + model.to_write(merged) + REMOVAL_REQUESTS * assigned.files)
}
