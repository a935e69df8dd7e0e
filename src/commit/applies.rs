//! Java's conflict checks: whether a change still fits the table, whatever state it was made from.

use itertools::Itertools;

use super::conflict::conflict;
use super::delta::{Delta, identities};
use crate::collections::{Map, Set};
use crate::error::Result;
use crate::message::{Change, Increment};
use crate::spec::index_manifest::{GlobalIndexMeta, IndexEntry};
use crate::spec::manifest::DataFileMeta;
use crate::table::sections::sections;
use crate::table::{Bucket, LiveFile, TableState};

pub(super) fn ensure_applies(latest: &TableState, delta: Delta) -> Result<()> {
    let buckets = latest.buckets_by_id();
    for (message, increment) in delta.parts() {
        let (bucket, directory) =
            (buckets.get(&message.id()).copied(), latest.directory_of(&message.partition, message.bucket)?);
        let live = identities(bucket);
        if let Some(file) = increment.removed.iter().find(|file| !live.contains(&file.identity())) {
            return conflict(format!("another writer has compacted or removed {directory}/{}", file.file_name));
        }
        let names: Set<&str> = live.iter().map(|identity| identity.0).collect();
        if let Some(file) = increment.written().find(|file| names.contains(&*file.file_name)) {
            return conflict(format!("{} has been committed already, with other messages", file.file_name));
        }
        if !latest.is_append() {
            ensure_levels_hold(latest, bucket, increment, &directory)?;
        }
    }
    ensure_same_totals(latest, delta)?;
    ensure_indexes_apply(latest, delta)?;
    if latest.options().is("data-evolution.enabled", "true") { ensure_row_ranges_align(latest, delta) } else { Ok(()) }
}

fn ensure_levels_hold(
    latest: &TableState,
    bucket: Option<&Bucket>,
    increment: &Increment,
    directory: &str,
) -> Result<()> {
    let key_fields = latest.schema.fields_at(&latest.schema.key_positions());
    let raised = increment.added.iter().filter(|file| file.level > 0);
    let raised: Vec<LiveFile> =
        raised.map(|file| LiveFile::new(file.clone(), 0, 0, &key_fields)).collect::<Result<_>>()?;
    let removed: Set<_> = increment.removed.iter().map(DataFileMeta::identity).collect();
    let (gone, staying): (Vec<&LiveFile>, Vec<&LiveFile>) =
        bucket.iter().flat_map(|bucket| &bucket.files).partition(|file| removed.contains(&file.meta.identity()));
    for level in raised.iter().map(|file| file.meta.level).sorted().dedup().collect_vec() {
        let at_level = sections(staying.iter().copied().chain(&raised).filter(|file| file.meta.level == level));
        if let Some([a, b, ..]) = at_level.iter().map(Vec::as_slice).find(|files| files.len() > 1) {
            let (a, b) = (&a.meta.file_name, &b.meta.file_name);
            return conflict(format!("{a} and {b} would overlap at level {level} of {directory}"));
        }
        // Java misses this one: newer rows would pass under older ones.
        for passed in staying.iter().filter(|file| (1..level).contains(&file.meta.level)) {
            if gone
                .iter()
                .any(|file| file.meta.level < passed.meta.level && file.overlaps(&passed.min_key, &passed.max_key))
            {
                let (name, level) = (&passed.meta.file_name, passed.meta.level);
                return conflict(format!("another writer has put {directory}/{name} at level {level}"));
            }
        }
    }
    Ok(())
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
        match () {
            () if !seen.insert(name) || removed.contains(name) && !after.contains(name) => {
                return conflict(format!("another writer has deleted rows of {name}"));
            }
            () if !after.contains(name) && !old_vectors.contains(name) => {
                return conflict(format!("another writer has compacted or removed {name}"));
            }
            () => {}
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

/// Files that hold columns of the same rows are joined by position, so their ranges must be the same.
fn ensure_row_ranges_align(latest: &TableState, delta: Delta) -> Result<()> {
    let ranges = |files: &mut dyn Iterator<Item = &'_ DataFileMeta>| {
        files.filter_map(DataFileMeta::row_ids).sorted().dedup().collect_vec()
    };
    if delta.change == Change::Append {
        let live = ranges(&mut latest.files());
        let mut updates = delta.increments().flat_map(|increment| &increment.added);
        let next_row_id = latest.snapshot.as_ref().and_then(|snapshot| snapshot.next_row_id).unwrap_or(0);
        if let Some(file) = updates
            .find(|file| file.row_ids().is_some_and(|ids| ids.0 < next_row_id && live.binary_search(&ids).is_err()))
        {
            return conflict(format!("the rows that {} updates have been compacted or removed", file.file_name));
        }
    }
    let after = ranges(&mut delta.files_after(latest).into_values().flatten());
    match after.windows(2).find(|pair| pair[0].1 > pair[1].0) {
        Some(pair) => conflict(format!("another writer has changed the files of the rows from {}", pair[1].0)),
        None => Ok(()),
    }
}
