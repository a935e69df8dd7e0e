//! Recovers the task that a compaction's message stands for, so that it can be checked like a plan's.

use super::row_ranges::{joined_columns, joined_names, row_ranges, take_over_rows};
use crate::collections::Arrange;
use crate::error::{Result, ensure};
use crate::message::Increment;
use crate::plan::BucketTask;
use crate::spec::index_manifest::VectorRange;
use crate::spec::manifest::DataFileMeta;
use crate::table::{Bucket, FilesByName, LiveFile, TableState};

/// Each new file must stand for whole neighbouring ranges of rows, and be as new as the newest of their files.
pub(crate) fn task_of<'a>(
    table: &TableState,
    bucket: &'a Bucket,
    inputs: &FilesByName<'a>,
    increment: &Increment,
) -> Result<BucketTask<'a>> {
    let ranges = row_ranges(inputs.values().copied())?;
    let mut rewrites = Vec::new();
    let mut added: Vec<&DataFileMeta> = increment.added.iter().collect();
    added.arrange_by_key(|file| file.first_row_id);
    let mut rest = &ranges[..];
    for file in added {
        let count = rest.iter().take_while(|range| file.row_ids().is_some_and(|ids| range.ids.1 <= ids.1)).count();
        let group: Vec<&LiveFile> = rest[..count].iter().flat_map(|range| range.files.iter().copied()).collect();
        let write_cols = joined_names(table, &joined_columns(table, &group));
        let mut expected = [DataFileMeta { write_cols, level: 0, ..file.clone() }];
        let is_sound = count > 0 && take_over_rows(&group, &mut expected).is_ok() && expected[0] == *file;
        ensure!(is_sound, InvalidInput, "{} does not hold the rows of the files that it replaces", file.file_name);
        let old = group.iter().filter_map(|file| file.vector.as_ref()).map(|vector| &vector.range);
        let new = increment.added_indexes.iter().flat_map(|index| index.ranges());
        let new = new.filter(|range| range.data_file == file.file_name);
        let keeps_vectors = match [old.collect::<Vec<_>>(), new.collect()].map(deleted_rows) {
            [Some(old), new] => new == Some(old),
            [None, new] => new != Some(0),
        };
        ensure!(keeps_vectors, InvalidInput, "{} does not keep the deletion vectors of its rows", file.file_name);
        rewrites.push(group);
        rest = &rest[count..];
    }
    ensure!(rest.is_empty(), InvalidInput, "it changes the number of rows");
    Ok(BucketTask::new(bucket, 0, rewrites, String::new()))
}

/// `None` if a writer has not stated its count.
fn deleted_rows(vectors: Vec<&VectorRange>) -> Option<u64> {
    vectors.iter().map(|vector| vector.cardinality).sum()
}
