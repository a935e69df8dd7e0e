//! Manifest lists: the manifests of a snapshot, with the ranges that readers skip them by.

use super::avro::encode::{INT, LONG, STRING, STRINGS, optional, record_schema, required};
use super::avro::{self, Codec, Encoder};
use super::limits;
use super::manifest::{FileKind, ManifestEntry};
use super::manifest_file::read_records;
use super::paths::ensure_plain_name;
use super::stats::{ColumnStats, Stats, StatsMode};
use super::types::Field;
use crate::collections::Set;
use crate::error::{Result, ensure};

const VERSION: i32 = 2;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ManifestFileMeta {
    pub(crate) file_name: String,
    pub(crate) file_size: u64,
    pub(crate) added_files: u64,
    pub(crate) deleted_files: u64,
    pub(crate) partition_stats: Stats,
    schema_id: i64,
    pub(crate) min_bucket: Option<i32>,
    pub(crate) max_bucket: Option<i32>,
    pub(crate) min_level: Option<i32>,
    pub(crate) max_level: Option<i32>,
    min_row_id: Option<i64>,
    max_row_id: Option<i64>,
    /// pypaimon 2.1 writes this field and the next. Java 2.0.0 does not know them.
    total_buckets: Option<i32>,
    pub(crate) extra_files: Option<Vec<String>>,
}

impl ManifestFileMeta {
    /// The ranges cover deletions too, or a filtered read would miss them and revive their files.
    pub(crate) fn describe(name: String, size: usize, entries: &[ManifestEntry], partition: &[Field]) -> Result<Self> {
        let mut columns = vec![ColumnStats::EMPTY; partition.len()];
        for entry in entries {
            for (column, value) in columns.iter_mut().zip(entry.partition.decode(partition)?) {
                column.include(&ColumnStats::of(&value));
            }
        }
        let bounds = partition.iter().zip(columns).map(|(field, column)| {
            // Java's releases disagree on the order of binary values.
            let is_disputed = field.kind().is_binary() && column.min != column.max;
            (field, column.reduced(field.kind(), if is_disputed { StatsMode::Counts } else { StatsMode::Full }))
        });
        let added_files = entries.iter().filter(|entry| entry.kind == FileKind::Add).count() as u64;
        let buckets = entries.iter().map(|entry| entry.bucket);
        let levels = entries.iter().map(|entry| entry.file.level);
        Ok(Self {
            file_name: name,
            file_size: size as u64,
            added_files,
            deleted_files: entries.len() as u64 - added_files,
            partition_stats: Stats::new(bounds),
            schema_id: entries.iter().map(|entry| entry.file.schema_id).max().unwrap_or(0),
            min_bucket: buckets.clone().min(),
            max_bucket: buckets.max(),
            min_level: levels.clone().min(),
            max_level: levels.max(),
            min_row_id: None,
            max_row_id: None,
            total_buckets: None,
            extra_files: None,
        })
    }

    pub(crate) fn read_all(file: &[u8]) -> Result<Vec<Self>> {
        Self::decode(file).and_then(|list| Self::ensure_bounded(&list).map(|()| list))
    }

    /// Limits the entries that a list names in all, since a small file could otherwise cause unbounded work.
    fn ensure_bounded(list: &[Self]) -> Result<()> {
        let mut names = Set::default();
        let mut entries = 0;
        for Self { file_name, file_size, added_files, deleted_files, .. } in list {
            ensure!(names.insert(file_name), Corrupt, "it lists {file_name} twice");
            entries += added_files + deleted_files;
            limits::LISTED_ENTRIES.check(entries.try_into().unwrap_or(usize::MAX))?;
            limits::MANIFEST_BYTES.check((*file_size).try_into().unwrap_or(usize::MAX))?;
        }
        Ok(())
    }

    fn decode(file: &[u8]) -> Result<Vec<Self>> {
        read_records(file, VERSION, "_NUM_ADDED_FILES", |record| {
            let meta = Self {
                file_name: record.take("_FILE_NAME")?,
                file_size: record.take("_FILE_SIZE")?,
                added_files: record.take("_NUM_ADDED_FILES")?,
                deleted_files: record.take("_NUM_DELETED_FILES")?,
                partition_stats: record.take_record("_PARTITION_STATS", Stats::read)?,
                schema_id: record.take("_SCHEMA_ID")?,
                min_bucket: record.take("_MIN_BUCKET")?,
                max_bucket: record.take("_MAX_BUCKET")?,
                min_level: record.take("_MIN_LEVEL")?,
                max_level: record.take("_MAX_LEVEL")?,
                min_row_id: record.take("_MIN_ROW_ID")?,
                max_row_id: record.take("_MAX_ROW_ID")?,
                total_buckets: record.take("_TOTAL_BUCKETS")?,
                extra_files: record.take("_EXTRA_FILES")?,
            };
            meta.extra_files.iter().flatten().chain([&meta.file_name]).try_for_each(|name| ensure_plain_name(name))?;
            Ok(meta)
        })
    }

    pub(crate) fn write_all(list: &[Self], codec: Codec, marker: [u8; 16]) -> Result<Vec<u8>> {
        Self::ensure_bounded(list)?;
        let with_newer_fields = list.iter().any(|meta| meta.total_buckets.is_some() || meta.extra_files.is_some());
        let mut fields = vec![
            required("_VERSION", INT),
            required("_FILE_NAME", STRING),
            required("_FILE_SIZE", LONG),
            required("_NUM_ADDED_FILES", LONG),
            required("_NUM_DELETED_FILES", LONG),
            required("_PARTITION_STATS", &Stats::avro_schema("record__PARTITION_STATS")),
            required("_SCHEMA_ID", LONG),
            optional("_MIN_BUCKET", INT),
            optional("_MAX_BUCKET", INT),
            optional("_MIN_LEVEL", INT),
            optional("_MAX_LEVEL", INT),
            optional("_MIN_ROW_ID", LONG),
            optional("_MAX_ROW_ID", LONG),
        ];
        if with_newer_fields {
            fields.extend([optional("_TOTAL_BUCKETS", INT), optional("_EXTRA_FILES", STRINGS)]);
        }
        avro::write_records(&record_schema("record", &fields), codec, marker, list, |out, meta| {
            out.long(VERSION).text(&meta.file_name).count(meta.file_size);
            meta.partition_stats.write(out.count(meta.added_files).count(meta.deleted_files));
            out.long(meta.schema_id);
            for bound in [meta.min_bucket, meta.max_bucket, meta.min_level, meta.max_level] {
                out.optional(bound, Encoder::long);
            }
            out.optional(meta.min_row_id, Encoder::long).optional(meta.max_row_id, Encoder::long);
            if with_newer_fields {
                out.optional(meta.total_buckets, Encoder::long).optional(meta.extra_files.as_deref(), Encoder::texts);
            }
        })
    }
}
