//! The `binpack` strategy.

use super::{CompactionPlan, CompactionPlanner, CompactionTask, PlannedFile};
use crate::error::{Result, ensure};
use crate::table::append_order::{in_reading_order, may_end_before};
use crate::table::gate::{Access, ensure_supported};
use crate::table::{Bucket, LiveFile, TableState};

/// Joins neighbouring small files of an append table, keeping their rows in order.
///
/// A file is small below `target-file-size` × `compaction.small-file-ratio`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct BinpackPlanner {}

impl BinpackPlanner {
    /// A planner that follows the table's own options.
    pub fn new() -> Self {
        Self {}
    }
}

impl CompactionPlanner for BinpackPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        ensure_supported(table, Access::Compact)?;
        ensure!(table.is_append(), InvalidInput, "the strategy binpack is for tables without a primary key; use full");
        let options = table.options();
        let limits = Limits {
            small_file_size: options.small_file_size()?,
            // As in Java's full compaction of a bucket.
            least_files: if options.bucket_count()? > 0 { 3 } else { 2 },
            is_ordered: options.promises_order()?,
        };
        let tasks = table.buckets.iter().filter_map(|bucket| plan_bucket(bucket, &limits)).collect();
        Ok(CompactionPlan::new(table, "binpack", tasks))
    }
}

struct Limits {
    small_file_size: u64,
    least_files: usize,
    is_ordered: bool,
}

fn plan_bucket(bucket: &Bucket, limits: &Limits) -> Option<CompactionTask> {
    let files = in_reading_order(bucket);
    let is_small = |file: &&&LiveFile| file.meta.file_size < limits.small_file_size;
    let (mut rest, mut rewrites) = (&files[..], Vec::<Vec<_>>::new());
    while !rest.is_empty() {
        let mut end = rest.iter().take_while(is_small).count();
        if end < limits.least_files {
            rest = &rest[end.max(1)..];
            continue;
        }
        while limits.is_ordered && rest.get(end).is_some_and(|next| !may_end_before(&rest[..end], next)) {
            end += 1;
        }
        rewrites.push(rest[..end].iter().map(|file| PlannedFile::of(file)).collect());
        rest = &rest[end..];
    }
    let count: usize = rewrites.iter().map(Vec::len).sum();
    let (directory, reason) = (bucket.directory.clone(), format!("{count} neighbouring files to join"));
    (count > 0).then_some(CompactionTask { directory, reason, output_level: 0, rewrites, moves: Vec::new() })
}
