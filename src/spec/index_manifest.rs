//! Index manifests: all of a snapshot's index files, not a delta.

use serde::{Deserialize, Serialize};

use super::avro::encode::{BYTES, INT, LONG, STRING, optional, record_schema, required};
use super::avro::{self, Codec, Encoder, Record};
use super::binary_row::BinaryRow;
use super::cursor::Cursor;
use super::external::ensure_address_of;
use super::manifest_file::read_records;
use super::paths::ensure_plain_name;
use super::tagged_json;
use crate::error::{Result, ensure};

const VERSION: i32 = 1;

/// The index of a dynamic bucket's key hashes. A compaction keeps keys in their buckets, so it leaves this index alone.
pub(crate) const HASH_INDEX: &str = "HASH";
pub(crate) const DELETION_VECTORS: &str = "DELETION_VECTORS";

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct IndexEntry {
    pub(crate) partition: BinaryRow,
    pub(crate) bucket: i32,
    pub(crate) file: IndexFileMeta,
}

/// An index file as index manifests describe it. Its serde form is the one in a commit message's JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct IndexFileMeta {
    #[serde(rename = "type")]
    pub(crate) index_type: String,
    #[serde(rename = "name")]
    pub(crate) file_name: String,
    #[serde(rename = "bytes", with = "tagged_json")]
    pub(crate) file_size: u64,
    /// The number of key hashes or deletion vectors in the file.
    #[serde(rename = "records", with = "tagged_json")]
    pub(crate) row_count: u64,
    #[serde(rename = "deletionVectors")]
    pub(crate) vectors: Option<Vec<VectorRange>>,
    pub(crate) external_path: Option<String>,
    pub(crate) global_index: Option<GlobalIndexMeta>,
}

/// Where a data file's deletion vector lies in an index file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct VectorRange {
    pub(crate) data_file: String,
    pub(crate) offset: i32,
    pub(crate) length: i32,
    #[serde(with = "tagged_json", default)]
    pub(crate) cardinality: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct GlobalIndexMeta {
    #[serde(with = "tagged_json")]
    pub(crate) first_row_id: i64,
    #[serde(with = "tagged_json")]
    pub(crate) last_row_id: i64,
    pub(crate) field_id: i32,
    pub(crate) extra_field_ids: Option<Vec<i32>>,
    #[serde(with = "tagged_json", default)]
    pub(crate) index_meta: Option<Box<[u8]>>,
    #[serde(with = "tagged_json", default)]
    pub(crate) source_meta: Option<Box<[u8]>>,
}

impl IndexEntry {
    pub(crate) fn read_all(file: &[u8]) -> Result<Vec<Self>> {
        read_records(file, VERSION, "_INDEX_TYPE", |record| {
            ensure!(record.take::<i32>("_KIND")? == 0, Corrupt, "it holds an entry that is not an addition");
            let file = IndexFileMeta {
                index_type: record.take("_INDEX_TYPE")?,
                file_name: record.take("_FILE_NAME")?,
                file_size: record.take("_FILE_SIZE")?,
                row_count: record.take("_ROW_COUNT")?,
                vectors: record.take("_DELETIONS_VECTORS_RANGES")?,
                external_path: record.take("_EXTERNAL_PATH")?,
                global_index: record.take("_GLOBAL_INDEX")?,
            };
            file.ensure_plain_names()?;
            Ok(Self { partition: record.take("_PARTITION")?, bucket: record.take("_BUCKET")?, file })
        })
    }

    pub(crate) fn write_all(entries: &[Self], codec: Codec, marker: [u8; 16]) -> Result<Vec<u8>> {
        avro::write_counted_records(&avro_schema(), codec, marker, entries, |out, Self { partition, bucket, file }| {
            out.long(VERSION).long(0).bytes(&partition.0).long(*bucket);
            out.text(&file.index_type).text(&file.file_name).count(file.file_size).count(file.row_count);
            out.optional(file.vectors.as_deref(), |out, ranges| {
                out.array(ranges, |out, range| {
                    out.long(1).text(&range.data_file).long(range.offset).long(range.length);
                    out.optional(range.cardinality, Encoder::count)
                })
            });
            out.optional(file.external_path.as_deref(), Encoder::text);
            out.optional(file.global_index.as_ref(), |out, meta| {
                out.long(meta.first_row_id).long(meta.last_row_id).long(meta.field_id);
                out.optional(meta.extra_field_ids.as_deref(), |out, ids| out.array(ids, |out, id| out.long(*id)));
                out.optional(meta.index_meta.as_deref(), Encoder::bytes);
                out.optional(meta.source_meta.as_deref(), Encoder::bytes)
            });
        })
    }
}

impl IndexFileMeta {
    pub(crate) fn ensure_plain_names(&self) -> Result<()> {
        ensure_plain_name(&self.file_name)?;
        ensure_address_of(&self.file_name, self.external_path.as_deref())
    }

    /// The file's path, given the folder in which the table keeps such indexes.
    pub(crate) fn path_in(&self, folder: &str) -> String {
        self.external_path.clone().unwrap_or_else(|| format!("{folder}/{}", self.file_name))
    }

    /// Whether it is a B-tree or bitmap of one level's data files. Readers scan the files that none covers.
    pub(crate) fn is_optional(&self) -> bool {
        self.covered_files().is_some()
    }

    /// The names of those files. The index is of no use once one of them has gone or moved.
    pub(crate) fn covered_files(&self) -> Option<Vec<&[u8]>> {
        let sources = self
            .global_index
            .as_ref()?
            .source_meta
            .as_ref()
            .filter(|_| matches!(&*self.index_type, "btree" | "bitmap"))?;
        // A version, the level and the number of files come first, and each name is followed by a count of rows.
        let mut cursor = Cursor(sources.strip_prefix(&1i32.to_be_bytes())?.get(8..)?);
        let mut names = Vec::new();
        while !cursor.0.is_empty() {
            let length = u16::from_be_bytes(cursor.array().ok()?);
            names.push(cursor.take(length.into()).ok()?);
            cursor.take(8).ok()?;
        }
        Some(names).filter(|names| !names.is_empty())
    }

    pub(crate) fn ranges(&self) -> &[VectorRange] {
        self.vectors.as_deref().unwrap_or_default()
    }
}

impl avro::FromRecord for VectorRange {
    fn from_record(record: &mut Record) -> Result<Self> {
        Ok(Self {
            data_file: record.take("f0")?,
            offset: record.take("f1")?,
            length: record.take("f2")?,
            cardinality: record.take("_CARDINALITY")?,
        })
    }
}

impl avro::FromRecord for GlobalIndexMeta {
    fn from_record(record: &mut Record) -> Result<Self> {
        Ok(Self {
            first_row_id: record.take("_ROW_RANGE_START")?,
            last_row_id: record.take("_ROW_RANGE_END")?,
            field_id: record.take("_INDEX_FIELD_ID")?,
            extra_field_ids: record.take("_EXTRA_FIELD_IDS")?,
            index_meta: record.take("_INDEX_META")?,
            source_meta: record.take("_SOURCE_META")?,
        })
    }
}

fn avro_schema() -> String {
    let range = [required("f0", STRING), required("f1", INT), required("f2", INT), optional("_CARDINALITY", LONG)];
    let range = record_schema("record__DELETIONS_VECTORS_RANGES", &range);
    let global = [
        required("_ROW_RANGE_START", LONG),
        required("_ROW_RANGE_END", LONG),
        required("_INDEX_FIELD_ID", INT),
        optional("_EXTRA_FIELD_IDS", r#"{"type":"array","items":"int"}"#),
        optional("_INDEX_META", BYTES),
        optional("_SOURCE_META", BYTES),
    ];
    let fields = [
        required("_VERSION", INT),
        required("_KIND", INT),
        required("_PARTITION", BYTES),
        required("_BUCKET", INT),
        required("_INDEX_TYPE", STRING),
        required("_FILE_NAME", STRING),
        required("_FILE_SIZE", LONG),
        required("_ROW_COUNT", LONG),
        optional("_DELETIONS_VECTORS_RANGES", &format!(r#"{{"type":"array","items":["null",{range}]}}"#)),
        optional("_EXTERNAL_PATH", STRING),
        optional("_GLOBAL_INDEX", &record_schema("record__GLOBAL_INDEX", &global)),
    ];
    record_schema("record", &fields)
}
