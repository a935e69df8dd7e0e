//! Reads snapshots and schemas from a table's folder, and finds the newest there.

use super::ids::{expired_below, highest_id, hint};
use super::locate;
use crate::error::{Result, ensure, error};
use crate::io::compiled_once;
use crate::io::{Io, join};
use crate::spec::paths::{self, LATEST_HINT, SCHEMA_FOLDER, SNAPSHOT_FOLDER};
use crate::spec::schema::Schema;
use crate::spec::snapshot::Snapshot;

pub(super) async fn latest_schema(io: &Io) -> Result<Schema> {
    match highest_id(io, SCHEMA_FOLDER).await? {
        Some(id) => stored_schema(io, id).await,
        None => Err(locate::explain(io).await?),
    }
}

pub(crate) async fn stored_schema(io: &Io, id: i64) -> Result<Schema> {
    let path = paths::schema(id);
    let schema = Schema::parse(&io.get(&path).await?).and_then(|schema| {
        ensure!(schema.id == id, Corrupt, "it holds schema {}", schema.id);
        Ok(schema)
    });
    schema.map_err(|cause| cause.in_file(&path))
}

/// The newest schema and snapshot, if the `LATEST` hint is right.
pub(super) async fn hinted_latest(io: &Io) -> Result<Option<(Schema, Snapshot)>> {
    let Some(id) = hint(io, LATEST_HINT).await? else { return Ok(None) };
    // The hint is written after its snapshot, so the schema need not wait for more.
    let (snapshot, schema) = join(snapshot_if_last(io, id), latest_schema(io)).await;
    let snapshot = snapshot?;
    let schema = schema?;
    Ok(snapshot.filter(|snapshot| snapshot.schema_id <= schema.id).map(|snapshot| (schema, snapshot)))
}

/// The newest snapshot file. It is looked for only if the `LATEST` hint is wrong.
pub(crate) async fn hinted_latest_snapshot(io: &Io) -> Result<Option<Snapshot>> {
    if let Some(id) = hint(io, LATEST_HINT).await?
        && let Some(snapshot) = snapshot_if_last(io, id).await?
    {
        return Ok(Some(snapshot));
    }
    listed_latest_snapshot(io).await
}

async fn snapshot_if_last(io: &Io, id: i64) -> Result<Option<Snapshot>> {
    if io.size(&paths::snapshot(id + 1)).await?.is_some() {
        return Ok(None);
    }
    // Only now: expiry goes oldest first, so this proves that the next one had not expired.
    let earliest = expired_below(io);
    let snapshot = try_snapshot(io, id).await?;
    Ok(if earliest.await? <= id { snapshot } else { None })
}

pub(super) async fn listed_latest_snapshot(io: &Io) -> Result<Option<Snapshot>> {
    let Some(id) = highest_id(io, SNAPSHOT_FOLDER).await? else { return Ok(None) };
    let vanished = || error!(Conflict, "it expired while it was being read").in_file(&paths::snapshot(id));
    try_snapshot(io, id).await?.map(Some).ok_or_else(vanished)
}

pub(crate) async fn try_snapshot(io: &Io, id: i64) -> Result<Option<Snapshot>> {
    let path = paths::snapshot(id);
    match try_snapshot_file(io, &path).await? {
        Some(other) if other.id != id => Err(error!(Corrupt, "it holds snapshot {}", other.id).in_file(&path)),
        found => Ok(found),
    }
}

#[compiled_once(?Send)]
pub(crate) async fn try_snapshot_file(io: &Io, path: &str) -> Result<Option<Snapshot>> {
    let parse = |bytes: &[u8]| match bytes {
        [] => Err(error!(Corrupt, "it is empty").with_hint(
            "A commit was cut off, as by closing a browser tab. If this is the newest snapshot and nothing is \
             writing to the table, run lithify repair, or delete the file: the table is then as before that commit.",
        )),
        _ => Snapshot::parse(bytes),
    };
    io.try_get(path).await?.map(|bytes| parse(&bytes).map_err(|cause| cause.in_file(path))).transpose()
}
