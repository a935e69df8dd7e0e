//! Checks a branch's metadata, root after root. What one root shares with the last is not checked again.

use super::advice::{DraftAdvice, advise};
use super::bucket::BucketCheck;
use super::counter::RootCounter;
use super::entries::{self, Expected};
use super::options::option_fault;
use super::remedies::{LOST_CHANGES, LOST_DATA, LOST_FILE_INDEX, LOST_INDEX, LOST_STATISTICS};
use super::report::Findings;
use crate::collections::{Map, Set};
use crate::error::Result;
use crate::history::{
    Branch, BucketId, Code, Contents, EntryRef, Fault, List, Manifests, ReplayCursor, Root, RootKind, Sizes, fault,
};
use crate::io::compiled_once;
use crate::spec::index_manifest::{DELETION_VECTORS, IndexEntry};
use crate::spec::manifest::FileKind;
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::paths;
use crate::table::layout::Layout;

pub(super) struct MetadataCheck<'a> {
    branch: &'a Branch,
    sizes: &'a mut Sizes,
    replay: ReplayCursor,
    /// The snapshot that `replay` holds, if all of its manifests could be read.
    replayed: Option<i64>,
    indexes: Map<BucketId, Vec<IndexEntry>>,
    /// The faults of each live file that has any.
    file_faults: Map<EntryRef, Vec<Fault>>,
    /// The faults of each bucket that has any.
    bucket_faults: Map<BucketId, Vec<Fault>>,
    records: Map<BucketId, u64>,
    /// The result of checking each of the last root's manifests against the ranges in its list.
    ranges: Map<String, (ManifestFileMeta, Option<Fault>)>,
    pub(super) advice: Vec<DraftAdvice>,
}

impl<'a> MetadataCheck<'a> {
    pub(super) fn new(branch: &'a Branch, sizes: &'a mut Sizes) -> Self {
        Self {
            branch,
            sizes,
            replay: ReplayCursor::default(),
            replayed: None,
            indexes: Map::default(),
            file_faults: Map::default(),
            bucket_faults: Map::default(),
            records: Map::default(),
            ranges: Map::default(),
            advice: Vec::new(),
        }
    }

    /// Returns the undamaged roots, oldest first.
    #[compiled_once(?Send)]
    pub(super) async fn check_all(
        &mut self,
        findings: &mut Findings,
        counter: &mut RootCounter<'_>,
    ) -> Result<Vec<&'a Root>> {
        let branch = self.branch;
        findings.checked.branches += 1;
        branch.faults.iter().for_each(|(root, fault)| findings.add(root.as_deref(), fault));
        option_fault(branch)?.iter().for_each(|fault| findings.add(None, fault));
        let Some(layout) = branch.layout() else { return Ok(Vec::new()) };
        layout.ensure_folders_known()?;
        let roots: Vec<&Root> = branch.roots.iter().collect();
        let newest = branch.roots_of(RootKind::Snapshot).next_back().or(roots.last().copied());
        let mut manifests = Manifests::default();
        let mut whole = Vec::new();
        counter.add_found(roots.len());
        for window in roots.chunks(Manifests::ROOTS_AT_ONCE) {
            manifests.load(&branch.io, window).await?;
            for &root in window {
                let mut faults = self.check(&layout, root, &manifests.contents(root)).await?;
                if newest.is_some_and(|newest| newest.path == root.path) && self.replayed.is_some() {
                    self.advice = advise(&layout, &self.replay, &self.indexes);
                    faults.extend(self.mixed_bucket_counts(&layout));
                }
                faults.iter().for_each(|fault| findings.add(Some(&root.path), fault));
                whole.extend(faults.iter().all(|fault| !fault.code.damages_snapshot()).then_some(root));
                findings.checked.snapshots += u64::from(matches!(root.kind, RootKind::Snapshot | RootKind::Stray));
                findings.checked.tags += u64::from(root.kind == RootKind::Tag);
            }
            counter.add_checked(window.len());
        }
        Ok(whole)
    }

    pub(super) async fn check(
        &mut self,
        layout: &Layout<'_>,
        root: &Root,
        contents: &Contents<'_>,
    ) -> Result<Vec<Fault>> {
        let mut faults = Vec::new();
        // A tag does not keep its snapshot's changelog.
        if let Some(list) = contents.changelog.as_ref().filter(|_| root.kind != RootKind::Tag) {
            faults = self.check_changelog(layout, root, list).await?;
        }
        if root.kind == RootKind::Changelog {
            return Ok(faults);
        }
        let snapshot = &root.snapshot;
        if !self.branch.schemas.contains_key(&snapshot.schema_id) {
            faults.push(entries::unread_schema(self.branch, snapshot.schema_id));
        }
        let Contents { base, delta, indexes, .. } = contents;
        let is_complete = base.faults.is_empty() && delta.faults.is_empty();
        faults.extend(base.faults.iter().chain(&delta.faults).chain(indexes.as_ref().err()).cloned());
        // Java's expiry applies a commit's deletions when it drops the snapshot before.
        if root.kind == RootKind::Snapshot && self.branch.snapshot_ids.first() != Some(&snapshot.id) {
            faults.extend(entries::misordered_move(delta));
        }
        self.check_ranges(layout, [base, delta], &mut faults);

        let mut touched = Set::default();
        if is_complete && self.replayed == Some(snapshot.id - 1) {
            let moved = self.replay.move_to(&base.readable().collect::<Vec<_>>());
            let mut changed = moved.iter().filter(|(entry, was_live)| self.replay.live(entry).is_some() != **was_live);
            if let Some((entry, _)) = changed.next() {
                let name = &entry.file.file_name;
                let before = snapshot.id - 1;
                faults.push(fault!(ChainBroken, &root.path, "its base and snapshot {before} disagree on {name}"));
            }
            touched.extend(moved.into_keys());
        }
        touched.extend(self.replay.move_to(&contents.certain_manifests()).into_keys());
        self.replayed = is_complete.then_some(snapshot.id);
        self.check_files(layout, &touched).await?;
        let indexes = indexes.as_ref().map_or(&[][..], |indexes| indexes);
        self.check_buckets(layout, &touched, indexes);
        let of_buckets = self.bucket_faults.values().flatten();
        let is_certain =
            |fault: &&Fault| is_complete || !matches!(fault.code, Code::DeleteWithoutAdd | Code::VectorStale);
        faults.extend(self.file_faults.values().flatten().chain(of_buckets.filter(is_certain)).cloned());

        let statistics = Vec::from_iter(snapshot.statistics.iter().map(|name| (paths::statistics(name), None)));
        faults.extend(self.absent(&statistics).await?.into_iter().map(|fault| fault.with_last_resort(LOST_STATISTICS)));
        let mut vectors = Vec::new();
        let mut derived = Vec::new();
        for index in indexes {
            let expected = if index.file.index_type == DELETION_VECTORS { &mut vectors } else { &mut derived };
            match layout.index_path(index) {
                Ok(path) => expected.push((path, Some(index.file.file_size))),
                Err(cause) => faults.push(Fault::of_error(Code::EntryInvalid, &root.path, cause)?),
            }
        }
        faults.extend(self.absent(&vectors).await?);
        faults.extend(self.absent(&derived).await?.into_iter().map(|fault| fault.with_last_resort(LOST_INDEX)));
        if is_complete {
            faults.extend(self.miscounted(root, contents));
        }
        Ok(faults)
    }

    async fn absent(&mut self, expected: &[Expected]) -> Result<Vec<Fault>> {
        self.sizes.fetch(&self.branch.io, &expected.iter().map(|(path, _)| &**path).collect::<Vec<_>>()).await?;
        Ok(expected.iter().filter_map(|(path, size)| self.sizes.fault(path, *size)).collect())
    }

    async fn check_changelog(&mut self, layout: &Layout<'_>, root: &Root, list: &List<'_>) -> Result<Vec<Fault>> {
        let mut faults = list.faults.clone();
        let mut expected = Vec::new();
        for entry in list.entries() {
            match layout.directory(&entry.partition, entry.bucket) {
                Ok(folder) => expected.push((entry.file.path_in(&folder), Some(entry.file.file_size))),
                Err(cause) => faults.push(Fault::of_error(Code::EntryInvalid, &list.path, cause)?),
            }
        }
        faults.extend(self.absent(&expected).await?);
        for fault in faults.iter_mut().filter(|fault| root.may_be_forked && fault.code == Code::FileMissing) {
            *fault = fault!(ChangelogGone, &fault.file, "it is missing; another branch's expiry may have removed it");
        }
        Ok(faults.into_iter().map(|fault| fault.with_last_resort(LOST_CHANGES)).collect())
    }

    fn check_ranges(&mut self, layout: &Layout, lists: [&List; 2], faults: &mut Vec<Fault>) {
        let mut known = std::mem::take(&mut self.ranges);
        for &(meta, manifest) in lists.iter().flat_map(|list| &list.manifests) {
            let Some(manifest) = manifest else { continue };
            let same = known.remove(&meta.file_name).filter(|(checked, _)| checked == meta);
            let checked = same.unwrap_or_else(|| (meta.clone(), entries::outside_ranges(layout, meta, manifest)));
            faults.extend(checked.1.clone());
            self.ranges.insert(meta.file_name.clone(), checked);
        }
    }

    async fn check_files(&mut self, layout: &Layout<'_>, touched: &Set<EntryRef>) -> Result<()> {
        const FILES_AT_ONCE: usize = 4096;
        self.file_faults.retain(|entry, _| !touched.contains(entry));
        let live: Vec<EntryRef> = touched.iter().filter_map(|entry| self.replay.live(entry)).cloned().collect();
        for some in live.chunks(FILES_AT_ONCE) {
            let inspect = |entry: &EntryRef| entries::inspect(self.branch, layout, &entry.manifest.path, entry);
            let inspected = some.iter().map(inspect).collect::<Result<Vec<_>>>()?;
            let paths = inspected.iter().flat_map(|(_, expected)| expected).map(|(path, _)| &**path);
            self.sizes.fetch(&self.branch.io, &paths.collect::<Vec<_>>()).await?;
            for (entry, (mut faults, expected)) in some.iter().zip(inspected) {
                // The data file comes before its extra files.
                let last_resorts = std::iter::once(LOST_DATA).chain(std::iter::repeat(LOST_FILE_INDEX));
                for ((path, size), last_resort) in expected.iter().zip(last_resorts) {
                    faults.extend(self.sizes.fault(path, *size).map(|fault| fault.with_last_resort(last_resort)));
                }
                self.file_faults.extend((!faults.is_empty()).then(|| (entry.clone(), faults)));
            }
            self.branch.io.checkpoint().await?;
        }
        Ok(())
    }

    fn check_buckets(&mut self, layout: &Layout, touched: &Set<EntryRef>, indexes: &[IndexEntry]) {
        let mut by_bucket: Map<BucketId, Vec<IndexEntry>> = Map::default();
        for index in indexes {
            by_bucket.entry((index.partition.clone(), index.bucket)).or_default().push(index.clone());
        }
        let before = std::mem::replace(&mut self.indexes, by_bucket);
        let reindexed = before.keys().chain(self.indexes.keys()).filter(|id| before.get(id) != self.indexes.get(id));
        let changed: Set<BucketId> = touched.iter().map(EntryRef::bucket_id).chain(reindexed.cloned()).collect();
        for id in changed {
            let indexes = self.indexes.get(&id).map_or(&[][..], Vec::as_slice);
            let (faults, records) = BucketCheck::run(layout, &self.replay, &id, indexes);
            self.bucket_faults.remove(&id);
            self.bucket_faults.extend((!faults.is_empty()).then(|| (id.clone(), faults)));
            self.records.insert(id, records);
        }
    }

    fn miscounted(&self, root: &Root, Contents { delta, changelog, .. }: &Contents) -> Option<Fault> {
        let snapshot = &root.snapshot;
        let rows = |list: &List, kind| {
            let of_kind = list.entries().filter(|entry| entry.kind == kind);
            of_kind.map(|entry| i128::from(entry.file.row_count)).sum::<i128>()
        };
        let added = rows(delta, FileKind::Add);
        let deleted = rows(delta, FileKind::Delete);
        let total: i128 = self.records.values().map(|records| i128::from(*records)).sum();
        let changes = changelog.as_ref().filter(|list| list.faults.is_empty()).map(|list| rows(list, FileKind::Add));
        let counts = [
            ("totalRecordCount", snapshot.total_record_count, Some(total)),
            ("deltaRecordCount", snapshot.delta_record_count, Some(added - deleted)),
            ("changelogRecordCount", snapshot.others.get("changelogRecordCount").and_then(|n| n.as_i64()), changes),
        ];
        counts.into_iter().find_map(|(key, stated, counted)| {
            let (stated, counted) = stated.zip(counted).filter(|(stated, counted)| i128::from(*stated) != *counted)?;
            Some(fault!(RecordCount, &root.path, "its {key} is {stated}, but its manifests give {counted}"))
        })
    }

    fn mixed_bucket_counts(&self, layout: &Layout) -> Vec<Fault> {
        let mut counts = Map::default();
        let mut faults = Vec::new();
        for id in self.replay.buckets() {
            let mut totals = self.replay.live_in(id).map(|entry| entry.total_buckets).filter(|total| *total > 0);
            let first =
                totals.find_map(|total| Some([*counts.entry(&id.0).or_insert(total), total]).filter(|[a, b]| a != b));
            if let (Some([one, other]), Ok(folder)) = (first, layout.directory(&id.0, id.1)) {
                faults.push(fault!(BucketCount, &folder, "its partition has files for {one} and for {other} buckets"));
            }
        }
        faults
    }
}
