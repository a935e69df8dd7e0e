//! Iceberg's file of table metadata: the one that is there, and the next.

use serde_json::{Value, json};

use super::contents::Contents;
use super::folder::{self, version_file, version_of};
use super::types::{FIRST_PARTITION_ID, partition_json};
use crate::collections::Arranged;
use crate::error::{Result, error};
use crate::io::{Entry, Io, compiled_once};
use crate::spec::external::parts;
use crate::spec::limits;
use crate::spec::snapshot::Snapshot;
use crate::table::config::Options;
use crate::table::config::iceberg::{IcebergOptions, LOCATION};
use crate::table::{TableSchema, TableState};

/// What the folder held when it was looked at.
pub(super) struct Found {
    pub(super) folder: Io,
    pub(super) listing: Vec<Entry>,
    /// The numbers of the versions, in rising order.
    pub(super) versions: Vec<i64>,
    /// The newest version; null if there is none.
    pub(super) json: Value,
    /// The table's address, as the metadata is to spell it.
    pub(super) location: String,
}

impl Found {
    /// `None` if another writer has replaced the newest version meanwhile.
    #[compiled_once(?Send)]
    pub(super) async fn read(io: &Io, schema: &TableSchema, options: IcebergOptions) -> Result<Option<Self>> {
        let folder = folder::open(io, options).await?.ok_or_else(|| {
            error!(Unsupported, "its Iceberg metadata belongs in its warehouse, which cannot be told from its store")
                .with_hint("Open the table in a store with an address that ends in DATABASE.db/TABLE.")
        })?;
        let listing = folder.list("").await?;
        let versions = Vec::from_iter(listing.iter().filter_map(|entry| version_of(&entry.name)).arranged());
        let mut json = Value::Null;
        if let Some(name) = versions.last().copied().map(version_file) {
            let Some(bytes) = folder.try_get(&name).await? else { return Ok(None) };
            limits::JSON_BYTES.check(bytes.len()).map_err(|cause| cause.in_file(&name))?;
            json = serde_json::from_slice(&bytes).unwrap_or_default();
            if !json["table-uuid"].is_string() || !json["location"].is_string() {
                return Err(error!(Corrupt, "it is not valid Iceberg metadata")
                    .in_file(&name)
                    .with_hint("Delete it, and lithify maintain writes it again."));
            }
        }
        let location = location_of(io, schema, json["location"].as_str())?;
        folder::address(&location, options)?;
        Ok(Some(Self { folder, listing, versions, json, location }))
    }

    pub(super) fn snapshots(&self) -> &[Value] {
        self.json["snapshots"].as_array().map_or(&[], |snapshots| snapshots)
    }
}

/// Java finds an entry by the very text of its address, and would leave one that is spelt otherwise in place for ever.
fn location_of(io: &Io, schema: &TableSchema, stored: Option<&str>) -> Result<String> {
    let own = io.address();
    let cause = match (Options(schema).text(LOCATION), stored, own.as_deref()) {
        (Some(location), ..) | (None, Some(location), None) | (None, None, Some(location)) => {
            return Ok(location.trim_end_matches('/').into());
        }
        (None, Some(stored), Some(own)) if path_of(stored) == path_of(own) => return Ok(stored.into()),
        (None, Some(stored), Some(own)) => {
            format!("its Iceberg metadata places it at {stored}, but it was opened at {own}")
        }
        (None, None, None) => "its Iceberg metadata needs its address, and its store has none".into(),
    };
    Err(error!(Unsupported, "{cause}").with_hint(format!(
        "Name the address that its Iceberg readers and Java use: lithify alter --set {LOCATION}=ADDRESS."
    )))
}

/// What stays of an address under any scheme that reaches the same files.
fn path_of(address: &str) -> Vec<&str> {
    let (scheme, rest) = address.split_once(":/").unwrap_or(("", address));
    // A name node has one port for each protocol.
    let has_host = scheme.ends_with("hdfs") && !rest.starts_with("//") && rest.starts_with('/');
    parts(rest).skip(has_host.into()).collect()
}

pub(super) fn id_of(snapshot: &Value) -> i64 {
    snapshot["snapshot-id"].as_i64().unwrap_or(0)
}

pub(super) fn list_of(snapshot: &Value) -> &str {
    snapshot["manifest-list"].as_str().unwrap_or_default()
}

pub(super) fn snapshot_json(
    table: &TableState,
    of: &Snapshot,
    contents: &Contents,
    list: String,
    parent: Option<i64>,
) -> Value {
    // With a primary key it is a compaction that brings new rows.
    let operation = match contents.has_removed {
        false => "append",
        true if of.is_compaction() && !table.has_primary_key() => "replace",
        true => "overwrite",
    };
    let mut json = json!({
        "sequence-number": of.id, "snapshot-id": of.id, "timestamp-ms": of.time_millis, "manifest-list": list,
        "schema-id": table.schema.id, "summary": { "operation": operation },
    });
    for (key, total) in contents.totals() {
        json["summary"][key] = total.to_string().into();
    }
    if let Some(parent) = parent {
        json["parent-snapshot-id"] = parent.into();
    }
    json
}

/// All but its schemas, its snapshots, its tags and the time of its update.
pub(super) fn table_json(io: &Io, table: &TableState, found: &Found, options: IcebergOptions) -> Value {
    let schema = &table.schema;
    let id = table.snapshot_id();
    let mut json = json!({
        "format-version": options.format_version,
        "table-uuid": found.json["table-uuid"].as_str().map_or_else(|| io.uuid(), Into::into),
        "location": found.location,
        "last-sequence-number": id, "current-snapshot-id": id,
        "last-column-id": schema.fields.iter().map(|field| field.id).max(), "current-schema-id": schema.id,
        "partition-specs": [{ "spec-id": 0, "fields": partition_json(schema) }], "default-spec-id": 0,
        "last-partition-id": FIRST_PARTITION_ID + schema.partition_keys.len() - 1,
        "sort-orders": [{ "order-id": 0, "fields": [] }], "default-sort-order-id": 0,
        "properties": {}, "refs": {},
    });
    // Readers of version 3 require it. As in a table that was upgraded, no row has an id.
    if options.format_version == 3 {
        json["next-row-id"] = 0.into();
    }
    json
}

/// Paimon expires tags, so Iceberg must not.
pub(super) fn tag_json(snapshot: i64) -> Value {
    json!({ "snapshot-id": snapshot, "type": "tag", "max-ref-age-ms": i64::MAX })
}
