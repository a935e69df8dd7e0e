//! Holds a compaction's messages to the state that they were made from, since they may have been edited.

use std::collections::BTreeSet;

use crate::error::{Result, ensure, error};
use crate::format::manifest::DataFileMeta;
use crate::message::{CommitMessage, CompactIncrement};
use crate::plan::{CheckedTask, ensure_task_safe};
use crate::table::append_order::in_reading_order;
use crate::table::sections::sections;
use crate::table::{LiveFile, TableState};

pub(super) fn ensure_sound(planned: &TableState, messages: &[CommitMessage]) -> Result<()> {
    let mut buckets = planned.buckets_by_id();
    let key_fields = planned.schema.fields_at(&planned.schema.key_positions());
    for message in messages {
        let CompactIncrement { compact_before, compact_after } = &message.compact_increment;
        let bucket = buckets.remove(&(&message.partition, message.bucket));
        let bucket = bucket.ok_or_else(|| error!(InvalidInput, "a message's bucket has no files, or two messages"))?;
        let check = || {
            let is_input = |file: &&LiveFile| compact_before.contains(&file.meta);
            let inputs: Vec<&LiveFile> = bucket.files.iter().filter(is_input).collect();
            ensure!(
                inputs.len() == compact_before.len(),
                InvalidInput,
                "it removes a file that the table did not hold"
            );
            let total_buckets = inputs.iter().map(|file| file.total_buckets).max();
            ensure!(
                total_buckets == Some(message.total_buckets),
                InvalidInput,
                "its number of buckets is not its files'"
            );
            let levels: BTreeSet<i32> = compact_after.iter().map(|file| file.level).collect();
            ensure!(levels.len() <= 1, InvalidInput, "its new files are at several levels");
            // A merge of nothing but deletes leaves no file to tell the level.
            let deepest_input =
                inputs.iter().map(|file| file.meta.level).fold(i32::from(!planned.is_append()), i32::max);
            let output_level = levels.first().copied().unwrap_or(deepest_input);

            let (mut moves, mut written) = (Vec::new(), Vec::new());
            for file in compact_after {
                let is_moved = |old: &&&LiveFile| *file == DataFileMeta { level: output_level, ..old.meta.clone() };
                if bucket.files.iter().any(|old| old.meta.file_name == file.file_name) {
                    let moved = inputs.iter().find(is_moved);
                    moves.push(*moved.ok_or_else(|| error!(InvalidInput, "it adds {} again", file.file_name))?);
                } else {
                    written.push(LiveFile::new(file.clone(), message.total_buckets, 0, &key_fields)?);
                }
            }
            let rewrites: Vec<Vec<&LiveFile>> = if planned.is_append() {
                let records = |files: &[DataFileMeta]| files.iter().map(|file| file.row_count).sum::<u64>();
                ensure!(
                    records(compact_before) == records(compact_after),
                    InvalidInput,
                    "it changes the number of rows"
                );
                in_reading_order(bucket).split(|file| !is_input(file)).map(<[_]>::to_vec).collect()
            } else {
                let staying = bucket.files.iter().filter(|file| !is_input(file) && file.meta.level == output_level);
                let level = sections(staying.chain(moves.iter().copied()).chain(&written));
                let is_run = written.is_empty() || level.iter().all(|section| section.len() == 1);
                ensure!(is_run, InvalidInput, "files at level {output_level} would overlap");
                sections(inputs.iter().copied().filter(|file| !moves.iter().any(|moved| std::ptr::eq(*moved, *file))))
            };
            let total_buckets = message.total_buckets;
            ensure_task_safe(planned, &CheckedTask { bucket, total_buckets, output_level, rewrites, moves })
        };
        check().map_err(|cause: crate::Error| {
            cause.blaming_input().at(format_args!("the message for {}", bucket.directory))
        })?;
    }
    Ok(())
}
