//! A task may join only neighbouring files, so that the rows keep their order.

use super::clustered;
use super::order::{in_reading_order, may_end_before};
use crate::collections::Set;
use crate::error::{Result, ensure, error};
use crate::plan::BucketTask;
use crate::plan::search::{Usable, longest, starts};
use crate::table::{LiveFile, TableState};

pub(crate) fn check(table: &TableState, task: &BucketTask) -> Result<()> {
    clustered::ensure_level_earned(table, task)?;
    // Rows are put into another order only where theirs is not promised.
    if task.order.is_some() {
        let names: Set<&String> = task.inputs().map(|file| &file.meta.file_name).collect();
        ensure!(names.len() == task.inputs().count(), InvalidInput, "it names a file twice");
        return Ok(());
    }
    let is_ordered = table.config().compaction.keeps_append_order.get()?;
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

/// The most neighbouring files that are usable.
pub(crate) fn shrink<'a>(task: &BucketTask<'a>, usable: Usable<'_, 'a>) -> Option<BucketTask<'a>> {
    if task.output_level > 0 {
        return clustered::shrink(task, usable);
    }
    let mut best: Option<BucketTask> = None;
    for group in &task.rewrites {
        let pair = |start: usize| group[start].meta.file_size + group[start + 1].meta.file_size;
        let mut next = 0;
        for start in starts(group.len().saturating_sub(1), &pair) {
            if start < next {
                continue;
            }
            let part =
                |count| usable(BucketTask { rewrites: vec![group[start..start + count].to_vec()], ..task.clone() });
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
