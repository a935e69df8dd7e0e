//! Java's conflict checks: whether a change still fits the table, whatever state it was made from.

use super::conflict::conflict;
use super::delta::{Delta, identities};
use crate::collections::{Map, Set};
use crate::error::Result;
use crate::kinds::{evolution, keyed};
use crate::message::Change;
use crate::spec::index_manifest::{GlobalIndexMeta, IndexEntry};
use crate::spec::manifest::DataFileMeta;
use crate::table::config::TableKind;
use crate::table::{Bucket, LiveFile, TableState};

pub(super) fn ensure_applies(latest: &TableState, delta: Delta) -> Result<()> {
    let buckets = latest.buckets_by_id();
    for (message, increment) in delta.parts() {
        let bucket = buckets.get(&message.id()).copied();
        let directory = latest.directory_of(&message.partition, message.bucket)?;
        let live = identities(bucket);
        if let Some(file) = increment.removed.iter().find(|file| !live.contains(&file.identity())) {
            return conflict(format!("another writer has compacted or removed {directory}/{}", file.file_name));
        }
        if let Some(file) = bucket.and_then(|bucket| renumbered(bucket, &increment.removed)) {
            return conflict(format!("the rows of {directory}/{} have been given other ids", file.file_name));
        }
        let names: Set<&str> = live.iter().map(|identity| identity.0).collect();
        if let Some(file) = increment.written().find(|file| names.contains(&*file.file_name)) {
            return conflict(format!("{} has been committed already, with other messages", file.file_name));
        }
    }
    ensure_same_totals(latest, delta)?;
    ensure_indexes_apply(latest, delta)?;
    match latest.kind() {
        TableKind::Keyed => keyed::conflict::ensure_applies(latest, delta),
        TableKind::Append => Ok(()),
        TableKind::Evolution => evolution::conflict::ensure_applies(latest, delta),
    }
}

/// A commit whose snapshot another writer's rename has replaced is made again, and its rows then get other ids. New files
/// that were made from the first snapshot would hold the old ones.
fn renumbered<'a>(bucket: &Bucket, removed: &'a [DataFileMeta]) -> Option<&'a DataFileMeta> {
    let first_ids = bucket.files.iter().filter_map(|file| Some((&file.meta.file_name, file.meta.first_row_id?)));
    let live: Map<&String, i64> = first_ids.collect();
    removed.iter().find(|file| file.first_row_id.zip(live.get(&file.file_name)).is_some_and(|(then, now)| then != *now))
}

/// A partition has one number of buckets. The table's option may have changed since, and does not count.
fn ensure_same_totals(latest: &TableState, delta: Delta) -> Result<()> {
    let removed: Set<&String> = delta.increments().flat_map(|part| &part.removed).map(|file| &file.file_name).collect();
    let mut totals = Map::default();
    for (message, _) in delta.parts() {
        let Some(total) = message.total_buckets.filter(|total| *total > 0) else { continue };
        if *totals.entry(&message.partition).or_insert(total) != total {
            return conflict("the messages disagree on the number of buckets".into());
        }
    }
    for bucket in &latest.buckets {
        let Some(total) = totals.get(&bucket.partition) else { continue };
        // Only an overwrite may rescale.
        let counts = |file: &&LiveFile| delta.change == Change::Compaction || !removed.contains(&file.meta.file_name);
        if bucket.files.iter().filter(counts).any(|file| file.total_buckets > 0 && file.total_buckets != *total) {
            return conflict(format!("the number of buckets has changed: {} has been rescaled", bucket.directory));
        }
    }
    Ok(())
}

fn ensure_indexes_apply(latest: &TableState, delta: Delta) -> Result<()> {
    let known: Set<&String> = latest.indexes.iter().map(|entry| &entry.file.file_name).collect();
    for increment in delta.increments() {
        if let Some(file) = increment.removed_indexes.iter().find(|file| !known.contains(&file.file_name)) {
            return conflict(format!("another writer has replaced the index file {}", file.file_name));
        }
        if let Some(file) = increment.added_indexes.iter().find(|file| known.contains(&file.file_name)) {
            return conflict(format!("the index file {} has been committed already", file.file_name));
        }
    }
    let changed = delta.indexes_after(latest);
    let indexes = changed.as_ref().unwrap_or(&latest.indexes);
    if indexes.iter().any(|entry| !entry.file.ranges().is_empty()) {
        ensure_vectors_apply(latest, delta, indexes)?;
    }
    let (old, new): (Vec<_>, Vec<_>) = indexes
        .iter()
        .filter(|entry| entry.file.global_index.is_some())
        .partition(|entry| known.contains(&entry.file.file_name));
    for (old, new) in old.iter().flat_map(|old| new.iter().map(move |new| (&old.file, &new.file))) {
        if old.index_type == new.index_type && old.global_index.iter().zip(&new.global_index).any(|(a, b)| clash(a, b))
        {
            return conflict(format!("the index file {} already covers rows of {}", old.file_name, new.file_name));
        }
    }
    Ok(())
}

/// A vector that outlives its file, or a second one for a file, would undo another writer's deletes.
fn ensure_vectors_apply(latest: &TableState, delta: Delta, indexes: &[IndexEntry]) -> Result<()> {
    let names_of = |files: &mut dyn Iterator<Item = &'_ DataFileMeta>| {
        files.map(|file| file.file_name.clone()).collect::<Set<_>>()
    };
    let after = names_of(&mut delta.files_after(latest).into_values().flatten());
    let removed = names_of(&mut delta.increments().flat_map(|increment| &increment.removed));
    let old_vectors: Set<&String> =
        latest.indexes.iter().flat_map(|entry| entry.file.ranges()).map(|range| &range.data_file).collect();
    let mut seen = Set::default();
    for name in indexes.iter().flat_map(|entry| entry.file.ranges()).map(|range| &range.data_file) {
        if !seen.insert(name) || removed.contains(name) && !after.contains(name) {
            return conflict(format!("another writer has deleted rows of {name}"));
        }
        if !after.contains(name) && !old_vectors.contains(name) {
            return conflict(format!("another writer has compacted or removed {name}"));
        }
    }
    Ok(())
}

fn clash(a: &GlobalIndexMeta, b: &GlobalIndexMeta) -> bool {
    let intersect = a.first_row_id <= b.last_row_id && b.first_row_id <= a.last_row_id;
    a.field_id == b.field_id
        && (a.source_meta.is_none() || b.source_meta.is_none())
        && (intersect || a.extra_field_ids != b.extra_field_ids)
}
