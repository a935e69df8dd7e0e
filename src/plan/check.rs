//! Ties a plan, whoever made it, to the table's files, and refuses one that could change the rows.

use itertools::Itertools;

use super::{CompactionPlan, CompactionTask, PlannedFile, horizontal};
use crate::collections::{Map, Set};
use crate::error::{Result, ensure, error};
use crate::kinds::append::order::{in_reading_order, may_end_before};
use crate::kinds::keyed::{lookups, partial};
use crate::kinds::postponed;
use crate::spec::datum::Datum;
use crate::table::{Bucket, LiveFile, TableState};

/// A task on the table's own files. Planners draft these; only what [`checked`](Self::checked) gives is run.
#[derive(Clone)]
pub(crate) struct CheckedTask<'a> {
    pub(crate) bucket: &'a Bucket,
    pub(crate) reason: String,
    pub(crate) output_level: i32,
    pub(crate) rewrites: Vec<Vec<&'a LiveFile>>,
    pub(crate) moves: Vec<&'a LiveFile>,
    /// Deletes must stay while they may hide something older.
    pub(crate) keeps_deletes: bool,
}

impl<'a> CheckedTask<'a> {
    pub(crate) fn new(bucket: &'a Bucket, output_level: i32, rewrites: Vec<Vec<&'a LiveFile>>, reason: String) -> Self {
        let keeps_deletes = bucket.files.iter().any(|file| file.meta.level > output_level);
        Self { bucket, reason, output_level, rewrites, moves: Vec::new(), keeps_deletes }
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &'a LiveFile> {
        self.rewrites.iter().flatten().chain(&self.moves).copied()
    }

    pub(crate) fn checked(mut self, table: &TableState) -> Result<Self> {
        self.rewrites.retain(|group| !group.is_empty());
        total_buckets(self.bucket)?;
        if self.bucket.is_postponed() {
            postponed::plan::put_oldest_first(&mut self)?;
        } else if table.joins_columns() {
            horizontal::ensure_whole_ranges(&self)?;
        } else if table.is_append() {
            ensure_keeps_order(&self, table.options().promises_order()?)?;
        } else {
            let newer_need_deletes = ensure_keeps_levels(table, &self)?;
            lookups::ensure_keeps_duties(table, &mut self, newer_need_deletes)?;
        }
        Ok(self)
    }
}

/// `table` must be at the snapshot that was planned from.
pub(crate) fn check<'a>(plan: &CompactionPlan, table: &'a TableState) -> Result<Vec<CheckedTask<'a>>> {
    plan.ensure_version()?;
    plan.execution.memory()?;
    let mut by_directory: Map<&str, Vec<usize>> = Map::default();
    for (index, bucket) in table.buckets.iter().enumerate() {
        by_directory.entry(&bucket.directory).or_default().push(index);
    }
    let mut busy_buckets = Set::default();
    let mut check_task = |task: &'_ CompactionTask| {
        let (mut files, mut buckets) = (Map::default(), Vec::new());
        for &index in by_directory.get(&*task.directory).into_iter().flatten() {
            files.reserve(table.buckets[index].files.len());
            files.extend(table.buckets[index].files.iter().map(|file| (&file.meta.file_name, (index, file))));
        }
        let mut find = |planned: &PlannedFile| {
            let found = files.get(&planned.name).copied();
            let (bucket, file) = found.filter(|(_, file)| PlannedFile::of(file) == *planned).ok_or_else(|| {
                error!(InvalidInput, "{} is not a file of this table as the plan describes it", planned.name)
            })?;
            buckets.push(bucket);
            Ok(file)
        };
        let rewrites =
            task.rewrites.iter().map(|group| group.iter().map(&mut find).collect()).collect::<Result<_>>()?;
        let moves = task.moves.iter().map(&mut find).collect::<Result<_>>()?;
        buckets.dedup();
        let [index] = buckets[..] else {
            return Err(error!(InvalidInput, "it must name files of exactly one bucket"));
        };
        ensure!(busy_buckets.insert(index), InvalidInput, "another task has the same bucket");
        let draft = CheckedTask::new(&table.buckets[index], task.output_level, rewrites, task.reason.clone());
        CheckedTask { moves, ..draft }.checked(table)
    };
    let named = |task: &CompactionTask| {
        check_task(task).map_err(|cause| cause.at(format_args!("the task for {}", task.directory)))
    };
    let tasks: Vec<CheckedTask> = plan.tasks.iter().map(named).collect::<Result<_>>()?;
    postponed::plan::ensure_alone(&tasks).map(|()| tasks)
}

/// The `bucket` option may have changed since the files were written, so the files decide.
pub(crate) fn total_buckets(bucket: &Bucket) -> Result<i32> {
    let totals = bucket.files.iter().map(|file| file.total_buckets).sorted().dedup().collect_vec();
    if totals.iter().filter(|total| **total > 0).count() > 1 {
        let disagreement = error!(Unsupported, "its files disagree on the number of buckets: {totals:?}")
            .with_hint("With Flink or Spark, overwrite the partition with its own rows.");
        return Err(disagreement.in_file(&bucket.directory));
    }
    Ok(totals.last().copied().unwrap_or(-1))
}

fn ensure_keeps_order(task: &CheckedTask, is_ordered: bool) -> Result<()> {
    let is_flat = task.output_level == 0 && task.moves.is_empty();
    ensure!(is_flat, InvalidInput, "the files of an append table stay at level 0");
    let files = in_reading_order(task.bucket);
    let mut rest = &files[..];
    for group in &task.rewrites {
        let is_same = |a: &LiveFile, b: &LiveFile| std::ptr::eq(a, b);
        rest = &rest[rest.iter().take_while(|file| !is_same(file, group[0])).count()..];
        let is_slice = rest.len() >= group.len() && rest.iter().zip(group).all(|(a, b)| is_same(a, b));
        ensure!(is_slice, InvalidInput, "its files must be neighbours, named once and in the order of reading");
        if is_ordered && may_end_before(rest).nth(group.len()) == Some(false) {
            let next = &rest[group.len()].meta.file_name;
            return Err(error!(InvalidInput, "it leaves out {next}, whose rows would move ahead"));
        }
        rest = &rest[group.len()..];
    }
    Ok(())
}

/// Files that end up together: a group, or one that moves.
struct Unit<'a> {
    min_key: &'a [Datum],
    max_key: &'a [Datum],
    /// The level and, at level 0, greatest sequence number of the newest of them.
    newest: (i32, i64),
}

impl<'a> Unit<'a> {
    fn of(file: &'a LiveFile) -> Self {
        Self {
            min_key: &file.min_key,
            max_key: &file.max_key,
            newest: (-file.meta.level, file.meta.max_sequence_number),
        }
    }

    fn with(self, other: Self) -> Self {
        let (min_key, max_key) = (self.min_key.min(other.min_key), self.max_key.max(other.max_key));
        Self { min_key, max_key, newest: self.newest.max(other.newest) }
    }

    fn is_older_than(&self, file: &LiveFile) -> bool {
        let (level, number) = (-self.newest.0, self.newest.1);
        level > file.meta.level || level == 0 && file.meta.level == 0 && number < file.meta.min_sequence_number
    }
}

/// Says whether a newer file that is left out needs the task's deletes kept.
fn ensure_keeps_levels(table: &TableState, task: &CheckedTask) -> Result<bool> {
    let level = task.output_level;
    ensure!(level > 0, InvalidInput, "its output level must be above 0");
    for file in &task.moves {
        ensure!(file.meta.level < level, InvalidInput, "{} would not move up", file.meta.file_name);
    }
    let mut named = Set::default();
    named.reserve(task.inputs().count());
    for LiveFile { meta, .. } in task.inputs() {
        ensure!(named.insert(&meta.file_name), InvalidInput, "it names {} twice", meta.file_name);
        ensure!(meta.level <= level, InvalidInput, "{} would move down", meta.file_name);
    }
    let groups = task.rewrites.iter().map(Vec::as_slice).chain(task.moves.chunks(1));
    let mut units: Vec<Unit> =
        groups.filter_map(|files| files.iter().map(|file| Unit::of(file)).reduce(Unit::with)).collect();
    units.sort_by_key(|unit| unit.min_key);
    let are_disjoint = units.windows(2).all(|pair| pair[0].max_key < pair[1].min_key);
    ensure!(are_disjoint, InvalidInput, "files at level {level} would overlap");
    let (mut older, mut newer) = (Vec::new(), Vec::new());
    for file in task.bucket.files.iter().filter(|file| !named.contains(&file.meta.file_name)) {
        let from = &units[units.partition_point(|unit| *unit.max_key < *file.min_key)..];
        let touched = &from[..from.partition_point(|unit| file.overlaps(unit.min_key, unit.max_key))];
        match () {
            () if touched.is_empty() => {}
            () if file.meta.level > level => older.push(file),
            () if file.meta.level < level && touched.iter().all(|unit| unit.is_older_than(file)) => newer.push(file),
            () => {
                return Err(error!(InvalidInput, "it leaves out {}, which overlaps its files", file.meta.file_name)
                    .with_hint(
                        "Merged files leave level 0, so add that file or pick the oldest ones, which come last.",
                    ));
            }
        }
    }
    let merged: Vec<&LiveFile> = task.inputs().collect();
    for (left_out, obstacle) in [
        (&older, partial::obstacle(table, &merged, &older)?),
        (&newer, partial::obstacle_below(table, &merged, &newer)?),
    ] {
        if let (Some(file), Some(obstacle)) = (left_out.first(), obstacle) {
            return Err(error!(InvalidInput, "it leaves out {}, although {obstacle}", file.meta.file_name));
        }
    }
    Ok(!newer.is_empty() && !partial::are_in_sequence(table, &newer, &merged))
}
