//! Writes records into data files of the table's target size.

mod copy;

use std::cell::RefCell;

use bytes::Bytes;

pub(crate) use self::copy::CopySource;
use super::MemoryBudget;
use super::bounds_rule::BoundsRule;
use super::index::IndexWriter;
use super::layout::{key_field, system_fields, tracking_fields};
use super::packs;
use super::parquet::{ParquetWriter, WriterOptions};
use super::statistics::StatsPolicy;
use crate::collections::Set;
use crate::column::{Records, build};
use crate::error::Result;
use crate::io::compiled_once;
use crate::io::{Io, Upload};
use crate::spec::binary_row::BinaryRow;
use crate::spec::blob::{self, REFERENCES_SUFFIX};
use crate::spec::external::is_address;
use crate::spec::manifest::DataFileMeta;
use crate::spec::schema::Schema;
use crate::spec::snapshot::OWN_USER;
use crate::spec::types::Field;
use crate::spec::zone::Zone;
use crate::table::config::external_paths::ExternalPaths;
use crate::table::config::file_index::FileIndex;
use crate::table::config::files::{BYTES_PER_CHECK, Compression, FileOptions, ROWS_PER_CHECK, least_full_size};
use crate::table::{LiveFile, TableState};

/// Offsets within a file must fit wasm's 32 bits.
const MAX_FILE_BYTES: u64 = 2 << 30;
/// Each step has a cost for every column, so steps are long while the end of the file and of its row group are far off.
const LONG_STEP_BYTES: usize = 1 << 20;
const LEAST_ROOM_FOR_LONG_STEPS: u64 = 8 * LONG_STEP_BYTES as u64;

/// How a table wants its files at one level. Making it checks the options, before anything is written.
pub(crate) struct WriteSettings<'a> {
    schema: &'a Schema,
    level: i32,
    target_size: u64,
    target_rows: u64,
    name_prefix: String,
    name_suffix: String,
    external_paths: &'a ExternalPaths,
    /// The system columns, the table's, then row tracking's.
    fields: Vec<Field>,
    tracking_columns: usize,
    key_copies: Vec<(Field, usize)>,
    parquet: WriterOptions,
    stats: StatsPolicy,
    indexes: &'a [FileIndex],
    /// A larger index goes into a file of its own, rather than into the manifest.
    max_embedded_bytes: u64,
    packed_blobs: &'a [usize],
    memory: MemoryBudget,
}

impl<'a> WriteSettings<'a> {
    pub(crate) fn new(schema: &'a Schema, options: &'a FileOptions, level: i32, memory: &MemoryBudget) -> Result<Self> {
        let encoding = options.encoding.as_ref()?;
        let of_level = options.at_level(level);
        let parquet = WriterOptions {
            compression: of_level.compression.get()?,
            table: encoding.parquet.clone(),
            row_group_bytes: options.row_group_bytes.get()?,
            memory: memory.clone(),
            bounds: BoundsRule::of_format(of_level.format.get()?),
        };
        let codec_suffix = match parquet.compression {
            _ if !encoding.has_codec_in_name => "",
            Compression::None => "",
            Compression::Snappy => ".snappy",
            Compression::Gzip => ".gz",
            Compression::Lz4 | Compression::Lz4Raw => ".lz4",
            Compression::Zstd(_) => ".zst",
        };
        let system = system_fields(schema);
        let tracking = tracking_fields(options.stores_row_ids);
        let copy = |position: usize| (key_field(&schema.fields[position]), system.len() + position);
        Ok(Self {
            schema,
            level,
            target_size: options.target_bytes.get()?.min(MAX_FILE_BYTES),
            target_rows: u64::MAX,
            name_prefix: options.prefix.as_ref()?.clone(),
            name_suffix: format!("{codec_suffix}.parquet"),
            external_paths: &encoding.external_paths,
            key_copies: schema.key_positions().into_iter().filter(|_| !encoding.is_thin).map(copy).collect(),
            fields: system.iter().chain(&schema.fields).chain(&tracking).cloned().collect(),
            tracking_columns: tracking.len(),
            parquet,
            stats: StatsPolicy::new(schema, encoding, of_level.stats_mode.get()?)?,
            indexes: options.indexes.as_ref()?,
            max_embedded_bytes: encoding.max_embedded_index_bytes,
            packed_blobs: &options.packed_blobs,
            memory: memory.clone(),
        })
    }

    /// For new files of `table` that join `files`, or take their place.
    pub(crate) fn for_readers_of<'f>(mut self, table: &TableState, files: impl Iterator<Item = &'f LiveFile>) -> Self {
        self.parquet.bounds = self.parquet.bounds.refined(table, files);
        self
    }

    /// For rows that get their ids only at the commit.
    pub(crate) fn for_new_rows(mut self) -> Self {
        self.fields.truncate(self.fields.len() - std::mem::take(&mut self.tracking_columns));
        self
    }

    /// Java reads from a postponed file's name which writer it is of, and keeps each writer's files in order.
    pub(crate) fn for_postponed_rows(mut self, writer: u16) -> Self {
        self.name_prefix += &format!("-u-{OWN_USER}-s-{writer}-w-");
        self
    }

    pub(crate) fn with_sizes(mut self, sizes: FileSizes) -> Self {
        self.target_size = sizes.file_bytes.unwrap_or(self.target_size).min(MAX_FILE_BYTES);
        self.target_rows = sizes.file_rows.unwrap_or(self.target_rows);
        let row_group = sizes.row_group_bytes.unwrap_or(self.parquet.row_group_bytes);
        self.parquet.row_group_bytes = row_group.min(self.memory.row_group_bytes() as u64);
        self
    }
}

/// Each size that is given replaces the table's.
#[derive(Clone, Copy)]
pub(crate) struct FileSizes {
    pub(crate) file_bytes: Option<u64>,
    pub(crate) file_rows: Option<u64>,
    pub(crate) row_group_bytes: Option<u64>,
}

/// Where new files go.
#[derive(Clone, Copy)]
pub(crate) struct Destination<'a> {
    pub(crate) directory: &'a str,
    pub(crate) file_source: i32,
    /// Paimon's creation times are those of a wall clock.
    pub(crate) clock: &'a Zone,
    /// Gets each path before its first byte, so that the caller can remove them all after a failure.
    pub(crate) begun: &'a RefCell<Vec<String>>,
}

pub(crate) struct RollingWriter<'a> {
    io: &'a Io,
    settings: &'a WriteSettings<'a>,
    destination: Destination<'a>,
    uuid: String,
    open: Option<OpenFile<'a>>,
    finished: Vec<DataFileMeta>,
}

struct OpenFile<'a> {
    name: String,
    folder: String,
    parquet: ParquetWriter,
    upload: Upload,
    index: IndexWriter<'a>,
    /// The addresses of the packs that its blobs lie in.
    packs: Set<String>,
    min_key: BinaryRow,
    max_key: BinaryRow,
    rows: u64,
    /// The rows since its size was last looked at, and the memory that they took.
    unchecked_rows: usize,
    unchecked_bytes: usize,
    retractions: u64,
    sequence_numbers: (i64, i64),
}

impl<'a> RollingWriter<'a> {
    pub(crate) fn new(io: &'a Io, settings: &'a WriteSettings<'a>, destination: Destination<'a>) -> Self {
        Self { io, settings, destination, uuid: io.uuid(), open: None, finished: Vec::new() }
    }

    /// In a table with a primary key, keys must rise from record to record and from call to call.
    pub(crate) async fn write(&mut self, records: &Records) -> Result<()> {
        let row_bytes = records.memory_size().div_ceil(records.len().max(1)).max(1);
        let mut start = 0;
        while start < records.len() {
            let (rows, bytes) = self.next_step();
            let rows = rows.min((bytes / row_bytes).max(1)).min(records.len() - start);
            let mut slice = records.slice(start, rows);
            // These rows may be far longer than the batch's average.
            while slice.len() > 1 && slice.memory_size() > 2 * bytes {
                slice = slice.slice(0, slice.len() / 2);
            }
            start += slice.len();
            let _copies = self.settings.memory.room_to_encode(slice.memory_size())?;
            let mut file = match self.open.take() {
                Some(file) => file,
                None => self.begin_file(self.key(&slice, 0))?,
            };
            file.index.add(&self.settings.schema.fields, &slice.columns)?;
            packs::add_used(&mut file.packs, &self.settings.schema.fields, self.settings.packed_blobs, &slice);
            let has_key = !self.settings.schema.primary_keys.is_empty();
            file.append(slice, has_key).await.map_err(|cause| cause.damage_in(self.destination.directory))?;
            let is_full = file.rows == self.settings.target_rows || file.is_full(self.settings.target_size)?;
            if is_full || start == records.len() {
                file.max_key = self.key(records, start - 1);
            }
            if is_full {
                self.finish_file(file).await?;
            } else {
                self.open = Some(file);
            }
        }
        Ok(())
    }

    /// The most rows, and about the most bytes of them, that may be written before the sizes are looked at again.
    fn next_step(&self) -> (usize, usize) {
        let WriteSettings { target_rows, target_size, .. } = *self.settings;
        let Some(file) = &self.open else { return (target_rows.min(ROWS_PER_CHECK as u64) as usize, BYTES_PER_CHECK) };
        let rows = (target_rows - file.rows).try_into().unwrap_or(usize::MAX);
        let room = file.parquet.room_in_row_group().min(target_size.saturating_sub(file.parquet.size()));
        if room >= LEAST_ROOM_FOR_LONG_STEPS {
            (rows, LONG_STEP_BYTES)
        } else {
            (rows.min(ROWS_PER_CHECK - file.unchecked_rows), BYTES_PER_CHECK)
        }
    }

    pub(crate) async fn finish(mut self) -> Result<Vec<DataFileMeta>> {
        if let Some(file) = self.open.take() {
            self.finish_file(file).await?;
        }
        Ok(self.finished)
    }

    fn begin_file(&self, min_key: BinaryRow) -> Result<OpenFile<'a>> {
        let settings = self.settings;
        let name = format!("{}{}-{}{}", settings.name_prefix, self.uuid, self.finished.len(), settings.name_suffix);
        let folder = settings.external_paths.folder(self.destination.directory, || self.io.random());
        let upload = self.begin_upload(&folder, &name);
        let parquet = ParquetWriter::new(&settings.fields, &settings.key_copies, &settings.parquet)?;
        let max_key = min_key.clone();
        Ok(OpenFile {
            name,
            folder,
            parquet,
            upload,
            index: IndexWriter::new(settings.indexes, &settings.memory)?,
            packs: Set::default(),
            min_key,
            max_key,
            rows: 0,
            unchecked_rows: 0,
            unchecked_bytes: 0,
            retractions: 0,
            sequence_numbers: (i64::MAX, i64::MIN),
        })
    }

    fn begin_upload(&self, folder: &str, name: &str) -> Upload {
        let path = format!("{folder}/{name}");
        self.destination.begun.borrow_mut().push(path.clone());
        Upload::new(self.io, &path)
    }

    #[compiled_once(?Send)]
    async fn finish_file(&mut self, mut file: OpenFile<'a>) -> Result<()> {
        let (rest, exact) = file.parquet.finish()?;
        send(&mut file.upload, rest).await?;
        let file_size = file.upload.finish().await?;
        let schema = self.settings.schema;
        let WriteSettings { fields, tracking_columns, .. } = self.settings;
        let end = exact.len() - tracking_columns;
        let exact = &exact[end - schema.fields.len()..end];
        let stats = self.settings.stats.apply(&schema.fields, exact, self.settings.parquet.bounds);
        let mut index = file.index.finish()?;
        let mut extra_files = Vec::new();
        let large_index = index.take_if(|bytes| bytes.len() as u64 > self.settings.max_embedded_bytes);
        let references = (!self.settings.packed_blobs.is_empty()).then(|| blob::references(file.packs.iter()));
        for (suffix, bytes) in [(".index", large_index), (REFERENCES_SUFFIX, references)] {
            let (name, Some(bytes)) = (format!("{}{suffix}", file.name), bytes) else { continue };
            let mut upload = self.begin_upload(&file.folder, &name);
            upload.write(&bytes).await?;
            upload.finish().await?;
            extra_files.push(name);
        }
        let external_path = is_address(&file.folder).then(|| format!("{}/{}", file.folder, file.name));
        self.finished.push(DataFileMeta {
            file_name: file.name,
            file_size,
            row_count: file.rows,
            min_key: file.min_key,
            max_key: file.max_key,
            key_stats: stats.keys,
            value_stats: stats.values,
            min_sequence_number: file.sequence_numbers.0,
            max_sequence_number: file.sequence_numbers.1,
            schema_id: schema.id,
            level: self.settings.level,
            extra_files,
            creation_time: Some(self.destination.clock.local_millis(self.io.now_millis())),
            delete_row_count: Some(file.retractions),
            embedded_file_index: index.map(Into::into),
            file_source: Some(self.destination.file_source),
            value_stats_cols: stats.value_columns,
            external_path,
            first_row_id: None,
            write_cols: (*tracking_columns > 0).then(|| fields.iter().map(|field| field.name.clone()).collect()),
            write_cols_sequences: None,
        });
        Ok(())
    }

    fn key(&self, records: &Records, row: usize) -> BinaryRow {
        let fields = &self.settings.schema.fields;
        let positions = self.settings.schema.key_positions();
        let values = records.values_at(fields, &positions, row);
        BinaryRow::encode(positions.iter().map(|&at| &fields[at]), &values)
    }
}

impl OpenFile<'_> {
    async fn append(&mut self, records: Records, has_key: bool) -> Result<()> {
        self.rows += records.len() as u64;
        self.unchecked_rows += records.len();
        self.unchecked_bytes += records.memory_size();
        self.retractions += records.kinds.iter().filter(|kind| kind.is_retraction()).count() as u64;
        let include = |(least, greatest): (i64, i64), number: &i64| (least.min(*number), greatest.max(*number));
        self.sequence_numbers = records.sequence_numbers.iter().fold(self.sequence_numbers, include);
        if !has_key {
            return send(&mut self.upload, self.parquet.write(&records.columns)?).await;
        }
        let kinds = records.kinds.iter().map(|kind| *kind as i32).collect();
        let system = [build::primitives(records.sequence_numbers, None), build::primitives::<i32>(kinds, None)];
        send(&mut self.upload, self.parquet.write(&[&system[..], &records.columns].concat())?).await
    }

    /// Compresses before deciding, or a file could end far below the target and count as small for ever.
    fn is_full(&mut self, target_size: u64) -> Result<bool> {
        if self.unchecked_rows < ROWS_PER_CHECK && self.unchecked_bytes < BYTES_PER_CHECK {
            return Ok(false);
        }
        self.unchecked_rows = 0;
        self.unchecked_bytes = 0;
        if self.parquet.size() < target_size {
            return Ok(false);
        }
        self.parquet.finish_pages()?;
        Ok(self.parquet.size() >= least_full_size(target_size))
    }
}

async fn send(upload: &mut Upload, pieces: Vec<Bytes>) -> Result<()> {
    for piece in pieces {
        upload.write(&piece).await?;
    }
    Ok(())
}
