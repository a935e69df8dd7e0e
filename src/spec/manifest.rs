//! Manifests: the data files that a commit added and removed.

use serde::{Deserialize, Serialize};

use super::avro::encode::{BYTES, INT, LONG, STRING, STRINGS, optional, record_schema, required};
use super::avro::{self, Codec, Encoder, Record};
use super::binary_row::BinaryRow;
use super::datum::Datum;
use super::external::ensure_address_of;
use super::manifest_file::for_each_record;
use super::paths::ensure_plain_name;
use super::schema::Schema;
use super::stats::ColumnStats;
use super::stats::Stats;
use super::tagged_json;
use super::types::Field;
use crate::error::{Result, ensure, error};

const VERSION: i32 = 2;

pub(crate) const SOURCE_APPEND: i32 = 0;
pub(crate) const SOURCE_COMPACT: i32 = 1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum FileKind {
    Add = 0,
    Delete = 1,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ManifestEntry {
    pub(crate) kind: FileKind,
    pub(crate) partition: BinaryRow,
    pub(crate) bucket: i32,
    pub(crate) total_buckets: i32,
    pub(crate) file: DataFileMeta,
}

/// A data file as manifests describe it. Its serde form is the one in a commit message's JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct DataFileMeta {
    #[serde(rename = "name")]
    pub(crate) file_name: String,
    #[serde(rename = "bytes", with = "tagged_json")]
    pub(crate) file_size: u64,
    #[serde(rename = "records", with = "tagged_json")]
    pub(crate) row_count: u64,
    #[serde(with = "tagged_json")]
    pub(crate) min_key: BinaryRow,
    #[serde(with = "tagged_json")]
    pub(crate) max_key: BinaryRow,
    pub(crate) key_stats: Stats,
    pub(crate) value_stats: Stats,
    #[serde(with = "tagged_json")]
    pub(crate) min_sequence_number: i64,
    #[serde(with = "tagged_json")]
    pub(crate) max_sequence_number: i64,
    #[serde(with = "tagged_json")]
    pub(crate) schema_id: i64,
    pub(crate) level: i32,
    pub(crate) extra_files: Vec<String>,
    #[serde(with = "tagged_json", default)]
    pub(crate) creation_time: Option<i64>,
    /// Records of kind -U and -D; `None` if unknown.
    #[serde(rename = "deleteRecords", with = "tagged_json", default)]
    pub(crate) delete_row_count: Option<u64>,
    #[serde(rename = "embeddedIndex", with = "tagged_json", default)]
    pub(crate) embedded_file_index: Option<Box<[u8]>>,
    #[serde(rename = "source")]
    pub(crate) file_source: Option<i32>,
    /// The columns that `value_stats` covers; `None` for all.
    #[serde(rename = "valueStatsColumns")]
    pub(crate) value_stats_cols: Option<Vec<String>>,
    pub(crate) external_path: Option<String>,
    #[serde(with = "tagged_json", default)]
    pub(crate) first_row_id: Option<i64>,
    #[serde(rename = "writeColumns")]
    pub(crate) write_cols: Option<Vec<String>>,
    /// pypaimon 2.1 writes this field. Java 2.0.0 does not know it.
    #[serde(rename = "writeColumnSequences", with = "tagged_json", default)]
    pub(crate) write_cols_sequences: Option<Vec<i64>>,
}

/// The fields in which a DELETE entry must equal an ADD entry of the same bucket to cancel it.
pub(crate) type FileIdentity<'a> = (&'a str, i32, &'a [String], Option<&'a [u8]>, Option<&'a str>);

impl ManifestEntry {
    pub(crate) fn read_all(file: &[u8]) -> Result<Vec<Self>> {
        let mut entries = Vec::new();
        Self::read_each(file, &mut |entry| entries.push(entry)).map(|()| entries)
    }

    pub(crate) fn read_each(file: &[u8], take: &mut dyn FnMut(Self)) -> Result<()> {
        for_each_record(file, VERSION, "_FILE", &mut |record| {
            take(Self {
                kind: match record.take::<i32>("_KIND")? {
                    0 => FileKind::Add,
                    1 => FileKind::Delete,
                    other => return Err(error!(Corrupt, "{other} is not a kind of manifest entry")),
                },
                partition: record.take("_PARTITION")?,
                bucket: record.take("_BUCKET")?,
                total_buckets: record.take("_TOTAL_BUCKETS")?,
                file: record.take_record("_FILE", DataFileMeta::read)?,
            });
            Ok(())
        })
    }

    pub(crate) fn write_all(entries: &[Self], codec: Codec, marker: [u8; 16]) -> Result<Vec<u8>> {
        let with_newer_fields = entries.iter().any(|entry| entry.file.write_cols_sequences.is_some());
        let fields = [
            required("_VERSION", INT),
            required("_KIND", INT),
            required("_PARTITION", BYTES),
            required("_BUCKET", INT),
            required("_TOTAL_BUCKETS", INT),
            required("_FILE", &DataFileMeta::avro_schema(with_newer_fields)),
        ];
        avro::write_records(&record_schema("record", &fields), codec, marker, entries, |out, entry| {
            out.long(VERSION).long(entry.kind as i32).bytes(&entry.partition.0);
            entry.file.write(out.long(entry.bucket).long(entry.total_buckets), with_newer_fields);
        })
    }
}

impl DataFileMeta {
    /// Describes a file that no manifest names, as far as reading it needs.
    pub(crate) fn unlisted(name: &str, file_size: u64, row_count: u64, schema_id: i64) -> Self {
        Self {
            file_name: name.into(),
            file_size,
            row_count,
            min_key: BinaryRow(Vec::new()),
            max_key: BinaryRow(Vec::new()),
            key_stats: Stats::NONE,
            value_stats: Stats::NONE,
            min_sequence_number: 0,
            max_sequence_number: 0,
            schema_id,
            level: 0,
            extra_files: Vec::new(),
            creation_time: None,
            delete_row_count: None,
            embedded_file_index: None,
            file_source: None,
            value_stats_cols: None,
            external_path: None,
            first_row_id: None,
            write_cols: None,
            write_cols_sequences: None,
        }
    }

    /// The statistics of a column of `stored`, the file's own schema.
    pub(crate) fn stats_of(&self, stored: &Schema, column: &Field) -> Option<ColumnStats> {
        self.all_stats(stored)?.into_iter().find(|(field, _)| field.name == column.name).map(|(_, stats)| stats)
    }

    /// The same for each column that has any.
    pub(crate) fn all_stats(&self, stored: &Schema) -> Option<Vec<(Field, ColumnStats)>> {
        let covered: Vec<Field> = match self.value_stats_cols.as_ref().or(self.write_cols.as_ref()) {
            Some(names) => stored.fields_at(&names.iter().filter_map(|name| stored.position(name)).collect::<Vec<_>>()),
            None => stored.fields.clone(),
        };
        let stats = self.value_stats.decode(&covered)?;
        Some(covered.into_iter().zip(stats).collect())
    }

    /// The least and greatest value in those statistics.
    pub(crate) fn bounds_of(&self, stored: &Schema, column: &Field) -> Option<[Datum; 2]> {
        self.stats_of(stored, column).map(|stats| [stats.min, stats.max])
    }

    pub(crate) fn identity(&self) -> FileIdentity<'_> {
        let index = self.embedded_file_index.as_deref();
        let external = self.external_path.as_deref();
        (&self.file_name, self.level, &self.extra_files, index, external)
    }

    /// The file's path, given its bucket's folder.
    pub(crate) fn path_in(&self, directory: &str) -> String {
        self.external_path.clone().unwrap_or_else(|| format!("{directory}/{}", self.file_name))
    }

    /// The paths of its extra files, which are in the same folder as the file.
    pub(crate) fn extra_paths_in<'a>(&'a self, directory: &'a str) -> impl Iterator<Item = String> + 'a {
        let outside = self.external_path.as_ref().and_then(|address| address.rsplit_once('/'));
        let folder = outside.map_or(directory, |(folder, _)| folder);
        self.extra_files.iter().map(move |name| format!("{folder}/{name}"))
    }

    /// Refuses names that could lead out of the file's folder.
    pub(crate) fn ensure_plain_names(&self) -> Result<()> {
        self.extra_files.iter().chain([&self.file_name]).try_for_each(|name| ensure_plain_name(name))?;
        ensure_address_of(&self.file_name, self.external_path.as_deref())
    }

    /// Its first row id, and the one after its last.
    pub(crate) fn row_ids(&self) -> Option<(i64, i64)> {
        self.first_row_id.map(|first| (first, first.saturating_add_unsigned(self.row_count)))
    }

    fn read(record: &mut Record) -> Result<Self> {
        let file = Self {
            file_name: record.take("_FILE_NAME")?,
            file_size: record.take("_FILE_SIZE")?,
            row_count: record.take("_ROW_COUNT")?,
            min_key: record.take("_MIN_KEY")?,
            max_key: record.take("_MAX_KEY")?,
            key_stats: record.take_record("_KEY_STATS", Stats::read)?,
            value_stats: record.take_record("_VALUE_STATS", Stats::read)?,
            min_sequence_number: record.take("_MIN_SEQUENCE_NUMBER")?,
            max_sequence_number: record.take("_MAX_SEQUENCE_NUMBER")?,
            schema_id: record.take("_SCHEMA_ID")?,
            level: record.take("_LEVEL")?,
            extra_files: record.take("_EXTRA_FILES")?,
            creation_time: record.take("_CREATION_TIME")?,
            delete_row_count: record.take("_DELETE_ROW_COUNT")?,
            embedded_file_index: record.take("_EMBEDDED_FILE_INDEX")?,
            file_source: record.take("_FILE_SOURCE")?,
            value_stats_cols: record.take("_VALUE_STATS_COLS")?,
            external_path: record.take("_EXTERNAL_PATH")?,
            first_row_id: record.take("_FIRST_ROW_ID")?,
            write_cols: record.take("_WRITE_COLS")?,
            write_cols_sequences: record.take("_WRITE_COLS_SEQUENCES")?,
        };
        file.ensure_plain_names()?;
        ensure!(file.level >= 0, Corrupt, "{} is at level {}", file.file_name, file.level);
        Ok(file)
    }

    fn avro_schema(with_newer_fields: bool) -> String {
        let mut fields = vec![
            required("_FILE_NAME", STRING),
            required("_FILE_SIZE", LONG),
            required("_ROW_COUNT", LONG),
            required("_MIN_KEY", BYTES),
            required("_MAX_KEY", BYTES),
            required("_KEY_STATS", &Stats::avro_schema("record__FILE__KEY_STATS")),
            required("_VALUE_STATS", &Stats::avro_schema("record__FILE__VALUE_STATS")),
            required("_MIN_SEQUENCE_NUMBER", LONG),
            required("_MAX_SEQUENCE_NUMBER", LONG),
            required("_SCHEMA_ID", LONG),
            required("_LEVEL", INT),
            required("_EXTRA_FILES", STRINGS),
            optional("_CREATION_TIME", r#"{"type":"long","logicalType":"timestamp-millis"}"#),
            optional("_DELETE_ROW_COUNT", LONG),
            optional("_EMBEDDED_FILE_INDEX", BYTES),
            optional("_FILE_SOURCE", INT),
            optional("_VALUE_STATS_COLS", STRINGS),
            optional("_EXTERNAL_PATH", STRING),
            optional("_FIRST_ROW_ID", LONG),
            optional("_WRITE_COLS", STRINGS),
        ];
        if with_newer_fields {
            fields.push(optional("_WRITE_COLS_SEQUENCES", r#"{"type":"array","items":"long"}"#));
        }
        record_schema("record__FILE", &fields)
    }

    fn write(&self, out: &mut Encoder, with_newer_fields: bool) {
        out.text(&self.file_name).count(self.file_size).count(self.row_count);
        out.bytes(&self.min_key.0).bytes(&self.max_key.0);
        self.key_stats.write(out);
        self.value_stats.write(out);
        out.long(self.min_sequence_number)
            .long(self.max_sequence_number)
            .long(self.schema_id)
            .long(self.level)
            .texts(&self.extra_files)
            .optional(self.creation_time, Encoder::long)
            .optional(self.delete_row_count, Encoder::count)
            .optional(self.embedded_file_index.as_deref(), Encoder::bytes)
            .optional(self.file_source, Encoder::long)
            .optional(self.value_stats_cols.as_deref(), Encoder::texts)
            .optional(self.external_path.as_deref(), Encoder::text)
            .optional(self.first_row_id, Encoder::long)
            .optional(self.write_cols.as_deref(), Encoder::texts);
        if with_newer_fields {
            out.optional(self.write_cols_sequences.as_deref(), |out, all| out.array(all, |out, one| out.long(*one)));
        }
    }
}
