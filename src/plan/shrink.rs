//! Finds a part of a task that fits a budget, and still leaves fewer files or runs.

use super::CheckedTask;
use crate::error::Result;
use crate::kinds::evolution::row_ranges::{RowRange, row_ranges};
use crate::kinds::keyed::levels::LevelRules;
use crate::table::sections::newest_first;
use crate::table::{LiveFile, TableState};

type Fits<'f> = &'f dyn Fn(&CheckedTask) -> bool;

pub(super) fn shrink<'a>(table: &TableState, task: &CheckedTask<'a>, fits: Fits) -> Result<Option<CheckedTask<'a>>> {
    let is_usable = |part: CheckedTask<'a>| part.checked(table).ok().filter(|part| fits(part));
    let part = match some_groups(task, &is_usable) {
        None if task.bucket.is_postponed() => oldest_postponed(task, &is_usable),
        None if table.joins_columns() => some_ranges(task, &is_usable)?,
        None if table.is_append() => some_neighbours(task, &is_usable),
        None => some_runs(task, &LevelRules::of(table, "")?, &is_usable),
        found => found,
    };
    Ok(part.map(|part| CheckedTask { reason: format!("{}; the part that fits the budget", task.reason), ..part }))
}

type Usable<'u, 'a> = &'u dyn Fn(CheckedTask<'a>) -> Option<CheckedTask<'a>>;

/// Groups share no keys, so any of them can wait.
fn some_groups<'a>(task: &CheckedTask<'a>, usable: Usable<'_, 'a>) -> Option<CheckedTask<'a>> {
    let mut by_size: Vec<usize> = (0..task.rewrites.len()).collect();
    by_size.sort_by_key(|index| task.rewrites[*index].iter().map(|file| file.meta.file_size).sum::<u64>());
    longest(1, by_size.len(), |count| {
        let mut kept = by_size[..count].to_vec();
        kept.sort_by(Ord::cmp);
        usable(CheckedTask {
            rewrites: kept.iter().map(|index| task.rewrites[*index].clone()).collect(),
            ..task.clone()
        })
    })
}

fn oldest_postponed<'a>(task: &CheckedTask<'a>, usable: Usable<'_, 'a>) -> Option<CheckedTask<'a>> {
    let files: Vec<&LiveFile> = task.inputs().collect();
    longest(1, files.len(), |count| {
        usable(CheckedTask::new(task.bucket, 0, vec![files[..count].to_vec()], String::new()))
    })
}

fn some_ranges<'a>(task: &CheckedTask<'a>, usable: Usable<'_, 'a>) -> Result<Option<CheckedTask<'a>>> {
    let ranges = row_ranges(task.inputs())?;
    let from = |start: usize| {
        longest(if ranges[start].files.len() > 1 { 1 } else { 2 }, ranges.len() - start, |count| {
            let files = ranges[start..start + count].iter().flat_map(|range| range.files.iter().copied());
            usable(CheckedTask { rewrites: vec![files.collect()], ..task.clone() })
        })
    };
    let size = |range: &RowRange| range.files.iter().map(|file| file.meta.file_size).sum::<u64>();
    let least_part = |start: usize| match &ranges[start..] {
        [first, ..] if first.files.len() > 1 => size(first),
        [first, second, ..] => size(first) + size(second),
        _ => u64::MAX,
    };
    Ok(starts(ranges.len(), &least_part).into_iter().find_map(from))
}

fn some_neighbours<'a>(task: &CheckedTask<'a>, usable: Usable<'_, 'a>) -> Option<CheckedTask<'a>> {
    let mut best: Option<CheckedTask> = None;
    for group in &task.rewrites {
        let pair = |start: usize| group[start].meta.file_size + group[start + 1].meta.file_size;
        let mut next = 0;
        for start in starts(group.len().saturating_sub(1), &pair) {
            if start < next {
                continue;
            }
            let part =
                |count| usable(CheckedTask { rewrites: vec![group[start..start + count].to_vec()], ..task.clone() });
            let found = longest(2, group.len() - start, part);
            let count = found.as_ref().map_or(0, |found| found.inputs().count());
            next = start + count / 2;
            if count > best.as_ref().map_or(0, |best| best.inputs().count()) {
                best = found;
            }
        }
    }
    best
}

/// Neighbouring runs, which may leave newer ones above them. The oldest of them decides the level.
fn some_runs<'a>(task: &CheckedTask<'a>, rules: &LevelRules, usable: Usable<'_, 'a>) -> Option<CheckedTask<'a>> {
    let runs = newest_first(task.inputs());
    let level_after = |end: usize| runs.get(end).map_or(task.output_level, |next| next[0].meta.level - 1);
    let ends = (2..=runs.len()).filter(|end| level_after(*end) > 0);
    let parts = ends.filter_map(|end| {
        longest(2, end, |count| {
            let files: Vec<&LiveFile> = runs[end - count..end].concat();
            usable(rules.task(task.bucket, files, level_after(end), String::new())).map(|part| (count, part))
        })
    });
    parts.max_by_key(|(count, _)| *count).map(|(_, part)| part)
}

/// The places to try a part at. Each try costs as much as checking the bucket, so many are thinned out to the
/// cheapest of each stretch.
fn starts(places: usize, cost: &dyn Fn(usize) -> u64) -> Vec<usize> {
    const MOST: usize = 32;
    let stretch = places.div_ceil(MOST).max(1);
    let cheapest = |from: usize| (from..places.min(from + stretch)).min_by_key(|place| cost(*place));
    (0..places).step_by(stretch).filter_map(cheapest).collect()
}

/// What `attempt` gives for the greatest count that it accepts, if it accepts the smaller ones too.
fn longest<T>(least: usize, most: usize, attempt: impl Fn(usize) -> Option<T>) -> Option<T> {
    let (mut best, mut low, mut high) = (None, least, most + 1);
    while low < high {
        let middle = if best.is_none() { low } else { low.midpoint(high) };
        match attempt(middle) {
            Some(found) => (best, low) = (Some(found), middle + 1),
            None => high = middle,
        }
    }
    best
}
