//! Finds everything in a table's store that holds a copy of the rows.

use super::folded::shows_folded_row;
use super::inspection::Inspection;
use super::orphans::{self, Orphan};
use crate::collections::{Map, Set};
use crate::error::{Result, error};
use crate::history::{Branch, Code, Manifests, Root, RootKind, tag_path};
use crate::io::compiled_once;
use crate::io::out_of_line;
use crate::maintain::with_branches;
use crate::spec::paths::{self, MAIN_BRANCH};

#[derive(Default)]
pub(super) struct Holders {
    /// Data files, changelogs, manifests and statistics that some version names.
    pub(super) files: u64,
    /// How many of the branch's snapshots and long-lived changelogs must expire.
    pub(super) snapshots: u64,
    pub(super) changelogs: u64,
    /// The one after the last snapshot or changelog that holds a copy; `None` if none does.
    pub(super) first_clean_snapshot: Option<i64>,
    pub(super) newest_snapshot: Option<i64>,
    pub(super) newest_holds: bool,
    pub(super) tags: Vec<String>,
    pub(super) branches: Vec<String>,
    pub(super) consumers: Vec<String>,
    pub(super) orphans: Vec<Orphan>,
}

/// The files that some version of some branch names.
#[derive(Default)]
struct Named {
    names: Set<String>,
    /// Whether each manifest, and each file of statistics, holds a copy or names a file that does.
    verdicts: Map<String, bool>,
}

impl Holders {
    #[compiled_once(?Send)]
    pub(super) async fn find(inspection: &Inspection<'_>) -> Result<Self> {
        let io = inspection.editor.io;
        // Listed first, so that whatever is committed meanwhile is seen to be named.
        let stored = orphans::stored_files(io, &inspection.table.schema).await?;
        let search = async |branches: &[Branch]| {
            let mut holders = Self::default();
            let mut named = Named::default();
            for (index, branch) in branches.iter().enumerate() {
                let roots = out_of_line(named.roots_with_copies(inspection, branch)).await?;
                if index == 0 {
                    holders.take_own(branch, &roots);
                } else if !roots.is_empty() {
                    holders.branches.push(branch.io.branch().unwrap_or(MAIN_BRANCH).into());
                }
            }
            holders.files =
                named.verdicts.values().filter(|holds| **holds).count() as u64 + inspection.holders_among(&named.names);
            Ok((holders, named.names))
        };
        let (branches, (mut holders, names)) = with_branches(io, inspection.editor.dry_run, search).await?;
        holders.orphans = out_of_line(orphans::with_copies(inspection, &branches, stored, &names)).await?;
        Ok(holders)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.first_clean_snapshot.is_none()
            && self.tags.is_empty()
            && self.branches.is_empty()
            && self.orphans.is_empty()
    }

    fn take_own(&mut self, branch: &Branch, holding: &[&Root]) {
        let (tags, others): (Vec<&Root>, Vec<&Root>) = holding.iter().partition(|root| root.kind == RootKind::Tag);
        let prefix = tag_path(&branch.io, "");
        self.tags = tags.iter().filter_map(|root| root.path.strip_prefix(&prefix)).map(Into::into).collect();
        self.newest_snapshot = branch.snapshot_ids.last().copied();
        let Some(last) = others.iter().map(|root| root.snapshot.id).max() else { return };
        self.first_clean_snapshot = Some(last + 1);
        self.newest_holds = Some(last) >= self.newest_snapshot;
        self.snapshots = branch.snapshot_ids.iter().chain(&branch.strays).filter(|id| **id <= last).count() as u64;
        self.changelogs = branch.roots_of(RootKind::Changelog).count() as u64;
        self.consumers =
            branch.consumers.iter().filter(|(_, next)| *next <= last).map(|(name, _)| name.clone()).collect();
    }
}

impl Named {
    async fn roots_with_copies<'b>(
        &mut self,
        inspection: &Inspection<'_>,
        branch: &'b Branch,
    ) -> Result<Vec<&'b Root>> {
        let roots = Vec::from_iter(&branch.roots);
        let mut holding = Vec::new();
        let mut manifests = Manifests::default();
        let view = inspection.view_of(branch);
        view.folders.ensure_found()?;
        for window in roots.chunks(Manifests::ROOTS_AT_ONCE) {
            manifests.load(&branch.io, window).await?;
            for &root in window {
                let contents = manifests.contents(root);
                let mut holds = false;
                for list in [&contents.base, &contents.delta].into_iter().chain(&contents.changelog) {
                    // What is missing holds nothing, and expiry has removed parts of some roots.
                    if let Some(fault) = list.faults.iter().find(|fault| fault.code != Code::FileMissing) {
                        return Err(error!(Corrupt, "{}", fault.message).in_file(&fault.file));
                    }
                    self.names.insert(paths::file_name(&list.path).into());
                    for manifest in list.readable() {
                        if !self.verdicts.contains_key(&manifest.path) {
                            let files = manifest
                                .entries
                                .iter()
                                .flat_map(|entry| entry.file.extra_files.iter().chain([&entry.file.file_name]));
                            self.names.extend(files.cloned().chain([paths::file_name(&manifest.path).into()]));
                            let verdict = out_of_line(inspection.entries_hold(&view, &manifest.entries)).await?;
                            self.verdicts.insert(manifest.path.clone(), verdict);
                        }
                        holds |= self.verdicts[&manifest.path];
                    }
                }
                let indexes = contents.indexes.unwrap_or_default();
                // A global index holds values, and is not searched.
                holds |= indexes
                    .iter()
                    .any(|entry| entry.file.global_index.is_some() || inspection.is_erased_partition(&entry.partition));
                self.names.extend(
                    indexes.iter().map(|entry| &entry.file.file_name).chain(&root.snapshot.index_manifest).cloned(),
                );
                if let Some(name) = &root.snapshot.statistics {
                    let path = paths::statistics(name);
                    if self.names.insert(name.clone()) {
                        self.verdicts.insert(path.clone(), inspection.statistics_hold(&path).await?);
                    }
                    holds |= self.verdicts[&path];
                }
                if !holds && matches!(root.kind, RootKind::Snapshot | RootKind::Tag) {
                    holds = shows_folded_row(inspection, &branch.io, &view, &root.snapshot).await?;
                }
                holding.extend(holds.then_some(root));
            }
        }
        inspection.remember_named(&self.names);
        Ok(holding)
    }
}
