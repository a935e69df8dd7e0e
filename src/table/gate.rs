//! Refuses, by name and before anything is written, whatever could affect a result and is not implemented.

use super::config::changes::{ChangeRules, Producer};
use super::config::iceberg::ensure_describable;
use super::config::older_names::current_name;
use super::config::{BucketKind, BucketMode, Options};
use super::{TableSchema, TableState, evolution, validation};
use crate::error::{Result, ensure, error};
use crate::kinds::evolution::row_ranges::ensure_vectors_anchored;
use crate::spec::file_format::{FileFormat, is_dedicated};
use crate::spec::index_manifest::{DELETION_VECTORS, HASH_INDEX, IndexFileMeta};
use crate::spec::paths;
use crate::spec::types::Kind;
use crate::table::config::TableKind;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// Reading metadata alone.
    Inspect,
    Read,
    /// Saying what a compaction would do, even one that lithify cannot run.
    Plan,
    Compact,
    Write,
    /// Committing files that Java or pypaimon wrote.
    Commit,
}

use Access::{Commit, Compact, Inspect, Plan, Read, Write};

const ALL: &[Access] = &[Inspect, Read, Plan, Compact, Write, Commit];
const DATA: &[Access] = &[Read, Compact, Write];
const COMMITS: &[Access] = &[Compact, Write, Commit];
const DATA_AND_COMMITS: &[Access] = &[Read, Compact, Write, Commit];
/// For a table whose files are not what a planner takes them for.
const ALL_BUT_INSPECTING: &[Access] = &[Read, Plan, Compact, Write, Commit];
const OFF: &[&str] = &["false"];
const UNSET: &[&str] = &[""];

/// An option (`*` stands for any text), the values that are implemented, and what the other values rule out.
const RULES: &[(&str, &[&str], &[Access])] = &[
    ("type", &["table", "materialized-table"], ALL),
    ("branch", &["main"], ALL),
    ("manifest.format", &["avro", "orc"], ALL),
    ("sequence.snapshot-ordering", OFF, ALL_BUT_INSPECTING),
    ("changelog-producer", &["none", "input", "lookup", "full-compaction"], DATA),
    ("upsert-key", UNSET, &[Write]),
    ("metastore.partitioned-table", OFF, &[Write, Commit]),
    ("partition.timestamp-format.strict", OFF, &[Write, Commit]),
    ("chain-table.enabled", OFF, ALL_BUT_INSPECTING),
    ("scan.fallback-*branch", UNSET, &[Read]),
    ("scan.primary-branch", UNSET, &[Read]),
    ("query-auth.enabled", OFF, DATA_AND_COMMITS),
    ("postpone.merge-on-read", OFF, &[Read]),
    ("pk-clustering-override", OFF, ALL_BUT_INSPECTING),
    ("vector.file.format", UNSET, &[Write]),
    ("fields.*.map.storage-layout", &["default"], DATA),
    ("parquet.encryption.*", UNSET, DATA),
    ("parquet.crypto.*", UNSET, DATA),
    // Searches by these skip the files that their index does not cover.
    ("pk-vector.index.columns", UNSET, COMMITS),
    ("pk-full-text.index.columns", UNSET, COMMITS),
    ("metadata.iceberg.storage", &["disabled", "table-location", "hadoop-catalog"], COMMITS),
    ("commit.callbacks", UNSET, COMMITS),
    ("commit.strict-mode.last-safe-snapshot", &["", "-1"], COMMITS),
    ("metastore.tag-to-partition.preview", &["none"], COMMITS),
];

pub(crate) fn ensure_options_supported(schema: &TableSchema, access: Access) -> Result<()> {
    for (pattern, implemented, _) in RULES.iter().filter(|(.., ruled_out)| ruled_out.contains(&access)) {
        for key in schema.options.keys().map(|key| current_name(key)).filter(|key| matches(pattern, key)) {
            if !implemented.iter().any(|known| Options(schema).is(key, known)) {
                return Err(Options(schema).refusal(key));
            }
        }
    }
    Ok(())
}

/// For anything but inspecting.
pub(crate) fn ensure_supported(table: &TableState, access: Access) -> Result<()> {
    if access == Plan {
        return ensure_plannable(table).map_err(|refusal| refusal.in_file(&paths::schema(table.schema.id)));
    }
    if access == Commit {
        ensure_options_supported(&table.schema, access)?;
        return ensure_describable(&table.schema).and_then(|()| ensure_committable(table, access));
    }
    ensure_schema_supported(&table.schema, access)
        .map_err(|refusal| refusal.in_file(&paths::schema(table.schema.id)))?;
    if access != Write {
        ensure_files_readable(table)?;
    }
    if access != Read {
        ensure_committable(table, access)?;
    }
    Ok(())
}

fn ensure_plannable(table: &TableState) -> Result<()> {
    let schema = &table.schema;
    ensure_options_supported(schema, Plan)?;
    ensure_layout_supported(schema)?;
    table.config().clustering.as_ref()?;
    if table.has_primary_key() { table.config().rows.merge.as_ref().map(drop) } else { Ok(()) }
}

/// Java 2.0.0 allows none of these, or has forgotten what they meant.
fn ensure_layout_supported(schema: &TableSchema) -> Result<()> {
    let options = Options(schema);
    let config = schema.config();
    if schema.is_append() && config.buckets.get()? == BucketMode::Postponed {
        return Err(options.refusal("bucket"));
    }
    // Up to Paimon 0.5, such a table kept each distinct row with a count.
    if schema.is_append() && options.is("write-mode", "change-log") {
        return Err(options.refusal("write-mode"));
    }
    if options.flag("data-evolution.enabled", false)? && !config.rows.tracks_rows {
        return Err(options.refusal("data-evolution.enabled"));
    }
    Ok(())
}

fn ensure_files_readable(table: &TableState) -> Result<()> {
    for stored in table.other_schemas.values() {
        evolution::sources(stored, &table.schema).map_err(|refusal| refusal.in_file(&paths::schema(stored.id)))?;
    }
    for bucket in &table.buckets {
        let holds_some_columns = table.kind_of(bucket) == BucketKind::Evolution;
        if holds_some_columns && bucket.files.iter().any(|file| file.vector.is_some()) {
            ensure_vectors_anchored(bucket).map_err(|cause| cause.in_file(&bucket.directory))?;
        }
        for meta in bucket.files.iter().map(|file| &file.meta) {
            let refuse = |what: &str| Err(error!(Unsupported, "{what} not supported").in_file(&bucket.path_of(meta)));
            // A compaction leaves these alone, and a read need not ask for their columns.
            if holds_some_columns && is_dedicated(&meta.file_name) {
                continue;
            }
            FileFormat::of(&meta.file_name).map_err(|refusal| refusal.in_file(&bucket.path_of(meta)))?;
            let lacks = |columns: &Vec<String>| {
                table
                    .schema_of(meta)
                    .is_ok_and(|schema| schema.fields.iter().any(|field| !columns.contains(&field.name)))
            };
            if bucket.number < 0 && table.kind_of(bucket) != BucketKind::Postponed {
                return refuse("files in a bucket below 0 are");
            }
            if !holds_some_columns && meta.write_cols.as_ref().is_some_and(lacks) {
                return refuse("files that hold only some columns are");
            }
        }
    }
    Ok(())
}

pub(crate) fn ensure_schema_supported(schema: &TableSchema, access: Access) -> Result<()> {
    ensure_options_supported(schema, access)?;
    let options = Options(schema);
    let config = schema.config();
    let has_key = config.kind.has_primary_key();
    if access != Read {
        if options.flag("row-tracking.enabled", false)? && config.buckets.get()? != BucketMode::Unaware {
            return Err(options.refusal("row-tracking.enabled"));
        }
        config.manifest_codec.get()?;
        ensure_describable(schema)?;
        config.data_files.ensure_writable(output_level(schema, access)?)?;
    }
    ensure_changes_supported(schema, access)?;
    ensure_layout_supported(schema)?;
    ensure_types_supported(schema, access)?;
    super::layout::ensure_partitions_have_folders(schema)?;
    if has_key {
        schema.config().rows.merge.as_ref()?;
    }
    validation::ensure_safe_for(schema, access)
}

fn ensure_types_supported(schema: &TableSchema, access: Access) -> Result<()> {
    for field in &schema.fields {
        let refuse = |what: String| Err(error!(Unsupported, "{what} is not supported").in_column(&field.name));
        let is_key = schema.primary_keys.contains(&field.name) || schema.partition_keys.contains(&field.name);
        match field.kind().find(&|kind| matches!(kind, Kind::Other(_)) || access == Write && *kind == Kind::Blob) {
            Some(Kind::Blob) => return refuse("writing the type BLOB".into()),
            Some(kind) => return refuse(format!("the type {kind}")),
            None if is_key && field.kind().lacks_casts() => return refuse(format!("a key of type {}", field.kind())),
            None => {}
        }
    }
    Ok(())
}

/// The level whose options new files are most likely to follow.
fn output_level(schema: &TableSchema, access: Access) -> Result<i32> {
    let config = schema.config();
    if access == Write || !config.kind.has_primary_key() { Ok(0) } else { config.compaction.top_level.get() }
}

fn ensure_changes_supported(schema: &TableSchema, access: Access) -> Result<()> {
    let options = Options(schema);
    let config = schema.config();
    ChangeRules::ensure_parsed(options)?;
    config.compaction.has_64_bit_vectors.get()?;
    if access == Read {
        return Ok(());
    }
    config.rows.changes.ensure_compatible(options)?;
    let writes_changelog = match config.rows.changes.producer {
        Producer::None => false,
        Producer::Input => access == Write,
        Producer::Lookup | Producer::FullCompaction => access != Write,
    };
    if writes_changelog {
        let level = output_level(schema, access)?;
        config.changelog_files.ensure_writable(level)?;
        config.changelog_files.at_level(level).stats_mode.get()?;
        config.rows.compared_columns.as_ref()?;
    }
    config.rows.expiry.get().map(drop)
}

fn ensure_committable(table: &TableState, access: Access) -> Result<()> {
    if let Some(snapshot) = &table.snapshot {
        let refuse = |what| Err(error!(Unsupported, "{what} is not supported").in_file(&paths::snapshot(snapshot.id)));
        if let Some(key) = snapshot.unknown_key() {
            return refuse(format!("the snapshot field {key:?}"));
        }
        for index @ IndexFileMeta { index_type, vectors, .. } in table.indexes.iter().map(|entry| &entry.file) {
            // Rewriting their files would settle whether those rows are deleted.
            let is_dormant = vectors.iter().flatten().next().is_some() && !table.change_rules().has_vectors;
            match &**index_type {
                DELETION_VECTORS if is_dormant && access == Compact => {
                    return refuse(
                        "compacting files with deletion vectors while deletion-vectors.enabled is off".into(),
                    );
                }
                DELETION_VECTORS | HASH_INDEX => {}
                _ if access == Commit || index.is_optional() => {}
                // It names rows by their ids, which stay.
                _ if table.kind() == TableKind::Evolution && index.global_index.is_some() => {}
                other => return refuse(format!("an index of type {other:?}")),
            }
        }
    }
    Ok(())
}

/// Refuses a table whose Iceberg metadata cannot be kept up, since that refers to files too.
pub(crate) fn ensure_files_removable(schema: &TableSchema) -> Result<()> {
    ensure_describable(schema)?;
    ensure_options_supported(schema, Access::Inspect)
}

/// Refuses a table that holds values where the proof of their absence does not look.
pub(crate) fn ensure_erasable(schema: &TableSchema) -> Result<()> {
    let config = schema.config();
    ensure!(config.iceberg.get()?.is_none(), Unsupported, "erasing values from Iceberg metadata is not supported");
    match config.blobs.dedicated.iter().chain(&config.blobs.packed).next() {
        Some(position) => Err(error!(Unsupported, "erasing values from files of blobs or vectors is not supported")
            .in_column(&schema.fields[*position].name)),
        None => ensure_files_removable(schema),
    }
}

/// Refuses a table whose automatic tags cannot be made as in Java. They must be, before their snapshots expire.
pub(crate) fn ensure_expirable(schema: &TableSchema) -> Result<()> {
    let tags = schema.config().tags.as_ref()?;
    if tags.automatic.is_some() {
        tags.callbacks.get()?;
    }
    ensure_files_removable(schema)
}

fn matches(pattern: &str, key: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => key.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == key,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// tests/js/support.test.js holds each row of that table to what lithify does.
    #[test]
    fn the_manual_has_a_row_for_every_rule() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/support.md")).unwrap();
        let rows = manual.lines().filter(|line| line.starts_with('|') && line.contains("| no "));
        let settings: Vec<_> = rows.flat_map(|row| row.split('`').filter_map(|span| span.split_once('='))).collect();
        for (pattern, implemented, _) in RULES {
            let is_listed = settings.iter().any(|(key, value)| matches(pattern, key) && !implemented.contains(value));
            assert!(is_listed, "docs/support.md shows no refused value of {pattern}");
        }
    }
}
