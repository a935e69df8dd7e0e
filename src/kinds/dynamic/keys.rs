//! Keeps each key of dynamic buckets in one bucket when the messages do not say for certain what they began from, as in
//! Java's form. Then the hashes themselves are compared: those of the indexes, and those of the new files' keys.

use itertools::Itertools;

use super::write::read_hashes;
use crate::collections::{Map, Set};
use crate::commit::Delta;
use crate::commit::conflict::conflict;
use crate::error::Result;
use crate::io::Io;
use crate::kinds::dynamic::conflict::dynamic_messages;
use crate::memory::MemoryBudget;
use crate::message::CommitMessage;
use crate::read::BucketReader;
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::{HASH_INDEX, IndexFileMeta};
use crate::spec::java_hash::row_hash;
use crate::table::load::read_schema;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) async fn ensure_each_in_one_bucket(io: &Io, latest: &TableState, delta: Delta<'_>) -> Result<()> {
    let messages = dynamic_messages(latest, delta);
    let unsure = messages.iter().filter(|message| message.origin.is_none());
    let partitions: Set<&BinaryRow> = unsure.map(|message| &message.partition).collect();
    let mut by_partition: Map<&BinaryRow, Vec<&CommitMessage>> = Map::default();
    for message in messages.into_iter().filter(|message| partitions.contains(&message.partition)) {
        by_partition.entry(&message.partition).or_default().push(message);
    }
    if by_partition.is_empty() {
        return Ok(());
    }
    let (after, mut key_view) = (delta.indexes_after(latest), latest.key_view());
    let schema_ids = delta.written().map(|file| file.schema_id);
    for id in schema_ids.filter(|id| !key_view.other_schemas.contains_key(id)).sorted().dedup().collect_vec() {
        key_view.other_schemas.insert(id, read_schema(io, id).await?);
    }
    let mut indexes: Map<&BinaryRow, Map<i32, &IndexFileMeta>> = Map::default();
    for entry in after.as_ref().unwrap_or(&latest.indexes).iter().filter(|entry| entry.file.index_type == HASH_INDEX) {
        indexes.entry(&entry.partition).or_default().insert(entry.bucket, &entry.file);
    }
    for (partition, messages) in by_partition {
        // A writer that keeps no index has chosen its buckets by other means.
        let Some(indexes) = indexes.get(partition) else { continue };
        Partition { io, latest, key_view: &key_view, partition, indexes }.check(&messages).await?;
    }
    Ok(())
}

struct Partition<'a> {
    io: &'a Io,
    latest: &'a TableState,
    key_view: &'a TableState,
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
        gained.sort_unstable();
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
        let schema = &self.key_view.schema;
        let positions = schema.key_positions();
        let key_fields = schema.fields_at(&positions);
        let files = message.data_increment.written().map(|file| LiveFile::new(file.clone(), -1, 0, &key_fields));
        let bucket = Bucket {
            partition: self.partition.clone(),
            partition_values: self.partition.decode(&schema.fields_at(&schema.partition_positions()))?,
            number: message.bucket,
            directory: self.latest.directory_of(self.partition, message.bucket)?,
            files: files.collect::<Result<_>>()?,
        };
        let memory = MemoryBudget::new(None)?;
        let mut reader =
            BucketReader::unmerged(self.io, &memory, self.key_view, &bucket, bucket.files.iter().collect());
        while let Some(records) = reader.next().await? {
            let key = |row| BinaryRow::encode(&key_fields, &records.values_at(&schema.fields, &positions, row));
            if (0..records.len()).any(|row| hashes.binary_search(&row_hash(&key(row))).is_err()) {
                return self.conflict(message.bucket, "a key of these messages no longer belongs to");
            }
        }
        Ok(())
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
