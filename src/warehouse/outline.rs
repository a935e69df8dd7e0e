//! The listings that show whether a table has changed: a few requests, whatever its size.

use crate::error::Result;
use crate::history::branch_names;
use crate::io::{Entry, Io};
use crate::spec::paths::{
    self, BRANCH_FOLDER, CHANGELOG_FOLDER, CONSUMER_FOLDER, SCHEMA_FOLDER, SNAPSHOT_FOLDER, TAG_FOLDER,
};

pub(super) struct Outline {
    /// What the table's own folder holds.
    pub(super) top: Vec<Entry>,
    /// `main` first.
    pub(super) branches: Vec<BranchOutline>,
}

/// What each of a branch's folders holds.
pub(super) struct BranchOutline {
    pub(super) io: Io,
    pub(super) snapshots: Vec<Entry>,
    pub(super) schemas: Vec<Entry>,
    pub(super) tags: Vec<Entry>,
    pub(super) consumers: Vec<Entry>,
    /// That folder is not listed, since it changes only with the snapshots.
    pub(super) may_have_changelogs: bool,
}

impl Outline {
    pub(super) async fn read(io: &Io, top: Vec<Entry>) -> Result<Self> {
        let holds = |name: &str| top.iter().any(|entry| entry.name == name);
        let mut branches = vec![BranchOutline::read(io.clone(), &holds).await?];
        if holds(BRANCH_FOLDER) {
            for name in branch_names(io).await? {
                branches.push(BranchOutline::read(io.on_branch(&name)?, &|_| true).await?);
            }
        }
        // A branch that has been dropped may leave its empty folders behind.
        branches.retain(|branch| branch.io.branch().is_none() || !branch.schemas.is_empty());
        Ok(Self { top, branches })
    }

    pub(super) fn holds(&self, name: &str) -> bool {
        self.top.iter().any(|entry| entry.name == name)
    }
}

impl BranchOutline {
    async fn read(io: Io, may_hold: &dyn Fn(&str) -> bool) -> Result<Self> {
        let mut listings: [Vec<Entry>; 4] = Default::default();
        // Snapshots come before schemas, so that the newest schema is at least as new as any file.
        for (listing, folder) in listings.iter_mut().zip([SNAPSHOT_FOLDER, SCHEMA_FOLDER, TAG_FOLDER, CONSUMER_FOLDER])
        {
            if may_hold(folder) {
                *listing = io.list(folder).await?;
            }
        }
        let [snapshots, schemas, tags, consumers] = listings;
        Ok(Self { io, snapshots, schemas, tags, consumers, may_have_changelogs: may_hold(CHANGELOG_FOLDER) })
    }

    pub(super) fn snapshot_ids(&self) -> impl Iterator<Item = i64> {
        self.snapshots.iter().filter_map(|entry| paths::id_in_name(SNAPSHOT_FOLDER, &entry.name))
    }

    pub(super) fn schema_ids(&self) -> impl Iterator<Item = i64> {
        self.schemas.iter().filter_map(|entry| paths::id_in_name(SCHEMA_FOLDER, &entry.name))
    }

    /// Whether an expiry has been cut off, or is under way.
    pub(super) fn has_journal(&self) -> bool {
        self.snapshots.iter().any(|entry| entry.name.starts_with(paths::JOURNAL_PREFIX))
    }
}
