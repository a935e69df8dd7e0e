//! Follows the live files from one snapshot to the next, at the cost of the manifests in which they differ.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use super::Manifest;
use crate::collections::Map;
use crate::spec::binary_row::BinaryRow;
use crate::spec::manifest::{FileKind, ManifestEntry};

pub(crate) type BucketId = (BinaryRow, i32);

/// Two are equal if they concern the same file at the same level.
#[derive(Clone)]
pub(crate) struct EntryRef {
    pub(crate) manifest: Rc<Manifest>,
    index: usize,
}

/// The entries about one file at one level.
#[derive(Default)]
pub(crate) struct Slot {
    pub(crate) adds: Vec<EntryRef>,
    pub(crate) deletes: usize,
}

#[derive(Default)]
pub(crate) struct Replay {
    /// By path, with how often each is listed.
    applied: Map<String, (Rc<Manifest>, usize)>,
    pub(crate) buckets: Map<BucketId, Map<EntryRef, Slot>>,
}

impl Replay {
    /// Makes these the manifests. Returns the files that were touched, and whether each was live before.
    pub(crate) fn move_to(&mut self, manifests: &[&Rc<Manifest>]) -> Map<EntryRef, bool> {
        let mut wanted: Map<String, (Rc<Manifest>, usize)> = Map::default();
        for &manifest in manifests {
            wanted.entry(manifest.path.clone()).or_insert_with(|| (manifest.clone(), 0)).1 += 1;
        }
        let (applied, mut touched) = (std::mem::take(&mut self.applied), Map::default());
        for (from, to, is_added) in [(&applied, &wanted, false), (&wanted, &applied, true)] {
            for (path, (manifest, times)) in from {
                for _ in to.get(path).map_or(0, |(_, times)| *times)..*times {
                    self.apply(manifest, is_added, &mut touched);
                }
            }
        }
        self.applied = wanted;
        touched
    }

    /// The entry that adds the file, if it is live.
    pub(crate) fn live(&self, entry: &EntryRef) -> Option<&EntryRef> {
        self.buckets.get(&entry.bucket_id())?.get(entry)?.live()
    }

    pub(crate) fn live_in(&self, bucket: &BucketId) -> impl Iterator<Item = &EntryRef> + use<'_> {
        self.buckets.get(bucket).into_iter().flat_map(|slots| slots.values()).filter_map(Slot::live)
    }

    fn apply(&mut self, manifest: &Rc<Manifest>, is_added: bool, touched: &mut Map<EntryRef, bool>) {
        for index in 0..manifest.entries.len() {
            let entry = EntryRef { manifest: manifest.clone(), index };
            let slots = self.buckets.entry(entry.bucket_id()).or_default();
            let slot = slots.entry(entry.clone()).or_default();
            touched.entry(entry.clone()).or_insert(slot.live().is_some());
            match (entry.kind, is_added) {
                (FileKind::Add, true) => {
                    slot.adds.reserve_exact(1);
                    slot.adds.push(entry.clone());
                }
                (FileKind::Add, false) => {
                    let own = slot.adds.iter().position(|add| add.manifest.path == manifest.path);
                    drop(own.map(|at| slot.adds.remove(at)));
                }
                (FileKind::Delete, true) => slot.deletes += 1,
                (FileKind::Delete, false) => slot.deletes -= 1,
            }
            if slot.adds.is_empty() && slot.deletes == 0 {
                slots.remove(&entry);
            }
        }
    }
}

impl Slot {
    /// Java's scans never revive a deleted file, but its commits do, so one that is added again counts as live.
    pub(crate) fn live(&self) -> Option<&EntryRef> {
        self.adds.last().filter(|_| self.adds.len() > self.deletes)
    }
}

impl EntryRef {
    pub(crate) fn bucket_id(&self) -> BucketId {
        (self.partition.clone(), self.bucket)
    }
}

impl Deref for EntryRef {
    type Target = ManifestEntry;

    fn deref(&self) -> &ManifestEntry {
        &self.manifest.entries[self.index]
    }
}

impl Hash for EntryRef {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.file.file_name, &self.partition, self.bucket).hash(hasher);
    }
}

impl PartialEq for EntryRef {
    fn eq(&self, other: &Self) -> bool {
        (self.file.identity(), &self.partition, self.bucket) == (other.file.identity(), &other.partition, other.bucket)
    }
}

impl Eq for EntryRef {}
