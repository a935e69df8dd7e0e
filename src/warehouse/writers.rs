//! What a table's recent commits show of its other writers.
//!
//! A Flink job remembers the files of the buckets that it compacts. If another takes one of them, the job restarts.

use crate::catalog::try_snapshot;
use crate::collections::Set;
use crate::error::Result;
use crate::io::{Io, try_join};
use crate::note::{Note, NoteCode, some_of};
use crate::plan::BucketTask;
use crate::spec::snapshot::Snapshot;
use crate::table::config::BucketKind;
use crate::table::horizon::Horizon;
use crate::table::load::load_delta;
use crate::table::{Bucket, TableState};

/// A job that is at work shows within so many commits.
const MOST_SNAPSHOTS: usize = 100;
/// By default a writer that compacts waits for that before a bucket has more sorted runs than this over its trigger.
const RUNS_OVER_TRIGGER: usize = 4;
/// Nor would it let this many times `compaction.min.file-num` files gather.
const FILES_PER_TRIGGER: u64 = 10;

/// Takes out the tasks of the buckets that another writer evidently compacts, and says so.
pub(super) async fn leave_to_other_writers(
    io: &Io,
    table: &TableState,
    age: i64,
    horizon: &Horizon,
    tasks: &mut Vec<BucketTask<'_>>,
) -> Result<Option<Note>> {
    if tasks.is_empty() || age == 0 {
        return Ok(None);
    }
    // In a write-only table only a job of its own compacts, and a batch job has ended by the time of its commit.
    let writers_compact = !table.config().compaction.is_write_only;
    let is_evidence = |one: &&Snapshot| match (one.is_compaction(), one.is_by_stream()) {
        _ if one.is_by_lithify() => false,
        (true, true) => true,
        (true, false) | (false, true) => writers_compact,
        (false, false) => false,
    };
    let now = io.now_millis();
    let recent = newest_snapshots(io, table, &mut |one| one.time_millis.saturating_add(age) >= now).await?;
    let mut compacted = Set::default();
    let mut streamed = Set::default();
    let reads = recent.iter().filter(is_evidence).filter(|one| !horizon.has_passed(one.time_millis, age)).map(
        |one| async move {
            let buckets: Set<_> = load_delta(io, one).await?.map(|entry| (entry.partition, entry.bucket)).collect();
            Ok((one.is_compaction(), buckets))
        },
    );
    for (is_compaction, buckets) in try_join(reads).await? {
        if is_compaction { &mut compacted } else { &mut streamed }.extend(buckets);
    }
    let is_taken = |task: &mut BucketTask| {
        let id = (task.bucket.partition.clone(), task.bucket.number);
        compacted.contains(&id) || streamed.contains(&id) && !is_neglected(table, task.bucket)
    };
    let left: Vec<&String> = tasks.extract_if(.., is_taken).map(|task| &task.bucket.directory).collect();
    let text = format!("Left {} alone: another writer compacts there, and would have to restart.", some_of(&left));
    Ok((!left.is_empty()).then(|| Note::new(NoteCode::OtherWriterCompacts, text)))
}

/// The time of the oldest among the last `count` commits of rows. Commits that have expired may have been any number.
pub(super) async fn time_of_last_commits(io: &Io, table: &TableState, count: usize) -> Result<Option<i64>> {
    let mut missing = count;
    let mut wants_more = |one: &Snapshot| {
        missing -= usize::from(!one.is_compaction());
        missing > 0
    };
    let oldest = newest_snapshots(io, table, &mut wants_more).await?.pop();
    Ok(oldest.filter(|oldest| missing == 0 || oldest.id > 1).map(|oldest| oldest.time_millis))
}

/// Newest first, up to the first after which no more are wanted.
async fn newest_snapshots(
    io: &Io,
    table: &TableState,
    wants_more: &mut dyn FnMut(&Snapshot) -> bool,
) -> Result<Vec<Snapshot>> {
    let mut snapshots = Vec::from_iter(table.snapshot.clone());
    while let Some(last) =
        snapshots.last().filter(|last| wants_more(last) && last.id > 1 && snapshots.len() < MOST_SNAPSHOTS)
    {
        let Some(earlier) = try_snapshot(io, last.id - 1).await? else { break };
        snapshots.push(earlier);
    }
    Ok(snapshots)
}

/// Whether the bucket's streaming writer cannot be compacting it, as when only the job is write-only.
fn is_neglected(table: &TableState, bucket: &Bucket) -> bool {
    let options = &table.config().compaction;
    match table.kind_of(bucket) {
        BucketKind::Postponed => true,
        BucketKind::Keyed => options
            .universal
            .ok()
            .is_some_and(|rules| bucket.sorted_runs() > rules.max_sorted_runs as usize + RUNS_OVER_TRIGGER),
        BucketKind::Append | BucketKind::Evolution => {
            let size = table.target_file_size().and_then(|target| options.small_file_size(target)).unwrap_or(0);
            let small = bucket.files.iter().filter(|file| file.meta.file_size < size).count() as u64;
            options.min_small_files.ok().is_some_and(|least| small > least.saturating_mul(FILES_PER_TRIGGER))
        }
    }
}
