//! Carries out an expiry. Nothing is removed before all that names it has gone, so the table is valid at every step.

use super::branches::concurrent_expiry;
use super::consumers::stale_consumers;
use super::expiry::Expiry;
use super::garbage::Garbage;
use super::tagging::{create_tag, success_file};
use super::{remove, without_journal};
use crate::catalog::ids::{expired_below, listed_ids};
use crate::collections::Set;
use crate::error::{Result, error};
use crate::history::{Branch, branch_names};
use crate::iceberg::{self, Expiring};
use crate::io::Io;
use crate::spec::journal::Journal;
use crate::spec::paths::{
    self, EARLIEST_CHANGELOG_HINT, EARLIEST_HINT, LATEST_CHANGELOG_HINT, LATEST_HINT, SNAPSHOT_FOLDER, TAG_FOLDER,
};
use crate::table::horizon::Horizon;

pub(super) async fn carry_out(branches: &[Branch], expiry: &Expiry, mut garbage: Garbage) -> Result<()> {
    let branch = &branches[0];
    let io = &branches[0].io;
    io.checkpoint().await?;
    let tag_options = branch.schema().and_then(|schema| schema.config().tags.ok());
    let has_success_files = tag_options.is_some_and(|options| options.have_success_files);
    for (name, tag) in &expiry.tags.missing {
        create_tag(io, name, tag, has_success_files).await?;
    }
    remove_consumers(branch, &expiry.consumers).await?;
    if let Some(schema) = branch.schema() {
        iceberg::publish(io, schema, Expiring { snapshots_below: expiry.end, tags: &expiry.tags.expired }).await?;
    }
    let roots = expiry.root_paths(io);
    let lacks_journal =
        !roots.is_empty() && !garbage.paths.is_empty() && !write_journal(io, expiry, &mut garbage).await?;
    for &id in &expiry.new_changelogs {
        let snapshot = io.try_get(&paths::snapshot(id)).await?.ok_or_else(concurrent_expiry)?;
        io.create_if_absent(&paths::changelog(id), snapshot).await?;
    }
    update_hints(branch, expiry).await?;
    for name in expiry.tags.expired.iter().filter(|_| has_success_files) {
        io.delete(&success_file(io, name)).await?;
    }
    if lacks_journal {
        without_journal::drop_snapshots(branches, expiry, &mut garbage.paths).await?;
    } else if !roots.is_empty() {
        raise_earliest_hint(io, expiry.end).await?;
        // One by one: a reader takes a snapshot that is there as proof that no later one has expired.
        for path in roots {
            remove(io, &[path]).await?;
        }
    }
    if !expiry.snapshots.is_empty() {
        // Concurrent expiries overwrite each other's EARLIEST hint, so it may be too low again.
        let oldest = listed_ids(io, SNAPSHOT_FOLDER).await?.into_iter().flatten().min().unwrap_or(0);
        raise_earliest_hint(io, oldest.max(expiry.end)).await?;
    }
    if !garbage.paths.is_empty() {
        ensure_no_new_tags_or_branches(branches, expiry).await?;
    }
    remove(io, &garbage.paths).await?;
    for path in &garbage.journals {
        io.delete(path).await?;
    }
    Ok(())
}

/// One of them may have woken up while the table was being read, and then needs its snapshots.
async fn remove_consumers(branch: &Branch, names: &[String]) -> Result<()> {
    let io = &branch.io;
    let age = branch.schema().and_then(|schema| schema.config().retention.ok()?.consumer_millis);
    let Some(age) = age.filter(|_| !names.is_empty()) else { return Ok(()) };
    let stale = stale_consumers(io, age, &Horizon::at(io.now_millis())).await?;
    for name in names {
        if !stale.contains(name) && io.size(&paths::consumer(name)).await?.is_some() {
            return Err(error!(Conflict, "the consumer {name:?} has begun to read again").with_hint("Run again."));
        }
        io.delete(&paths::consumer(name)).await?;
    }
    Ok(())
}

/// Says whether the journal was written. A failure is no error, since an expiry must also work on a full disk. Only
/// changelogs and tags cannot expire without a journal.
async fn write_journal(io: &Io, expiry: &Expiry, garbage: &mut Garbage) -> Result<bool> {
    let path = Journal::path(&io.uuid());
    let journal = Journal { keeps: expiry.end, paths: garbage.paths.clone() };
    let written = io.put(&path, journal.to_json()?.into()).await;
    garbage.journals.push(path);
    match written {
        Err(cause) if !expiry.old_changelogs.is_empty() || !expiry.tags.expired.is_empty() => Err(cause),
        written => Ok(written.is_ok()),
    }
}

async fn update_hints(branch: &Branch, expiry: &Expiry) -> Result<()> {
    let has_versions = !expiry.snapshots.is_empty() || !expiry.old_changelogs.is_empty();
    // Java trusts a LATEST that has expired.
    let latest = branch.snapshot_ids.last().filter(|_| branch.latest_hint.is_some_and(|hint| hint < expiry.end));
    let hints = [
        (LATEST_CHANGELOG_HINT, expiry.latest_changelog.filter(|_| has_versions)),
        (EARLIEST_CHANGELOG_HINT, expiry.changelog_end),
        (LATEST_HINT, latest.copied()),
    ];
    for (path, id) in hints.into_iter().filter_map(|(path, id)| Some((path, id?))) {
        // A full disk has no room for a hint, and readers list without one.
        if branch.io.put(path, id.to_string().into()).await.is_err() && path != EARLIEST_CHANGELOG_HINT {
            branch.io.delete(path).await?;
        }
    }
    Ok(())
}

/// The EARLIEST hint tells a late committer that its snapshot id has been used. The hint is read again first, since
/// another expiry may have raised it further. A hint above every snapshot is damaged, and is replaced.
pub(crate) async fn raise_earliest_hint(io: &Io, id: i64) -> Result<()> {
    let hint = expired_below(io).await?;
    if hint < id || hint > id && listed_ids(io, SNAPSHOT_FOLDER).await?.into_iter().flatten().all(|made| made < hint) {
        drop(io.put(EARLIEST_HINT, id.to_string().into()).await);
    }
    Ok(())
}

/// A tag or branch may have been made from a snapshot just before it went.
pub(super) async fn ensure_no_new_tags_or_branches(branches: &[Branch], expiry: &Expiry) -> Result<()> {
    let own = &branches[0];
    let made = expiry.tags.missing.iter().map(|(name, _)| own.io.locate(&paths::tag(name)));
    let mut known: Set<String> = own.roots.iter().map(|root| root.path.clone()).chain(made).collect();
    // A tag that has been removed and is there again is a new one.
    for path in expiry.root_paths(&own.io) {
        known.remove(&path);
    }
    let tags = own.io.locate(TAG_FOLDER);
    let mut is_same = own.list_roots().await?.iter().all(|path| !paths::is_within(&tags, path) || known.contains(path));
    let is_known = |name: &String| branches.iter().any(|branch| branch.io.branch() == Some(name));
    is_same &= branch_names(&own.io).await?.iter().all(is_known);
    // A branch gets its schemas before its first snapshot.
    for empty in branches[1..].iter().filter(|branch| branch.snapshot_ids.is_empty()) {
        is_same &= listed_ids(&empty.io, SNAPSHOT_FOLDER).await?.is_none_or(|ids| ids.is_empty());
    }
    let changed = || error!(Conflict, "a tag or branch was made while snapshots expired");
    is_same.then_some(()).ok_or_else(|| changed().with_hint("Its files are safe. Run again to remove the others."))
}
