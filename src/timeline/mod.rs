//! Lists a branch's snapshots with what each commit changed, its tags, and the table's other branches.

mod report;
mod sums;

use serde::Deserialize;

pub use self::report::{BranchInfo, Changes, Contents, FileSums, History, SnapshotInfo};
use self::sums::{LiveSums, changes_in};
use crate::collections::Arrange;
use crate::collections::{Map, Set};
use crate::error::{Result, ensure};
use crate::history::{Branch, Manifests, Root, RootKind, branch_names, open, tag_path};
use crate::io::{Io, Phase};
use crate::note::{Note, NoteCode, messages_of};
use crate::spec::paths::MAIN_BRANCH;

/// How much of a history to list. By default, all.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct HistoryOptions {
    /// Only this many snapshots, the newest.
    limit: Option<u32>,
}

impl HistoryOptions {
    /// Only this many snapshots, the newest.
    pub fn limit(self, snapshots: u32) -> Self {
        Self { limit: Some(snapshots) }
    }
}

/// A snapshot, with the root that it is read from and all its tags.
struct Version<'a> {
    root: &'a Root,
    tags: Vec<String>,
}

pub(crate) async fn history(io: &Io, options: HistoryOptions) -> Result<History> {
    ensure!(options.limit != Some(0), InvalidInput, "the limit must be at least 1");
    open(io).await?;
    let branch = Branch::survey(io).await?;
    let versions = versions_of(&branch);
    let skipped = options.limit.map_or(0, |limit| versions.len().saturating_sub(limit as usize));
    let snapshots = describe(io, &versions[skipped..]).await?;
    let mut notes = Vec::new();
    let is_partial = |info: &SnapshotInfo| info.contents.is_none() || info.changes.is_none();
    if snapshots.iter().any(is_partial) || branch.faults.iter().any(|(root, _)| root.is_some()) {
        let text = "Some snapshots or tags cannot be read whole. validate lists the damage.";
        notes.push(Note::new(NoteCode::HistoryIncomplete, text));
    }
    if !branch.is_listed {
        notes.push(Note::new(NoteCode::StoreCannotList, "The store cannot list, so tags and branches are not shown."));
    }
    let branches = if branch.is_listed { other_branches(io, &versions).await? } else { Vec::new() };
    Ok(History { snapshots, branches, notes: messages_of(&notes), note_details: notes })
}

#[cfg(feature = "data")]
pub(crate) async fn branches(io: &Io) -> Result<Vec<BranchInfo>> {
    open(io).await?;
    other_branches(io, &versions_of(&Branch::survey(io).await?)).await
}

/// The versions of a branch, oldest first.
fn versions_of(branch: &Branch) -> Vec<Version<'_>> {
    // A catalog may know a newer snapshot than the files do.
    let unfiled = branch.roots_of(RootKind::Stray).filter(|root| Some(&root.snapshot.id) > branch.snapshot_ids.last());
    let mut versions: Vec<Version> =
        branch.current_snapshots().chain(unfiled).map(|root| Version { root, tags: Vec::new() }).collect();
    let mut places: Map<_, usize> = versions.iter().map(|version| version.root.identity()).zip(0..).collect();
    let prefix = tag_path(&branch.io, "");
    for root in branch.roots_of(RootKind::Tag) {
        let place = *places.entry(root.identity()).or_insert_with(|| {
            versions.push(Version { root, tags: Vec::new() });
            versions.len() - 1
        });
        versions[place].tags.extend(root.path.strip_prefix(&prefix).map(Into::into));
    }
    versions.arrange_by_key(|version| (version.root.snapshot.id, version.root.kind != RootKind::Tag));
    versions
}

async fn describe(io: &Io, versions: &[Version<'_>]) -> Result<Vec<SnapshotInfo>> {
    io.begin(Phase::History, versions.len() as u64);
    let mut manifests = Manifests::default();
    let mut live = LiveSums::default();
    let mut described = Vec::new();
    for some in versions.chunks(Manifests::ROOTS_AT_ONCE) {
        manifests.load(io, &some.iter().map(|version| version.root).collect::<Vec<_>>()).await?;
        for Version { root, tags } in some {
            let snapshot = &root.snapshot;
            let contents = manifests.contents(root);
            described.push(SnapshotInfo {
                snapshot: snapshot.id,
                schema_id: snapshot.schema_id,
                commit_kind: snapshot.commit_kind.clone(),
                commit_time_millis: snapshot.time_millis,
                commit_user: snapshot.commit_user.clone(),
                tags: tags.clone(),
                has_expired: root.kind == RootKind::Tag,
                contents: live.move_to(&contents),
                changes: changes_in(&contents.delta),
            });
        }
        io.advance(some.len());
    }
    Ok(described)
}

async fn other_branches(io: &Io, own: &[Version<'_>]) -> Result<Vec<BranchInfo>> {
    let own: Set<_> = own.iter().map(|version| version.root.identity()).collect();
    let names = std::iter::once(MAIN_BRANCH.to_owned()).chain(branch_names(io).await?);
    let mut branches = Vec::new();
    for name in names.filter(|name| name != io.branch().unwrap_or(MAIN_BRANCH)) {
        let other = Branch::survey(&io.on_branch(&name)?).await?;
        // A branch that has been dropped may leave its empty folders behind.
        if !other.schema_ids.is_empty() {
            let shared = other.roots.iter().rfind(|root| own.contains(&root.identity()));
            let shared_snapshot = shared.map(|root| root.snapshot.id);
            branches.push(BranchInfo { name, snapshot: other.snapshot_ids.last().copied(), shared_snapshot });
        }
    }
    Ok(branches)
}
