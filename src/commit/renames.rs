//! Waits for Java and pypaimon, which publish a snapshot or schema by a rename that replaces whatever is in its way.
//!
//! They write a temporary file, check that the number is free, and rename the file; on S3 they copy it and then delete
//! it. So whoever can still replace an existing file has a temporary file beside it, and keeps that until it has.
//! Once a listing that began after the file was seen shows none, the next read of the file is final.

use std::ops::RangeInclusive;

use crate::catalog::{Catalog, try_snapshot};
use crate::error::{ErrorKind, Result};
use crate::io::{Entry, Io};
use crate::spec::paths::{self, SNAPSHOT_FOLDER};
use crate::spec::snapshot::Snapshot;

/// A writer whose temporary file is older than this is taken for dead.
const PATIENCE_MILLIS: i64 = 30_000;
/// How far the host's clock may be ahead of the store's. S3 refuses requests at a quarter of it.
const CLOCK_SKEW_MILLIS: i64 = 3_600_000;
/// For a copy that had read its source just before that was removed.
const COPY_MILLIS: u32 = 1000;
const LONGEST_PAUSE_MILLIS: u32 = 250;
const UUID_LENGTH: usize = 36;

/// Who made the file that a rename may replace.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Maker {
    /// This operation, just now. So the file tells the store's time, and the wait must not be cancelled.
    Us,
    Other,
}

/// Whether this snapshot is final: nobody is about to replace it or an earlier one, and nobody has since it was read.
/// It may wait, and may remove a dead writer's temporary file.
pub(crate) async fn is_settled(io: &Io, snapshot: &Snapshot) -> Result<bool> {
    // A server publishes one snapshot at a time, and its temporary files are its own.
    if let Catalog::Rest(_) = Catalog::of(io) {
        return Ok(true);
    }
    let listed = await_renames(io, SNAPSHOT_FOLDER, 0..=snapshot.id, Maker::Other).await?;
    // Only a stray, which a stalled committer made under an expired number, has later snapshots but no successor.
    let is_stray = listed.iter().any(|id| *id > snapshot.id) && !listed.contains(&(snapshot.id + 1));
    if is_stray && io.size(&paths::snapshot(snapshot.id + 1)).await?.is_none() {
        return Ok(false);
    }
    Ok(try_snapshot(io, snapshot.id).await?.as_ref() == Some(snapshot))
}

/// Returns once no rename can replace the files with these ids in `folder`, of which the last must have been seen to
/// exist. Gives the ids of all that were listed. A store that cannot list shows neither those nor any rename.
pub(crate) async fn await_renames(io: &Io, folder: &str, ids: RangeInclusive<i64>, maker: Maker) -> Result<Vec<i64>> {
    let entries = match io.list(folder).await {
        Err(cause) if cause.kind() == ErrorKind::Unsupported => return Ok(Vec::new()),
        listed => listed?,
    };
    let last = entries.iter().find(|entry| paths::id_in_name(folder, &entry.name) == Some(*ids.end()));
    let by_host = (maker == Maker::Other).then(|| io.now_millis() - CLOCK_SKEW_MILLIS);
    // The store's clock shows at least this.
    let store_millis = last.and_then(|entry| entry.modified_millis).max(by_host);
    let is_pending = |entry: &&Entry| {
        !entry.is_directory && id_in_temporary_name(folder, &entry.name).is_some_and(|id| ids.contains(&id))
    };
    let mut waited = 0;
    let mut has_removed = false;
    for entry in entries.iter().filter(is_pending) {
        let age = store_millis.zip(entry.modified_millis).map_or(0, |(now, then)| now.saturating_sub(then).max(0));
        let path = paths::join(folder, &entry.name);
        if !goes_in_time(io, &path, PATIENCE_MILLIS - age, &mut waited, maker).await? {
            // If the writer is only slow, its rename now fails, and it commits again as after any lost race.
            io.delete(&path).await?;
            has_removed = true;
        }
    }
    if has_removed {
        io.wait(COPY_MILLIS).await?;
    }
    Ok(entries.iter().filter_map(|entry| paths::id_in_name(folder, &entry.name)).collect())
}

/// Pauses are counted in `waited`, rather than read off a clock that may jump or stand still.
async fn goes_in_time(io: &Io, path: &str, most_millis: i64, waited: &mut i64, maker: Maker) -> Result<bool> {
    let mut pause = 2;
    while io.size(path).await?.is_some() {
        if *waited >= most_millis {
            return Ok(false);
        }
        if maker == Maker::Other {
            io.checkpoint().await?;
        }
        io.wait(pause).await?;
        *waited += i64::from(pause);
        pause = (pause * 2).min(LONGEST_PAUSE_MILLIS);
    }
    Ok(true)
}

/// Java and pypaimon 2.1 write `.snapshot-7.UUID.tmp`. Older pypaimon leaves out the first dot, and off a disk the
/// second too, so that only the UUID's length tells where the id ends.
pub(crate) fn id_in_temporary_name(folder: &str, name: &str) -> Option<i64> {
    let name = name.strip_prefix('.').unwrap_or(name).strip_suffix(".tmp")?;
    let target = match name.split_once('.') {
        Some((target, _)) => target,
        None => name.get(..name.len().checked_sub(UUID_LENGTH)?)?,
    };
    paths::id_in_name(folder, target)
}

#[cfg(test)]
mod tests {
    use super::id_in_temporary_name;

    const UUID: &str = "12345678-5d1a-4c55-9c39-2f6f0f6c7a11";

    #[test]
    fn each_peers_temporary_name_gives_its_id() {
        for name in [".snapshot-27.#.tmp", "snapshot-27.#.tmp", "snapshot-27#.tmp"] {
            assert_eq!(id_in_temporary_name("snapshot", &name.replace('#', UUID)), Some(27), "{name}");
        }
        assert_eq!(id_in_temporary_name("schema", &format!("schema-0{UUID}.tmp")), Some(0));
    }

    #[test]
    fn other_names_give_none() {
        for name in ["snapshot-27", ".#.tmp", ".LATEST.#.tmp", "LATEST#.tmp", "..snapshot-2.#.tmp.crc", "é.tmp"] {
            assert_eq!(id_in_temporary_name("snapshot", &name.replace('#', UUID)), None, "{name}");
        }
    }
}
