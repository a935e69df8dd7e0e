//! A task joins whole ranges of rows, with all of their files.

use super::row_ranges::{RowRange, row_ranges};
use crate::collections::{Map, Set};
use crate::error::{Result, ensure, error};
use crate::plan::BucketTask;
use crate::plan::search::{Usable, longest, starts};
use crate::spec::file_format::is_dedicated;
use crate::spec::manifest::DataFileMeta;
use crate::table::{Bucket, LiveFile, TableState};

/// Joins the files of each range that `admits` accepts. `together` says how many of some neighbours, from the first,
/// go into one file.
pub(crate) fn task<'a>(
    table: &TableState,
    bucket: &'a Bucket,
    admits: &dyn Fn(&RowRange) -> bool,
    together: &dyn Fn(&[RowRange]) -> usize,
) -> Result<Option<BucketTask<'a>>> {
    let mut ranges = row_ranges(&bucket.files).map_err(|cause| cause.in_file(&bucket.directory))?;
    ranges.retain(admits);
    let mut groups: Vec<Vec<_>> = Vec::new();
    for mut rest in ranges.chunk_by(|a, b| a.ids.1 == b.ids.0 && have_same_dedicated(table, a, b)) {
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

pub(crate) fn check(table: &TableState, task: &BucketTask) -> Result<()> {
    ensure!(
        task.output_level == 0 && task.moves.is_empty(),
        InvalidInput,
        "the files of an append table stay at level 0"
    );
    let mut unused: Map<_, _> = row_ranges(&task.bucket.files)?.into_iter().map(|range| (range.ids, range)).collect();
    let rewrites_dedicated = task.inputs().any(|file| is_dedicated(&file.meta.file_name));
    ensure!(!rewrites_dedicated, InvalidInput, "files of blobs and vectors stay as they are");
    for group in &task.rewrites {
        let mut previous: Option<RowRange> = None;
        for RowRange { ids, files, .. } in row_ranges(group.iter().copied())? {
            let addresses = |files: &[_]| files.iter().map(|file| std::ptr::from_ref(*file)).collect::<Vec<_>>();
            let whole = unused.remove(&ids).filter(|whole| addresses(&whole.files) == addresses(&files));
            let whole =
                whole.ok_or_else(|| error!(InvalidInput, "it must name each file of the rows from {} once", ids.0))?;
            if let Some(previous) = &previous {
                ensure!(previous.ids.1 == ids.0, InvalidInput, "the rows of a group must have neighbouring ids");
                let are_alike = have_same_dedicated(table, previous, &whole);
                ensure!(
                    are_alike,
                    InvalidInput,
                    "the rows of a group must have the same columns in files of their own"
                );
            }
            previous = Some(whole);
        }
    }
    Ok(())
}

/// Java fails to read a range unless each column's files of blobs or vectors cover all of it, and are written alike.
/// And where an ordinary file holds such a column too, it hides them.
fn have_same_dedicated(table: &TableState, one: &RowRange, other: &RowRange) -> bool {
    let forms = |range: &RowRange| {
        let form = |file: &&LiveFile| {
            let DataFileMeta { schema_id, write_cols, file_name, .. } = &file.meta;
            let holds = |file: &LiveFile, column| matches!(table.stored_column(&file.meta, column), Ok(Some(_)));
            let mut columns = table.schema.fields.iter().filter(|column| holds(file, column));
            let is_hidden = columns.any(|column| range.files.iter().any(|ordinary| holds(ordinary, column)));
            format!("{schema_id} {write_cols:?} {:?} {is_hidden}", file_name.rsplit('.').next())
        };
        range.dedicated.iter().map(form).collect::<Set<_>>()
    };
    forms(one) == forms(other)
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
