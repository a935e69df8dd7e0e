//! Recovers the task that a compaction's message stands for, so that it can be checked like a plan's.

use itertools::Itertools;

use crate::collections::Arranged;
use crate::error::{Result, ensure, error};
use crate::message::Increment;
use crate::plan::BucketTask;
use crate::spec::manifest::DataFileMeta;
use crate::table::sections::sections;
use crate::table::{Bucket, FilesByName, LiveFile, TableState};

pub(crate) fn task_of<'a>(
    planned: &TableState,
    bucket: &'a Bucket,
    mut inputs: FilesByName<'a>,
    increment: &Increment,
) -> Result<BucketTask<'a>> {
    let levels = increment.added.iter().map(|file| file.level).arranged().dedup().collect_vec();
    ensure!(levels.len() <= 1, InvalidInput, "its new files are at several levels");
    // A merge of nothing but deletes leaves no file to tell the level.
    let deepest_input = inputs.values().map(|file| file.meta.level).fold(1, i32::max);
    let level = levels.first().copied().unwrap_or(deepest_input);
    let key_fields = planned.schema.fields_at(&planned.schema.key_positions());
    let mut moves = Vec::new();
    let mut written = Vec::new();
    for file in &increment.added {
        match inputs.remove(&file.file_name) {
            Some(old) if *file == DataFileMeta { level, ..old.meta.clone() } => moves.push(old),
            Some(_) => return Err(error!(InvalidInput, "it changes {} as it moves it", file.file_name)),
            None => written.push(LiveFile::new(file.clone(), 0, 0, &key_fields)?),
        }
    }
    let is_run = sections(moves.iter().copied().chain(&written)).iter().all(|section| section.len() == 1);
    ensure!(is_run, InvalidInput, "files at level {level} would overlap");
    let newest = inputs.values().map(|file| file.meta.max_sequence_number).max();
    let is_left_out = |file: &&LiveFile| !inputs.contains_key(&file.meta.file_name) && file.meta.level == 0;
    for left_out in bucket.files.iter().filter(is_left_out).filter(|file| Some(file.meta.min_sequence_number) > newest)
    {
        let holds_it = written.iter().any(|file| file.meta.max_sequence_number >= left_out.meta.min_sequence_number);
        let is_moved = moves.iter().any(|moved| std::ptr::eq(*moved, left_out));
        ensure!(is_moved || !holds_it, InvalidInput, "it leaves out {}, whose rows it holds", left_out.meta.file_name);
    }
    Ok(BucketTask { moves, ..BucketTask::new(bucket, level, sections(inputs.into_values()), String::new()) })
}
