//! Finds the files that only expiring snapshots, tags and changelogs need.

use super::branches::{ensure_understood, survey_all};
use super::expiry::{Expiry, Scope};
use super::journal;
use super::needs::{NeededFiles, Reach};
use crate::collections::{Arranged, Set};
use crate::error::Result;
use crate::history::{Branch, Root, RootKind, Sizes};
use crate::io::{Io, join};
use crate::note::{Note, NoteCode};
use crate::spec::manifest::FileKind;
use crate::spec::paths;
use crate::table::horizon::Horizon;
use crate::table::load::load_delta;

#[derive(Default)]
pub(super) struct Garbage {
    pub(super) paths: Vec<String>,
    /// The journals to remove at the end: this run's, and those of interrupted runs that it finishes.
    pub(super) journals: Vec<String>,
    pub(super) notes: Vec<Note>,
}

/// What expiring all that the options of `io`'s branch let go would free.
pub(crate) async fn reclaimable_bytes(io: &Io) -> Result<u64> {
    let branches = survey_all(io).await?;
    branches.iter().try_for_each(ensure_understood)?;
    let expiry = Expiry::decide(&branches[0], Scope::UPKEEP, &Horizon::at(io.now_millis())).await?;
    Ok(Garbage::find(&branches, &expiry).await?.measure(io, &expiry).await?.1)
}

impl Garbage {
    /// `expiry` is that of the first branch.
    pub(super) async fn find(branches: &[Branch], expiry: &Expiry) -> Result<Self> {
        let branch = &branches[0];
        let mut garbage = Self::default();
        if branch.schema().is_none() || branch.snapshot_ids.is_empty() {
            return Ok(garbage);
        }
        let going: Set<String> = expiry.root_paths(&branch.io).into_iter().collect();
        let (old, mut kept): (Vec<&Root>, Vec<&Root>) =
            branch.roots.iter().partition(|root| going.contains(&root.path));
        let mut dropped = expiry.collected_snapshots(branch);
        let oldest_dropped = dropped.first().copied();
        let new = new_roots(branch, expiry);
        dropped.extend(old.iter().filter(|root| !expiry.is_expired_snapshot(root)));
        kept.extend(&new);

        let mut candidates = NeededFiles::default();
        let mut needs = NeededFiles::default();
        let keeps_strays = branch.strays.iter().any(|id| expiry.snapshots.binary_search(id).is_err());
        for (path, journal) in journal::read_all(branch).await? {
            let Some(journal) = journal else {
                let text = format!(
                    "{} is damaged. It stays, since it may stand for files that a repeated commit would add again.",
                    branch.io.locate(&path)
                );
                garbage.notes.push(Note::new(NoteCode::JournalDamaged, text));
                continue;
            };
            candidates.paths.extend(journal.paths);
            garbage.journals.extend((journal.keeps <= expiry.end && !keeps_strays).then_some(path));
        }
        candidates.add(branch, &dropped, Reach::Live).await?;
        // An expiry that had no journal may have been cut off before it came to these.
        if let Some(root) = oldest_dropped {
            candidates.paths.extend(replaced_files(branch, root).await?.paths);
        }
        needs.add(branch, &kept, Reach::Live).await?;
        for other in &branches[1..] {
            needs.add(other, &other.roots.iter().collect::<Vec<_>>(), Reach::Live).await?;
        }
        let needed = needs.names();
        garbage.paths =
            candidates.paths.into_iter().filter(|path| !needed.contains(paths::file_name(path))).arranged().collect();
        Ok(garbage)
    }

    /// Leaves out what is gone already. Gives the paths of all that the expiry removes, and their size.
    pub(super) async fn measure(&mut self, io: &Io, expiry: &Expiry) -> Result<(Vec<String>, u64)> {
        let mut roots = expiry.root_paths(io);
        let (of_roots, of_files) = join(retain_present(io, &mut roots), retain_present(io, &mut self.paths)).await;
        let bytes = of_roots? + of_files?;
        roots.extend_from_slice(&self.paths);
        Ok((roots, bytes))
    }
}

/// Leaves out the files that are gone, and gives the size of the others. It fails for one that no store can reach.
pub(super) async fn retain_present(io: &Io, paths: &mut Vec<String>) -> Result<u64> {
    let mut sizes = Sizes::default();
    sizes.fetch(io, &paths.iter().map(String::as_str).collect::<Vec<_>>()).await?;
    let bytes = paths.iter().map(|path| Ok(sizes.of(path)?.unwrap_or(0))).sum::<Result<u64>>()?;
    paths.retain(|path| matches!(sizes.of(path), Ok(Some(_))));
    Ok(bytes)
}

/// The changelogs and tags that the expiry makes of its snapshots.
fn new_roots(branch: &Branch, expiry: &Expiry) -> Vec<Root> {
    let mut roots = Vec::new();
    for root in branch.roots.iter().filter(|root| expiry.is_expired_snapshot(root)) {
        let id = root.snapshot.id;
        let is_tagged = expiry.tags.missing.iter().any(|(_, tag)| tag.id == id);
        roots.extend(
            expiry.new_changelogs.binary_search(&id).ok().map(|_| Root { kind: RootKind::Changelog, ..root.clone() }),
        );
        roots.extend(is_tagged.then(|| Root { kind: RootKind::Tag, ..root.clone() }));
    }
    roots
}

/// The files that a snapshot's own commit deleted.
pub(super) async fn replaced_files(branch: &Branch, root: &Root) -> Result<NeededFiles> {
    let mut replaced = NeededFiles::default();
    let Some(layout) = branch.layout() else { return Ok(replaced) };
    for entry in load_delta(&branch.io, &root.snapshot).await?.filter(|entry| entry.kind == FileKind::Delete) {
        replaced.add_file(&layout, &entry)?;
    }
    Ok(replaced)
}
