//! Makes tags, beside expiries that may be removing their snapshots.

use serde_json::json;

use super::branches::concurrent_expiry;
use crate::catalog::try_snapshot_file;
use crate::error::{Error, Result, error};
use crate::io::Io;
use crate::spec::journal::Journal;
use crate::spec::paths::{self, SNAPSHOT_FOLDER, TAG_FOLDER};
use crate::spec::snapshot::Snapshot;

/// As in Java, it looks and then writes: whoever else makes this tag meanwhile gives it the same snapshot.
pub(super) async fn create_tag(io: &Io, name: &str, tag: &Snapshot, with_success_file: bool) -> Result<()> {
    let path = paths::tag(name);
    match try_snapshot_file(io, &path).await? {
        Some(found) if found.delta_manifest_list == tag.delta_manifest_list => return Ok(()),
        Some(_) => return Err(made_by_another(name)),
        None => {}
    }
    if io.size(&paths::snapshot(tag.id)).await?.is_none() {
        return Err(concurrent_expiry());
    }
    // Once the tag is there it must be checked, whatever the budget.
    io.to_the_end(async {
        let written = io.put(&path, tag.to_json()?.into()).await;
        check_written(io, name, tag, with_success_file, written).await
    })
    .await
}

/// For a tag that is made by hand, whose name another may want for another snapshot.
pub(super) async fn claim_tag(io: &Io, name: &str, tag: &Snapshot, with_success_file: bool) -> Result<()> {
    io.checkpoint().await?;
    match io.create_if_absent(&paths::tag(name), tag.to_json()?.into()).await {
        Ok(false) => Err(made_by_another(name)),
        written => check_written(io, name, tag, with_success_file, written.map(drop)).await,
    }
}

fn made_by_another(name: &str) -> Error {
    error!(Conflict, "another job has made the tag {name:?}").with_hint("Run again.")
}

pub(super) fn success_file(io: &Io, name: &str) -> String {
    paths::tag_success_file(&io.locate(TAG_FOLDER), name)
}

/// A write that failed may have happened all the same.
async fn check_written(
    io: &Io,
    name: &str,
    tag: &Snapshot,
    with_success_file: bool,
    written: Result<()>,
) -> Result<()> {
    if is_too_late(io, tag).await? {
        io.delete(&paths::tag(name)).await?;
        return Err(concurrent_expiry());
    }
    written?;
    if with_success_file {
        let times = json!({ "creationTime": io.now_millis(), "modificationTime": io.now_millis() });
        io.put(&success_file(io, name), format!("{times:#}").into()).await?;
    }
    Ok(())
}

/// An expiry looks for new tags after it has removed their snapshots. So the tag is safe if its snapshot is still there,
/// or if no expiry has removed its manifest list or means to.
async fn is_too_late(io: &Io, tag: &Snapshot) -> Result<bool> {
    if io.size(&paths::snapshot(tag.id)).await?.is_some() {
        return Ok(false);
    }
    let list = paths::manifest(&tag.delta_manifest_list);
    for path in io.list(SNAPSHOT_FOLDER).await?.iter().filter_map(|entry| Journal::path_of_listed(&entry.name)) {
        let journal = io.try_get(&path).await?.and_then(|bytes| Journal::parse(&bytes).ok());
        if journal.is_some_and(|journal| journal.paths.contains(&list)) {
            return Ok(true);
        }
    }
    Ok(io.size(&list).await?.is_none())
}
