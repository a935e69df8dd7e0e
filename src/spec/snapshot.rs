//! A snapshot file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::paths::ensure_plain_name;
use super::versioned;
use crate::error::{Result, ensure, error};

pub(crate) const VERSION: u32 = 3;
pub(crate) const MAX_SEQUENCE_PROPERTY: &str = "sequence.generation.max-sequence-number";

/// What Java's batch jobs use; some readers take a COMPACT snapshot with it for a full compaction.
pub(crate) const BATCH_IDENTIFIER: i64 = i64::MAX;

/// Keys that describe one commit only, so that the next snapshot need not repeat them.
const NOT_INHERITED: [&str; 7] = [
    "changelogManifestList",
    "changelogManifestListSize",
    "changelogRecordCount",
    "operation",
    "writerVersion",
    "tagCreateTime",
    "tagTimeRetained",
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Snapshot {
    pub(crate) version: Option<u32>,
    pub(crate) uuid: Option<String>,
    pub(crate) id: i64,
    pub(crate) schema_id: i64,
    pub(crate) base_manifest_list: String,
    pub(crate) base_manifest_list_size: Option<i64>,
    pub(crate) delta_manifest_list: String,
    pub(crate) delta_manifest_list_size: Option<i64>,
    pub(crate) index_manifest: Option<String>,
    pub(crate) commit_user: String,
    pub(crate) commit_identifier: i64,
    pub(crate) commit_kind: String,
    pub(crate) time_millis: i64,
    /// Offsets in an external log, which Paimon kept up to 1.x.
    pub(crate) log_offsets: Option<Value>,
    pub(crate) total_record_count: Option<i64>,
    pub(crate) delta_record_count: Option<i64>,
    pub(crate) watermark: Option<i64>,
    pub(crate) statistics: Option<String>,
    pub(crate) properties: Option<BTreeMap<String, String>>,
    pub(crate) next_row_id: Option<i64>,
    /// The fields in [`NOT_INHERITED`], and any that lithify does not know.
    #[serde(flatten)]
    pub(crate) others: BTreeMap<String, Value>,
}

/// How the `commitUser` of lithify's own snapshots begins.
pub(crate) const OWN_USER: &str = "lithify";

impl Snapshot {
    pub(crate) fn is_by_lithify(&self) -> bool {
        self.commit_user.starts_with(OWN_USER)
    }

    pub(crate) fn is_compaction(&self) -> bool {
        self.commit_kind == "COMPACT"
    }

    /// A streaming job commits under the numbers of its checkpoints.
    pub(crate) fn is_by_stream(&self) -> bool {
        self.commit_identifier != BATCH_IDENTIFIER
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let snapshot: Self = versioned::parse(bytes, "snapshot", VERSION)?;
        ensure!((1..i64::MAX).contains(&snapshot.id), Corrupt, "{} is not a snapshot id", snapshot.id);
        let lists = [&snapshot.base_manifest_list, &snapshot.delta_manifest_list];
        for name in lists.into_iter().chain(&snapshot.index_manifest).chain(&snapshot.statistics) {
            ensure_plain_name(name)?;
        }
        snapshot.others.get("changelogManifestList").and_then(Value::as_str).map_or(Ok(()), ensure_plain_name)?;
        Ok(snapshot)
    }

    /// A field that lithify does not know, and so cannot tell whether the next snapshot must repeat.
    pub(crate) fn unknown_key(&self) -> Option<&str> {
        let set = self.others.iter().filter(|(_, value)| !value.is_null());
        set.map(|(key, _)| key.as_str()).find(|key| !NOT_INHERITED.contains(key))
    }

    pub(crate) fn set_changelog(&mut self, list: String, list_size: Option<i64>, records: u64) {
        let values: [Value; 3] = [list.into(), list_size.into(), records.into()];
        let keys = ["changelogManifestList", "changelogManifestListSize", "changelogRecordCount"];
        self.others.extend(keys.map(String::from).into_iter().zip(values));
    }

    pub(crate) fn max_sequence_number(&self) -> Option<i64> {
        self.properties.as_ref()?.get(MAX_SEQUENCE_PROPERTY)?.parse().ok()
    }

    pub(crate) fn to_value(&self) -> Result<Value> {
        let mut json =
            serde_json::to_value(self).map_err(|cause| error!(Internal, "cannot write a snapshot: {cause}"))?;
        if let Some(keys) = json.as_object_mut() {
            keys.retain(|_, value| !value.is_null());
        }
        Ok(json)
    }

    pub(crate) fn to_json(&self) -> Result<Vec<u8>> {
        Ok(format!("{:#}", self.to_value()?).into())
    }
}
