//! Tells whether the table's history runs through a snapshot. Its file does not prove that: it may be a stray under an
//! expired number. Nor does another's file disprove it: a third writer may have built on it before it was replaced.

use super::delta::Delta;
use crate::catalog::try_snapshot;
use crate::collections::Set;
use crate::error::{ErrorKind, Result};
use crate::io::compiled_once;
use crate::io::{Io, join};
use crate::spec::snapshot::Snapshot;
use crate::table::load::{load_delta, load_files, load_manifest_list, read_schema};

/// Whether the snapshot after `snapshot` began from a table that held `delta`, which `snapshot` commits. `None` if
/// there is no telling: files have expired, or the delta has no new data file to be known by.
#[compiled_once(?Send)]
pub(super) async fn is_built_on<'a>(io: &'a Io, snapshot: &Snapshot, delta: Delta<'a>) -> Result<Option<bool>> {
    let Some(next) = try_snapshot(io, snapshot.id + 1).await? else { return Ok(None) };
    match inherits(io, snapshot, next, delta).await {
        Err(cause) if cause.kind() == ErrorKind::Corrupt => Ok(None),
        told => told,
    }
}

async fn inherits(io: &Io, snapshot: &Snapshot, next: Snapshot, delta: Delta<'_>) -> Result<Option<bool>> {
    let (own, inherited) = join(
        load_manifest_list(io, &snapshot.delta_manifest_list, snapshot.delta_manifest_list_size),
        load_manifest_list(io, &next.base_manifest_list, next.base_manifest_list_size),
    )
    .await;
    let own = own?;
    let inherited = inherited?;
    if own.first().is_some_and(|own| inherited.iter().any(|manifest| manifest.file_name == own.file_name)) {
        return Ok(Some(true));
    }
    // The manifests may have been merged. Then the files are still live, or the successor itself has removed them.
    let written: Set<&String> = delta.written().map(|file| &file.file_name).collect();
    if written.is_empty() {
        return Ok(None);
    }
    if load_delta(io, &next).await?.any(|entry| written.contains(&entry.file.file_name)) {
        return Ok(Some(true));
    }
    let table = load_files(io, read_schema(io, next.schema_id).await?, Some(next)).await?;
    Ok(Some(table.files().any(|file| written.contains(&file.file_name))))
}
