//! Holds the files that messages add to the table and the store. A message may have been edited, or made for
//! another table.

use crate::catalog::ids::earliest_snapshot_id;
use crate::collections::{Map, Set};
use crate::commit::Delta;
use crate::error::{Error, Result, ensure, error};
use crate::io::{Io, try_join};
use crate::message::{Change, CommitMessage, Increment, tagged};
use crate::spec::file_format::is_dedicated;
use crate::spec::manifest::DataFileMeta;
use crate::table::config::{BucketMode, NOT_FIXED, POSTPONE_BUCKET};
use crate::table::{LiveFile, TableState};

/// By path; `None` for a file whose size no message gives.
type Sizes = Map<String, Option<u64>>;

pub(super) async fn ensure_belong(io: &Io, table: &TableState, delta: Delta<'_>) -> Result<()> {
    let mut expected = Sizes::default();
    let mut removed = Set::default();
    for (message, increment) in delta.parts() {
        let directory = directory_of_message(table, message).map_err(unsuitable)?;
        for file in increment.added.iter().chain(&increment.changelog) {
            ensure_suits(table, message, delta.change, file)?;
        }
        for file in &increment.removed {
            removed.extend(file.extra_paths_in(&directory).chain([file.path_in(&directory)]));
        }
        for (path, size) in new_paths(table, &directory, increment)? {
            ensure!(expected.insert(path.clone(), size).is_none(), InvalidInput, "the messages name {path} twice");
        }
    }
    let removed = &removed;
    let check =
        |(path, size): (String, Option<u64>)| async move {
            match io.size(&path).await? {
                Some(found) if size.is_none_or(|size| size == found) => Ok(()),
                // It only changes level. If another writer has replaced it, the commit finds that conflict.
                None if removed.contains(&path) => Ok(()),
                None if delta.is_from_java() && has_lost_history(io, table).await? => {
                    Err(error!(Conflict, "a message names this file, but it is missing")
                        .in_file(&path)
                        .with_hint("It may have been committed, compacted and expired since. Check the table."))
                }
                _ => Err(error!(InvalidInput, "a message names this file, but it is missing or of another size")
                    .in_file(&path)),
            }
        };
    try_join(expected.into_iter().map(check)).await.map(drop)
}

async fn has_lost_history(io: &Io, table: &TableState) -> Result<bool> {
    Ok(earliest_snapshot_id(io, table.snapshot_id().unwrap_or(1)).await? > 1)
}

fn unsuitable(cause: Error) -> Error {
    cause.blaming_input().at("a message does not suit this table")
}

fn directory_of_message(table: &TableState, message: &CommitMessage) -> Result<String> {
    let values = tagged::partition(&table.schema, &message.partition)?;
    let agrees = message.partition_values.as_ref().is_none_or(|given| *given == values);
    ensure!(agrees, InvalidInput, "its partition's values are not those of its bytes");
    let exists = match (message.total_buckets.unwrap_or(NOT_FIXED), message.bucket) {
        (_, POSTPONE_BUCKET) => table.config().buckets.get()? == BucketMode::Postponed,
        (total @ 1.., bucket) => (0..total).contains(&bucket),
        (_, bucket) => bucket == 0 || bucket > 0 && table.has_primary_key(),
    };
    ensure!(exists, InvalidInput, "there is no bucket {}", message.bucket);
    table.directory_of(&message.partition, message.bucket)
}

fn ensure_suits(table: &TableState, message: &CommitMessage, change: Change, file: &DataFileMeta) -> Result<()> {
    let name = &file.file_name;
    ensure!(!is_dedicated(name), Unsupported, "{name:?} is a blob or vector file, which is not supported");
    let is_ours = file.ensure_plain_names().is_ok()
        && (file.level == 0 || file.level > 0 && (change == Change::Compaction || message.from_java))
        && (0..=table.schema.id).contains(&file.schema_id);
    ensure!(is_ours, InvalidInput, "{name:?} is not a file that was written for this table");
    let key_fields = table.schema.fields_at(&table.schema.key_positions());
    // The first and last key of an unsorted file are in no order.
    let sorted = DataFileMeta { max_key: file.min_key.clone(), ..file.clone() };
    let is_sorted = message.bucket != POSTPONE_BUCKET;
    LiveFile::new(if is_sorted { file.clone() } else { sorted }, 0, 0, &key_fields).map(drop).map_err(unsuitable)
}

fn new_paths(table: &TableState, directory: &str, increment: &Increment) -> Result<Vec<(String, Option<u64>)>> {
    let mut paths = Vec::new();
    for file in increment.added.iter().chain(&increment.changelog) {
        paths.push((file.path_in(directory), Some(file.file_size)));
        paths.extend(file.extra_paths_in(directory).map(|path| (path, None)));
    }
    for index in &increment.added_indexes {
        let name = &index.file_name;
        ensure!(
            index.ensure_plain_names().is_ok(),
            InvalidInput,
            "{name:?} is not a file that was written for this table"
        );
        paths.push((table.path_of_index(directory, index), Some(index.file_size)));
    }
    Ok(paths)
}
