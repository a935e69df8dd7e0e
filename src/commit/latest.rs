//! Finds the state that a commit builds on.

use super::renames::is_settled;
use crate::error::{Result, error};
use crate::io::compiled_once;
use crate::io::{Io, join};
use crate::spec::snapshot::Snapshot;
use crate::table::TableSchema;
use crate::table::TableState;
use crate::table::load::{latest_schema_and_snapshot, listed_schema_and_snapshot, load_files};

const SETTLE_TRIES: u32 = 10;

type Latest = (TableSchema, Option<Snapshot>);

/// The table's latest state that no other writer's rename can still replace.
pub(crate) async fn settled_state(io: &Io) -> Result<TableState> {
    settled_from(io, latest_schema_and_snapshot(io).await?).await
}

/// The same, whatever the `LATEST` hint says.
pub(super) async fn listed_settled_state(io: &Io) -> Result<TableState> {
    settled_from(io, listed_schema_and_snapshot(io).await?).await
}

/// The same, unless that is still `known`. `settled` is a snapshot that need not be waited for again.
pub(super) async fn newer_settled_state(
    io: &Io,
    known: &TableState,
    settled: Option<&Snapshot>,
) -> Result<Option<TableState>> {
    let latest = latest_schema_and_snapshot(io).await?;
    if is_known(&latest, known) {
        match &latest.1 {
            Some(snapshot) if Some(snapshot) != settled && !is_settled(io, snapshot).await? => {
                return listed_settled_state(io).await.map(Some);
            }
            _ => return Ok(None),
        }
    }
    settled_from(io, latest).await.map(Some)
}

/// The table's latest state, settled or not, unless that is still `known`.
pub(crate) async fn newer_state(io: &Io, known: &TableState) -> Result<Option<TableState>> {
    let latest = latest_schema_and_snapshot(io).await?;
    if is_known(&latest, known) { Ok(None) } else { load_files(io, latest.0, latest.1).await.map(Some) }
}

fn is_known((schema, snapshot): &Latest, known: &TableState) -> bool {
    **schema == *known.schema && *snapshot == known.snapshot
}

#[compiled_once(?Send)]
async fn settled_from(io: &Io, mut latest: Latest) -> Result<TableState> {
    for _ in 0..SETTLE_TRIES {
        let (schema, Some(snapshot)) = latest else { return load_files(io, latest.0, None).await };
        // Side by side, since the longer an attempt takes, the more often a busy writer takes its number.
        let (is_final, table) = join(is_settled(io, &snapshot), load_files(io, schema, Some(snapshot.clone()))).await;
        if is_final? {
            return table;
        }
        latest = listed_schema_and_snapshot(io).await?;
    }
    Err(error!(Conflict, "the newest snapshot was replaced or expired {SETTLE_TRIES} times in a row")
        .with_hint("Nothing was committed. Run again."))
}
