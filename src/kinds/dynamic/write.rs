//! Dynamic buckets: a key stays in the bucket whose index holds its hash, and new keys fill one bucket after another.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::collections::Map;
use crate::column::Records;
use crate::datafile::Pushdown;
use crate::datafile::{MemoryBudget, Reservation};
use crate::error::{Result, ensure, error};
use crate::io::{Io, Upload};
use crate::message::CommitMessage;
use crate::read::BucketReader;
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::{HASH_INDEX, IndexFileMeta};
use crate::table::TableState;
use crate::table::config::BucketMode;
use crate::table::config::writing::DynamicBucketOptions;
use crate::table::state::{Bucket, LiveFile};
use crate::write::route::{Router, Routes};

/// With room for the map to grow.
const BYTES_PER_NEW_HASH: usize = 32;
const HASHES_PER_WRITE: usize = 1 << 16;

pub(crate) struct DynamicBuckets<'a> {
    io: &'a Io,
    table: &'a TableState,
    options: DynamicBucketOptions,
    partitions: Map<BinaryRow, PartitionIndex>,
    memory: Reservation,
}

#[derive(Default)]
struct PartitionIndex {
    buckets: BTreeMap<i32, BucketIndex>,
    new: Map<i32, i32>,
}

#[derive(Default)]
struct BucketIndex {
    /// The hashes in the stored index, in rising order.
    stored: Vec<i32>,
    new: Vec<i32>,
}

impl<'a> DynamicBuckets<'a> {
    pub(crate) fn new(io: &'a Io, table: &'a TableState, memory: &MemoryBudget) -> Result<Self> {
        let options = table.config().writing.dynamic_buckets.get()?;
        Ok(Self { io, table, options, partitions: Map::default(), memory: memory.reservation() })
    }

    /// `routes` divide the rows by partition only.
    pub(crate) async fn assign(&mut self, router: &Router<'_>, records: &Records, routes: Routes) -> Result<Routes> {
        let mut assigned = Routes::default();
        for ((partition, _), rows) in routes {
            let mut index = match self.partitions.remove(&partition) {
                Some(index) => index,
                None => self.load(&partition).await?,
            };
            let (known, mut by_bucket) = (index.new.len(), Map::<i32, Vec<usize>>::default());
            for row in rows {
                let bucket = index.bucket_of(router.key_hash(records, row), self.options);
                by_bucket.entry(bucket).or_default().push(row);
            }
            self.hold((index.new.len() - known) * BYTES_PER_NEW_HASH)?;
            assigned.extend(by_bucket.into_iter().map(|(bucket, rows)| ((partition.clone(), bucket), rows)));
            self.partitions.insert(partition, index);
        }
        Ok(assigned)
    }

    /// Replaces the index of each bucket that has gained a key.
    pub(crate) async fn store(&self, message: &mut CommitMessage, begun: &RefCell<Vec<String>>) -> Result<()> {
        let index = self.partitions.get(&message.partition).and_then(|index| index.buckets.get(&message.bucket));
        let Some(index) = index.filter(|index| !index.new.is_empty()) else { return Ok(()) };
        let directory = self.table.directory_of(&message.partition, message.bucket)?;
        message.data_increment.added_indexes.push(index.store(self.io, self.table, &directory, begun).await?);
        Ok(())
    }

    async fn load(&mut self, partition: &BinaryRow) -> Result<PartitionIndex> {
        let table = self.table;
        let mut index = PartitionIndex::default();
        let entries = table.indexes.iter().filter(|entry| entry.partition == *partition);
        for entry in entries.filter(|entry| entry.file.index_type == HASH_INDEX) {
            let path = table.path_of_index(&table.directory_of(partition, entry.bucket)?, &entry.file);
            let stored = self.read(&path, &entry.file).await.map_err(|cause| cause.in_file(&path))?;
            index.buckets.insert(entry.bucket, BucketIndex { stored, new: Vec::new() });
        }
        let mut buckets = table.buckets.iter().filter(|bucket| bucket.partition == *partition);
        match buckets.find(|bucket| !index.buckets.contains_key(&bucket.number)) {
            Some(bucket) => {
                Err(error!(Unsupported, "writing to a dynamic bucket without a hash index is not supported")
                    .in_file(&bucket.directory))
            }
            None => Ok(index),
        }
    }

    async fn read(&mut self, path: &str, file: &IndexFileMeta) -> Result<Vec<i32>> {
        ensure!(file.external_path.is_none(), Unsupported, "a hash index at an external path is not supported");
        self.hold(usize::try_from(file.file_size).unwrap_or(usize::MAX))?;
        read_hashes(self.io, path, file).await
    }

    /// Twice over, since the write buffer has half of the budget.
    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.memory.grow(bytes.saturating_mul(2)).map_err(|cause| {
            cause.with_hint("Raise the budget. A write holds the hash of every key of each partition that it touches.")
        })
    }
}

/// A new hash index of a bucket, from the keys in its files.
pub(crate) async fn rebuilt_index(
    io: &Io,
    memory: &MemoryBudget,
    table: &TableState,
    bucket: &Bucket,
    files: Vec<&LiveFile>,
    begun: &RefCell<Vec<String>>,
) -> Result<IndexFileMeta> {
    let router = Router::new(&table.schema, BucketMode::Dynamic)?;
    let pushdown = Pushdown { columns: table.schema.key_positions(), folds_columns: false, predicate: None };
    let mut reader = BucketReader::unmerged(io, memory, table, bucket, files).narrowed(pushdown);
    let mut stored = Vec::new();
    let mut held = memory.reservation();
    while let Some(records) = reader.next().await? {
        held.grow(2 * size_of::<i32>() * records.len())?;
        stored.extend((0..records.len()).map(|row| router.key_hash(&records, row)));
    }
    stored.sort_unstable();
    stored.dedup();
    BucketIndex { stored, new: Vec::new() }.store(io, table, &bucket.directory, begun).await
}

/// Those of the hash index at `path`, sorted.
pub(crate) async fn read_hashes(io: &Io, path: &str, file: &IndexFileMeta) -> Result<Vec<i32>> {
    let bytes = io.get(path).await?;
    if bytes.len() as u64 != file.file_size || file.row_count.checked_mul(4) != Some(file.file_size) {
        return Err(
            error!(Corrupt, "it does not hold the {} hashes that its manifest says", file.row_count).in_file(path)
        );
    }
    let mut hashes: Vec<i32> = bytes.as_chunks().0.iter().map(|hash| i32::from_be_bytes(*hash)).collect();
    hashes.sort_unstable();
    Ok(hashes)
}

impl PartitionIndex {
    fn bucket_of(&mut self, hash: i32, DynamicBucketOptions { max_buckets, target_keys }: DynamicBucketOptions) -> i32 {
        let stored = || self.buckets.iter().find(|(_, index)| index.stored.binary_search(&hash).is_ok());
        if let Some(bucket) = self.new.get(&hash).or_else(|| stored().map(|(bucket, _)| bucket)) {
            return *bucket;
        }
        let with_room = self.buckets.iter().find(|(_, index)| index.keys() < target_keys).map(|(bucket, _)| *bucket);
        let unused = || (0..max_buckets).find(|bucket| !self.buckets.contains_key(bucket));
        let bucket = with_room.or_else(unused).unwrap_or(hash.rem_euclid(max_buckets));
        self.buckets.entry(bucket).or_default().new.push(hash);
        self.new.insert(hash, bucket);
        bucket
    }
}

impl BucketIndex {
    async fn store(
        &self,
        io: &Io,
        table: &TableState,
        directory: &str,
        begun: &RefCell<Vec<String>>,
    ) -> Result<IndexFileMeta> {
        let file_name = format!("index-{}-0", io.uuid());
        let path = table.index_path(directory, &file_name);
        begun.borrow_mut().push(path.clone());
        let mut upload = Upload::new(io, &path);
        for hashes in self.stored.chunks(HASHES_PER_WRITE).chain(self.new.chunks(HASHES_PER_WRITE)) {
            upload.write(&hashes.iter().flat_map(|hash| hash.to_be_bytes()).collect::<Vec<u8>>()).await?;
        }
        Ok(IndexFileMeta {
            index_type: HASH_INDEX.into(),
            file_name,
            file_size: upload.finish().await?,
            row_count: self.keys(),
            vectors: None,
            external_path: None,
            global_index: None,
        })
    }

    fn keys(&self) -> u64 {
        (self.stored.len() + self.new.len()) as u64
    }
}
