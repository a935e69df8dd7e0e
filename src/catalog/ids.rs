//! Finds the range of a table's schemas and snapshots: by listing or, where the store cannot list, by probing.

use crate::error::{ErrorKind, Result, error};
use crate::io::Io;
use crate::io::compiled_once;
use crate::spec::paths::{self, EARLIEST_HINT, LATEST_HINT, SNAPSHOT_FOLDER};

/// As the EARLIEST hint, it says that no snapshot has ever expired. Every expiry replaces it.
pub(crate) const NONE_EXPIRED: i64 = 0;

/// `None` only if the folder is known to hold none.
#[compiled_once(?Send)]
pub(super) async fn highest_id(io: &Io, folder: &str) -> Result<Option<i64>> {
    match (listed_ids(io, folder).await?, folder == SNAPSHOT_FOLDER) {
        (Some(ids), true) if ids.is_empty() => confirm_no_snapshot(io).await,
        (Some(ids), _) => Ok(ids.into_iter().max()),
        (None, true) => probe_latest_snapshot(io).await,
        (None, false) if exists(io, folder, 0).await? => last_present(io, folder, 0, 1).await.map(Some),
        (None, false) => Ok(None),
    }
}

/// A table that has lost its snapshots must not pass for an empty one.
async fn confirm_no_snapshot(io: &Io) -> Result<Option<i64>> {
    let Some(hinted) = hint(io, LATEST_HINT).await?.filter(|id| *id > 0) else { return Ok(None) };
    // The first commit may have come since the last listing.
    let highest = listed_ids(io, SNAPSHOT_FOLDER).await?.into_iter().flatten().max();
    highest.map(Some).ok_or_else(|| {
        error!(Corrupt, "it names snapshot {hinted}, but the table has no snapshot")
            .in_file(LATEST_HINT)
            .with_hint("Restore the lost snapshots. If they are gone for good, run lithify repair.")
    })
}

/// Without a listing, an empty table looks like one whose first snapshots have expired and whose hints are lost.
async fn probe_latest_snapshot(io: &Io) -> Result<Option<i64>> {
    let earliest = hint(io, EARLIEST_HINT).await?;
    let latest = hint(io, LATEST_HINT).await?;
    for start in [latest, earliest, Some(1)].into_iter().flatten() {
        if exists(io, SNAPSHOT_FOLDER, start).await? {
            return last_present(io, SNAPSHOT_FOLDER, start, 1).await.map(Some);
        }
    }
    if earliest == Some(NONE_EXPIRED) && latest.is_none() {
        return Ok(None);
    }
    let cause = "no snapshot can be found: the store cannot list, and neither snapshot-1 nor a hinted one is there";
    Err(error!(Unsupported, "{cause}").in_file(SNAPSHOT_FOLDER).with_hint(format!(
        "Use a store that lists, or put the newest snapshot's number into {}. \
         If nothing has ever been committed, put {NONE_EXPIRED} into {} instead.",
        io.locate(LATEST_HINT),
        io.locate(EARLIEST_HINT),
    )))
}

/// For a table that is being created. It lets a store that cannot list tell that the table is empty.
pub(crate) async fn mark_as_new(io: &Io) -> Result<()> {
    if listed_ids(io, SNAPSHOT_FOLDER).await?.is_none() {
        io.create_if_absent(EARLIEST_HINT, NONE_EXPIRED.to_string().into()).await?;
    }
    Ok(())
}

/// The oldest snapshot that has not expired.
pub(crate) async fn earliest_snapshot_id(io: &Io, known: i64) -> Result<i64> {
    let hint = expired_below(io);
    Ok(oldest_snapshot_file(io, known).await?.max(hint.await?.min(known)))
}

/// Whatever the hint says of it.
async fn oldest_snapshot_file(io: &Io, known: i64) -> Result<i64> {
    match listed_ids(io, SNAPSHOT_FOLDER).await? {
        Some(ids) => Ok(ids.into_iter().fold(known, i64::min)),
        None => last_present(io, SNAPSHOT_FOLDER, known, -1).await,
    }
}

/// Expiry notes here how far it will go before it removes anything. A snapshot file below this number may be a stray:
/// one that a stalled committer made after the real one had gone, and that never was the table's state.
pub(crate) fn expired_below(io: &Io) -> impl Future<Output = Result<i64>> + use<> {
    let reply = io.try_get(EARLIEST_HINT);
    async { Ok(reply.await?.and_then(|bytes| paths::id_in_hint(&bytes)).unwrap_or(0)) }
}

/// `None` if the store cannot list.
#[compiled_once(?Send)]
pub(crate) async fn listed_ids(io: &Io, folder: &str) -> Result<Option<Vec<i64>>> {
    match io.list(folder).await {
        Ok(entries) => Ok(Some(entries.iter().filter_map(|entry| paths::id_in_name(folder, &entry.name)).collect())),
        Err(cause) if cause.kind() == ErrorKind::Unsupported => Ok(None),
        Err(cause) => Err(cause),
    }
}

/// A hint saves a listing when it is right. It may be stale, missing or damaged.
pub(super) async fn hint(io: &Io, path: &str) -> Result<Option<i64>> {
    let bytes = io.try_get(path).await?;
    Ok(bytes.and_then(|bytes| paths::id_in_hint(&bytes)))
}

async fn exists(io: &Io, folder: &str, id: i64) -> Result<bool> {
    Ok(id >= 0 && io.size(&paths::numbered(folder, id)).await?.is_some())
}

/// Ids have no gaps, so doubling and then halving the stride finds the end in that direction.
async fn last_present(io: &Io, folder: &str, mut id: i64, direction: i64) -> Result<i64> {
    // A server that answers every request would otherwise keep this going for ever.
    const LONGEST_STRIDE: i64 = 1 << 40;
    let mut stride = 1;
    while stride < LONGEST_STRIDE && exists(io, folder, id + direction * stride).await? {
        id += direction * stride;
        stride *= 2;
    }
    while stride > 1 {
        stride /= 2;
        if exists(io, folder, id + direction * stride).await? {
            id += direction * stride;
        }
    }
    Ok(id)
}
