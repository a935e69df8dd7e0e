//! Holds a compaction's messages to the state that they were made from, since they may have been edited.

use itertools::Itertools;

use crate::collections::{Map, Set};
use crate::commit::Delta;
use crate::error::{Result, ensure, error};
use crate::kinds::append::order::in_reading_order;
use crate::kinds::evolution::row_ranges::{row_ranges, take_over_rows};
use crate::kinds::postponed;
use crate::message::{CommitMessage, Increment};
use crate::plan::{CheckedTask, total_buckets};
use crate::spec::index_manifest::VectorRange;
use crate::spec::manifest::DataFileMeta;
use crate::table::sections::sections;
use crate::table::{Bucket, LiveFile, TableState};

/// The files that a message removes, by name.
type Inputs<'a> = Map<&'a String, &'a LiveFile>;

pub(super) fn ensure_sound(planned: &TableState, delta: Delta) -> Result<()> {
    let mut buckets = planned.buckets_by_id();
    let placing = postponed::staged::ensure_complete(planned, delta)?;
    for (message, increment) in delta.parts() {
        if placing.contains(&message.partition) {
            if let Some(bucket) = buckets.remove(&message.id()) {
                ensure_keeps_vectors(planned, bucket, &inputs_of(bucket, increment)?, increment)?;
            }
            continue;
        }
        let bucket = buckets.remove(&message.id());
        let bucket = bucket.ok_or_else(|| error!(InvalidInput, "a message's bucket has no files, or two messages"))?;
        ensure_message_sound(planned, bucket, message)
            .map_err(|cause| cause.blaming_input().at(format_args!("the message for {}", bucket.directory)))?;
    }
    Ok(())
}

fn inputs_of<'a>(bucket: &'a Bucket, increment: &Increment) -> Result<Inputs<'a>> {
    let live: Inputs = bucket.files.iter().map(|file| (&file.meta.file_name, file)).collect();
    let find = |file: &DataFileMeta| live.get_key_value(&file.file_name).filter(|(_, live)| live.meta == *file);
    let inputs: Inputs = increment.removed.iter().filter_map(find).map(|(name, file)| (*name, *file)).collect();
    ensure!(inputs.len() == increment.removed.len(), InvalidInput, "it removes a file that the table did not hold");
    if let Some(file) = increment.written().find(|file| live.contains_key(&file.file_name)) {
        return Err(error!(InvalidInput, "it adds {} again", file.file_name));
    }
    Ok(inputs)
}

fn ensure_message_sound(planned: &TableState, bucket: &Bucket, message: &CommitMessage) -> Result<()> {
    let increment = &message.compact_increment;
    let inputs = inputs_of(bucket, increment)?;
    let has_same_total = message.total_buckets == Some(total_buckets(bucket)?);
    ensure!(has_same_total, InvalidInput, "its number of buckets is not its files'");
    ensure_keeps_vectors(planned, bucket, &inputs, increment)?;
    let task = if planned.joins_columns() {
        joined(bucket, &inputs, increment)
    } else if planned.is_append() {
        appended(bucket, &inputs, increment)
    } else {
        merged(planned, bucket, inputs, increment)
    };
    task?.checked(planned).map(drop)
}

/// A vector that is lost or shrinks brings deleted rows back.
fn ensure_keeps_vectors(planned: &TableState, bucket: &Bucket, inputs: &Inputs, increment: &Increment) -> Result<()> {
    let ranges = increment.added_indexes.iter().flat_map(|index| index.ranges());
    let new: Map<&String, Option<u64>> = ranges.map(|range| (&range.data_file, range.cardinality)).collect();
    let moved: Set<&String> = increment.added.iter().map(|file| &file.file_name).collect();
    let replaces_all = !planned.is_unbucketed_append() && !increment.added_indexes.is_empty();
    for LiveFile { meta: DataFileMeta { file_name: name, .. }, vector, .. } in &bucket.files {
        let Some(old) = vector.as_ref().filter(|_| !inputs.contains_key(name) || moved.contains(name)) else {
            continue;
        };
        let is_replaced =
            replaces_all || increment.removed_indexes.iter().any(|index| index.file_name == old.index_file);
        let is_kept = !is_replaced || new.get(name).is_some_and(|count| *count >= old.range.cardinality);
        ensure!(is_kept, InvalidInput, "it loses the deletion vector of {name}");
    }
    Ok(())
}

/// Each new file must stand for whole neighbouring ranges of rows, and be as new as the newest of their files.
fn joined<'a>(bucket: &'a Bucket, inputs: &Inputs<'a>, increment: &Increment) -> Result<CheckedTask<'a>> {
    let (ranges, mut rewrites) = (row_ranges(inputs.values().copied())?, Vec::new());
    let mut added: Vec<&DataFileMeta> = increment.added.iter().collect();
    added.sort_by_key(|file| file.first_row_id);
    let mut rest = &ranges[..];
    for file in added {
        let count = rest.iter().take_while(|range| file.row_ids().is_some_and(|ids| range.ids.1 <= ids.1)).count();
        let group: Vec<&LiveFile> = rest[..count].iter().flat_map(|range| range.files.iter().copied()).collect();
        let mut expected = [DataFileMeta { write_cols: None, level: 0, ..file.clone() }];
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
    Ok(CheckedTask::new(bucket, 0, rewrites, String::new()))
}

/// `None` if a writer has not stated its count.
fn deleted_rows(vectors: Vec<&VectorRange>) -> Option<u64> {
    vectors.iter().map(|vector| vector.cardinality).sum()
}

fn appended<'a>(bucket: &'a Bucket, inputs: &Inputs, increment: &Increment) -> Result<CheckedTask<'a>> {
    let stored: u64 = inputs.values().map(|file| file.meta.row_count).sum();
    let deleted: Option<u64> = inputs.values().map(|file| file.deleted_records()).sum();
    let written: u64 = increment.written().map(|file| file.row_count).sum();
    let is_whole = deleted.map_or(written <= stored, |deleted| written + deleted == stored);
    ensure!(is_whole, InvalidInput, "it changes the number of rows");
    let files = in_reading_order(bucket);
    let rewrites = files.split(|file| !inputs.contains_key(&file.meta.file_name)).map(<[_]>::to_vec).collect();
    let level = increment.added.iter().map(|file| file.level).max().unwrap_or(0);
    Ok(CheckedTask::new(bucket, level, rewrites, String::new()))
}

fn merged<'a>(
    planned: &TableState,
    bucket: &'a Bucket,
    mut inputs: Inputs<'a>,
    increment: &Increment,
) -> Result<CheckedTask<'a>> {
    let levels = increment.added.iter().map(|file| file.level).sorted().dedup().collect_vec();
    ensure!(levels.len() <= 1, InvalidInput, "its new files are at several levels");
    // A merge of nothing but deletes leaves no file to tell the level.
    let deepest_input = inputs.values().map(|file| file.meta.level).fold(1, i32::max);
    let level = levels.first().copied().unwrap_or(deepest_input);
    let key_fields = planned.schema.fields_at(&planned.schema.key_positions());
    let (mut moves, mut written) = (Vec::new(), Vec::new());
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
    Ok(CheckedTask { moves, ..CheckedTask::new(bucket, level, sections(inputs.into_values()), String::new()) })
}
