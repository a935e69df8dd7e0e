//! Keeps each key of dynamic buckets in one bucket when the messages do not say for certain what they began from, as in
//! Java's form. Then the hashes themselves are compared: those of the indexes, and those of the new files' keys.

use std::collections::hash_map::Entry;

use super::conflict::dynamic_messages;
use super::key_moves::ensure_each_in_one_place;
use super::write::read_hashes;
use crate::collections::{Arrange, Map, Set};
use crate::column::datum_at;
use crate::commit::{Delta, conflict};
use crate::datafile::{ColumnReader, ReadContext};
use crate::error::Result;
use crate::io::Io;
use crate::memory::MemoryBudget;
use crate::message::CommitMessage;
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::{HASH_INDEX, IndexFileMeta};
use crate::spec::java_hash::row_hash;
use crate::spec::manifest::DataFileMeta;
use crate::table::config::BucketMode;
use crate::table::load::read_schema;
use crate::table::{TableSchema, TableState};

pub(crate) async fn ensure_each_in_one_bucket(io: &Io, latest: &TableState, delta: Delta<'_>) -> Result<()> {
    let messages = dynamic_messages(latest, delta);
    let unsure = messages.iter().filter(|message| message.origin.is_none());
    let partitions: Set<&BinaryRow> = unsure.map(|message| &message.partition).collect();
    let mut by_partition: Map<&BinaryRow, Vec<&CommitMessage>> = Map::default();
    for message in messages.iter().filter(|message| partitions.contains(&message.partition)) {
        by_partition.entry(&message.partition).or_default().push(message);
    }
    if by_partition.is_empty() {
        return Ok(());
    }
    let mut schemas = Map::from_iter([(latest.schema.id, latest.schema.clone())]);
    for id in delta.written().map(|file| file.schema_id) {
        if let Entry::Vacant(slot) = schemas.entry(id) {
            slot.insert(read_schema(io, id).await?);
        }
    }
    // Where keys may change partition, writers keep no index.
    if latest.config().buckets.ok() == Some(&BucketMode::CrossPartition) {
        return ensure_each_in_one_place(io, latest, &schemas, &messages).await;
    }
    let after = delta.indexes_after(latest);
    let mut indexes: Map<&BinaryRow, Map<i32, &IndexFileMeta>> = Map::default();
    for entry in after.as_ref().unwrap_or(&latest.indexes).iter().filter(|entry| entry.file.index_type == HASH_INDEX) {
        indexes.entry(&entry.partition).or_default().insert(entry.bucket, &entry.file);
    }
    for (partition, messages) in by_partition {
        // A partition without indexes has been dropped since the write, whose keys would now be in none.
        let indexes = &indexes.remove(partition).unwrap_or_default();
        Partition { io, latest, schemas: &schemas, partition, indexes }.check(&messages).await?;
    }
    Ok(())
}

struct Partition<'a> {
    io: &'a Io,
    latest: &'a TableState,
    /// Those that the new files were written in.
    schemas: &'a Map<i64, TableSchema>,
    partition: &'a BinaryRow,
    /// Each bucket's hash index once the messages are committed.
    indexes: &'a Map<i32, &'a IndexFileMeta>,
}

impl Partition<'_> {
    async fn check(&self, messages: &[&CommitMessage]) -> Result<()> {
        // Each hash that an index gains, with its bucket.
        let mut gained: Vec<(i32, i32)> = Vec::new();
        for message in messages {
            let hashes = self.hashes(message.bucket, self.indexes.get(&message.bucket).copied()).await?;
            self.ensure_indexed(message, &hashes).await?;
            if message.data_increment.added_indexes.iter().all(|index| index.index_type != HASH_INDEX) {
                continue;
            }
            let old = self.hashes(message.bucket, self.latest.indexes_of(message.id(), HASH_INDEX).next()).await?;
            // Only an overwrite may drop keys. Otherwise the next write of one would choose its bucket anew.
            if message.data_increment.removed.is_empty() && old.iter().any(|hash| hashes.binary_search(hash).is_err()) {
                return self.conflict(message.bucket, "another writer has added keys to");
            }
            let new = hashes.iter().filter(|hash| old.binary_search(hash).is_err());
            gained.extend(new.map(|hash| (*hash, message.bucket)));
        }
        gained.arrange_by(Ord::cmp);
        for (&bucket, &index) in self.indexes.iter().filter(|_| !gained.is_empty()) {
            let is_gained_elsewhere = |hash: &i32| {
                let from = &gained[gained.partition_point(|(other, _)| other < hash)..];
                from.iter().take_while(|(other, _)| other == hash).any(|(_, gainer)| *gainer != bucket)
            };
            if self.hashes(bucket, Some(index)).await?.iter().any(is_gained_elsewhere) {
                return self.conflict(bucket, "another writer has put a key of these messages into");
            }
        }
        Ok(())
    }

    /// A writer leaves the index alone for a key that it finds there, but a rollback or an overwrite may drop the key.
    async fn ensure_indexed(&self, message: &CommitMessage, hashes: &[i32]) -> Result<()> {
        let directory = self.latest.directory_of(self.partition, message.bucket)?;
        for file in message.data_increment.written() {
            let path = file.path_in(&directory);
            if !self.holds_only(&path, file, hashes).await.map_err(|cause| cause.in_file(&path))? {
                return self.conflict(message.bucket, "a key of these messages no longer belongs to");
            }
        }
        Ok(())
    }

    /// Whether each key of the file has one of these hashes.
    async fn holds_only(&self, path: &str, file: &DataFileMeta, hashes: &[i32]) -> Result<bool> {
        let schema = &self.schemas[&file.schema_id];
        let jvm = &self.latest.jvm;
        let fields = schema.fields_at(&schema.key_positions());
        let context = ReadContext::new(self.io, &MemoryBudget::new(None)?, 1);
        let decoding = &self.latest.config().decoding;
        let mut reader = ColumnReader::open(&context, decoding, jvm, schema, path, file, fields.clone()).await?;
        while let Some((rows, columns)) = reader.next_batch().await? {
            self.io.checkpoint().await?;
            for row in 0..rows {
                let key = fields.iter().zip(&columns).map(|(field, column)| datum_at(field.kind(), column, row));
                if hashes.binary_search(&row_hash(&BinaryRow::encode(&fields, &key.collect::<Vec<_>>()))).is_err() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    async fn hashes(&self, bucket: i32, index: Option<&IndexFileMeta>) -> Result<Vec<i32>> {
        let Some(index) = index else { return Ok(Vec::new()) };
        let path = self.latest.path_of_index(&self.latest.directory_of(self.partition, bucket)?, index);
        read_hashes(self.io, &path, index).await
    }

    fn conflict(&self, bucket: i32, what: &str) -> Result<()> {
        conflict(format!("{what} {}, one of the dynamic buckets", self.latest.directory_of(self.partition, bucket)?))
    }
}
