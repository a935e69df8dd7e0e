//! Finds the files that snapshots, tags and changelogs need.

use super::Names;
use super::branches::refusal;
use crate::collections::Set;
use crate::error::{Result, error};
use crate::history::{Branch, Code, Contents, List, Manifests, ReplayCursor, Root, RootKind};
use crate::spec::manifest::{ManifestEntry, SOURCE_COMPACT};
use crate::spec::paths;
use crate::table::layout::Layout;

#[derive(Default)]
pub(super) struct NeededFiles {
    pub(super) paths: Set<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// What a reader needs.
    Live,
    /// All that is named, deleted files included, as in Java's removal of orphans.
    Named,
}

struct Collector<'a> {
    needs: &'a mut NeededFiles,
    branch: &'a Branch,
    layout: Layout<'a>,
    reach: Reach,
    /// The first replays snapshots and tags. Changelogs need only some of the live files, so they have the second.
    replays: [ReplayCursor; 2],
    /// Manifests whose entries have all been added.
    taken: Set<String>,
}

impl NeededFiles {
    /// Fails if any of the roots' metadata cannot be read.
    pub(super) async fn add(&mut self, branch: &Branch, roots: &[&Root], reach: Reach) -> Result<()> {
        if roots.is_empty() {
            return Ok(());
        }
        let layout = branch.layout().ok_or_else(|| error!(Internal, "a branch has no schema"))?;
        // `clean` compares only file names, so it need not know the partitions' folders.
        if reach == Reach::Live {
            branch.folders.ensure_found()?;
        }
        let replays = Default::default();
        let taken = Set::default();
        let mut collector = Collector { needs: self, branch, layout, reach, replays, taken };
        let mut manifests = Manifests::default();
        for window in roots.chunks(Manifests::ROOTS_AT_ONCE) {
            manifests.load(&branch.io, window).await?;
            for root in window {
                collector.add_root(root, &manifests.contents(root)).map_err(|cause| cause.in_file(&root.path))?;
            }
        }
        Ok(())
    }

    pub(super) fn add_file(&mut self, layout: &Layout, entry: &ManifestEntry) -> Result<()> {
        self.paths.extend(layout.paths(&entry.partition, entry.bucket, &entry.file)?);
        Ok(())
    }

    pub(super) fn names(&self) -> Names {
        self.paths.iter().map(|path| paths::file_name(path).into()).collect()
    }
}

impl Collector<'_> {
    fn add_root(&mut self, root: &Root, contents: &Contents) -> Result<()> {
        let is_tag = root.kind == RootKind::Tag;
        let is_changelog = root.kind == RootKind::Changelog;
        // A stalled committer may have made it from a snapshot whose files an expiry has removed.
        let is_below_hint = root.kind == RootKind::Snapshot && Some(root.snapshot.id) < self.branch.earliest_hint;
        let is_expired = is_below_hint || root.kind == RootKind::Stray;
        let may_be_gone = is_changelog || is_expired;
        if let Some(list) = contents.changelog.as_ref().filter(|_| !is_tag || self.reach == Reach::Named) {
            self.add_list(list, is_tag || is_expired || root.may_be_forked)?;
            self.add_entries(list)?;
        }
        if is_changelog && self.reach == Reach::Live && self.produces_changelog(root) {
            return Ok(());
        }
        for list in [&contents.base, &contents.delta] {
            self.add_list(list, may_be_gone)?;
        }
        if self.reach == Reach::Named {
            self.add_entries(&contents.base)?;
            self.add_entries(&contents.delta)?;
        } else {
            self.add_live(contents, is_changelog)?;
        }
        if is_changelog && self.reach == Reach::Live {
            return Ok(());
        }
        let snapshot = &root.snapshot;
        self.needs.paths.extend(snapshot.index_manifest.iter().map(|name| paths::manifest(name)));
        self.needs.paths.extend(snapshot.statistics.iter().map(|name| paths::statistics(name)));
        let indexes = match &contents.indexes {
            Err(fault) if may_be_gone && fault.code == Code::FileMissing => &[][..],
            indexes => indexes.as_ref().map_err(refusal)?,
        };
        for index in indexes {
            self.needs.paths.insert(self.layout.index_path(index)?);
        }
        Ok(())
    }

    /// Without a producer, the files that commits append are the changelog.
    fn produces_changelog(&self, root: &Root) -> bool {
        let schemas = [Some(self.layout.schema), self.branch.schemas.get(&root.snapshot.schema_id)];
        schemas.into_iter().flatten().all(|schema| schema.config().has_changelog_files)
    }

    fn add_list(&mut self, list: &List, may_be_gone: bool) -> Result<()> {
        if let Some(fault) = list.faults.iter().find(|fault| !may_be_gone || fault.code != Code::FileMissing) {
            return Err(refusal(fault));
        }
        let metas = list.manifests.iter().map(|(meta, _)| meta);
        for name in metas.flat_map(|meta| std::iter::once(&meta.file_name).chain(meta.extra_files.iter().flatten())) {
            paths::ensure_plain_name(name).map_err(|cause| cause.in_file(&list.path))?;
            self.needs.paths.insert(paths::manifest(name));
        }
        self.needs.paths.insert(list.path.clone());
        Ok(())
    }

    fn add_entries(&mut self, list: &List) -> Result<()> {
        for manifest in list.readable() {
            if self.taken.insert(manifest.path.clone()) {
                manifest.entries.iter().try_for_each(|entry| self.needs.add_file(&self.layout, entry))?;
            }
        }
        Ok(())
    }

    fn add_live(&mut self, Contents { base, delta, .. }: &Contents, is_changelog: bool) -> Result<()> {
        let replay = &mut self.replays[usize::from(is_changelog)];
        let touched = replay.move_to(&base.readable().chain(delta.readable()).collect::<Vec<_>>());
        let live = touched.keys().filter_map(|entry| replay.retained(entry)).map(|entry| &**entry);
        // Java removes an appended file only with the changelog that deletes it.
        let deleted = delta.entries().filter(|_| is_changelog);
        let mut needed =
            live.chain(deleted).filter(|entry| !is_changelog || entry.file.file_source != Some(SOURCE_COMPACT));
        needed.try_for_each(|entry| self.needs.add_file(&self.layout, entry))
    }
}
