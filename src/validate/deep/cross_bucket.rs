//! Finds keys that lie in two buckets. Readers merge each bucket alone, so they give such a key twice.

use std::cmp::Reverse;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use twox_hash::XxHash64;

use super::as_fault;
use crate::collections::{Arrange, Map, in_key_order};
use crate::column::{RowKind, datum_at};
use crate::datafile::{ColumnReader, MemoryBudget, ReadContext, system_fields};
use crate::error::Result;
use crate::history::{Branch, BucketId, EntryRef, Fault, fault};
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::jvm::Jvm;
use crate::table::TableSchema;
use crate::table::config::BucketMode;
use crate::table::layout::{Layout, partition_fields};

/// A bucket whose files can all be read.
pub(super) struct ReadBucket<'a> {
    pub(super) id: &'a BucketId,
    pub(super) directory: String,
    pub(super) live: Vec<&'a EntryRef>,
    pub(super) has_misplaced_row: bool,
}

/// Buckets among which each key must be in only one.
pub(super) struct KeySpace<'a> {
    /// The files by bucket, and within a bucket the newest first.
    files: Vec<KeyFile<'a>>,
    /// A key may leave one bucket for another, so only its newest record in each bucket counts.
    keys_move: bool,
    ignores_deletes: bool,
}

/// Two files of different buckets, by their paths, and the number of keys that both hold.
#[derive(Clone)]
pub(super) struct SharedKeys {
    paths: [String; 2],
    count: u64,
}

struct KeyFile<'a> {
    bucket: usize,
    path: String,
    entry: &'a EntryRef,
    schema: &'a TableSchema,
}

/// One record. Its key is known by a hash of 80 bits, so a false match is all but impossible.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct KeyHash {
    hash: u64,
    more_hash: u16,
    /// The index of its file in the key space.
    file: u32,
    is_retraction: bool,
}

/// The key spaces that need checking. One whose rows all lie in the buckets that their hashes give does not.
pub(super) fn key_spaces<'a>(branch: &'a Branch, layout: &Layout, buckets: &[ReadBucket<'a>]) -> Vec<KeySpace<'a>> {
    let schema = layout.schema;
    let config = layout.schema.config();
    if schema.is_append() {
        return Vec::new();
    }
    let keys_move = config.buckets.ok() == Some(&BucketMode::CrossPartition);
    // With fixed buckets, Paimon does not follow a key from one partition to another.
    let divides: Vec<bool> =
        schema.partition_keys.iter().map(|name| !keys_move || schema.primary_keys.contains(name)).collect();
    let fields = partition_fields(schema);
    let mut spaces: Map<Vec<Datum>, Vec<&ReadBucket>> = Map::default();
    for bucket in buckets.iter().filter(|bucket| bucket.id.1 >= 0 && !bucket.live.is_empty()) {
        let Ok(values) = bucket.id.0.decode(&fields) else { continue };
        let dividing = values.into_iter().zip(&divides).filter_map(|(value, divides)| divides.then_some(value));
        spaces.entry(dividing.collect()).or_default().push(bucket);
    }
    let needs_check = |buckets: &Vec<&ReadBucket>| {
        let mut totals = buckets.iter().flat_map(|bucket| &bucket.live).map(|entry| entry.total_buckets);
        let is_hashed = totals.next().is_some_and(|first| first > 0 && totals.all(|total| total == first));
        buckets.len() > 1 && (!is_hashed || buckets.iter().any(|bucket| bucket.has_misplaced_row))
    };
    let space = |mut buckets: Vec<&ReadBucket<'a>>| {
        buckets.arrange_by_key(|bucket| &bucket.directory);
        let mut files = Vec::new();
        for (at, bucket) in buckets.into_iter().enumerate() {
            files.extend(bucket.live.iter().filter_map(|&entry| {
                let path = entry.file.path_in(&bucket.directory);
                let schema = branch.schemas.get(&entry.file.schema_id)?;
                Some(KeyFile { bucket: at, path, entry, schema })
            }));
        }
        files.arrange_by_key(|file| (file.bucket, file.entry.file.level, Reverse(file.entry.file.max_sequence_number)));
        let ignores_deletes = config.rows.ignores_deletes.get().unwrap_or(false);
        KeySpace { files, keys_move, ignores_deletes }
    };
    in_key_order(spaces).map(|(_, buckets)| buckets).filter(needs_check).map(space).collect()
}

impl KeySpace<'_> {
    /// Whether both files of the pair belong to this key space.
    pub(super) fn holds(&self, shared: &SharedKeys) -> bool {
        shared.paths.iter().all(|path| self.files.iter().any(|file| file.path == *path))
    }

    /// Keys that do not fit in the budget together are compared in several passes, each for its share of the hashes.
    pub(super) async fn shared_keys(
        &self,
        branch: &Branch,
        jvm: &Jvm,
        memory: &MemoryBudget,
        faults: &mut Vec<Fault>,
    ) -> Result<Vec<SharedKeys>> {
        let records = self.files.iter().fold(0, |sum, file| file.entry.file.row_count.saturating_add(sum));
        let room = (memory.row_group_bytes() / size_of::<KeyHash>()) as u64;
        // The hashes divide only about evenly among the passes, so an eighth of the room is left spare.
        let passes = records.div_ceil(room / 8 * 7);
        let context = ReadContext::new(&branch.io, memory, 1);
        let mut key_hashes = Vec::new();
        key_hashes.reserve_exact(records.min(room) as usize);
        let mut counts: Map<[u32; 2], u64> = Map::default();
        for pass in 0..passes {
            key_hashes.clear();
            for (at, file) in (0..).zip(&self.files) {
                let mut keep = |key_hash: KeyHash| {
                    if key_hash.hash % passes == pass && !(key_hash.is_retraction && self.ignores_deletes) {
                        key_hashes.push(key_hash);
                    }
                };
                if as_fault(file.read_keys(&context, jvm, at, &mut keep).await, &file.path, faults)?.is_none() {
                    return Ok(Vec::new());
                }
            }
            key_hashes.sort_unstable();
            for of_key in key_hashes.chunk_by(|a, b| (a.hash, a.more_hash) == (b.hash, b.more_hash)) {
                if let Some(files) = self.two_holders(of_key) {
                    *counts.entry(files).or_default() += 1;
                }
            }
        }
        let path = |at: u32| self.files[at as usize].path.clone();
        Ok(in_key_order(counts).map(|(files, count)| SharedKeys { paths: files.map(path), count }).collect())
    }

    /// The first two files, of different buckets, that hold the key.
    fn two_holders(&self, of_key: &[KeyHash]) -> Option<[u32; 2]> {
        let bucket = |key_hash: &KeyHash| self.files[key_hash.file as usize].bucket;
        let newest = of_key.chunk_by(|a, b| bucket(a) == bucket(b)).map(|of_bucket| of_bucket[0]);
        // If keys never move, even a retraction in a second bucket is a fault: it has missed the row that it should
        // remove.
        let mut holders = newest.filter(|key_hash| !(self.keys_move && key_hash.is_retraction));
        Some([holders.next()?.file, holders.next()?.file])
    }
}

impl KeyFile<'_> {
    async fn read_keys(
        &self,
        context: &ReadContext,
        jvm: &Jvm,
        file: u32,
        keep: &mut impl FnMut(KeyHash),
    ) -> Result<()> {
        let key = self.schema.fields_at(&self.schema.key_positions());
        let fields = system_fields(self.schema).into_iter().chain(key.iter().cloned()).collect();
        let mut reader = ColumnReader::open(
            context,
            &self.schema.config().decoding,
            jvm,
            self.schema,
            &self.path,
            &self.entry.file,
            fields,
        )
        .await?;
        while let Some((_, arrays)) = reader.next_batch().await? {
            let kinds = arrays[1].as_primitive::<Int32Type>().values();
            let columns = &arrays[2..];
            for (row, kind) in kinds.iter().enumerate() {
                let values = key.iter().zip(columns).map(|(field, column)| datum_at(field.kind(), column, row));
                let encoded = BinaryRow::encode(&key, &values.collect::<Vec<_>>());
                let [hash, more_hash] = [0, 1].map(|seed| XxHash64::oneshot(seed, &encoded.0));
                let is_retraction = RowKind::ALL.get(*kind as usize).is_some_and(|kind| kind.is_retraction());
                keep(KeyHash { hash, more_hash: more_hash as u16, file, is_retraction });
            }
            context.io.checkpoint().await?;
        }
        Ok(())
    }
}

impl SharedKeys {
    pub(super) fn fault(&self) -> Fault {
        let ([other, path], count) = (&self.paths, self.count);
        fault!(KeyInTwoBuckets, path, "{other}, in another bucket, holds {count} of its keys too")
    }
}
