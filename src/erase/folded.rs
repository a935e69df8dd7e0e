//! Finds the versions that show a matching row although none of their records matches, as a sum or a patched row can.

use itertools::Itertools;

use super::inspection::Inspection;
use crate::error::Result;
use crate::io::{Io, compiled_once};
use crate::scan::{BucketChoice, BucketScan, Scan};
use crate::spec::snapshot::Snapshot;
use crate::table::TableState;
use crate::table::config::merge::Engine;
use crate::table::load::load_files;
use crate::table::state::Bucket;

/// `io` and `view` are those of the snapshot's branch.
#[compiled_once(?Send)]
pub(super) async fn shows_folded_row(
    inspection: &Inspection<'_>,
    io: &Io,
    view: &TableState,
    snapshot: &Snapshot,
) -> Result<bool> {
    let predicate = &inspection.target.predicate;
    let is_key = |position: usize| view.schema.primary_keys.contains(&view.schema.fields[position].name);
    let folds = view.has_primary_key()
        && !matches!(view.config().rows.merge.as_ref()?.engine, Engine::Deduplicate | Engine::FirstRow);
    if !folds || predicate.positions().all(is_key) {
        return Ok(false);
    }
    let loaded = load_files(io, view.schema.clone(), Some(snapshot.clone())).await;
    let Some(table) = unless_expired(loaded)? else { return Ok(false) };
    let scan = Scan { columns: Vec::new(), predicate: Some(predicate.clone()), limit: None };
    for bucket in BucketChoice::new(&table, Some(predicate)).among(table.real_buckets()) {
        let contents = contents_of(bucket);
        if inspection.clean_folds.borrow().contains(&contents) {
            continue;
        }
        let files = bucket.files.iter().collect();
        let first = BucketScan::new(io, &inspection.editor.memory, &table, bucket, files, &scan).next().await;
        if unless_expired(first)?.flatten().is_some() {
            return Ok(true);
        }
        inspection.clean_folds.borrow_mut().insert(contents);
    }
    Ok(false)
}

/// What an expiry has partly removed can no longer be read, and so shows no row.
fn unless_expired<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(cause) if cause.is_missing_file() => Ok(None),
        read => read.map(Some),
    }
}

/// Text that is equal for two versions in which the bucket has the same records.
fn contents_of(bucket: &Bucket) -> String {
    bucket.files.iter().map(|file| format!("{}/{}", file.meta.file_name, file.deleted_records().unwrap_or(0))).join("/")
}
