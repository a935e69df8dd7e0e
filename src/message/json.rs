//! A message's JSON form. `docs/plans-and-messages.md` describes it.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::faulty_field::path_to_fault;
use super::tagged::Tagged;
use super::{CommitMessage, Increment};
use crate::error::{Error, Result, ensure, error};
use crate::plan::origin::Origin;
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::IndexFileMeta;
use crate::spec::limits;
use crate::spec::manifest::DataFileMeta;
use crate::spec::tagged_json::{self, HasForm, TaggedBytes};

const VERSION: i64 = 2;
/// A message without an origin is written in this version, which lacks only that.
const VERSION_WITHOUT_ORIGIN: i64 = 1;

impl CommitMessage {
    /// Reads a JSON array of messages. Unlike serde, its error tells a newer format from invalid input.
    pub fn from_json(text: &str) -> Result<Vec<Self>> {
        limits::DOCUMENT_BYTES.check(text.len())?;
        let json = serde_json::from_str(text)
            .map_err(|cause| error!(InvalidInput, "not valid messages: {cause}").with_source(cause))?;
        let Value::Array(messages) = json else { return Err(error!(InvalidInput, "messages: expected an array")) };
        messages.into_iter().map(|json| Self::from_value(json).map_err(|cause| cause.at("messages"))).collect()
    }

    fn from_value(json: Value) -> Result<Self> {
        ensure!(json.is_object(), InvalidInput, "expected an object");
        // The version comes first, so that a newer message is not mistaken for a damaged one.
        if let Some(version) = json["version"].as_i64() {
            let is_known = (VERSION_WITHOUT_ORIGIN..=VERSION).contains(&version);
            ensure!(is_known, Unsupported, "message format version {version} is not supported");
        }
        StoredMessage::deserialize(&json).map_err(|cause| refusal(&json, &cause.to_string()))?.try_into()
    }
}

impl Serialize for CommitMessage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A `Value` sorts its keys, so equal messages have the same text in every release.
        let mut json = serde_json::to_value(StoredMessage::from(self.clone())).map_err(serde::ser::Error::custom)?;
        drop_null_fields(&mut json);
        json.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for CommitMessage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_value(Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// An unknown field may be a later release's, and committing the message would lose it.
fn refusal(message: &Value, cause: &str) -> Error {
    // Cutting fields off would only make others go missing.
    if cause.starts_with("missing field") {
        return error!(InvalidInput, "{cause}");
    }
    let path =
        path_to_fault(message, &|part| StoredMessage::deserialize(part).is_err_and(|other| other.to_string() == cause));
    if cause.starts_with("unknown field") {
        error!(Unsupported, "the message field {path:?} is not supported")
    } else {
        error!(InvalidInput, "{path}: {cause}")
    }
}

fn drop_null_fields(json: &mut Value) {
    match json {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_null_fields);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_null_fields),
        _ => {}
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct StoredMessage {
    version: i64,
    partition: StoredPartition,
    bucket: i32,
    total_buckets: Option<i32>,
    #[serde(with = "tagged_json", default)]
    check_from_snapshot: Option<i64>,
    #[serde(with = "tagged_json", default)]
    schema_id: Option<i64>,
    origin: Option<Origin>,
    from_java: Option<bool>,
    #[serde(with = "tagged_json", default)]
    together: Option<u64>,
    data_increment: DataIncrement,
    compact_increment: Option<CompactIncrement>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPartition {
    bytes: String,
    values: Option<Vec<Value>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct DataIncrement {
    new_files: Option<Vec<DataFileMeta>>,
    deleted_files: Option<Vec<DataFileMeta>>,
    changelog_files: Option<Vec<DataFileMeta>>,
    new_index_files: Option<Vec<IndexFileMeta>>,
    deleted_index_files: Option<Vec<IndexFileMeta>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CompactIncrement {
    compact_after: Option<Vec<DataFileMeta>>,
    compact_before: Option<Vec<DataFileMeta>>,
    changelog_files: Option<Vec<DataFileMeta>>,
    new_index_files: Option<Vec<IndexFileMeta>>,
    deleted_index_files: Option<Vec<IndexFileMeta>>,
}

impl From<CommitMessage> for StoredMessage {
    fn from(message: CommitMessage) -> Self {
        let values = message.partition_values.map(|values| values.into_iter().map(Value::from).collect());
        Self {
            version: if message.origin.is_some() { VERSION } else { VERSION_WITHOUT_ORIGIN },
            partition: StoredPartition { bytes: message.partition.to_form().bytes, values },
            bucket: message.bucket,
            total_buckets: message.total_buckets,
            check_from_snapshot: message.check_from_snapshot,
            schema_id: message.schema_id,
            origin: message.origin,
            from_java: message.from_java.then_some(true),
            together: message.together,
            data_increment: message.data_increment.into(),
            compact_increment: (!message.compact_increment.is_empty()).then(|| message.compact_increment.into()),
        }
    }
}

impl TryFrom<StoredMessage> for CommitMessage {
    type Error = Error;

    fn try_from(stored: StoredMessage) -> Result<Self> {
        let lacks_origin = stored.version != VERSION_WITHOUT_ORIGIN && stored.origin.is_none();
        ensure!(!lacks_origin, InvalidInput, "missing field `origin`");
        let StoredPartition { bytes, values } = stored.partition;
        let partition = BinaryRow::from_form(TaggedBytes { bytes });
        Ok(Self {
            partition: partition.map_err(|cause| error!(InvalidInput, "partition: {cause}"))?,
            partition_values: values.map(|values| values.into_iter().map(Tagged::try_from).collect()).transpose()?,
            bucket: stored.bucket,
            total_buckets: stored.total_buckets,
            check_from_snapshot: stored.check_from_snapshot,
            schema_id: stored.schema_id,
            origin: stored.origin,
            from_java: stored.from_java.unwrap_or(false),
            together: stored.together,
            data_increment: stored.data_increment.into(),
            compact_increment: stored.compact_increment.map(Increment::from).unwrap_or_default(),
        })
    }
}

impl From<Increment> for DataIncrement {
    fn from(increment: Increment) -> Self {
        Self {
            new_files: Some(increment.added),
            deleted_files: unless_empty(increment.removed),
            changelog_files: unless_empty(increment.changelog),
            new_index_files: unless_empty(increment.added_indexes),
            deleted_index_files: unless_empty(increment.removed_indexes),
        }
    }
}

impl From<Increment> for CompactIncrement {
    fn from(increment: Increment) -> Self {
        Self {
            compact_after: Some(increment.added),
            compact_before: Some(increment.removed),
            changelog_files: unless_empty(increment.changelog),
            new_index_files: unless_empty(increment.added_indexes),
            deleted_index_files: unless_empty(increment.removed_indexes),
        }
    }
}

impl From<DataIncrement> for Increment {
    fn from(stored: DataIncrement) -> Self {
        Self {
            added: stored.new_files.unwrap_or_default(),
            removed: stored.deleted_files.unwrap_or_default(),
            changelog: stored.changelog_files.unwrap_or_default(),
            added_indexes: stored.new_index_files.unwrap_or_default(),
            removed_indexes: stored.deleted_index_files.unwrap_or_default(),
        }
    }
}

impl From<CompactIncrement> for Increment {
    fn from(stored: CompactIncrement) -> Self {
        Self {
            added: stored.compact_after.unwrap_or_default(),
            removed: stored.compact_before.unwrap_or_default(),
            changelog: stored.changelog_files.unwrap_or_default(),
            added_indexes: stored.new_index_files.unwrap_or_default(),
            removed_indexes: stored.deleted_index_files.unwrap_or_default(),
        }
    }
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    Some(items).filter(|items| !items.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::error::ErrorKind;

    /// Messages that earlier releases wrote.
    const STORED: [&str; 6] = [
        "tests/fixtures/stored/v1/messages.json",
        "tests/fixtures/stored/v2/messages.json",
        "tests/compat/stored/2026-12/append/compacted.json",
        "tests/compat/stored/2026-12/buckets/written.json",
        "tests/compat/stored/2026-12/deletion-vectors/compacted.json",
        "tests/compat/stored/2026-12/dynamic-buckets/written.json",
    ];

    fn stored(path: &str) -> Value {
        serde_json::from_slice(&std::fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()).unwrap()
    }

    #[test]
    fn stored_messages_are_written_again_as_they_were() {
        for path in STORED {
            let messages = CommitMessage::from_json(&stored(path).to_string()).unwrap();
            assert_eq!(serde_json::to_string(&messages).unwrap(), stored(path).to_string(), "{path}");
        }
    }

    #[test]
    fn a_refusal_has_its_kind_and_names_the_field() {
        const FILE: &str = "/0/dataIncrement/newFiles/0";
        let cases = [
            ("/0", "version", json!(3), ErrorKind::Unsupported, "version 3"),
            ("/0", "origin", Value::Null, ErrorKind::InvalidInput, "origin"),
            ("/0/partition", "bytes", json!("?"), ErrorKind::InvalidInput, "partition: expected bytes in base64"),
            (FILE, "colour", json!(1), ErrorKind::Unsupported, "dataIncrement.newFiles[0].colour"),
            (FILE, "bytes", json!(-1), ErrorKind::InvalidInput, "newFiles[0].bytes"),
            (FILE, "records", json!(u64::MAX), ErrorKind::InvalidInput, "records: expected a size or count"),
            (FILE, "schemaId", json!({ "long": "x" }), ErrorKind::InvalidInput, "schemaId: expected an integer"),
        ];
        for (object, field, value, kind, text) in cases {
            let mut json = stored(STORED[1]);
            json.pointer_mut(object).unwrap()[field] = value;
            let refusal = CommitMessage::from_json(&json.to_string()).unwrap_err();
            assert!(refusal.kind() == kind && refusal.to_string().contains(text), "{field}: {refusal:?}");
        }
    }
}
