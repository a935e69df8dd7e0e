//! Checks manifest entries one at a time: against their list, their schema and the store.

use crate::collections::Map;
use crate::error::{ErrorKind, Result, ensure};
use crate::history::{Branch, Code, Fault, List, Manifest, fault};
use crate::spec::datum::Datum;
use crate::spec::manifest::{FileKind, ManifestEntry};
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::paths;
use crate::spec::stats::{ColumnStats, Stats};
use crate::spec::types::Field;
use crate::table::TableSchema;
use crate::table::config::POSTPONE_BUCKET;
use crate::table::layout::{Layout, partition_fields};

/// A file that must be in the store, with its size where that is recorded.
pub(super) type Expected = (String, Option<u64>);

/// What is wrong with the entry of a live file, and the files that it names.
pub(super) fn inspect(
    branch: &Branch,
    layout: &Layout,
    manifest: &str,
    entry: &ManifestEntry,
) -> Result<(Vec<Fault>, Vec<Expected>)> {
    let file = &entry.file;
    let paths = match layout.paths(&entry.partition, entry.bucket, file) {
        Ok(paths) => paths,
        Err(cause) => {
            return Ok((vec![Fault::of_error(Code::EntryInvalid, manifest, cause.at(&file.file_name))?], Vec::new()));
        }
    };
    let mut faults = Vec::new();
    match branch.schemas.get(&file.schema_id).map(|schema| ensure_valid_entry(schema, entry)) {
        Some(Ok(())) => {}
        Some(Err(cause)) => faults.push(Fault::of_error(Code::EntryInvalid, &paths[0], cause.at(manifest))?),
        None => faults.push(unread_schema(branch, file.schema_id)),
    }
    let sizes = std::iter::once(Some(file.file_size)).chain(std::iter::repeat(None));
    Ok((faults, paths.into_iter().zip(sizes).collect()))
}

pub(super) fn unread_schema(branch: &Branch, id: i64) -> Fault {
    let path = branch.io.locate(&paths::schema(id));
    let known = branch.faults.iter().find(|(_, fault)| fault.file == path);
    known.map_or_else(|| Fault::missing(&path), |(_, fault)| fault.clone())
}

pub(super) fn key_range(schema: &TableSchema, entry: &ManifestEntry) -> Result<[Vec<Datum>; 2]> {
    let fields = schema.fields_at(&schema.key_positions());
    Ok([entry.file.min_key.decode(&fields)?, entry.file.max_key.decode(&fields)?])
}

/// Decodes the statistics of each of `fields`.
pub(super) fn column_stats(stats: &Stats, fields: &[Field]) -> Result<Vec<ColumnStats>> {
    let bounds = stats.min_values.decode(fields)?.into_iter().zip(stats.max_values.decode(fields)?);
    let count = |index: usize| *stats.null_counts.as_ref()?.get(index)?;
    Ok(bounds.enumerate().map(|(index, (min, max))| ColumnStats { min, max, null_count: count(index) }).collect())
}

fn ensure_valid_entry(schema: &TableSchema, entry: &ManifestEntry) -> Result<()> {
    let ManifestEntry { bucket, total_buckets, file, .. } = entry;
    let is_waiting = *bucket == POSTPONE_BUCKET;
    let is_within = *bucket >= 0 && (*total_buckets <= 0 || bucket < total_buckets);
    ensure!(is_waiting || is_within, Corrupt, "it is in bucket {bucket} of {total_buckets}");
    ensure!(file.delete_row_count <= Some(file.row_count), Corrupt, "it has more deletes than records");
    // The files of a postponed bucket are not sorted.
    if !schema.is_append() && !is_waiting {
        match key_range(schema, entry) {
            _ if schema.config().decoding.is_clustered => {}
            Ok([min, max]) => ensure!(min <= max, Corrupt, "its first key is above its last"),
            // A key of a type that lithify cannot read has no known order.
            Err(cause) if cause.kind() == ErrorKind::Unsupported => {}
            Err(cause) => return Err(cause),
        }
        let is_ordered = file.min_sequence_number <= file.max_sequence_number;
        ensure!(is_ordered, Corrupt, "its lowest sequence number is above its highest");
    }
    Ok(())
}

/// Scans skip a manifest by the ranges in its list, so an entry outside them is missed.
pub(super) fn outside_ranges(layout: &Layout, meta: &ManifestFileMeta, manifest: &Manifest) -> Option<Fault> {
    let fields = &partition_fields(layout.schema);
    let bounds = match column_stats(&meta.partition_stats, fields) {
        Ok(bounds) => bounds,
        Err(cause) if fields.is_empty() || cause.kind() == ErrorKind::Unsupported => return None,
        Err(_) => return Some(fault!(ManifestRange, &manifest.path, "its list's range of partitions cannot be read")),
    };
    let within = |value, min: Option<i32>, max: Option<i32>| min <= Some(value) && max.is_none_or(|max| value <= max);
    let admits = |(value, bounds): (&Datum, &ColumnStats)| match value {
        Datum::Null => bounds.null_count != Some(0),
        _ => bounds.min <= *value && (bounds.max.is_null() || *value <= bounds.max),
    };
    manifest.entries.iter().find_map(|entry| {
        let what = if !within(entry.bucket, meta.min_bucket, meta.max_bucket) {
            "bucket"
        } else if !within(entry.file.level, meta.min_level, meta.max_level) {
            "level"
        } else if !entry.partition.decode(fields).ok()?.iter().zip(&bounds).all(admits) {
            "partition"
        } else {
            return None;
        };
        let name = &entry.file.file_name;
        Some(fault!(ManifestRange, &manifest.path, "the {what} of {name} is outside the range that its list gives"))
    })
}

/// Java's expiry removes a file whose last entry in a commit is a deletion.
pub(super) fn misordered_move(delta: &List) -> Option<Fault> {
    // For each file: the level that this commit leaves it at, and the one that it is then deleted from.
    let mut files: Map<_, (Option<i32>, Option<i32>)> = Map::default();
    for entry in delta.entries() {
        let (added, deleted) = files.entry((&entry.partition, entry.bucket, &entry.file.file_name)).or_default();
        match (entry.kind, Some(entry.file.level)) {
            (FileKind::Add, level) => (*added, *deleted) = (level, None),
            (FileKind::Delete, level) if level == *added => *added = None,
            (FileKind::Delete, level) => *deleted = level,
        }
    }
    let (name, level) = files.iter().find_map(|((.., name), (added, deleted))| Some((name, added.and(*deleted)?)))?;
    Some(fault!(MoveOrder, &delta.path, "it adds {name} at a new level before it deletes it at level {level}"))
}
