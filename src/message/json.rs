//! A message's JSON form, version 1. `docs/formats.md` describes it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{CommitMessage, Increment};
use crate::error::{Error, Result, ensure, error};
use crate::format::binary_row::BinaryRow;
use crate::format::index_manifest::{GlobalIndexMeta, IndexFileMeta, VectorRange};
use crate::format::manifest::DataFileMeta;
use crate::format::stats::Stats;

const VERSION: i64 = 1;
const GREATEST_SAFE_INTEGER: u64 = (1 << 53) - 1;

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

/// A value with a JSON form.
pub(crate) trait Json: Sized {
    fn to_json(&self) -> Value;
    fn from_json(json: Value) -> Result<Self>;
}

/// An object that is being taken apart.
struct Fields(Map<String, Value>);

impl Json for Fields {
    fn to_json(&self) -> Value {
        self.0.clone().into()
    }

    fn from_json(json: Value) -> Result<Self> {
        if let Value::Object(fields) = json { Ok(Self(fields)) } else { Err(expected("an object")) }
    }
}

impl Fields {
    fn take_list<T: Json>(&mut self, name: &str) -> Result<Vec<T>> {
        self.take(name).map(Option::unwrap_or_default)
    }

    fn take<T: Json>(&mut self, name: &str) -> Result<T> {
        T::from_json(self.0.remove(name).unwrap_or_default()).map_err(|cause| cause.at(name))
    }

    /// A field that is left over is refused, since committing would lose it.
    fn end<T>(self, value: T) -> Result<T> {
        self.0
            .keys()
            .next()
            .map_or(Ok(value), |name| Err(error!(Unsupported, "the message field {name:?} is not supported")))
    }
}

fn expected(what: &str) -> Error {
    error!(InvalidInput, "expected {what}")
}

/// Nulls are left out.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Object(
        fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.into(), value)).collect(),
    )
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
            ("version", VERSION.into()),
            ("partition", object([("bytes", bytes), ("values", values)])),
            ("bucket", self.bucket.to_json()),
            ("totalBuckets", self.total_buckets.to_json()),
            ("checkFromSnapshot", self.check_from_snapshot.to_json()),
            ("schemaId", self.schema_id.to_json()),
            ("fromJava", self.from_java.then_some(true).to_json()),
            ("together", self.together.to_json()),
            ("dataIncrement", self.data_increment.to_json(DATA_NAMES)),
            ("compactIncrement", compaction.map_or(Value::Null, |increment| increment.to_json(COMPACT_NAMES))),
        ])
    }

    fn from_json(json: Value) -> Result<Self> {
        let mut fields = Fields::from_json(json)?;
        let version: i64 = fields.take("version")?;
        ensure!(version == VERSION, Unsupported, "message format version {version} is not supported");
        let mut partition: Fields = fields.take("partition")?;
        let message = Self {
            partition_values: partition.take("values").map_err(|cause| cause.at("partition"))?,
            partition: BinaryRow::from_json(partition.to_json()).map_err(|cause| cause.at("partition"))?,
            bucket: fields.take("bucket")?,
            total_buckets: fields.take("totalBuckets")?,
            check_from_snapshot: fields.take("checkFromSnapshot")?,
            schema_id: fields.take("schemaId")?,
            from_java: fields.take::<Option<_>>("fromJava")?.unwrap_or(false),
            together: fields.take("together")?,
            data_increment: Increment::from_json(Some(fields.take("dataIncrement")?), DATA_NAMES)?,
            compact_increment: Increment::from_json(fields.take("compactIncrement")?, COMPACT_NAMES)?,
        };
        fields.end(message)
    }
}

impl Json for bool {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn from_json(json: Value) -> Result<Self> {
        json.as_bool().ok_or_else(|| expected("true or false"))
    }
}

/// Tagged where a JavaScript number would round it.
impl Json for i64 {
    fn to_json(&self) -> Value {
        if self.unsigned_abs() <= GREATEST_SAFE_INTEGER { json!(self) } else { json!({ "long": self.to_string() }) }
    }

    fn from_json(json: Value) -> Result<Self> {
        json.as_i64().or_else(|| json["long"].as_str()?.parse().ok()).ok_or_else(|| expected("an integer"))
    }
}

impl Json for i32 {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn from_json(json: Value) -> Result<Self> {
        i64::from_json(json)?.try_into().map_err(|_| expected("a 32-bit integer"))
    }
}

impl Json for u64 {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn from_json(json: Value) -> Result<Self> {
        json.as_u64().filter(|count| *count < 1 << 48).ok_or_else(|| expected("a size or count"))
    }
}

impl Json for String {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn from_json(json: Value) -> Result<Self> {
        json.as_str().map(Into::into).ok_or_else(|| expected("a string"))
    }
}

impl Json for BinaryRow {
    fn to_json(&self) -> Value {
        json!({ "bytes": STANDARD.encode(&self.0) })
    }

    fn from_json(json: Value) -> Result<Self> {
        json["bytes"]
            .as_str()
            .and_then(|text| STANDARD.decode(text).ok())
            .map(Self)
            .ok_or_else(|| expected("tagged bytes"))
    }
}

impl Json for Box<[u8]> {
    fn to_json(&self) -> Value {
        BinaryRow(self.to_vec()).to_json()
    }

    fn from_json(json: Value) -> Result<Self> {
        BinaryRow::from_json(json).map(|row| row.0.into())
    }
}

impl<T: Json> Json for Option<T> {
    fn to_json(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_json)
    }

    fn from_json(json: Value) -> Result<Self> {
        if json.is_null() { Ok(None) } else { T::from_json(json).map(Some) }
    }
}

impl<T: Json> Json for Vec<T> {
    fn to_json(&self) -> Value {
        self.iter().map(T::to_json).collect()
    }

    fn from_json(json: Value) -> Result<Self> {
        if let Value::Array(items) = json {
            items.into_iter().map(T::from_json).collect()
        } else {
            Err(expected("an array"))
        }
    }
}
