//! The order of an append table's files, which only their sequence numbers record.

use std::ops::RangeInclusive;

use crate::spec::manifest::DataFileMeta;
use crate::table::sections::sorted;
use crate::table::{Bucket, LiveFile};

pub(crate) fn in_reading_order(bucket: &Bucket) -> Vec<&LiveFile> {
    by_sequence_number(bucket.files.iter().collect())
}

pub(super) fn by_sequence_number(files: Vec<&LiveFile>) -> Vec<&LiveFile> {
    sorted(files, |a, b| {
        let place = |file: &LiveFile| (file.meta.min_sequence_number, file.commit_order);
        place(a).cmp(&place(b))
    })
}

pub(crate) fn sequence_range<'a>(files: impl Iterator<Item = &'a DataFileMeta>) -> RangeInclusive<i64> {
    let (least, greatest) = files.fold((i64::MAX, i64::MIN), |(least, greatest), file| {
        (least.min(file.min_sequence_number), greatest.max(file.max_sequence_number).max(file.min_sequence_number))
    });
    least..=greatest
}

/// For each file, whether files that replace those before it will still be read before it. On a tie, the newer file
/// comes last.
pub(crate) fn may_end_before<'a>(files: &'a [&LiveFile]) -> impl Iterator<Item = bool> + 'a {
    files.iter().scan(None, |greatest: &mut Option<i64>, LiveFile { meta, .. }| {
        let is_clear = *greatest < Some(meta.min_sequence_number);
        *greatest = (*greatest).max(Some(meta.max_sequence_number.max(meta.min_sequence_number)));
        Some(is_clear)
    })
}

/// Counts one number a row, as Java does, but stays within the range of the files that are replaced.
pub(crate) fn number_within(range: RangeInclusive<i64>, files: &mut [DataFileMeta]) {
    let (mut next, end) = range.into_inner();
    for file in files.iter_mut() {
        file.min_sequence_number = next.min(end);
        next = next.saturating_add_unsigned(file.row_count);
        file.max_sequence_number = next.saturating_sub(1).min(end);
    }
    if let Some(last) = files.last_mut() {
        last.max_sequence_number = end;
    }
}
