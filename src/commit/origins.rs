//! Holds plans and messages to the branch, snapshot and schema that their work began from.

use itertools::Itertools;

use super::delta::Delta;
use crate::catalog::ids::expired_below;
use crate::catalog::{Catalog, try_snapshot};
use crate::collections::Arranged;
use crate::error::{Result, ensure, error};
use crate::io::Io;
use crate::message::CommitMessage;
use crate::plan::origin::{Origin, ensure_same};
use crate::table::TableState;
use crate::table::gate::{Access, ensure_supported};
use crate::table::load::{latest_schema, load_files, read_schema};

/// The table as a plan's maker saw it.
pub(crate) async fn state_at(
    io: &Io,
    snapshot: Option<i64>,
    schema_id: i64,
    origin: Option<&Origin>,
) -> Result<TableState> {
    origin.map_or(Ok(()), |origin| origin.ensure_branch(io.branch()))?;
    let newest = latest_schema(io).await?;
    ensure!((0..=newest.id).contains(&schema_id), InvalidInput, "the plan's schema is not one of this table's");
    let schema = if newest.id == schema_id { newest } else { read_schema(io, schema_id).await? };
    let gone = |id| error!(Conflict, "the plan's snapshot {id} is no longer in the table").with_hint("Plan again.");
    let snapshot = match snapshot {
        Some(id) => Some(try_snapshot(io, id).await?.ok_or_else(|| gone(id))?),
        None => None,
    };
    let id = snapshot.as_ref().map(|snapshot| snapshot.id);
    let expired = expired_below(io);
    let is_origin = origin.map_or(Ok(()), |origin| {
        snapshot.iter().try_for_each(|snapshot| origin.ensure_snapshot(snapshot))?;
        origin.ensure_schema(&schema)
    });
    let table = load_files(io, schema, snapshot).await;
    let expired = expired.await?;
    // What lies under an expired number may be a stalled committer's stray, and not what the plan's maker saw.
    if let Some(id) = id.filter(|id| *id < expired)
        && Catalog::of(io).latest_snapshot().await?.is_some_and(|newest| newest.id > id)
    {
        return Err(gone(id));
    }
    let table = is_origin.and(table)?;
    let is_current = table.files().all(|file| file.schema_id <= schema_id);
    ensure!(is_current, InvalidInput, "the plan's schema is older than its files, so columns would be lost");
    ensure_supported(&table, Access::Compact)?;
    table.with_shown_zone(io).await
}

/// What each message began from must be in the history of `latest`, as far as that has not expired.
pub(crate) async fn ensure_in_history(io: &Io, latest: &TableState, delta: Delta<'_>) -> Result<()> {
    let messages = delta.parts().map(|(message, _)| message);
    let starts = messages.filter_map(|CommitMessage { origin, check_from_snapshot, schema_id, .. }| {
        Some((origin.as_ref()?, *check_from_snapshot, *schema_id))
    });
    for (origin, snapshot_id, schema_id) in starts.arranged().dedup().collect_vec() {
        if let Some(id) = snapshot_id {
            ensure_snapshot(io, latest, origin, id).await?;
        }
        match schema_id {
            Some(id) if id == latest.schema.id => origin.ensure_schema(&latest.schema)?,
            Some(id) => {
                ensure_same((0..latest.schema.id).contains(&id), "schema", id)?;
                let schema = read_schema(io, id).await?;
                origin.ensure_schema(&schema)?;
            }
            None => {}
        }
    }
    Ok(())
}

async fn ensure_snapshot(io: &Io, latest: &TableState, origin: &Origin, id: i64) -> Result<()> {
    ensure_same(Some(id) <= latest.snapshot_id(), "snapshot", id)?;
    if let Some(snapshot) = latest.snapshot.as_ref().filter(|snapshot| snapshot.id == id) {
        return origin.ensure_snapshot(snapshot);
    }
    match try_snapshot(io, id).await?.map(|snapshot| origin.ensure_snapshot(&snapshot)) {
        // What lies under an expired number may be a stalled committer's stray.
        Some(Err(cause)) if expired_below(io).await? <= id => Err(cause),
        _ => Ok(()),
    }
}
