//! Finds a part of a task that fits the limits, and still leaves fewer files or runs.

use itertools::Itertools;

use super::search::{Usable, longest};
use super::{BucketTask, CheckedTask};
use crate::collections::Arranged;
use crate::error::Result;
use crate::kinds::{append, evolution, keyed, postponed};
use crate::table::config::BucketKind;
use crate::table::{LiveFile, TableState};

type Fits<'f> = &'f dyn Fn(&BucketTask) -> bool;

pub(super) fn shrink<'a>(table: &TableState, task: &BucketTask<'a>, fits: Fits) -> Result<Option<BucketTask<'a>>> {
    let usable = |part: BucketTask<'a>| part.checked(table).ok().map(CheckedTask::into_draft).filter(|part| fits(part));
    let part = match (some_groups(task, &usable), table.kind_of(task.bucket)) {
        (Some(part), _) => Some(part),
        (None, BucketKind::Keyed) => keyed::levels::LevelRules::of(table, "")?.shrink(task, &usable),
        (None, BucketKind::Append) => append::plan::shrink(task, &usable),
        (None, BucketKind::Evolution) => evolution::plan::shrink(task, &usable)?,
        (None, BucketKind::Postponed) => postponed::plan::shrink(task, &usable),
    };
    Ok(part.map(|part| BucketTask { reason: format!("{}; the part that fits the budget", task.reason), ..part }))
}

/// Groups share no keys, so any of them can wait.
fn some_groups<'a>(task: &BucketTask<'a>, usable: Usable<'_, 'a>) -> Option<BucketTask<'a>> {
    let size = |group: &Vec<&LiveFile>| group.iter().map(|file| file.meta.file_size as i64).sum::<i64>();
    let sizes: Vec<i64> = task.rewrites.iter().map(size).collect();
    let rising = sizes.iter().copied().arranged().collect_vec();
    longest(1, sizes.len(), |count| {
        // It keeps the `count` smallest groups, and of those that tie for the last place the first.
        let largest = rising[count - 1];
        let mut ties = 0..count - rising.partition_point(|size| *size < largest);
        let groups = task.rewrites.iter().zip(&sizes);
        let kept = groups.filter(|(_, size)| **size < largest || **size == largest && ties.next().is_some());
        usable(BucketTask { rewrites: kept.map(|(group, _)| group.clone()).collect(), ..task.clone() })
    })
}
