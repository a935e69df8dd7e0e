//! Foresees what placing postponed rows does to their partition. Metadata cannot tell which buckets they go to.

use crate::error::Result;
use crate::kinds::keyed::survivors::{certain_rows, most_retractions};
use crate::plan::new_files::{FileModel, MOST_DECODED_RATIO};
use crate::plan::requests::bytes_of;
use crate::plan::{Bounds, BucketTask, ExecutionOptions, Forecast, TaskEstimate};
use crate::table::sections::newest_first;
use crate::table::{LiveFile, TableState};

/// The partition's files, as the task sees them.
struct Partition<'a> {
    table: &'a TableState,
    /// The postponed files that are placed, and those that wait for a later run.
    placed: Vec<&'a LiveFile>,
    waiting: Vec<&'a LiveFile>,
    /// The files of each real bucket that has any.
    real: Vec<Vec<&'a LiveFile>>,
    buckets: u64,
    model: FileModel<'a>,
}

/// `cost` is that of the postponed files alone.
pub(crate) fn estimate(
    table: &TableState,
    task: &BucketTask,
    execution: ExecutionOptions,
    cost: TaskEstimate,
) -> Result<TaskEstimate> {
    let partition = Partition {
        table,
        placed: task.inputs().collect(),
        waiting: task.not_rewritten(),
        real: table.real_buckets_of(&task.bucket.partition).map(|bucket| bucket.files.iter().collect()).collect(),
        buckets: table.buckets_for(task.bucket)? as u64,
        model: FileModel::new(table, task.output_level, execution)?,
    };
    let mut estimate = match task.output_level {
        0 => partition.only_placed(cost, execution.memory()?.write_buffer_bytes() as u64),
        _ => partition.placed_and_merged(cost)?,
    };
    estimate.forecast = estimate.forecast.beside(Forecast::of_files(table, &partition.waiting));
    estimate.files_after += partition.waiting.len() as u64;
    estimate.sorted_runs_after = estimate.forecast.max_sorted_runs.nearest(estimate.sorted_runs_after);
    Ok(estimate)
}

impl Partition<'_> {
    /// Each flush of the write buffer may add files to level 0 of every bucket.
    fn only_placed(&self, cost: TaskEstimate, buffer_bytes: u64) -> TaskEstimate {
        let records = Bounds { least: self.certain_new_rows(), most: cost.records };
        let new = self.model.files_for(&self.placed, records);
        let flushes = 1 + cost.bytes.saturating_mul(MOST_DECODED_RATIO) / buffer_bytes;
        let most_in_bucket = (flushes + new.count.most).saturating_sub(1).min(cost.records);
        let most_files = (flushes * self.buckets + new.count.most).saturating_sub(1).min(cost.records);
        let added = Forecast {
            files: Bounds { least: records.least, most: most_files },
            records,
            deleted_records: Bounds::up_to(most_retractions(&self.placed)),
            max_sorted_runs: Bounds::exactly(records.least),
        };
        let old = self.real.iter().map(|files| Forecast::of_files(self.table, files));
        let old = old.fold(Forecast::default(), Forecast::beside);
        let mut forecast = old.beside(added);
        forecast.max_sorted_runs.most = old.max_sorted_runs.most + most_in_bucket;
        let files_after = added.files.nearest(self.buckets.max(new.likely_count));
        TaskEstimate {
            files_after,
            sorted_runs_after: old.max_sorted_runs.most + 1,
            new_bytes: new.bytes_in(files_after),
            forecast,
            ..cost
        }
    }

    /// Every bucket ends as one sorted run, in which a small file may lie between any two big ones.
    fn placed_and_merged(&self, cost: TaskEstimate) -> Result<TaskEstimate> {
        let all = [self.placed.clone(), self.real.concat()].concat();
        let stored = Forecast::of_files(self.table, &all);
        let may_expire = self.table.config().rows.may_expire_records();
        let retractions = most_retractions(&self.placed);
        let certain = self.real.iter().map(|files| certain_rows(files).saturating_sub(retractions));
        let certain: Vec<u64> = certain.filter(|rows| *rows > 0 && !may_expire).collect();
        let least_new = if may_expire || most_retractions(&all) > 0 { 0 } else { self.certain_new_rows() };
        let records = Bounds { least: certain.iter().sum::<u64>().max(least_new), most: stored.records.most };

        let small_size = self.table.config().compaction.small_file_size(self.model.target_bytes)?.max(1);
        let big_files = self.model.bytes_of_rows(&all).most / small_size;
        let new = self.model.files_for(&all, records);
        // A bucket that is one sorted run already, and gets no rows, keeps all its files.
        let compacted = self.real.iter().filter(|files| newest_first(files.iter().copied()).len() == 1);
        let spare_files: u64 = compacted.map(|files| files.len() as u64 - 1).sum();
        let files = Bounds {
            least: least_new.max(certain.len() as u64),
            most: (self.buckets + spare_files + 2 * big_files + new.count.most).saturating_sub(1).min(records.most),
        };
        let max_sorted_runs = Bounds { least: files.least.min(1), most: files.most.min(1) };
        let files_after = files.nearest(self.buckets.max(new.likely_count));
        Ok(TaskEstimate {
            bytes: bytes_of(all.iter().copied()),
            records: records.most,
            files_before: (all.len() + self.waiting.len()) as u64,
            files_after,
            sorted_runs_after: 1,
            new_bytes: new.bytes_in(files_after),
            forecast: Forecast { files, records, deleted_records: Bounds::default(), max_sorted_runs },
            ..cost
        })
    }

    /// Postponed rows may all have one key, and retractions among them may be ignored.
    fn certain_new_rows(&self) -> u64 {
        u64::from(self.placed.iter().any(|file| file.meta.row_count > 0) && most_retractions(&self.placed) == 0)
    }
}
