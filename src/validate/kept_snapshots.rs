//! Tells whether an expiry would keep at least one undamaged snapshot.

use super::metadata::MetadataCheck;
use super::probe::probe;
use crate::collections::Set;
use crate::error::{ErrorKind, Result};
use crate::history::{Branch, Code, Fault, Manifests, ReplayCursor, Root, Sizes};
use crate::table::TableSchema;
use crate::table::gate::{Access, ensure_supported};
use crate::table::load::load_files;

/// The newest fault of the snapshots from `first_kept` on, if the table would be worse off with only those.
pub(crate) async fn fault_in_kept_snapshots(branch: &Branch, first_kept: i64) -> Result<Option<Fault>> {
    let Some(layout) = branch.layout() else { return Ok(None) };
    layout.ensure_folders_known()?;
    let mut sizes = Sizes::default();
    let mut metadata = MetadataCheck::new(branch, &mut sizes);
    let mut manifests = Manifests::default();
    let mut newest_fault = None;
    let mut keeps_all_files = false;
    for root in branch.current_snapshots().rev() {
        let is_kept = root.snapshot.id >= first_kept;
        if !is_kept && !keeps_all_files {
            return Ok(newest_fault);
        }
        manifests.load(&branch.io, &[root]).await?;
        let mut faults = metadata.check(&layout, root, &manifests.contents(root)).await?;
        faults.retain(|fault| fault.code.damages_snapshot());
        let has_loss = faults.iter().any(|fault| fault.code.is_loss());
        if is_kept && !has_loss && (faults.is_empty() || !keeps_all_files) {
            let damaged = damaged_new_file(branch, layout.schema, root).await?;
            keeps_all_files |= damaged.is_none();
            faults.extend(damaged);
        }
        if faults.is_empty() {
            return Ok(newest_fault.filter(|_| !is_kept));
        }
        newest_fault = newest_fault.or(faults.into_iter().next());
    }
    // If every snapshot has a fault but a kept one has all its files, the older ones offer nothing to go back to.
    Ok(newest_fault.filter(|_| !keeps_all_files))
}

/// Opens the files that `root` has and the oldest snapshot lacks. A file can have the right size and yet hold nothing,
/// as after a loss of power. An expiry does not make damage in the other files any worse.
async fn damaged_new_file(branch: &Branch, schema: &TableSchema, root: &Root) -> Result<Option<Fault>> {
    let io = &branch.io;
    let table = load_files(io, schema.clone(), Some(root.snapshot.clone())).await;
    let table = match table.and_then(|table| ensure_supported(&table, Access::Read).map(|()| table)) {
        // lithify cannot read this table's rows, so checking the files' sizes must be enough.
        Err(cause) if !matches!(cause.kind(), ErrorKind::Storage | ErrorKind::Aborted) => return Ok(None),
        table => table?,
    };
    let mut manifests = Manifests::default();
    let mut replay = ReplayCursor::default();
    let oldest = branch.current_snapshots().next().unwrap_or(root);
    manifests.load(io, &[oldest]).await?;
    let contents = manifests.contents(oldest);
    replay.move_to(&contents.certain_manifests());
    let old_files = replay.buckets().flat_map(|id| replay.live_in(id)).map(|entry| &entry.file.file_name);
    let old_indexes = contents.indexes.iter().copied().flatten().map(|entry| &entry.file.file_name);
    let old: Set<&String> = old_files.chain(old_indexes).collect();
    let mut new = Vec::new();
    for bucket in &table.buckets {
        for file in &bucket.files {
            let mut names = std::iter::once(&file.meta.file_name).chain(file.vector.iter().map(|v| &v.index_file));
            new.extend(names.any(|name| !old.contains(name)).then_some((bucket, file)));
        }
    }
    let matters = |kind| matches!(kind, ErrorKind::Corrupt | ErrorKind::Storage | ErrorKind::Aborted);
    let Err(cause) = probe(io, &table, &new, matters).await else { return Ok(None) };
    let file = cause.file().unwrap_or(&root.path).to_owned();
    Fault::of_error(Code::FileDamaged, &file, cause).map(Some)
}
