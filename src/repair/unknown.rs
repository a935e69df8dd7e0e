//! Mends a table to which something has committed behind its catalog's back.
//!
//! The catalog can commit a snapshot only once that file is out of its way. So each is first kept as a tag, from which
//! a repair that was cut off goes on.

use super::{Action, Damage, Repair};
use crate::catalog::Catalog;
use crate::catalog::rest::Verdict;
use crate::commit::partition_statistics;
use crate::error::{Result, ensure, error};
use crate::history::{Branch, Code, Root, RootKind, tag_path};
use crate::spec::paths;
use crate::spec::snapshot::Snapshot;
use crate::table::load::{Version, load, load_delta};

fn tag_for(snapshot: &Snapshot) -> String {
    format!("unknown-to-catalog-{}", snapshot.id)
}

/// The catalog's newest snapshot, and those that it does not know, oldest first.
async fn survey(branch: &Branch) -> Result<(Option<Snapshot>, Vec<&Snapshot>)> {
    let Catalog::Rest(table) = Catalog::of(&branch.io) else { return Ok((None, Vec::new())) };
    let known = table.latest_snapshot().await?;
    let is_unknown = |root: &&Root| {
        let is_waiting = root.path == tag_path(&branch.io, &tag_for(&root.snapshot))
            && Some(root.snapshot.id) > known.as_ref().map(|known| known.id);
        is_waiting
            || branch.faults.iter().any(|(_, fault)| fault.code == Code::SnapshotUnknown && fault.file == root.path)
    };
    let mut unknown: Vec<&Snapshot> = branch
        .roots
        .iter()
        .filter(|root| root.kind != RootKind::Stray)
        .filter(is_unknown)
        .map(|root| &root.snapshot)
        .collect();
    unknown.dedup_by_key(|snapshot| snapshot.id);
    Ok((known, unknown))
}

pub(super) async fn repairs(damage: &Damage<'_>) -> Result<Vec<Repair>> {
    let (known, unknown) = survey(damage.branch).await?;
    let Some(last) = unknown.last() else { return Ok(Vec::new()) };
    let findings = damage.with_code(Code::SnapshotUnknown);
    let next = known.as_ref().map_or(1, |known| known.id + 1);
    if unknown.iter().map(|snapshot| snapshot.id).eq(next..=last.id)
        && was_not_overtaken(damage.branch, next - 1, known.as_ref())
    {
        let text = format!("Commit the snapshots from {next} to {} through the catalog.", last.id);
        return Ok(vec![Repair::lossless("unknown-snapshots", text, &findings, Action::CommitThroughCatalog)]);
    }
    if findings.is_empty() {
        return Ok(Vec::new());
    }
    let records = unknown
        .iter()
        .filter(|snapshot| !snapshot.is_compaction())
        .map(|snapshot| snapshot.delta_record_count.map(i64::unsigned_abs));
    let text = format!(
        "Set aside the snapshots that do not follow from the catalog's. Only tags such as {} keep their rows.",
        tag_for(last)
    );
    Ok(vec![Repair::lossless("foreign-snapshots", text, &findings, Action::SetAside).losing(records.sum())])
}

/// A tag that is left under the catalog's newest number shows that another commit has taken that snapshot's place.
fn was_not_overtaken(branch: &Branch, id: i64, known: Option<&Snapshot>) -> bool {
    let left = branch.tag(&tag_for(&Snapshot { id, ..Snapshot::default() }));
    left.zip(known).is_none_or(|(left, known)| left.snapshot.delta_manifest_list == known.delta_manifest_list)
}

/// Keeps each unknown snapshot as a tag, and leaves the snapshot files as the catalog knows them.
pub(super) async fn set_aside(branch: &Branch) -> Result<()> {
    let (io, (known, unknown)) = (&branch.io, survey(branch).await?);
    for snapshot in &unknown {
        io.put(&tag_path(io, &tag_for(snapshot)), snapshot.to_json()?.into()).await?;
    }
    // Java's readers by path would otherwise trust the hint, and look for a file that is gone.
    io.delete(paths::LATEST_HINT).await?;
    for snapshot in unknown.iter().rev() {
        match known.as_ref().filter(|known| known.id == snapshot.id) {
            Some(known) => io.put(&paths::snapshot(known.id), known.to_json()?.into()).await?,
            None if branch.snapshot_ids.contains(&snapshot.id) => io.delete(&paths::snapshot(snapshot.id)).await?,
            None => {}
        }
    }
    Ok(())
}

pub(super) async fn commit_through_catalog(branch: &Branch) -> Result<()> {
    let (io, (mut base, unknown)) = (&branch.io, survey(branch).await?);
    let Catalog::Rest(served) = Catalog::of(io) else { return Ok(()) };
    let table = load(io, &Version::Latest).await?;
    ensure!(table.snapshot == base, Conflict, "the catalog has committed meanwhile");
    io.ignore_cancelling();
    set_aside(branch).await?;
    for snapshot in unknown {
        let statistics = partition_statistics(&table, load_delta(io, snapshot).await?.collect())?;
        match served.commit(base.as_ref(), snapshot, &statistics).await? {
            Verdict::Landed => io.delete(&tag_path(io, &tag_for(snapshot))).await?,
            Verdict::Refused(cause) => return Err(cause),
            Verdict::Lost | Verdict::LostAfterDoubt => {
                let id = snapshot.id;
                let tag = tag_for(snapshot);
                return Err(error!(Conflict, "another writer has taken the number of snapshot {id}").with_hint(
                    format!(
                        "The tag {tag} keeps its rows. lithify diff TABLE {} {tag} prints them, for lithify write.",
                        id - 1
                    ),
                ));
            }
        }
        base = Some(snapshot.clone());
    }
    Ok(())
}
