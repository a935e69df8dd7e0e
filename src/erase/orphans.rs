//! Searches the stored files that no version names.

use std::time::Duration;

use itertools::Itertools;

use super::EraseOptions;
use super::inspection::Inspection;
use crate::collections::Arrange;
use crate::collections::Set;
use crate::datafile::UNKNOWN_ROW_COUNT;
use crate::error::{ErrorKind, Result};
use crate::history::Branch;
use crate::io::{Entry, Io, out_of_line};
use crate::maintain::clean::{ORPHAN_AGE, shared_files};
use crate::spec::binary_row::BinaryRow;
use crate::spec::manifest::{DataFileMeta, ManifestEntry};
use crate::spec::paths::{self, MANIFEST_FOLDER, STATISTICS_FOLDER};
use crate::table::config::TableSchema;
use crate::table::state::{Bucket, LiveFile, TableState};

/// One that holds a copy, or cannot be read and so may.
pub(super) struct Orphan {
    pub(super) path: String,
    pub(super) is_readable: bool,
    modified_millis: Option<i64>,
}

impl Orphan {
    pub(super) fn may_go(&self, io: &Io, options: &EraseOptions) -> bool {
        let age = options.older_than.unwrap_or(ORPHAN_AGE);
        let has_age =
            |written: i64| Duration::from_millis(io.now_millis().saturating_sub(written).max(0) as u64) >= age;
        age.is_zero() || self.modified_millis.is_some_and(has_age)
    }
}

pub(super) async fn stored_files(io: &Io, schema: &TableSchema) -> Result<Vec<Entry>> {
    let mut files = out_of_line(shared_files(io, schema, &io.list("").await?)).await?;
    files.retain(|entry| !entry.is_directory);
    // A data file comes before its index.
    files.arrange_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}

pub(super) async fn with_copies(
    inspection: &Inspection<'_>,
    branches: &[Branch],
    stored: Vec<Entry>,
    named: &Set<String>,
) -> Result<Vec<Orphan>> {
    let views: Vec<TableState> = branches.iter().map(|branch| inspection.view_of(branch)).collect();
    let mut orphans = Vec::new();
    for entry in stored.into_iter().filter(|entry| !named.contains(paths::file_name(&entry.name))) {
        let verdict = match out_of_line(holds(inspection, &views, &entry)).await {
            Err(cause) if matches!(cause.kind(), ErrorKind::Storage | ErrorKind::Aborted | ErrorKind::MemoryLimit) => {
                return Err(cause);
            }
            verdict => verdict.ok().flatten(),
        };
        if verdict != Some(false) && inspection.editor.io.size(&entry.name).await?.is_some() {
            orphans.push(Orphan {
                is_readable: verdict.is_some(),
                path: entry.name,
                modified_millis: entry.modified_millis,
            });
        }
    }
    Ok(orphans)
}

/// `None` if there is no telling.
async fn holds(inspection: &Inspection<'_>, views: &[TableState], entry: &Entry) -> Result<Option<bool>> {
    let io = inspection.editor.io;
    let path = &entry.name;
    let name = paths::file_name(&entry.name);
    let partition = inspection.table.schema.partition_positions();
    if name.starts_with("manifest-list-") || name.starts_with("index-manifest-") {
        // They hold no values but those of partitions.
        return Ok(inspection
            .target
            .predicate
            .positions()
            .all(|position| !partition.contains(&position))
            .then_some(false));
    }
    if paths::is_within(MANIFEST_FOLDER, path) && !name.ends_with(".crc") {
        return inspection.entries_hold(&views[0], &ManifestEntry::read_all(&io.get(path).await?)?).await.map(Some);
    }
    if paths::is_within(STATISTICS_FOLDER, path) {
        return inspection.statistics_hold(path).await.map(Some);
    }
    if let Some(data_file) = name.strip_suffix(".index") {
        return Ok(inspection.verdict_on(data_file));
    }
    // Checksums, deletion vectors and hashes.
    if name.ends_with(".crc") || name.starts_with("index-") {
        return Ok(Some(false));
    }
    if inspection.verdict_on(name).is_none()
        && let Some(holds) = search_data_file(inspection, views, entry).await?
    {
        inspection.record(name, holds);
    }
    Ok(inspection.verdict_on(name))
}

/// Nothing says which schema the file was written under, so each that it can be read under is tried.
async fn search_data_file(inspection: &Inspection<'_>, views: &[TableState], entry: &Entry) -> Result<Option<bool>> {
    let (directory, name) = entry.name.rsplit_once('/').unwrap_or_default();
    let size = if entry.bytes.is_some() { entry.bytes } else { inspection.editor.io.size(&entry.name).await? };
    // Without values of its own, the bucket has the partition's columns read from the file.
    let partition = BinaryRow(Vec::new());
    let partition_values = Vec::new();
    let files = Vec::new();
    let bucket = Bucket { partition, partition_values, number: 0, directory: directory.into(), files };
    let schemas = views.iter().flat_map(|view| view.other_schemas.values().map(move |schema| (view, schema)));
    let mut tried = Vec::new();
    let mut verdict = None;
    for (view, schema) in schemas.collect_vec() {
        if tried.contains(&&schema.fields) {
            continue;
        }
        tried.push(&schema.fields);
        let file =
            LiveFile::without_keys(DataFileMeta::unlisted(name, size.unwrap_or(0), UNKNOWN_ROW_COUNT, schema.id), 0, 0);
        match inspection.search(view, &bucket, &file).await {
            Ok(true) => return Ok(Some(true)),
            Ok(false) => verdict = Some(false),
            Err(cause) if matches!(cause.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported) => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(verdict)
}
