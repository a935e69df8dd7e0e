//! The `binpack` strategy.

use serde::Deserialize;

use super::{BucketTask, CompactionPlan, CompactionPlanner, ExecutionOptions};
use crate::error::{Result, ensure, error};
use crate::kinds::append::order::{in_reading_order, may_end_before};
use crate::kinds::evolution;
use crate::kinds::evolution::row_ranges::RowRange;
use crate::table::config::TableKind;
use crate::table::gate::{Access, ensure_supported};
use crate::table::{Bucket, LiveFile, TableState};

/// Joins neighbouring small files of an append table, keeping their rows in order, and rewrites any file with many
/// deleted rows.
#[derive(Debug, Clone, Default)]
pub struct BinpackPlanner {
    options: BinpackOptions,
}

/// The options of a [`BinpackPlanner`].
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct BinpackOptions {
    /// A file is small below this × `compaction.small-file-ratio`. By default `target-file-size`.
    pub target_bytes: Option<u64>,
    /// Instead, a file is small below this many rows, and files are grouped as Lance groups fragments.
    pub target_rows: Option<u64>,
    /// A file is rewritten above this. By default `compaction.delete-ratio-threshold` if set, else 0.1.
    pub deleted_share: Option<f64>,
}

impl BinpackPlanner {
    /// A planner that follows the table's own options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fails for options that make no sense.
    pub fn with_options(options: BinpackOptions) -> Result<Self> {
        let targets = [options.target_bytes, options.target_rows];
        ensure!(!targets.contains(&Some(0)), InvalidInput, "a target must be above 0");
        ensure!(targets.contains(&None), InvalidInput, "give targetBytes or targetRows, not both");
        ensure_share(options.deleted_share)?;
        Ok(Self { options })
    }
}

pub(super) fn ensure_share(share: Option<f64>) -> Result<()> {
    ensure!(share.is_none_or(|share| (0.0..=1.0).contains(&share)), InvalidInput, "deletedShare must be from 0 to 1");
    Ok(())
}

/// An unknown count may be any.
pub(super) fn passes_share(file: &LiveFile, share: f64) -> bool {
    file.deleted_records().is_none_or(|deleted| deleted as f64 > share * file.meta.row_count as f64)
}

impl CompactionPlanner for BinpackPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let packer = Packer::of(table, &self.options)?;
        let tasks = packer.tasks(table, &|_| true)?;
        let target_file_bytes = self.options.target_bytes;
        let target_file_rows = self.options.target_rows;
        let execution = ExecutionOptions { target_file_bytes, target_file_rows, ..Default::default() };
        CompactionPlan::new(table, "binpack", tasks, execution)
    }
}

pub(super) struct Packer {
    /// With data evolution, what is packed is ranges of rows rather than files.
    joins_ranges: bool,
    counts_rows: bool,
    /// This and the next are in rows or bytes.
    target: u64,
    small: u64,
    deleted_share: f64,
    least_files: usize,
    is_ordered: bool,
    keeps_clustered: bool,
}

impl Packer {
    pub(super) fn of(table: &TableState, own: &BinpackOptions) -> Result<Self> {
        ensure_supported(table, Access::Plan)?;
        let joins_ranges = match table.kind() {
            TableKind::Keyed => {
                return Err(error!(InvalidInput, "the strategy binpack is for tables without a primary key; use full"));
            }
            TableKind::Append => false,
            TableKind::Evolution => true,
        };
        let options = &table.config().compaction;
        let has_buckets = table.config().buckets.get()?.fixed_count().is_some();
        let target_bytes = own.target_bytes.map_or_else(|| table.target_file_size(), Ok)?;
        Ok(Self {
            joins_ranges,
            counts_rows: own.target_rows.is_some(),
            target: own.target_rows.unwrap_or(target_bytes),
            small: own.target_rows.unwrap_or(options.small_file_size(target_bytes)?),
            deleted_share: own.deleted_share.unwrap_or(options.deleted_share.get()?),
            // As in Java's full compaction of a bucket.
            least_files: if has_buckets && own.target_rows.is_none() { 3 } else { 2 },
            is_ordered: options.keeps_append_order.get()?,
            keeps_clustered: table.config().clusters_incrementally(),
        })
    }

    pub(super) fn is_small(&self, file: &LiveFile) -> bool {
        // A clustered file would lose its order and its level.
        self.size(file) < self.small && !(self.keeps_clustered && file.meta.level > 0)
    }

    pub(super) fn is_dirty(&self, file: &LiveFile) -> bool {
        passes_share(file, self.deleted_share)
    }

    fn size(&self, file: &LiveFile) -> u64 {
        if self.counts_rows { file.meta.row_count } else { file.meta.file_size }
    }

    /// Only the files that `admits` accepts are candidates.
    pub(super) fn tasks<'a>(
        &self,
        table: &'a TableState,
        admits: &dyn Fn(&LiveFile) -> bool,
    ) -> Result<Vec<BucketTask<'a>>> {
        if !self.joins_ranges {
            return Ok(table.buckets.iter().filter_map(|bucket| self.task(bucket, admits)).collect());
        }
        let size = |range: &RowRange| match self.counts_rows {
            true => range.files[0].meta.row_count,
            false => range.files.iter().map(|file| file.meta.file_size).sum(),
        };
        let together = |ranges: &[RowRange]| {
            let mut total = 0;
            let joins = |size: &u64| {
                total += size;
                *size < self.small && total - size < self.target
            };
            ranges.iter().map(size).take_while(joins).count()
        };
        let admits = |range: &RowRange| range.files.iter().any(|file| admits(file));
        table
            .buckets
            .iter()
            .filter_map(|bucket| evolution::plan::task(table, bucket, &admits, &together).transpose())
            .collect()
    }

    fn task<'a>(&self, bucket: &'a Bucket, admits: &dyn Fn(&LiveFile) -> bool) -> Option<BucketTask<'a>> {
        let files = in_reading_order(bucket);
        let is_dirty = |file: &LiveFile| self.is_dirty(file);
        let is_candidate = |file: &&&LiveFile| admits(file) && (self.is_small(file) || is_dirty(file));
        let mut rest = &files[..];
        let mut groups = Vec::new();
        while !rest.is_empty() {
            let mut end = rest.iter().take_while(is_candidate).count();
            if end < self.least_files && !rest[..end].iter().any(|file| is_dirty(file)) {
                rest = &rest[end.max(1)..];
                continue;
            }
            if self.is_ordered {
                end += may_end_before(rest).skip(end).take_while(|may_end| !may_end).count();
            }
            groups.extend(self.split(&rest[..end]));
            rest = &rest[end..];
        }
        let count = groups.iter().flatten().count();
        let reason = match groups.iter().flatten().filter(|file| is_dirty(file)).count() {
            0 => format!("{count} neighbouring files to join"),
            dirty => format!("{count} files to rewrite, {dirty} of them for their deleted rows"),
        };
        (count > 0).then(|| BucketTask::new(bucket, 0, groups, reason))
    }

    /// A group ends once it has reached the target, unless what remains would not.
    fn split<'a>(&self, files: &[&'a LiveFile]) -> Vec<Vec<&'a LiveFile>> {
        let weight = |file: &LiveFile| match self.counts_rows {
            true => file.meta.row_count.saturating_sub(file.deleted_records().unwrap_or(0)),
            false => file.meta.file_size,
        };
        // Joined files shrink, so a group in bytes is made twice the target, as in Java.
        let least = if self.counts_rows { self.target } else { self.target.saturating_mul(2) };
        let mut remaining = files.iter().map(|file| weight(file)).sum::<u64>();
        let mut held = 0;
        let mut groups: Vec<Vec<&LiveFile>> = Vec::new();
        for (file, may_begin) in files.iter().zip(may_end_before(files)) {
            if groups.is_empty() || held >= least && remaining >= least && (may_begin || !self.is_ordered) {
                groups.push(Vec::new());
                held = 0;
            }
            groups.last_mut().into_iter().for_each(|group| group.push(file));
            held += weight(file);
            remaining -= weight(file);
        }
        groups
    }
}
