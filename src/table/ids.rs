//! Finds the range of a table's schemas and snapshots: by listing or, where the store cannot list, by probing.

use crate::error::{ErrorKind, Result};
use crate::format::paths::{self, SNAPSHOT_FOLDER};
use crate::io::Io;

pub(super) async fn highest_id(io: &Io, folder: &str) -> Result<Option<i64>> {
    if let Some(ids) = listed_ids(io, folder).await? {
        return Ok(ids.into_iter().max());
    }
    let mut starts = vec![i64::from(folder == SNAPSHOT_FOLDER)];
    if folder == SNAPSHOT_FOLDER {
        starts.extend(hint(io, "EARLIEST").await?.into_iter().chain(hint(io, "LATEST").await?));
    }
    for start in starts.into_iter().rev() {
        if exists(io, folder, start).await? {
            return last_present(io, folder, start, 1).await.map(Some);
        }
    }
    Ok(None)
}

/// The oldest snapshot that has not expired.
pub(crate) async fn earliest_snapshot_id(io: &Io, known: i64) -> Result<i64> {
    let hint = expired_below(io);
    Ok(oldest_snapshot_file(io, known).await?.max(hint.await?.min(known)))
}

/// Whatever the hint says of it.
pub(crate) async fn oldest_snapshot_file(io: &Io, known: i64) -> Result<i64> {
    match listed_ids(io, SNAPSHOT_FOLDER).await? {
        Some(ids) => Ok(ids.into_iter().fold(known, i64::min)),
        None => last_present(io, SNAPSHOT_FOLDER, known, -1).await,
    }
}

/// Expiry notes here how far it will go before it removes anything. A snapshot file below this number may be a stray:
/// one that a stalled committer made after the real one had gone, and that never was the table's state.
pub(crate) fn expired_below(io: &Io) -> impl Future<Output = Result<i64>> + use<> {
    let reply = io.try_get(&format!("{SNAPSHOT_FOLDER}/EARLIEST"));
    async { Ok(reply.await?.and_then(|bytes| paths::id_in_hint(&bytes)).unwrap_or(0)) }
}

/// `None` if the store cannot list.
pub(crate) async fn listed_ids(io: &Io, folder: &str) -> Result<Option<Vec<i64>>> {
    match io.list(folder).await {
        Ok(entries) => Ok(Some(entries.iter().filter_map(|entry| paths::id_in_name(folder, &entry.name)).collect())),
        Err(cause) if cause.kind() == ErrorKind::Unsupported => Ok(None),
        Err(cause) => Err(cause),
    }
}

/// A hint saves a listing when it is right. It may be stale, missing or damaged.
pub(super) async fn hint(io: &Io, name: &str) -> Result<Option<i64>> {
    let bytes = io.try_get(&format!("{SNAPSHOT_FOLDER}/{name}")).await?;
    Ok(bytes.and_then(|bytes| paths::id_in_hint(&bytes)))
}

async fn exists(io: &Io, folder: &str, id: i64) -> Result<bool> {
    Ok(id >= 0 && io.size(&format!("{folder}/{folder}-{id}")).await?.is_some())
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
