//! What a task costs and gains, as far as metadata tells.

use serde::{Deserialize, Serialize};

use super::new_files::FileModel;
use super::requests::{RequestModel, bytes_of};
use super::{Bounds, BucketTask, CompactionTask, ExecutionOptions, Forecast};
use crate::collections::Set;
use crate::error::Result;
use crate::kinds::evolution::row_ranges::row_ranges;
use crate::kinds::keyed::survivors;
use crate::kinds::postponed;
use crate::table::config::{BucketKind, POSTPONE_BUCKET};
use crate::table::info::FileTotals;
use crate::table::state::sorted_runs;
use crate::table::{Bucket, LiveFile, TableState};

/// What a task costs and gains. Metadata cannot tell how many records a merge makes one, so the plain figures
/// count none, and `forecast` has the ranges.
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
    /// The bucket's likely files after.
    pub files_after: u64,
    /// The bucket's sorted runs before; 0 in an append table.
    pub sorted_runs_before: u64,
    /// The bucket's likely sorted runs after.
    pub sorted_runs_after: u64,
    /// The likely size of the new files.
    pub new_bytes: u64,
    /// What the bucket will hold or, for postponed rows, their whole partition.
    pub forecast: Forecast,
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
    let only_read = [task.moves_to_read(table), task.looked_up(table)].concat();
    let rewritten = task.rewrites.concat();
    let cost = TaskEstimate {
        bytes: bytes_of(rewritten.iter().chain(&only_read).copied()),
        records: rewritten.iter().map(|file| file.meta.row_count).sum(),
        requests: RequestModel::new(table, execution)?.to_rewrite(task)?,
        files_before: task.bucket.files.len() as u64,
        sorted_runs_before: if table.has_primary_key() { task.bucket.sorted_runs() as u64 } else { 0 },
        ..TaskEstimate::default()
    };
    let model = FileModel::new(table, task.output_level, execution)?;
    match table.kind_of(task.bucket) {
        BucketKind::Keyed => {
            let survivors = survivors::of_groups(table, task);
            Ok(with_levels(table, task, with_rewrites(table, task, cost, &model, &survivors)))
        }
        BucketKind::Append => Ok(with_rewrites(table, task, cost, &model, &undeleted_rows)),
        BucketKind::Evolution => with_joins(table, task, cost),
        BucketKind::Postponed => postponed::estimate::estimate(table, task, execution, cost),
    }
}

/// Adds the files that stay, and those that each group's surviving records are written into.
fn with_rewrites(
    table: &TableState,
    task: &BucketTask,
    mut estimate: TaskEstimate,
    model: &FileModel,
    survivors_of: &dyn Fn(&[&LiveFile]) -> Bounds,
) -> TaskEstimate {
    estimate.forecast = Forecast::of_files(table, &task.not_rewritten());
    estimate.files_after = estimate.forecast.files.most;
    for group in &task.rewrites {
        let records = survivors_of(group);
        let new = model.files_for(group, records);
        estimate.files_after += new.likely_count;
        estimate.new_bytes += new.bytes_in(new.likely_count);
        estimate.forecast = estimate.forecast.beside(Forecast { files: new.count, records, ..Forecast::default() });
        let going = |file: &&LiveFile| match task.keeps_deletes {
            true => Bounds::of_vector(file).least,
            false => file.deleted_records().unwrap_or(0),
        };
        estimate.deleted_records += group.iter().map(going).sum::<u64>();
    }
    estimate.deleted_records = estimate.deleted_records.min(estimate.records);
    estimate
}

fn undeleted_rows(files: &[&LiveFile]) -> Bounds {
    let of_file = |file: &&LiveFile| {
        let rows = file.meta.row_count;
        let deleted = Bounds::of_vector(file);
        Bounds { least: rows.saturating_sub(deleted.most), most: rows.saturating_sub(deleted.least) }
    };
    files.iter().map(of_file).sum()
}

/// Under data evolution a group becomes one file, which keeps its deleted rows.
fn with_joins(table: &TableState, task: &BucketTask, cost: TaskEstimate) -> Result<TaskEstimate> {
    let mut forecast = Forecast::of_files(table, &task.not_rewritten());
    for group in &task.rewrites {
        let anchors: Vec<&LiveFile> = row_ranges(group.iter().copied())?.iter().map(|range| range.anchor()).collect();
        forecast = forecast.beside(Forecast { files: Bounds::exactly(1), ..Forecast::of_files(table, &anchors) });
    }
    Ok(TaskEstimate { files_after: forecast.files.most, new_bytes: cost.bytes, forecast, ..cost })
}

/// Adds the sorted runs, and the deletes that a task above the deepest level keeps or makes.
fn with_levels(table: &TableState, task: &BucketTask, mut estimate: TaskEstimate) -> TaskEstimate {
    let moved: Set<&String> = task.moves.iter().map(|file| &file.meta.file_name).collect();
    let staying = task.not_rewritten();
    let level_of = |file: &&LiveFile| match moved.contains(&file.meta.file_name) {
        true => task.output_level,
        false => file.meta.level,
    };
    let runs_with = |files: u64| {
        let new = (files > staying.len() as u64).then_some(task.output_level);
        sorted_runs(staying.iter().map(level_of).chain(new)) as u64
    };
    let forecast = &mut estimate.forecast;
    estimate.sorted_runs_after = runs_with(estimate.files_after);
    forecast.max_sorted_runs = Bounds { least: runs_with(forecast.files.least), most: runs_with(forecast.files.most) };
    let most_deletes = if !task.looked_up(table).is_empty() {
        // Each record may end as a retraction, and mark an older one in a deletion vector.
        2 * task.inputs().map(|file| file.meta.row_count).sum::<u64>()
    } else if task.keeps_deletes {
        survivors::most_retractions(&task.rewrites.concat())
    } else {
        0
    };
    forecast.deleted_records.most = (forecast.deleted_records.most + most_deletes).min(forecast.records.most);
    estimate
}

/// The likely totals of the whole table, and their ranges.
pub(super) fn totals_after(
    table: &TableState,
    checked: &[BucketTask],
    tasks: &[CompactionTask],
) -> (FileTotals, Forecast) {
    let busy: Set<_> = checked.iter().map(|task| (&task.bucket.partition, task.bucket.number)).collect();
    let is_busy =
        |bucket: &Bucket| [bucket.number, POSTPONE_BUCKET].iter().any(|at| busy.contains(&(&bucket.partition, *at)));
    let idle = table.buckets.iter().filter(|bucket| !is_busy(bucket));
    let idle = idle.map(|bucket| Forecast::of_files(table, &Vec::from_iter(&bucket.files)));
    let mut forecast = idle.fold(Forecast::default(), Forecast::beside);
    let mut totals = FileTotals { max_sorted_runs: forecast.max_sorted_runs.most, ..table.totals() };
    for (task, CompactionTask { estimate, .. }) in checked.iter().zip(tasks) {
        let old_bytes = match table.kind_of(task.bucket) {
            BucketKind::Keyed | BucketKind::Append | BucketKind::Evolution => {
                bytes_of(task.rewrites.iter().flatten().copied())
            }
            BucketKind::Postponed => estimate.bytes,
        };
        totals.files = (totals.files + estimate.files_after).saturating_sub(estimate.files_before);
        totals.bytes = (totals.bytes + estimate.new_bytes).saturating_sub(old_bytes);
        totals.max_sorted_runs = totals.max_sorted_runs.max(estimate.sorted_runs_after);
        forecast = forecast.beside(estimate.forecast);
    }
    (FileTotals { records: forecast.records.most, ..totals }, forecast)
}
