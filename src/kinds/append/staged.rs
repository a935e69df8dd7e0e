//! Recovers the task that a compaction's message stands for, so that it can be checked like a plan's.

use super::order::in_reading_order;
use crate::error::{Result, ensure};
use crate::message::Increment;
use crate::plan::{BucketTask, RowOrder};
use crate::table::{Bucket, FilesByName, TableState};

pub(crate) fn task_of<'a>(
    table: &TableState,
    bucket: &'a Bucket,
    inputs: &FilesByName,
    increment: &Increment,
) -> Result<BucketTask<'a>> {
    let stored: u64 = inputs.values().map(|file| file.meta.row_count).sum();
    let deleted: Option<u64> = inputs.values().map(|file| file.deleted_records()).sum();
    let written: u64 = increment.written().map(|file| file.row_count).sum();
    let is_whole = deleted.map_or(written <= stored, |deleted| written + deleted == stored);
    ensure!(is_whole, InvalidInput, "it changes the number of rows");
    let files = in_reading_order(bucket);
    let rewrites = files.split(|file| !inputs.contains_key(&file.meta.file_name)).map(<[_]>::to_vec).collect();
    let level = increment.added.iter().map(|file| file.level).max().unwrap_or(0);
    let order = RowOrder::of_options(table)?.filter(|_| level > 0);
    Ok(BucketTask { order, ..BucketTask::new(bucket, level, rewrites, String::new()) })
}
