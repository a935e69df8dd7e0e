//! What a task costs and gains, as far as metadata tells.

use serde::{Deserialize, Serialize};

use super::requests::RequestModel;
use super::{BucketTask, CompactionTask, ExecutionOptions};
use crate::collections::Set;
use crate::error::Result;
use crate::kinds::postponed;
use crate::table::config::{BucketKind, POSTPONE_BUCKET};
use crate::table::info::FileTotals;
use crate::table::state::sorted_runs;
use crate::table::{Bucket, LiveFile, TableState};

/// What a task costs and gains. Metadata cannot tell how many records a merge makes one, so it counts none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct TaskEstimate {
    /// The size of the files that it rewrites, and of those that it must read for a changelog or lookups.
    pub bytes: u64,
    /// The stored records of the files that it rewrites.
    pub records: u64,
    /// Those among them that are known to be deleted, and go.
    pub deleted_records: u64,
    /// Requests to the store, erring upwards; verifying takes more.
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

impl TaskEstimate {
    /// Readers gain from each file and run that they need not open, and from each dead record that they need not skip.
    pub(crate) fn benefit(&self) -> f64 {
        let fewer = self.files_before.saturating_sub(self.files_after)
            + self.sorted_runs_before.saturating_sub(self.sorted_runs_after);
        fewer.max(1) as f64 + self.deleted_records as f64 / self.records.max(1) as f64
    }
}

pub(super) fn estimate(table: &TableState, task: &BucketTask, execution: ExecutionOptions) -> Result<TaskEstimate> {
    let requests = RequestModel::new(table, execution)?.to_rewrite(task)?;
    let target_bytes = execution.target_file_bytes.map_or_else(|| table.target_file_size(), Ok)?.max(1);
    let files = task.bucket.files.len() as u64;
    let mut estimate = TaskEstimate { files_before: files, files_after: files, requests, ..TaskEstimate::default() };
    for group in &task.rewrites {
        let sum = |of: fn(&LiveFile) -> u64| group.iter().map(|file| of(file)).sum::<u64>();
        let (bytes, records) = (sum(|file| file.meta.file_size), sum(|file| file.meta.row_count));
        let in_vectors = sum(|file| file.vector.as_ref().and_then(|vector| vector.range.cardinality).unwrap_or(0));
        let deleted = if task.keeps_deletes { in_vectors } else { sum(|file| file.deleted_records().unwrap_or(0)) };
        let (deleted, written) = match table.kind_of(task.bucket) {
            BucketKind::Keyed | BucketKind::Append | BucketKind::Postponed => {
                let deleted = deleted.min(records);
                let by_rows = execution.target_file_rows.map_or(0, |rows| (records - deleted).div_ceil(rows));
                (deleted, bytes.div_ceil(target_bytes).max(by_rows))
            }
            // A group becomes one file, which keeps its deleted rows.
            BucketKind::Evolution => (0, 1),
        };
        estimate.bytes += bytes;
        estimate.records += records;
        estimate.deleted_records += deleted;
        estimate.files_after = estimate.files_after - group.len() as u64 + written;
    }
    let only_read = [task.moves_to_read(table), task.looked_up(table)].concat();
    estimate.bytes += only_read.iter().map(|file| file.meta.file_size).sum::<u64>();
    match table.kind_of(task.bucket) {
        BucketKind::Keyed => Ok(with_sorted_runs(task, estimate)),
        BucketKind::Append | BucketKind::Evolution => Ok(estimate),
        BucketKind::Postponed => postponed::plan::estimate(table, task, with_sorted_runs(task, estimate)),
    }
}

fn with_sorted_runs(task: &BucketTask, mut estimate: TaskEstimate) -> TaskEstimate {
    let leaves_some_out = task.inputs().count() != task.bucket.files.len();
    let named: Set<&String> = task.inputs().filter(|_| leaves_some_out).map(|file| &file.meta.file_name).collect();
    let staying = task.bucket.files.iter().filter(|file| leaves_some_out && !named.contains(&file.meta.file_name));
    estimate.sorted_runs_before = task.bucket.sorted_runs() as u64;
    estimate.sorted_runs_after = sorted_runs(staying.map(|file| file.meta.level).chain([task.output_level])) as u64;
    estimate
}

pub(super) fn totals_after(table: &TableState, checked: &[BucketTask], tasks: &[CompactionTask]) -> FileTotals {
    let mut totals = table.totals();
    for CompactionTask { estimate, .. } in tasks {
        totals.files = (totals.files + estimate.files_after).saturating_sub(estimate.files_before);
        totals.records = totals.records.saturating_sub(estimate.deleted_records);
    }
    let busy: Set<_> = checked.iter().map(|task| (&task.bucket.partition, task.bucket.number)).collect();
    let is_busy =
        |bucket: &Bucket| [bucket.number, POSTPONE_BUCKET].iter().any(|at| busy.contains(&(&bucket.partition, *at)));
    let idle = table.buckets.iter().filter(|bucket| !is_busy(bucket));
    let runs = idle.map(|bucket| bucket.sorted_runs() as u64).chain(tasks.iter().map(|t| t.estimate.sorted_runs_after));
    totals.max_sorted_runs = runs.max().filter(|_| table.has_primary_key()).unwrap_or(0);
    totals
}
