//! Copies long stretches of another file's pages, instead of decoding and encoding their rows.

use std::ops::Range;

use super::{OpenFile, RollingWriter, WriteSettings, send};
use crate::datafile::ReadContext;
use crate::datafile::parquet::{CopiedGroup, EncodedFile, EncodedGroup, GroupIndex, ParquetWriter, Stretch};
use crate::error::{ErrorKind, Result};
use crate::io::{Io, compiled_once};
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::file_format::FileFormat;
use crate::table::config::files::{BYTES_PER_CHECK, ROWS_PER_CHECK, least_full_size};
use crate::table::{Bucket, LiveFile, TableState};

/// A row group of this size is large, whatever the table's may be.
const LARGE_GROUP_BYTES: u64 = 4 << 20;

/// A stored file whose pages are as new files' would be.
pub(crate) struct CopySource<'a> {
    settings: &'a WriteSettings<'a>,
    pub(crate) path: String,
    file: EncodedFile,
    /// It writes nothing, and only tells what the table's writers would accept.
    judge: ParquetWriter,
    /// The rows and the stored size of each row group.
    pub(crate) groups: Vec<(u64, u64)>,
}

/// Rows that are ready to become a row group of a new file.
pub(crate) struct FetchedRows {
    group: CopiedGroup,
    /// The first and the last.
    pub(crate) keys: [Vec<Datum>; 2],
    _pages: EncodedGroup,
}

impl WriteSettings<'_> {
    /// Row groups that are smaller are joined, since each costs its readers a dictionary and a request for every column.
    pub(crate) fn least_copied_bytes(&self) -> u64 {
        LARGE_GROUP_BYTES.min(self.parquet.row_group_bytes / 4)
    }

    /// The largest row group that is copied. It is held twice while it is fetched, beside the open one.
    pub(crate) fn most_copied_bytes(&self) -> u64 {
        self.parquet.row_group_bytes.min(self.memory.row_group_bytes() as u64 / 2)
    }

    /// A copy may take a file past its target size, by this much at most.
    pub(crate) fn most_excess_bytes(&self) -> u64 {
        (self.target_size / 2).min(super::MAX_FILE_BYTES - self.target_size)
    }
}

impl<'a> CopySource<'a> {
    /// `None` if copying would not give the rows and the form that writing would.
    #[compiled_once(?Send)]
    pub(crate) async fn open(
        io: &Io,
        settings: &'a WriteSettings<'a>,
        table: &TableState,
        bucket: &Bucket,
        LiveFile { meta, vector, .. }: &LiveFile,
    ) -> Result<Option<Self>> {
        let stores_only_records = settings.tracking_columns == 0 && settings.indexes.is_empty();
        let is_alike = matches!(FileFormat::of(&meta.file_name), Ok(FileFormat::Parquet))
            && table.schema_of(meta)?.fields == settings.schema.fields;
        if meta.file_size < settings.least_copied_bytes() || vector.is_some() || !stores_only_records || !is_alike {
            return Ok(None);
        }
        let context = ReadContext::new(io, &settings.memory, 1);
        let path = bucket.path_of(meta);
        let judge = ParquetWriter::new(&settings.fields, &settings.key_copies, &settings.parquet)?;
        let opened = judge.open_to_copy(&context, &path, meta.file_size).await;
        let Some(file) = opened.map_err(|cause| cause.in_file(&path))? else { return Ok(None) };
        let groups = file.group_sizes(meta.row_count).map_err(|cause| cause.in_file(&path))?;
        Ok(Some(Self { settings, path, file, judge, groups }))
    }

    /// `None` if none of the row group can be copied.
    #[compiled_once(?Send)]
    pub(crate) async fn index(&self, group: usize) -> Result<Option<GroupIndex>> {
        self.file.index(group).await.map_err(|cause| cause.in_file(&self.path))
    }

    /// The shortest stretches of a row group, with the bounds of the key's first column.
    pub(crate) fn stretches(&self, index: &GroupIndex) -> Vec<Stretch> {
        self.key_columns().first().map_or(Vec::new(), |column| index.stretches(*column))
    }

    /// `rows` are counted within the row group. `None` if they must be decoded after all.
    #[compiled_once(?Send)]
    pub(crate) async fn fetch(&self, index: &GroupIndex, rows: Range<u64>) -> Result<Option<FetchedRows>> {
        match self.try_fetch(index, rows).await {
            // Decoding needs less at a time.
            Err(cause) if cause.kind() == ErrorKind::MemoryLimit => Ok(None),
            fetched => fetched.map_err(|cause| cause.in_file(&self.path)),
        }
    }

    async fn try_fetch(&self, index: &GroupIndex, rows: Range<u64>) -> Result<Option<FetchedRows>> {
        let Some(pages) = self.file.fetch(index, rows).await? else { return Ok(None) };
        let Some(group) = self.judge.accept(&self.file, &pages)? else { return Ok(None) };
        let mut keys = [Vec::new(), Vec::new()];
        for column in self.key_columns() {
            let [first, last] = self.file.ends(&pages, column)?;
            keys[0].push(first);
            keys[1].push(last);
        }
        Ok(Some(FetchedRows { group, keys, _pages: pages }))
    }

    /// Their positions in the file. As in reading, keys are taken from the value columns.
    fn key_columns(&self) -> Vec<usize> {
        let WriteSettings { schema, fields, key_copies, .. } = self.settings;
        let first_value = key_copies.len() + fields.len() - schema.fields.len();
        schema.key_positions().into_iter().map(|position| first_value + position).collect()
    }
}

impl RollingWriter<'_> {
    /// Whether the open file can take so much at once.
    pub(crate) fn has_room_for(&self, rows: u64, bytes: u64) -> bool {
        let settings = self.settings;
        let (held_bytes, held_rows) = self.open.as_ref().map_or((0, 0), |file| (file.parquet.size(), file.rows));
        held_bytes.saturating_add(bytes) <= settings.target_size + settings.most_excess_bytes()
            && rows <= settings.target_rows - held_rows
    }

    /// The records must not be retractions. The file stays open until [`end_copies`](Self::end_copies).
    #[compiled_once(?Send)]
    pub(crate) async fn copy(&mut self, FetchedRows { group, keys, _pages }: FetchedRows) -> Result<()> {
        let schema = self.settings.schema;
        let key_fields = schema.fields_at(&schema.key_positions());
        let [min_key, max_key] = keys.map(|key| BinaryRow::encode(&key_fields, &key));
        let mut file = match self.open.take() {
            Some(file) => file,
            None => self.begin_file(min_key)?,
        };
        file.max_key = max_key;
        file.rows += group.rows;
        if !key_fields.is_empty() {
            let numbers = group.stats(self.settings.key_copies.len());
            if let (Datum::Int(least), Datum::Int(greatest)) = (numbers.min, numbers.max) {
                file.sequence_numbers = (file.sequence_numbers.0.min(least), file.sequence_numbers.1.max(greatest));
            }
        }
        send(&mut file.upload, file.parquet.copy(group)?).await?;
        self.open = Some(file);
        Ok(())
    }

    /// Finishes the open file if it is full.
    pub(crate) async fn end_copies(&mut self) -> Result<()> {
        let WriteSettings { target_rows, target_size, .. } = *self.settings;
        // Plans count on no file being shorter than the stretch between two looks at its size.
        let is_long =
            |file: &OpenFile| file.rows >= ROWS_PER_CHECK as u64 || file.parquet.size() >= BYTES_PER_CHECK as u64;
        let is_full = |file: &mut OpenFile| {
            file.rows == target_rows || is_long(file) && file.parquet.size() >= least_full_size(target_size)
        };
        match self.open.take_if(is_full) {
            Some(file) => self.finish_file(file).await,
            None => Ok(()),
        }
    }
}
