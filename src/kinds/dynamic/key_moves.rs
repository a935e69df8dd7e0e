//! Keeps each key in one place where keys may change partition, and the messages do not say for certain what they began
//! from. No index records where a key is, so the new files' keys are looked for in the table.

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;

use super::cross_partition::{key_bytes, whole_key};
use crate::collections::{Map, Set};
use crate::column::RowKind;
use crate::commit::conflict;
use crate::datafile::{ColumnReader, ReadContext, system_fields};
use crate::error::Result;
use crate::io::{Io, compiled_once};
use crate::memory::MemoryBudget;
use crate::message::CommitMessage;
use crate::scan::{BucketScan, Scan};
use crate::spec::binary_row::BinaryRow;
use crate::spec::manifest::DataFileMeta;
use crate::table::{TableSchema, TableState};

/// A partition and a bucket.
type Place<'a> = (&'a BinaryRow, i32);

/// For each key, the places that get a record of it, and whether the last one there keeps it alive.
type NewKeys<'a> = Map<Vec<u8>, Vec<(Place<'a>, bool)>>;

/// `schemas` are those that the new files were written in.
#[compiled_once(?Send)]
pub(super) async fn ensure_each_in_one_place(
    io: &Io,
    latest: &TableState,
    schemas: &Map<i64, TableSchema>,
    messages: &[&CommitMessage],
) -> Result<()> {
    // With this option, Java forgets old keys on purpose and stores them again.
    if latest.schema.options.contains_key("cross-partition-upsert.index-ttl") {
        return Ok(());
    }
    let context = ReadContext::new(io, &MemoryBudget::new(None)?, 1);
    let mut new = NewKeys::default();
    for message in messages {
        let directory = latest.directory_of(&message.partition, message.bucket)?;
        for file in message.data_increment.written() {
            let path = file.path_in(&directory);
            let added = add_keys(&context, latest, &schemas[&file.schema_id], &path, file, message.id(), &mut new);
            added.await.map_err(|cause| cause.in_file(&path))?;
        }
    }
    if new.values().any(|places| places.iter().filter(|(_, is_live)| *is_live).count() > 1) {
        return conflict("the messages are of two writes that put one key into two dynamic buckets".into());
    }
    let removed = messages.iter().flat_map(|message| &message.data_increment.removed);
    let removed: Set<&String> = removed.map(|file| &file.file_name).collect();
    let key = whole_key(&latest.schema);
    let scan = Scan { columns: key.clone(), predicate: None, limit: None };
    let progress = io.progress();
    for bucket in latest.real_buckets().filter(|_| !new.is_empty()) {
        let files = bucket.files.iter().filter(|file| !removed.contains(&file.meta.file_name)).collect();
        let mut rows = BucketScan::new(io, &context.memory, latest, bucket, files, &scan);
        while let Some(records) = rows.next().await? {
            let is_left_behind = |row| {
                let places = new.get(&key_bytes(key.iter().map(|position| &records.columns[*position]), row));
                places
                    .is_some_and(|places| places.iter().all(|(place, _)| *place != (&bucket.partition, bucket.number)))
            };
            if (0..records.len()).any(is_left_behind) {
                let directory = &bucket.directory;
                return conflict(format!("a key of these messages is in {directory}, another of the dynamic buckets"));
            }
        }
    }
    // These are not the rows that the commit counts.
    progress.into_iter().for_each(|progress| io.report(progress));
    Ok(())
}

async fn add_keys<'a>(
    context: &ReadContext,
    latest: &TableState,
    schema: &TableSchema,
    path: &str,
    file: &DataFileMeta,
    place: Place<'a>,
    new: &mut NewKeys<'a>,
) -> Result<()> {
    let fields = [system_fields(schema), schema.fields_at(&whole_key(schema))].concat();
    let decoding = &latest.config().decoding;
    let mut reader = ColumnReader::open(context, decoding, &latest.jvm, schema, path, file, fields).await?;
    while let Some((_, columns)) = reader.next_batch().await? {
        context.io.checkpoint().await?;
        for (row, kind) in columns[1].as_primitive::<Int32Type>().values().iter().enumerate() {
            let places = new.entry(key_bytes(columns[2..].iter(), row)).or_default();
            places.retain(|(other, _)| *other != place);
            places.push((place, !RowKind::ALL[*kind as usize & 3].is_retraction()));
        }
    }
    Ok(())
}
