//! Holds a compaction's messages to the state that they were made from, since they may have been edited.

use crate::collections::{Map, Set};
use crate::commit::Delta;
use crate::error::{Result, ensure, error};
use crate::kinds::{append, evolution, keyed, postponed};
use crate::message::{CommitMessage, Increment};
use crate::plan::total_buckets;
use crate::spec::manifest::DataFileMeta;
use crate::table::config::TableKind;
use crate::table::{Bucket, FilesByName, LiveFile, TableState};

pub(super) fn ensure_sound(planned: &TableState, delta: Delta) -> Result<()> {
    let mut buckets = planned.buckets_by_id();
    let assigning = postponed::staged::ensure_complete(planned, delta)?;
    for (message, increment) in delta.parts() {
        if assigning.contains(&message.partition) {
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

/// The files that a message removes.
fn inputs_of<'a>(bucket: &'a Bucket, increment: &Increment) -> Result<FilesByName<'a>> {
    let live: FilesByName = bucket.files.iter().map(|file| (&file.meta.file_name, file)).collect();
    let find = |file: &DataFileMeta| live.get_key_value(&file.file_name).filter(|(_, live)| live.meta == *file);
    let inputs: FilesByName = increment.removed.iter().filter_map(find).map(|(name, file)| (*name, *file)).collect();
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
    let task = match planned.kind() {
        TableKind::Keyed => keyed::staged::task_of(planned, bucket, inputs, increment),
        TableKind::Append => append::staged::task_of(planned, bucket, &inputs, increment),
        TableKind::Evolution => evolution::staged::task_of(planned, bucket, &inputs, increment),
    };
    task?.checked(planned).map(drop)
}

/// A vector that is lost or shrinks brings deleted rows back.
fn ensure_keeps_vectors(
    planned: &TableState,
    bucket: &Bucket,
    inputs: &FilesByName,
    increment: &Increment,
) -> Result<()> {
    let ranges = increment.added_indexes.iter().flat_map(|index| index.ranges());
    let new: Map<&String, Option<u64>> = ranges.map(|range| (&range.data_file, range.cardinality)).collect();
    let moved: Set<&String> = increment.added.iter().map(|file| &file.file_name).collect();
    let replaces_all = planned.config().has_one_vector_file_per_bucket() && !increment.added_indexes.is_empty();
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
