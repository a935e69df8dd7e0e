//! Drops old snapshots, and the files that only they need.

use std::time::Duration;

use serde::Serialize;

use super::cutoff::Cutoff;
use super::needs::{NeededFiles, Reach};
use super::{concurrent_expiry, journal, remove, with_branches, without_journal};
use crate::collections::Set;
use crate::error::{Result, ensure, error};
use crate::history::{Branch, Root, RootKind, Sizes, branch_names};
use crate::io::{Io, Phase};
use crate::note::{Note, NoteCode, messages_of};
use crate::spec::journal::Journal;
use crate::spec::paths::{
    self, EARLIEST_CHANGELOG_HINT, EARLIEST_HINT, LATEST_CHANGELOG_HINT, LATEST_HINT, SNAPSHOT_FOLDER, TAG_FOLDER,
};
use crate::table::gate::ensure_expirable;
use crate::table::ids::{expired_below, listed_ids};
use crate::validate::fault_in_kept_snapshots;

/// Which snapshots to expire. By default, those that the table's retention options let go.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct ExpireOptions {
    /// Keeps this many of the newest snapshots and, unless an age is given too, no others.
    pub(crate) retain: Option<u64>,
    /// Keeps every snapshot that was the newest at some time within this age.
    #[serde(rename = "olderThanMillis", deserialize_with = "super::age_in_millis")]
    #[cfg_attr(test, ts(rename = "olderThanMillis", as = "Option<u64>"))]
    pub(crate) older_than: Option<Duration>,
    /// Only reports what would be removed.
    pub(crate) dry_run: bool,
}

impl ExpireOptions {
    /// Keeps the newest `count` snapshots and, unless [`older_than`](Self::older_than) is given too, no others.
    pub fn retain(self, count: u64) -> Self {
        Self { retain: Some(count), ..self }
    }

    /// Keeps every snapshot that was the newest at some time within this age.
    pub fn older_than(self, age: Duration) -> Self {
        Self { older_than: Some(age), ..self }
    }

    /// Only reports what would be removed.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What an expiry removed or, in a dry run, would remove.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ExpireResult {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// How many snapshots expired.
    pub snapshots: u64,
    /// How many long-lived changelogs expired.
    pub changelogs: u64,
    /// The oldest snapshot that is kept; `None` before the first commit.
    pub earliest_snapshot: Option<i64>,
    /// How many files were removed, those of the snapshots included.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// Their paths, relative to the table.
    pub paths: Vec<String>,
    /// Why no more was removed.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

#[derive(Default)]
struct Expiry {
    /// The oldest snapshot that is kept.
    end: i64,
    /// Oldest first.
    snapshots: Vec<i64>,
    new_changelogs: Vec<i64>,
    old_changelogs: Vec<i64>,
    /// The oldest changelog that is kept, if that changes.
    changelog_end: Option<i64>,
    latest_changelog: Option<i64>,
    garbage: Vec<String>,
    /// The journals to remove at the end: this run's, and those of interrupted runs that it finishes.
    journals: Vec<String>,
    notes: Vec<Note>,
}

pub(crate) async fn expire(io: &Io, options: ExpireOptions) -> Result<ExpireResult> {
    ensure!(options.retain != Some(0), InvalidInput, "at least one snapshot must be retained");
    let (branches, mut expiry) =
        with_branches(io, options.dry_run, async |branches| Expiry::decide(branches, &options).await).await?;
    let snapshots = expiry.snapshots.iter().map(|id| paths::snapshot(*id));
    let roots = snapshots.chain(expiry.old_changelogs.iter().map(|id| paths::changelog(*id)));
    let mut paths: Vec<String> = roots.map(|path| io.locate(&path)).chain(expiry.garbage.iter().cloned()).collect();
    let mut sizes = Sizes::default();
    sizes.fetch(io, &paths.iter().map(String::as_str).collect::<Vec<_>>()).await?;
    let bytes = paths.iter().map(|path| Ok(sizes.of(path)?.unwrap_or(0))).sum::<Result<u64>>()?;
    let is_there = |path: &String| matches!(sizes.of(path), Ok(Some(_)));
    paths.retain(is_there);
    expiry.garbage.retain(is_there);
    if !options.dry_run {
        io.begin(Phase::Remove, paths.len() as u64);
        expiry.carry_out(&branches).await?;
    }
    Ok(ExpireResult {
        dry_run: options.dry_run,
        snapshots: expiry.snapshots.len() as u64,
        changelogs: expiry.old_changelogs.len() as u64,
        earliest_snapshot: Some(expiry.end).filter(|end| *end > 0),
        files: paths.len() as u64,
        bytes,
        paths,
        notes: messages_of(&expiry.notes),
        note_details: expiry.notes,
    })
}

impl Expiry {
    async fn decide(branches: &[Branch], options: &ExpireOptions) -> Result<Self> {
        let branch = &branches[0];
        let (Some(schema), false) = (branch.schema(), branch.snapshot_ids.is_empty()) else {
            return Ok(Self::default());
        };
        ensure_expirable(schema)?;
        let cutoff = Cutoff::new(branch, schema.config().retention.get()?, options);
        let (end, note) = cutoff.snapshot_end();
        let strays = cutoff.expiring_strays(end);
        let keeps_strays = strays.len() < branch.strays.len();
        let is_expired = |root: &&Root| match root.kind {
            RootKind::Snapshot => root.snapshot.id < end,
            RootKind::Stray => strays.binary_search(&root.snapshot.id).is_ok(),
            RootKind::Tag | RootKind::Changelog => false,
        };
        let (expired, mut kept): (Vec<&Root>, Vec<&Root>) = branch.roots.iter().partition(is_expired);
        let notes = Vec::from_iter(note.map(|text| Note::new(NoteCode::SnapshotKept, text)));
        let mut expiry = Self { end, notes, ..Self::default() };
        expiry.snapshots = strays.iter().chain(branch.snapshot_ids.iter().filter(|id| **id < end)).copied().collect();

        // The files of a snapshot below the EARLIEST hint are not collected. Either a journal names them already, or a
        // late committer made the snapshot and will commit them again.
        let mut dropped: Vec<&Root> = expired;
        dropped.retain(|root| Some(root.snapshot.id) >= branch.earliest_hint);
        let oldest_dropped = dropped.first().copied();
        let mut copies = Vec::new();
        if let Some(window) = cutoff.changelog_window() {
            let has_copy = |id| branch.roots_of(RootKind::Changelog).any(|root| root.snapshot.id == id);
            let uncopied = dropped.iter().filter(|root| !has_copy(root.snapshot.id));
            copies.extend(uncopied.map(|&root| Root { kind: RootKind::Changelog, ..root.clone() }));
            let all: Vec<&Root> = branch.roots_of(RootKind::Changelog).chain(&copies).collect();
            let changelog_end = cutoff.changelog_end(window, &all);
            let is_old = |root: &Root| root.kind == RootKind::Changelog && root.snapshot.id < changelog_end;
            expiry.changelog_end = all.iter().any(|root| is_old(root)).then_some(changelog_end);
            expiry.latest_changelog = all.iter().map(|root| root.snapshot.id).max();
            copies.retain(|root| !is_old(root));
            expiry.new_changelogs = copies.iter().map(|root| root.snapshot.id).collect();
            let old: Vec<&Root> = kept.extract_if(.., |root| is_old(root)).collect();
            expiry.old_changelogs = old.iter().map(|root| root.snapshot.id).collect();
            dropped.extend(old);
        }
        kept.extend(&copies);

        let (mut candidates, mut needs) = (NeededFiles::default(), NeededFiles::default());
        for (path, journal) in journal::read_all(branch).await? {
            let Some(journal) = journal else {
                let text = format!(
                    "{} is damaged. It stays, since it may stand for files that a repeated commit would add again.",
                    branch.io.locate(&path)
                );
                expiry.notes.push(Note::new(NoteCode::JournalDamaged, text));
                continue;
            };
            candidates.paths.extend(journal.paths);
            expiry.journals.extend((journal.keeps <= end && !keeps_strays).then_some(path));
        }
        candidates.add(branch, &dropped, Reach::Live).await?;
        // An expiry that had no journal may have been cut off before it came to these.
        if let Some(root) = oldest_dropped {
            candidates.paths.extend(without_journal::replaced_files(branch, root).await?.paths);
        }
        needs.add(branch, &kept, Reach::Live).await?;
        for other in &branches[1..] {
            needs.add(other, &other.roots.iter().collect::<Vec<_>>(), Reach::Live).await?;
        }
        let needed = needs.names();
        let is_garbage = |path: &String| !needed.contains(paths::file_name(path));
        expiry.garbage = candidates.paths.into_iter().filter(is_garbage).collect();
        if !expiry.snapshots.is_empty() || !expiry.garbage.is_empty() {
            ensure_keeps_whole_snapshot(branch, end).await?;
        }
        Ok(expiry)
    }

    /// Nothing is removed before all that names it has gone, so the table is valid at every step.
    async fn carry_out(&mut self, branches: &[Branch]) -> Result<()> {
        let (branch, io) = (&branches[0], &branches[0].io);
        io.checkpoint().await?;
        let has_roots = !self.snapshots.is_empty() || !self.old_changelogs.is_empty();
        let lacks_journal = has_roots && !self.garbage.is_empty() && !self.write_journal(io).await?;
        for &id in &self.new_changelogs {
            let snapshot = io.try_get(&paths::snapshot(id)).await?.ok_or_else(concurrent_expiry)?;
            io.create_if_absent(&paths::changelog(id), snapshot).await?;
        }
        // Java trusts a LATEST that has expired.
        let latest = branch.snapshot_ids.last().filter(|_| branch.latest_hint.is_some_and(|hint| hint < self.end));
        let hints = [
            (LATEST_CHANGELOG_HINT, self.latest_changelog.filter(|_| has_roots)),
            (EARLIEST_CHANGELOG_HINT, self.changelog_end),
            (LATEST_HINT, latest.copied()),
        ];
        for (path, id) in hints.into_iter().filter_map(|(path, id)| Some((path, id?))) {
            // A full disk has no room for a hint, and readers list without one.
            if io.put(path, id.to_string().into()).await.is_err() && path != EARLIEST_CHANGELOG_HINT {
                io.delete(path).await?;
            }
        }
        if lacks_journal {
            without_journal::drop_snapshots(branches, &self.snapshots, &mut self.garbage).await?;
        } else if has_roots {
            raise_earliest_hint(io, self.end).await?;
            let changelogs = self.old_changelogs.iter().map(|id| paths::changelog(*id));
            // One by one: a reader takes a snapshot that is there as proof that no later one has expired.
            for path in changelogs.chain(self.snapshots.iter().map(|id| paths::snapshot(*id))) {
                remove(io, &[path]).await?;
            }
        }
        if !self.snapshots.is_empty() {
            // Concurrent expiries overwrite each other's EARLIEST hint, so it may be too low again.
            let oldest = listed_ids(io, SNAPSHOT_FOLDER).await?.into_iter().flatten().min().unwrap_or(0);
            raise_earliest_hint(io, oldest.max(self.end)).await?;
        }
        if !self.garbage.is_empty() {
            ensure_no_new_tags_or_branches(branches).await?;
        }
        remove(io, &self.garbage).await?;
        for path in &self.journals {
            io.delete(path).await?;
        }
        Ok(())
    }

    /// Says whether the journal was written. A failure is no error, since an expiry must also work on a full disk. Only
    /// changelogs cannot expire without a journal.
    async fn write_journal(&mut self, io: &Io) -> Result<bool> {
        let (path, journal) = (Journal::path(&io.uuid()), Journal { keeps: self.end, paths: self.garbage.clone() });
        let written = io.put(&path, journal.to_json()?.into()).await;
        self.journals.push(path);
        match written {
            Err(cause) if !self.old_changelogs.is_empty() => Err(cause),
            written => Ok(written.is_ok()),
        }
    }
}

/// Refuses to expire if every kept snapshot is damaged, since the files to be removed may then be the only copy of some
/// rows.
async fn ensure_keeps_whole_snapshot(branch: &Branch, first_kept: i64) -> Result<()> {
    match fault_in_kept_snapshots(branch, first_kept).await? {
        Some(fault) => Err(error!(Corrupt, "{}", fault.message).in_file(&fault.file).with_hint(
            "Nothing was removed, since no snapshot that would stay is whole. \
             validate --deep names the newest whole one, and says what to do.",
        )),
        None => Ok(()),
    }
}

/// The EARLIEST hint tells a late committer that its snapshot id has been used. The hint is read again first, since
/// another expiry may have raised it further. A hint above every snapshot is damaged, and is replaced.
pub(super) async fn raise_earliest_hint(io: &Io, id: i64) -> Result<()> {
    let hint = expired_below(io).await?;
    if hint < id || hint > id && listed_ids(io, SNAPSHOT_FOLDER).await?.into_iter().flatten().all(|made| made < hint) {
        drop(io.put(EARLIEST_HINT, id.to_string().into()).await);
    }
    Ok(())
}

/// A tag or branch may have been made from a snapshot just before it went.
pub(super) async fn ensure_no_new_tags_or_branches(branches: &[Branch]) -> Result<()> {
    let own = &branches[0];
    let known: Set<&String> = own.roots.iter().map(|root| &root.path).collect();
    let tags = own.io.locate(TAG_FOLDER);
    let mut is_same = own.list_roots().await?.iter().all(|path| !paths::is_within(&tags, path) || known.contains(path));
    let is_known = |name: &String| branches.iter().any(|branch| branch.io.branch() == Some(name));
    is_same &= branch_names(&own.io).await?.iter().all(is_known);
    let changed = || error!(Conflict, "a tag or branch was made while snapshots expired");
    is_same.then_some(()).ok_or_else(|| changed().with_hint("Its files are safe. Run again to remove the others."))
}
