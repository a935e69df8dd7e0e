//! Finds a part of a task that fits the limits, and still leaves fewer files or runs.

use super::search::{Usable, longest};
use super::{BucketTask, CheckedTask};
use crate::error::Result;
use crate::kinds::{append, evolution, keyed, postponed};
use crate::table::TableState;
use crate::table::config::BucketKind;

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
    let mut by_size: Vec<usize> = (0..task.rewrites.len()).collect();
    by_size.sort_by_key(|index| task.rewrites[*index].iter().map(|file| file.meta.file_size).sum::<u64>());
    longest(1, by_size.len(), |count| {
        let mut kept = by_size[..count].to_vec();
        kept.sort();
        usable(BucketTask {
            rewrites: kept.iter().map(|index| task.rewrites[*index].clone()).collect(),
            ..task.clone()
        })
    })
}
