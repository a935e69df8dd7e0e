//! Groups a bucket's files by their key ranges.

use std::cmp::{Ordering, Reverse};

use super::LiveFile;
use crate::collections::Arrange;

/// Paimon's sorted runs: each file at level 0, then each higher level.
pub(crate) fn newest_first<'a>(files: impl IntoIterator<Item = &'a LiveFile>) -> Vec<Vec<&'a LiveFile>> {
    let files = sorted(by_first_key(files), |a, b| age(a).cmp(&age(b)));
    files.chunk_by(|a, b| a.meta.level > 0 && a.meta.level == b.meta.level).map(<[_]>::to_vec).collect()
}

/// In key order, the groups of files that overlap one another and no file of another group.
pub(crate) fn sections<'a>(files: impl IntoIterator<Item = &'a LiveFile>) -> Vec<Vec<&'a LiveFile>> {
    let mut sections: Vec<Vec<&LiveFile>> = Vec::new();
    let mut highest_key = None;
    for file in by_first_key(files) {
        match sections.last_mut().filter(|_| Some(&file.min_key) <= highest_key) {
            Some(section) => section.push(file),
            None => sections.push(vec![file]),
        }
        highest_key = highest_key.max(Some(&file.max_key));
    }
    sections
}

/// The fewest chains in which each file starts above the last key of the one before. A merge opens one file of each.
pub(crate) fn runs<'a>(files: impl IntoIterator<Item = &'a LiveFile>) -> Vec<Vec<&'a LiveFile>> {
    let mut runs: Vec<Vec<&LiveFile>> = Vec::new();
    // No run ends below this, which spares the search where all files overlap.
    let mut lowest_end = None;
    for file in by_first_key(files) {
        let may_follow = lowest_end.is_some_and(|end| end < &file.min_key);
        let is_below = |run: &&mut Vec<&LiveFile>| run.last().is_some_and(|last| last.max_key < file.min_key);
        match may_follow.then(|| runs.iter_mut().find(is_below)).flatten() {
            Some(run) => run.push(file),
            None => runs.push(vec![file]),
        }
        lowest_end = Some(lowest_end.map_or(&file.max_key, |end| std::cmp::min(end, &file.max_key)));
    }
    runs
}

/// A stable sort. The order is a function pointer, so that all callers share one copy of the sort's code.
pub(crate) fn sorted(mut files: Vec<&LiveFile>, order: fn(&LiveFile, &LiveFile) -> Ordering) -> Vec<&LiveFile> {
    files.arrange_by(|a, b| order(a, b));
    files
}

fn by_first_key<'a>(files: impl IntoIterator<Item = &'a LiveFile>) -> Vec<&'a LiveFile> {
    sorted(files.into_iter().collect(), |a, b| (&a.min_key, &a.max_key).cmp(&(&b.min_key, &b.max_key)))
}

/// The files of a level above 0 are all of one age.
fn age(LiveFile { meta, .. }: &LiveFile) -> impl Ord {
    let within_level =
        (Reverse(meta.max_sequence_number), meta.min_sequence_number, meta.creation_time, &meta.file_name);
    (meta.level, (meta.level == 0).then_some(within_level))
}
