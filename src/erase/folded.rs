//! Finds the versions that show a matching row although none of their records matches, as a sum or a patched row can.

use std::hash::BuildHasher;

use super::inspection::Inspection;
use crate::error::{Error, ErrorKind, Result};
use crate::io::{Io, compiled_once};
use crate::scan::{BucketChoice, BucketScan, Scan};
use crate::spec::snapshot::Snapshot;
use crate::table::TableState;
use crate::table::config::merge::Engine;
use crate::table::load::load_files;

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
    let search = async {
        let table = load_files(io, view.schema.clone(), Some(snapshot.clone())).await?;
        let scan = Scan { columns: Vec::new(), predicate: Some(predicate.clone()), limit: None };
        for bucket in BucketChoice::new(&table, Some(predicate)).among(table.real_buckets()) {
            let contents = bucket.files.iter().map(|file| (&file.meta.file_name, file.deleted_records()));
            let digest = inspection.clean_folds.borrow().hasher().hash_one(Vec::from_iter(contents));
            if inspection.clean_folds.borrow().contains(&digest) {
                continue;
            }
            let files = bucket.files.iter().collect();
            if BucketScan::new(io, &inspection.editor.memory, &table, bucket, files, &scan).next().await?.is_some() {
                return Ok(true);
            }
            inspection.clean_folds.borrow_mut().insert(digest);
        }
        Ok(false)
    };
    // Each file that is there has been read already. A version that an expiry has partly removed shows nothing.
    search.await.or_else(|cause: Error| if cause.kind() == ErrorKind::Corrupt { Ok(false) } else { Err(cause) })
}
