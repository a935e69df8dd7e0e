//! Refuses, by name and before anything is written, whatever could affect a result and is not implemented.

use super::TableState;
use super::options::Options;
use crate::error::{Result, ensure, error};
use crate::format::index_manifest::HASH_INDEX;
use crate::format::paths;
use crate::format::schema::Schema;
use crate::format::types::Kind;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// Reading metadata alone.
    Inspect,
    Read,
    Compact,
}

use Access::{Compact, Inspect, Read};

const ALL: &[Access] = &[Inspect, Read, Compact];
const DATA: &[Access] = &[Read, Compact];
const COMMITS: &[Access] = &[Compact];
const OFF: &[&str] = &["false"];
const UNSET: &[&str] = &[""];

/// An option (`*` stands for any text), the values that are implemented, and what the other values rule out.
const RULES: &[(&str, &[&str], &[Access])] = &[
    ("type", &["table", "materialized-table"], ALL),
    ("branch", &["main"], ALL),
    ("manifest.format", &["avro"], ALL),
    ("merge-engine", &["deduplicate"], DATA),
    ("ignore-delete", OFF, DATA),
    ("*.ignore-delete", OFF, DATA),
    ("sequence.field", UNSET, DATA),
    ("sequence.snapshot-ordering", OFF, DATA),
    ("deletion-vectors.enabled", OFF, DATA),
    ("changelog-producer", &["none", "input", "full-compaction"], &[Read]),
    ("changelog-producer", &["none", "input"], COMMITS),
    ("force-lookup", OFF, DATA),
    ("chain-table.enabled", OFF, DATA),
    ("scan.fallback-*branch", UNSET, &[Read]),
    ("scan.primary-branch", UNSET, &[Read]),
    ("query-auth.enabled", OFF, DATA),
    ("row-tracking.enabled", OFF, DATA),
    ("data-evolution.enabled", OFF, DATA),
    ("pk-clustering-override", OFF, DATA),
    ("blob-*field", UNSET, DATA),
    ("blob.stored-descriptor-fields", UNSET, DATA),
    ("vector-field", UNSET, DATA),
    ("vector.file.format", UNSET, DATA),
    ("fields.*.map.storage-layout", &["default"], DATA),
    ("parquet.encryption.*", UNSET, DATA),
    ("parquet.crypto.*", UNSET, DATA),
    ("record-level.expire-time", UNSET, &[Compact]),
    ("pk-*.index.columns", UNSET, COMMITS),
    ("file-index.*.columns", UNSET, COMMITS),
    ("data-file.external-paths.strategy", &["none"], COMMITS),
    ("metadata.iceberg.storage", &["disabled"], COMMITS),
    ("commit.callbacks", UNSET, COMMITS),
    ("commit.strict-mode.last-safe-snapshot", &["", "-1"], COMMITS),
    ("metastore.tag-to-partition.preview", &["none"], COMMITS),
];

const POSTPONE_BUCKET: i32 = -2;

pub(crate) fn ensure_options_supported(schema: &Schema, access: Access) -> Result<()> {
    for (pattern, implemented, _) in RULES.iter().filter(|(.., ruled_out)| ruled_out.contains(&access)) {
        for (key, value) in schema.options.iter().filter(|(key, _)| matches(pattern, key)) {
            if !implemented.iter().any(|known| known.eq_ignore_ascii_case(value)) {
                return Err(Options(schema).refusal(key));
            }
        }
    }
    Ok(())
}

/// For reading or compacting.
pub(crate) fn ensure_supported(table: &TableState, access: Access) -> Result<()> {
    ensure_options_supported(&table.schema, access)?;
    ensure_schema_supported(&table.schema).map_err(|refusal| refusal.in_file(&paths::schema(table.schema.id)))?;
    for bucket in &table.buckets {
        for file in &bucket.files {
            let meta = &file.meta;
            let refuse = |what: &str| Err(error!(Unsupported, "{what} not supported").in_file(&bucket.path_of(meta)));
            let format = meta.file_name.rsplit('.').next().unwrap_or_default();
            match () {
                () if bucket.number < 0 => return refuse("files in a postponed bucket are"),
                () if format != "parquet" => return refuse(&format!("the file format {format:?} is")),
                () if meta.external_path.is_some() => return refuse("data files at an external path are"),
                () if meta.write_cols.is_some() => return refuse("files that hold only some columns are"),
                () if table.schema_of(meta)?.fields != table.schema.fields => {
                    return refuse("schema evolution (this file has other columns than the table) is");
                }
                () => {}
            }
        }
    }
    if access == Compact {
        ensure_compactable(table)?;
    }
    Ok(())
}

fn ensure_schema_supported(schema: &Schema) -> Result<()> {
    let options = Options(schema);
    ensure!(!schema.primary_keys.is_empty(), Unsupported, "append tables (without a primary key) are not supported");
    if options.bucket_count()? == POSTPONE_BUCKET {
        return Err(options.refusal("bucket"));
    }
    for field in &schema.fields {
        if let Some(kind) = field.kind().find(&|kind| matches!(kind, Kind::Other(_))) {
            return Err(error!(Unsupported, "the type {kind} is not supported").in_column(&field.name));
        }
        let is_partition = schema.partition_keys.contains(&field.name);
        // Java names such a folder after the address of an array, so it cannot be found again.
        if is_partition && field.kind().is_binary() && options.partition_naming()?.legacy {
            return Err(error!(Unsupported, "a binary partition column is not supported").in_column(&field.name));
        }
    }
    Ok(())
}

fn ensure_compactable(table: &TableState) -> Result<()> {
    let options = table.options();
    options.manifest_codec()?;
    options.data_file_prefix()?;
    options.compression(options.level_count()? - 1)?;
    if let Some(snapshot) = &table.snapshot {
        let refuse = |what| Err(error!(Unsupported, "{what} is not supported").in_file(&paths::snapshot(snapshot.id)));
        if let Some(key) = snapshot.unknown_key() {
            return refuse(format!("the snapshot field {key:?}"));
        }
        if let Some(index_type) = table.index_types.iter().find(|index_type| *index_type != HASH_INDEX) {
            return refuse(format!("an index of type {index_type:?}"));
        }
    }
    Ok(())
}

fn matches(pattern: &str, key: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => key.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == key,
    }
}
