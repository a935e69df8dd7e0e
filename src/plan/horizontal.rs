//! The `horizontal` strategy, and what the others do on a table with data evolution.

use super::{CheckedTask, CompactionPlan, CompactionPlanner};
use crate::collections::Map;
use crate::error::{Result, ensure};
use crate::kinds::evolution::row_ranges::{RowRange, row_ranges};
use crate::table::gate::{Access, ensure_supported};
use crate::table::{Bucket, TableState};

/// Joins the column files of each range of rows into one file, on a table with data evolution. Rows keep their ids.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HorizontalPlanner;

impl HorizontalPlanner {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }
}

impl CompactionPlanner for HorizontalPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        ensure_supported(table, Access::Plan)?;
        ensure!(
            table.joins_columns(),
            InvalidInput,
            "the strategy horizontal is for tables with data-evolution.enabled"
        );
        let tasks = table.buckets.iter().filter_map(|bucket| task(bucket, &|_| true, &|_| 1).transpose());
        CompactionPlan::new(table, "horizontal", tasks.collect::<Result<_>>()?, Default::default())
    }
}

/// Joins the files of each range that `admits` accepts. `together` says how many of some neighbours, from the first,
/// go into one file.
pub(super) fn task<'a>(
    bucket: &'a Bucket,
    admits: &dyn Fn(&RowRange) -> bool,
    together: &dyn Fn(&[RowRange]) -> usize,
) -> Result<Option<CheckedTask<'a>>> {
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
    Ok((!groups.is_empty()).then(|| CheckedTask::new(bucket, 0, groups, reason)))
}

pub(super) fn ensure_whole_ranges(task: &CheckedTask) -> Result<()> {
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
