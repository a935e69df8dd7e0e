//! Ties a plan, whoever made it, to the table's files, and refuses one that could change the rows.

use std::collections::{BTreeMap, BTreeSet};

use super::{CompactionPlan, CompactionTask, PlannedFile, partial};
use crate::error::{Result, ensure, error};
use crate::table::append_order::{in_reading_order, may_end_before};
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct CheckedTask<'a> {
    pub(crate) bucket: &'a Bucket,
    pub(crate) total_buckets: i32,
    pub(crate) output_level: i32,
    /// A file outside a group shares a key with it only at a level beyond the output.
    pub(crate) rewrites: Vec<Vec<&'a LiveFile>>,
    pub(crate) moves: Vec<&'a LiveFile>,
}

impl CheckedTask<'_> {
    /// Deletes must stay while they may hide something older.
    pub(crate) fn keeps_deletes(&self) -> bool {
        self.bucket.files.iter().any(|file| file.meta.level > self.output_level)
    }
}

/// `table` must be at the snapshot that was planned from.
pub(crate) fn check<'a>(plan: &CompactionPlan, table: &'a TableState) -> Result<Vec<CheckedTask<'a>>> {
    plan.ensure_version()?;
    let mut files = BTreeMap::new();
    for (index, bucket) in table.buckets.iter().enumerate() {
        files.extend(bucket.files.iter().map(|file| ((&*bucket.directory, &*file.meta.file_name), (index, file))));
    }
    let mut busy_buckets = BTreeSet::new();
    let mut check_task = |task: &'_ CompactionTask| {
        let mut buckets = BTreeSet::new();
        let mut find = |planned: &PlannedFile| {
            let found = files.get(&(&*task.directory, &*planned.name)).copied();
            let (bucket, file) = found.filter(|(_, file)| PlannedFile::of(file) == *planned).ok_or_else(|| {
                error!(InvalidInput, "{} is not a file of this table as the plan describes it", planned.name)
            })?;
            buckets.insert(bucket);
            Ok(file)
        };
        let rewrites =
            task.rewrites.iter().map(|group| group.iter().map(&mut find).collect()).collect::<Result<_>>()?;
        let moves = task.moves.iter().map(&mut find).collect::<Result<_>>()?;
        let (Some(&index), 1) = (buckets.first(), buckets.len()) else {
            return Err(error!(InvalidInput, "it must name files of exactly one bucket"));
        };
        ensure!(busy_buckets.insert(index), InvalidInput, "another task has the same bucket");
        let bucket = &table.buckets[index];
        let total_buckets = total_buckets(bucket)?;
        let checked = CheckedTask { bucket, total_buckets, output_level: task.output_level, rewrites, moves };
        ensure_task_safe(table, &checked).map(|()| checked)
    };
    let named = |task: &CompactionTask| {
        check_task(task).map_err(|cause| cause.at(format_args!("the task for {}", task.directory)))
    };
    plan.tasks.iter().map(named).collect()
}

/// The `bucket` option may have changed since the files were written, so the files decide.
fn total_buckets(bucket: &Bucket) -> Result<i32> {
    let totals: BTreeSet<i32> = bucket.files.iter().map(|file| file.total_buckets).collect();
    ensure!(totals.range(1..).count() <= 1, Corrupt, "its files disagree on the number of buckets: {totals:?}");
    Ok(totals.last().copied().unwrap_or(-1))
}

pub(crate) fn ensure_task_safe(table: &TableState, task: &CheckedTask) -> Result<()> {
    if table.is_append() {
        ensure_keeps_order(task, table.options().promises_order()?)
    } else {
        ensure_keeps_levels(table, task)
    }
}

fn ensure_keeps_order(task: &CheckedTask, is_ordered: bool) -> Result<()> {
    let is_flat = task.output_level == 0 && task.moves.is_empty();
    ensure!(is_flat, InvalidInput, "the files of an append table stay at level 0");
    let files = in_reading_order(task.bucket);
    let mut rest = &files[..];
    for group in task.rewrites.iter().filter(|group| !group.is_empty()) {
        let is_same = |a: &LiveFile, b: &LiveFile| std::ptr::eq(a, b);
        rest = &rest[rest.iter().take_while(|file| !is_same(file, group[0])).count()..];
        let is_slice = rest.len() >= group.len() && rest.iter().zip(group).all(|(a, b)| is_same(a, b));
        ensure!(is_slice, InvalidInput, "its files must be neighbours, named once and in the order of reading");
        rest = &rest[group.len()..];
        if let Some(next) = rest.first().filter(|next| is_ordered && !may_end_before(group, next)) {
            return Err(error!(InvalidInput, "it leaves out {}, whose rows would move ahead", next.meta.file_name));
        }
    }
    Ok(())
}

fn ensure_keeps_levels(table: &TableState, task: &CheckedTask) -> Result<()> {
    ensure!(task.output_level > 0, InvalidInput, "its output level must be above 0");
    for file in &task.moves {
        ensure!(file.meta.level < task.output_level, InvalidInput, "{} would not move up", file.meta.file_name);
    }
    let mut units: Vec<&[&LiveFile]> = task.rewrites.iter().map(Vec::as_slice).chain(task.moves.chunks(1)).collect();
    let mut named = BTreeSet::new();
    for file in units.iter().copied().flatten() {
        ensure!(named.insert(&file.meta.file_name), InvalidInput, "it names {} twice", file.meta.file_name);
    }
    units.retain(|unit| !unit.is_empty());
    let range_of = |unit: &&[&LiveFile]| {
        let (first, rest) = (unit[0], &unit[1..]);
        let min = rest.iter().fold(&first.min_key, |min, file| min.min(&file.min_key));
        (min.clone(), rest.iter().fold(&first.max_key, |max, file| max.max(&file.max_key)).clone())
    };
    let mut ranges: Vec<_> = units.iter().map(range_of).collect();
    ranges.sort();
    let disjoint = ranges.windows(2).all(|pair| pair[0].1 < pair[1].0);
    ensure!(disjoint, InvalidInput, "files at level {} would overlap", task.output_level);
    let newer: Vec<&LiveFile> = units.concat();
    if let Some(file) = newer.iter().find(|file| file.meta.level > task.output_level) {
        return Err(error!(InvalidInput, "{} would move down", file.meta.file_name));
    }
    let mut older = Vec::new();
    for file in task.bucket.files.iter().filter(|file| !named.contains(&file.meta.file_name)) {
        let nearest = ranges.get(ranges.partition_point(|(_, max)| *max < file.min_key));
        let overlaps = nearest.is_some_and(|(min, max)| file.overlaps(min, max));
        let is_older = file.meta.level > task.output_level;
        ensure!(is_older || !overlaps, InvalidInput, "it leaves out {}, which overlaps its files", file.meta.file_name);
        older.extend(overlaps.then_some(file));
    }
    if let Some(file) = older.first()
        && let Some(obstacle) = partial::obstacle(table, &newer, &older)?
    {
        return Err(error!(InvalidInput, "it leaves out {}, although {obstacle}", file.meta.file_name));
    }
    Ok(())
}
