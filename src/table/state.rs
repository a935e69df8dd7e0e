//! A table at one snapshot.

use std::collections::BTreeMap;
use std::ops::Range;

use super::TableSchema;
use super::config::changes::ChangeRules;
use super::config::{BucketKind, Config, TableKind};
use super::evolution::has_dropped_columns;
use super::folders::PartitionFolders;
use super::layout::Layout;
use super::time_zone::ShownZone;
use crate::collections::tree_of;
use crate::collections::{Map, Set};
use crate::error::{Result, ensure, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::index_manifest::{IndexEntry, IndexFileMeta, VectorRange};
use crate::spec::jvm::Jvm;
use crate::spec::manifest::DataFileMeta;
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::snapshot::Snapshot;
use crate::spec::types::Field;
use crate::spec::zone::Zone;

/// The schema and live files of a table at one snapshot: all that a planner gets to see.
#[derive(Debug)]
pub struct TableState {
    pub(crate) schema: TableSchema,
    /// The other schemas that live files were written in.
    pub(crate) other_schemas: Map<i64, TableSchema>,
    /// `None` before the first commit.
    pub(crate) snapshot: Option<Snapshot>,
    /// The base list, then the delta list.
    pub(crate) manifests: Vec<ManifestFileMeta>,
    /// Other writers than Java use ORC without the option that says so.
    pub(crate) has_orc_manifests: bool,
    /// By partition and bucket.
    pub(crate) indexes: Vec<IndexEntry>,
    /// Those that hold files, by partition and number.
    pub(crate) buckets: Vec<Bucket>,
    /// Where partitions expire by it, the creation time of each one's newest file. As in Java, deleted files count.
    pub(crate) last_created: Map<BinaryRow, i64>,
    /// The host's time when it was read, which ages are counted from.
    pub(crate) now_millis: i64,
    /// Replaces the table's `target-file-size` for planners.
    pub(crate) target_file_bytes: Option<u64>,
    /// `None` for `main`.
    pub(crate) branch: Option<String>,
    /// What the user has said of the table's writers, or the table shows.
    pub(crate) jvm: Jvm,
    pub(crate) shown_zone: ShownZone,
    /// The wall clock that gives new files their creation times.
    pub(crate) clock: Zone,
    pub(crate) folders: PartitionFolders,
}

#[derive(Debug, Clone)]
pub(crate) struct Bucket {
    pub(crate) partition: BinaryRow,
    pub(crate) partition_values: Vec<Datum>,
    pub(crate) number: i32,
    /// Not unique: null and blank partition values share a folder.
    pub(crate) directory: String,
    pub(crate) files: Vec<LiveFile>,
}

#[derive(Debug, Clone)]
pub(crate) struct LiveFile {
    pub(crate) meta: DataFileMeta,
    pub(crate) total_buckets: i32,
    /// Its place among the bucket's files, by the commit that added it.
    pub(crate) commit_order: usize,
    /// Both are empty without a primary key, and in a postponed bucket.
    pub(crate) min_key: Vec<Datum>,
    pub(crate) max_key: Vec<Datum>,
    pub(crate) vector: Option<Box<VectorPlace>>,
    /// It is scratch, which holds the records of several files in order but unfolded.
    pub(crate) is_spill: bool,
    /// It is set in what stands for a [`part`](Self::part) of a file.
    pub(crate) only_rows: Option<Box<Range<u64>>>,
}

/// A file's deletion vector.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct VectorPlace {
    /// The name of the index file that holds it.
    pub(crate) index_file: String,
    pub(crate) external_path: Option<String>,
    pub(crate) index_file_size: u64,
    pub(crate) range: VectorRange,
}

impl VectorPlace {
    pub(crate) fn new(index: &IndexFileMeta, range: &VectorRange) -> Self {
        Self {
            index_file: index.file_name.clone(),
            external_path: index.external_path.clone(),
            index_file_size: index.file_size,
            range: range.clone(),
        }
    }
}

pub(crate) type FilesByName<'a> = Map<&'a String, &'a LiveFile>;
pub(crate) type BucketsById<'a> = BTreeMap<(&'a BinaryRow, i32), &'a Bucket>;

impl TableState {
    /// The snapshot's id, or `None` before the first commit.
    pub fn snapshot_id(&self) -> Option<i64> {
        self.snapshot.as_ref().map(|snapshot| snapshot.id)
    }

    /// The table at the same snapshot, as if it had no files.
    pub(crate) fn emptied(&self) -> Self {
        Self {
            schema: self.schema.clone(),
            other_schemas: self.other_schemas.clone(),
            snapshot: self.snapshot.clone(),
            manifests: Vec::new(),
            indexes: Vec::new(),
            buckets: Vec::new(),
            last_created: Map::default(),
            branch: self.branch.clone(),
            jvm: self.jvm.clone(),
            clock: self.clock.clone(),
            folders: self.folders.clone(),
            ..*self
        }
    }

    /// A bucket without files.
    pub(crate) fn new_bucket(&self, partition: &BinaryRow, number: i32) -> Result<Bucket> {
        Ok(Bucket {
            partition: partition.clone(),
            partition_values: partition.decode(&self.schema.fields_at(&self.schema.partition_positions()))?,
            number,
            directory: self.directory_of(partition, number)?,
            files: Vec::new(),
        })
    }

    pub(crate) fn config(&self) -> &Config {
        self.schema.config()
    }

    pub(crate) fn kind(&self) -> TableKind {
        self.config().kind
    }

    pub(crate) fn kind_of(&self, bucket: &Bucket) -> BucketKind {
        self.kind().of_bucket(bucket.number)
    }

    pub(crate) fn has_primary_key(&self) -> bool {
        self.kind().has_primary_key()
    }

    pub(crate) fn schema_of(&self, file: &DataFileMeta) -> Result<&TableSchema> {
        let found = Some(&self.schema).filter(|schema| schema.id == file.schema_id);
        found.or(self.other_schemas.get(&file.schema_id)).ok_or_else(|| error!(Internal, "a schema was not loaded"))
    }

    /// The column as the file stores it. With data evolution a file holds only some, under the names that they had then.
    pub(crate) fn stored_column(&self, file: &DataFileMeta, column: &Field) -> Result<Option<&Field>> {
        let is_written = |field: &&Field| file.write_cols.as_ref().is_none_or(|names| names.contains(&field.name));
        Ok(self.schema_of(file)?.fields.iter().find(|field| field.id == column.id).filter(is_written))
    }

    pub(crate) fn buckets_by_id(&self) -> BucketsById<'_> {
        tree_of(self.buckets.iter().map(|bucket| ((&bucket.partition, bucket.number), bucket)))
    }

    pub(crate) fn directory_of(&self, partition: &BinaryRow, bucket: i32) -> Result<String> {
        self.layout().directory_for_writing(partition, bucket)
    }

    pub(crate) fn schemas_with_dropped_columns(&self) -> Vec<i64> {
        let outdated = self.other_schemas.values().filter(|stored| has_dropped_columns(stored, &self.schema));
        outdated.map(|stored| stored.id).collect()
    }

    pub(crate) fn target_file_size(&self) -> Result<u64> {
        self.target_file_bytes.map_or_else(|| self.config().data_files.target_bytes.get(), Ok)
    }

    pub(crate) fn layout(&self) -> Layout<'_> {
        Layout::new(&self.schema, &self.folders)
    }

    pub(crate) fn index_path(&self, directory: &str, file_name: &str) -> String {
        self.layout().bucket_index_path(directory, file_name)
    }

    pub(crate) fn path_of_index(&self, directory: &str, index: &IndexFileMeta) -> String {
        self.layout().index_path_in(directory, index)
    }

    pub(crate) fn indexes_of<'a>(
        &'a self,
        (partition, bucket): (&'a BinaryRow, i32),
        index_type: &'a str,
    ) -> impl Iterator<Item = &'a IndexFileMeta> {
        let all = self.indexes_in(partition);
        let from = &all[all.partition_point(|entry| entry.bucket < bucket)..];
        let of_bucket = from.iter().take_while(move |entry| entry.bucket == bucket);
        of_bucket.map(|entry| &entry.file).filter(move |file| file.index_type == index_type)
    }

    pub(crate) fn indexes_in(&self, partition: &BinaryRow) -> &[IndexEntry] {
        let from = &self.indexes[self.indexes.partition_point(|entry| entry.partition < *partition)..];
        &from[..from.partition_point(|entry| entry.partition == *partition)]
    }

    pub(crate) fn change_rules(&self) -> ChangeRules {
        self.config().rows.changes
    }

    /// Under first-row or with deletion vectors, Java's readers see only what has been compacted.
    pub(crate) fn hides_level_zero(&self) -> bool {
        self.change_rules().hides_level_zero
    }

    /// The buckets of each partition in turn.
    pub(crate) fn partitions(&self) -> impl Iterator<Item = &[Bucket]> {
        self.buckets.chunk_by(|a, b| a.partition == b.partition)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &DataFileMeta> {
        self.buckets.iter().flat_map(|bucket| &bucket.files).map(|file| &file.meta)
    }
}

impl Bucket {
    pub(crate) fn path_of(&self, file: &DataFileMeta) -> String {
        file.path_in(&self.directory)
    }

    /// How many sorted runs a reader of this bucket merges.
    pub(crate) fn sorted_runs(&self) -> usize {
        sorted_runs(self.files.iter().map(|file| file.meta.level))
    }
}

/// The number of buckets that each of a partition's files was written for.
pub(crate) fn stored_totals<'a>(buckets: &'a BucketsById<'a>, partition: &'a BinaryRow) -> impl Iterator<Item = i32> {
    let of_partition = buckets.range((partition, i32::MIN)..=(partition, i32::MAX));
    of_partition.flat_map(|(_, bucket)| &bucket.files).map(|file| file.total_buckets)
}

/// Each file at level 0 is a run of its own; each higher level is one.
pub(crate) fn sorted_runs(levels: impl Iterator<Item = i32>) -> usize {
    let (zero, higher): (Vec<i32>, Vec<i32>) = levels.partition(|level| *level == 0);
    zero.len() + Set::from_iter(higher).len()
}

impl LiveFile {
    pub(crate) fn new(meta: DataFileMeta, total_buckets: i32, commit_order: usize, key: &[Field]) -> Result<Self> {
        let mut file = Self::without_keys(meta, total_buckets, commit_order);
        file.decode_keys(key).map(|()| file)
    }

    pub(crate) fn without_keys(meta: DataFileMeta, total_buckets: i32, commit_order: usize) -> Self {
        let (min_key, max_key) = Default::default();
        Self { meta, total_buckets, commit_order, min_key, max_key, vector: None, is_spill: false, only_rows: None }
    }

    pub(super) fn decode_keys(&mut self, key: &[Field]) -> Result<()> {
        if !key.is_empty() {
            (self.min_key, self.max_key) = (self.meta.min_key.decode(key)?, self.meta.max_key.decode(key)?);
            ensure!(self.min_key <= self.max_key, Corrupt, "its first key is above its last");
            self.min_key.shrink_to_fit();
            self.max_key.shrink_to_fit();
        }
        Ok(())
    }

    /// The positions of the rows that are read.
    pub(crate) fn rows(&self) -> Range<u64> {
        self.only_rows.as_deref().cloned().unwrap_or(0..self.meta.row_count)
    }

    /// The same file, of which only these rows are read. Its keys and statistics stay those of the whole.
    pub(crate) fn part(&self, rows: Range<u64>) -> Self {
        Self { only_rows: (rows != (0..self.meta.row_count)).then(|| rows.into()), ..self.clone() }
    }

    /// Retractions, and rows in its deletion vector; `None` if unknown.
    pub(crate) fn deleted_records(&self) -> Option<u64> {
        // An append table's files have no retractions, whether or not they say so.
        let stored = self.meta.delete_row_count.or(self.min_key.is_empty().then_some(0))?;
        Some(stored + self.vector.as_ref().map_or(Some(0), |vector| vector.range.cardinality)?)
    }

    pub(crate) fn overlaps(&self, min_key: &[Datum], max_key: &[Datum]) -> bool {
        *self.min_key <= *max_key && *min_key <= *self.max_key
    }
}
