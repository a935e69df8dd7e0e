//! Refuses a task that would break the order of a bucket's levels, or change what its records merge to.

use super::{lookups, partial};
use crate::collections::Arrange;
use crate::collections::Set;
use crate::error::{Result, ensure, error};
use crate::plan::BucketTask;
use crate::spec::datum::Datum;
use crate::table::{LiveFile, TableState};

/// It also settles whether the task keeps retractions.
pub(crate) fn check(table: &TableState, task: &mut BucketTask) -> Result<()> {
    let newer_need_deletes = ensure_keeps_levels(table, task)?;
    lookups::check(table, task, newer_need_deletes)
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
        let min_key = self.min_key.min(other.min_key);
        let max_key = self.max_key.max(other.max_key);
        Self { min_key, max_key, newest: self.newest.max(other.newest) }
    }

    fn is_older_than(&self, file: &LiveFile) -> bool {
        let level = -self.newest.0;
        let number = self.newest.1;
        level > file.meta.level || level == 0 && file.meta.level == 0 && number < file.meta.min_sequence_number
    }
}

/// Says whether a newer file that is left out needs the task's deletes kept.
fn ensure_keeps_levels(table: &TableState, task: &BucketTask) -> Result<bool> {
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
    units.arrange_by_key(|unit| unit.min_key);
    let are_disjoint = units.windows(2).all(|pair| pair[0].max_key < pair[1].min_key);
    ensure!(are_disjoint, InvalidInput, "files at level {level} would overlap");
    let mut older = Vec::new();
    let mut newer = Vec::new();
    for file in task.bucket.files.iter().filter(|file| !named.contains(&file.meta.file_name)) {
        let from = &units[units.partition_point(|unit| *unit.max_key < *file.min_key)..];
        let touched = &from[..from.partition_point(|unit| file.overlaps(unit.min_key, unit.max_key))];
        if touched.is_empty() {
            continue;
        }
        if file.meta.level > level {
            older.push(file);
        } else if file.meta.level < level && touched.iter().all(|unit| unit.is_older_than(file)) {
            newer.push(file);
        } else {
            return Err(error!(InvalidInput, "it leaves out {}, which overlaps its files", file.meta.file_name)
                .with_hint("Merged files leave level 0, so add that file or pick the oldest ones, which come last."));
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
