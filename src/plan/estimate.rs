//! What a task costs and gains, as far as metadata tells.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{CheckedTask, CompactionTask, ExecutionOptions, placing};
use crate::error::Result;
use crate::memory::MemoryBudget;
use crate::table::info::FileTotals;
use crate::table::options::POSTPONE_BUCKET;
use crate::table::sections::runs;
use crate::table::state::sorted_runs;
use crate::table::{Bucket, LiveFile, TableState};

const UPLOAD_PART_BYTES: u64 = 5 << 20;

/// What a task costs and gains. Metadata cannot tell how many records a merge makes one, so it counts none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct TaskEstimate {
    /// The size of the files that it rewrites.
    pub bytes: u64,
    /// Their stored records.
    pub records: u64,
    /// Those among them that are known to be deleted, and go.
    pub deleted_records: u64,
    /// Requests to the store.
    pub requests: u64,
    /// The bucket's files before.
    pub files_before: u64,
    /// The bucket's files after.
    pub files_after: u64,
    /// The bucket's sorted runs before; 0 in an append table.
    pub sorted_runs_before: u64,
    /// The bucket's sorted runs after.
    pub sorted_runs_after: u64,
}

pub(super) fn estimate(table: &TableState, task: &CheckedTask, execution: ExecutionOptions) -> Result<TaskEstimate> {
    let memory = execution.memory()?;
    let target_bytes = execution.target_file_bytes.map_or_else(|| table.target_file_size(), Ok)?.max(1);
    let files = task.bucket.files.len() as u64;
    let mut estimate = TaskEstimate { files_before: files, files_after: files, ..TaskEstimate::default() };
    for group in &task.rewrites {
        let sum = |of: fn(&LiveFile) -> u64| group.iter().map(|file| of(file)).sum::<u64>();
        let (bytes, records) = (sum(|file| file.meta.file_size), sum(|file| file.meta.row_count));
        let deleted = if task.keeps_deletes { 0 } else { sum(|file| file.deleted_records().unwrap_or(0)).min(records) };
        let by_rows = execution.target_file_rows.map_or(0, |rows| (records - deleted).div_ceil(rows));
        let written = if table.joins_columns() { 1 } else { bytes.div_ceil(target_bytes).max(by_rows) };
        estimate.bytes += bytes;
        estimate.records += records;
        estimate.deleted_records += deleted;
        estimate.files_after = estimate.files_after - group.len() as u64 + written;
        estimate.requests += read_requests(table, group, &memory) + write_requests(bytes, written);
    }
    if !table.is_append() {
        let named: BTreeSet<&String> = task.inputs().map(|file| &file.meta.file_name).collect();
        let staying = task.bucket.files.iter().filter(|file| !named.contains(&file.meta.file_name));
        estimate.sorted_runs_before = task.bucket.sorted_runs() as u64;
        estimate.sorted_runs_after = sorted_runs(staying.map(|file| file.meta.level).chain([task.output_level])) as u64;
    }
    if task.bucket.is_postponed() { placing::estimate(table, task, estimate) } else { Ok(estimate) }
}

/// A small file takes one request. A big one is read through a window on each column.
fn read_requests(table: &TableState, group: &[&LiveFile], memory: &MemoryBudget) -> u64 {
    let open_files = if table.is_append() { 1 } else { runs(group.iter().copied()).len() };
    let (share, columns) = (memory.bytes_per_file(open_files) as u64, table.schema.fields.len() as u64 + 2);
    let of_file = |file: &&LiveFile| match file.meta.file_size {
        size if size <= share => 1,
        size => 2 + columns + size / (share / columns).max(4 << 10),
    };
    group.iter().map(|file| of_file(file) + u64::from(file.vector.is_some())).sum()
}

/// A big file is begun, sent in parts and completed.
fn write_requests(bytes: u64, files: u64) -> u64 {
    if bytes <= UPLOAD_PART_BYTES { files } else { 3 * files + bytes / UPLOAD_PART_BYTES }
}

/// For one attempt, after another writer has made it read the table again.
pub(crate) fn commit_requests(table: &TableState) -> u64 {
    16 + (table.manifests.len() + table.other_schemas.len()) as u64
}

pub(super) fn totals_after(table: &TableState, checked: &[CheckedTask], tasks: &[CompactionTask]) -> FileTotals {
    let mut totals = table.totals();
    for CompactionTask { estimate, .. } in tasks {
        totals.files = (totals.files + estimate.files_after).saturating_sub(estimate.files_before);
        totals.records = totals.records.saturating_sub(estimate.deleted_records);
    }
    let busy: BTreeSet<_> = checked.iter().map(|task| (&task.bucket.partition, task.bucket.number)).collect();
    let is_busy =
        |bucket: &Bucket| [bucket.number, POSTPONE_BUCKET].iter().any(|at| busy.contains(&(&bucket.partition, *at)));
    let idle = table.buckets.iter().filter(|bucket| !is_busy(bucket));
    let runs = idle.map(|bucket| bucket.sorted_runs() as u64).chain(tasks.iter().map(|t| t.estimate.sorted_runs_after));
    totals.max_sorted_runs = runs.max().filter(|_| !table.is_append()).unwrap_or(0);
    totals
}
