//! Decides which of a branch's snapshots, changelogs, tags and consumers go, and which tags must be made first.

use super::consumers::stale_consumers;
use super::cutoff::Cutoff;
use super::tags::TagChanges;
use crate::error::Result;
use crate::history::{Branch, Root, RootKind, tag_path};
use crate::io::Io;
use crate::io::compiled_once;
use crate::note::{Note, NoteCode};
use crate::spec::paths;
use crate::table::gate::ensure_expirable;
use crate::table::horizon::Horizon;

/// What the caller asks beyond the table's retention of snapshots.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope {
    pub(super) retain: Option<u64>,
    pub(super) older_than_millis: Option<i64>,
    /// Consumers expire too, and so do the tags of a table without automatic ones.
    pub(super) is_upkeep: bool,
}

#[derive(Default)]
pub(crate) struct Expiry {
    /// The oldest snapshot that is kept.
    pub(super) end: i64,
    /// The snapshots that expire, oldest first.
    pub(crate) snapshots: Vec<i64>,
    pub(super) new_changelogs: Vec<i64>,
    pub(crate) old_changelogs: Vec<i64>,
    /// The oldest changelog that is kept, if that changes.
    pub(super) changelog_end: Option<i64>,
    pub(super) latest_changelog: Option<i64>,
    pub(crate) tags: TagChanges,
    pub(crate) consumers: Vec<String>,
    pub(crate) notes: Vec<Note>,
}

impl Scope {
    /// All that the table's options ask for.
    pub(crate) const UPKEEP: Self = Self { retain: None, older_than_millis: None, is_upkeep: true };
}

impl Expiry {
    #[compiled_once(?Send)]
    pub(crate) async fn decide(branch: &Branch, scope: Scope, horizon: &Horizon) -> Result<Self> {
        let mut expiry = Self::default();
        let (Some(schema), false) = (branch.schema(), branch.snapshot_ids.is_empty()) else { return Ok(expiry) };
        ensure_expirable(schema)?;
        let retention = schema.config().retention.get()?;
        let tags = schema.config().tags.as_ref()?;
        if scope.is_upkeep || tags.automatic.is_some() {
            expiry.tags = TagChanges::decide(branch, tags, horizon).await?;
        }
        if let Some(age) = retention.consumer_millis.filter(|_| scope.is_upkeep && !branch.consumers.is_empty()) {
            expiry.consumers = stale_consumers(&branch.io, age, horizon).await?;
        }
        let consumers = expiry.consumers.clone();
        let cutoff = Cutoff::new(branch, retention, scope, &consumers, horizon);
        let (end, note) = cutoff.snapshot_end();
        expiry.end = end;
        expiry.notes.extend(note.map(|text| Note::new(NoteCode::SnapshotKept, text)));
        expiry.notes.append(&mut expiry.tags.notes);
        expiry.snapshots = cutoff.expiring_strays(end);
        expiry.snapshots.extend(branch.snapshot_ids.iter().filter(|id| **id < end));
        expiry.decide_changelogs(branch, &cutoff);
        Ok(expiry)
    }

    /// One that keeps every snapshot, and removes only these tags.
    #[cfg(feature = "data")]
    pub(super) fn of_tags(branch: &Branch, names: Vec<String>) -> Self {
        let mut expiry = Self { end: branch.snapshot_ids.first().copied().unwrap_or(0), ..Self::default() };
        expiry.tags.expired = names;
        expiry
    }

    pub(super) fn is_expired_snapshot(&self, root: &Root) -> bool {
        matches!(root.kind, RootKind::Snapshot | RootKind::Stray)
            && self.snapshots.binary_search(&root.snapshot.id).is_ok()
    }

    /// The expired snapshots whose files are collected. Those of one below the EARLIEST hint are not: either a journal
    /// names them already, or a late committer made the snapshot and will commit them again.
    pub(super) fn collected_snapshots<'a>(&self, branch: &'a Branch) -> Vec<&'a Root> {
        let expired = branch.roots.iter().filter(|root| self.is_expired_snapshot(root));
        expired.filter(|root| Some(root.snapshot.id) >= branch.earliest_hint).collect()
    }

    /// The paths of the changelogs, tags and snapshots that go, in that order.
    pub(super) fn root_paths(&self, io: &Io) -> Vec<String> {
        let changelogs = self.old_changelogs.iter().map(|id| io.locate(&paths::changelog(*id)));
        let tags = self.tags.expired.iter().map(|name| tag_path(io, name));
        changelogs.chain(tags).chain(self.snapshots.iter().map(|id| io.locate(&paths::snapshot(*id)))).collect()
    }

    fn decide_changelogs(&mut self, branch: &Branch, cutoff: &Cutoff) {
        let Some(window) = cutoff.changelog_window() else { return };
        let stored: Vec<&Root> = branch.roots_of(RootKind::Changelog).collect();
        let mut uncopied = self.collected_snapshots(branch);
        uncopied.retain(|root| stored.iter().all(|copy| copy.snapshot.id != root.snapshot.id));
        let all = [&*stored, &uncopied].concat();
        let end = cutoff.changelog_end(window, &all);
        let ids = |roots: &[&Root]| roots.iter().map(|root| root.snapshot.id).collect::<Vec<_>>().into_iter();
        self.changelog_end = ids(&all).any(|id| id < end).then_some(end);
        self.latest_changelog = ids(&all).max();
        self.new_changelogs = ids(&uncopied).filter(|id| *id >= end).collect();
        self.old_changelogs = ids(&stored).filter(|id| *id < end).collect();
    }
}
