//! A task joins whole ranges of rows, with all of their files.

use super::row_ranges::{RowRange, row_ranges};
use crate::collections::Map;
use crate::error::{Result, ensure};
use crate::plan::BucketTask;
use crate::plan::search::{Usable, longest, starts};
use crate::table::Bucket;

/// Joins the files of each range that `admits` accepts. `together` says how many of some neighbours, from the first,
/// go into one file.
pub(crate) fn task<'a>(
    bucket: &'a Bucket,
    admits: &dyn Fn(&RowRange) -> bool,
    together: &dyn Fn(&[RowRange]) -> usize,
) -> Result<Option<BucketTask<'a>>> {
    let mut ranges = row_ranges(&bucket.files).map_err(|cause| cause.in_file(&bucket.directory))?;
    ranges.retain(admits);
    let mut groups: Vec<Vec<_>> = Vec::new();
    for mut rest in ranges.chunk_by(|a, b| a.ids.1 == b.ids.0) {
        while !rest.is_empty() {
            let count = together(rest).max(1);
            groups.push(rest[..count].iter().flat_map(|range| range.files.iter().copied()).collect());
            rest = &rest[count..];
        }
    }
    groups.retain(|files| files.len() > 1);
    let reason = format!("{} files to join into {}", groups.iter().flatten().count(), groups.len());
    Ok((!groups.is_empty()).then(|| BucketTask::new(bucket, 0, groups, reason)))
}

pub(crate) fn check(task: &BucketTask) -> Result<()> {
    ensure!(
        task.output_level == 0 && task.moves.is_empty(),
        InvalidInput,
        "the files of an append table stay at level 0"
    );
    let mut unused: Map<_, _> =
        row_ranges(&task.bucket.files)?.into_iter().map(|range| (range.ids, range.files)).collect();
    for group in &task.rewrites {
        let ranges = row_ranges(group.iter().copied())?;
        for RowRange { ids, files } in &ranges {
            let addresses = |files: &[_]| files.iter().map(|file| std::ptr::from_ref(*file)).collect::<Vec<_>>();
            let is_whole = unused.remove(ids).is_some_and(|all| addresses(&all) == addresses(files));
            ensure!(is_whole, InvalidInput, "it must name each file of the rows from {} once", ids.0);
        }
        let has_gap = ranges.windows(2).any(|pair| pair[0].ids.1 != pair[1].ids.0);
        ensure!(!has_gap, InvalidInput, "the rows of a group must have neighbouring ids");
    }
    Ok(())
}

/// As many neighbouring ranges as are usable.
pub(crate) fn shrink<'a>(task: &BucketTask<'a>, usable: Usable<'_, 'a>) -> Result<Option<BucketTask<'a>>> {
    let ranges = row_ranges(task.inputs())?;
    let from = |start: usize| {
        longest(if ranges[start].files.len() > 1 { 1 } else { 2 }, ranges.len() - start, |count| {
            let files = ranges[start..start + count].iter().flat_map(|range| range.files.iter().copied());
            usable(BucketTask { rewrites: vec![files.collect()], ..task.clone() })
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
