//! A message's JSON form. `docs/formats.md` describes it.

mod value;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

pub(crate) use self::value::Json;
use self::value::{Fields, object};
use super::{CommitMessage, Increment};
use crate::error::{Result, ensure};
use crate::plan::origin::Origin;
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::{GlobalIndexMeta, IndexFileMeta, VectorRange};
use crate::spec::manifest::DataFileMeta;
use crate::spec::stats::Stats;

/// A message without an origin is written as version 1, which lacks only that.
const VERSION: i64 = 2;

impl Serialize for CommitMessage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CommitMessage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

macro_rules! json_object {
    ($type:ty { $($field:ident: $name:literal),* $(,)? }) => {
        impl Json for $type {
            fn to_json(&self) -> Value {
                object([$(($name, self.$field.to_json())),*])
            }

            fn from_json(json: Value) -> Result<Self> {
                let mut fields = Fields::from_json(json)?;
                let value = Self { $($field: fields.take($name)?),* };
                fields.end(value)
            }
        }
    };
}

json_object!(VectorRange { data_file: "dataFile", offset: "offset", length: "length", cardinality: "cardinality" });
json_object!(GlobalIndexMeta {
    first_row_id: "firstRowId",
    last_row_id: "lastRowId",
    field_id: "fieldId",
    extra_field_ids: "extraFieldIds",
    index_meta: "indexMeta",
    source_meta: "sourceMeta",
});
json_object!(IndexFileMeta {
    index_type: "type",
    file_name: "name",
    file_size: "bytes",
    row_count: "records",
    vectors: "deletionVectors",
    external_path: "externalPath",
    global_index: "globalIndex",
});
json_object!(Origin { branch: "branch", snapshot_hash: "snapshotHash", schema_hash: "schemaHash" });
json_object!(Stats { min_values: "min", max_values: "max", null_counts: "nullCounts" });
json_object!(DataFileMeta {
    file_name: "name",
    file_size: "bytes",
    row_count: "records",
    min_key: "minKey",
    max_key: "maxKey",
    key_stats: "keyStats",
    value_stats: "valueStats",
    min_sequence_number: "minSequenceNumber",
    max_sequence_number: "maxSequenceNumber",
    schema_id: "schemaId",
    level: "level",
    extra_files: "extraFiles",
    creation_time: "creationTime",
    delete_row_count: "deleteRecords",
    embedded_file_index: "embeddedIndex",
    file_source: "source",
    value_stats_cols: "valueStatsColumns",
    external_path: "externalPath",
    first_row_id: "firstRowId",
    write_cols: "writeColumns",
    write_cols_sequences: "writeColumnSequences",
});

/// What each increment calls its added and removed files.
const DATA_NAMES: [&str; 2] = ["newFiles", "deletedFiles"];
const COMPACT_NAMES: [&str; 2] = ["compactAfter", "compactBefore"];

impl Increment {
    fn to_json(&self, names @ [added, removed]: [&str; 2]) -> Value {
        let unless_empty = |list: Value| if list == json!([]) { Value::Null } else { list };
        let removals = self.removed.to_json();
        object([
            (added, self.added.to_json()),
            (removed, if names == COMPACT_NAMES { removals } else { unless_empty(removals) }),
            ("changelogFiles", unless_empty(self.changelog.to_json())),
            ("newIndexFiles", unless_empty(self.added_indexes.to_json())),
            ("deletedIndexFiles", unless_empty(self.removed_indexes.to_json())),
        ])
    }

    fn from_json(fields: Option<Fields>, [added, removed]: [&str; 2]) -> Result<Self> {
        let Some(mut fields) = fields else { return Ok(Self::default()) };
        let increment = Self {
            added: fields.take_list(added)?,
            removed: fields.take_list(removed)?,
            changelog: fields.take_list("changelogFiles")?,
            added_indexes: fields.take_list("newIndexFiles")?,
            removed_indexes: fields.take_list("deletedIndexFiles")?,
        };
        fields.end(increment)
    }
}

impl Json for CommitMessage {
    fn to_json(&self) -> Value {
        let (bytes, values) = (self.partition.to_json()["bytes"].take(), self.partition_values.to_json());
        let compaction = Some(&self.compact_increment).filter(|increment| !increment.is_empty());
        object([
            ("version", if self.origin.is_some() { VERSION } else { 1 }.into()),
            ("partition", object([("bytes", bytes), ("values", values)])),
            ("bucket", self.bucket.to_json()),
            ("totalBuckets", self.total_buckets.to_json()),
            ("checkFromSnapshot", self.check_from_snapshot.to_json()),
            ("schemaId", self.schema_id.to_json()),
            ("origin", self.origin.to_json()),
            ("fromJava", self.from_java.then_some(true).to_json()),
            ("together", self.together.to_json()),
            ("dataIncrement", self.data_increment.to_json(DATA_NAMES)),
            ("compactIncrement", compaction.map_or(Value::Null, |increment| increment.to_json(COMPACT_NAMES))),
        ])
    }

    fn from_json(json: Value) -> Result<Self> {
        let mut fields = Fields::from_json(json)?;
        let version: i64 = fields.take("version")?;
        ensure!((1..=VERSION).contains(&version), Unsupported, "message format version {version} is not supported");
        let mut partition: Fields = fields.take("partition")?;
        let message = Self {
            partition_values: partition.take("values").map_err(|cause| cause.at("partition"))?,
            partition: BinaryRow::from_json(partition.to_json()).map_err(|cause| cause.at("partition"))?,
            bucket: fields.take("bucket")?,
            total_buckets: fields.take("totalBuckets")?,
            check_from_snapshot: fields.take("checkFromSnapshot")?,
            schema_id: fields.take("schemaId")?,
            origin: if version == 1 { fields.take("origin")? } else { Some(fields.take("origin")?) },
            from_java: fields.take::<Option<_>>("fromJava")?.unwrap_or(false),
            together: fields.take("together")?,
            data_increment: Increment::from_json(Some(fields.take("dataIncrement")?), DATA_NAMES)?,
            compact_increment: Increment::from_json(fields.take("compactIncrement")?, COMPACT_NAMES)?,
        };
        fields.end(message)
    }
}
