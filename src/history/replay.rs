//! Follows the live files from one snapshot to the next, at the cost of the manifests in which they differ.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use super::Manifest;
use crate::format::binary_row::BinaryRow;
use crate::format::manifest::{FileKind, ManifestEntry};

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
    applied: BTreeMap<String, (Rc<Manifest>, usize)>,
    /// Within a bucket, by file name first.
    pub(crate) buckets: BTreeMap<BucketId, BTreeMap<EntryRef, Slot>>,
}

impl Replay {
    /// Makes these the manifests. Returns the files that were touched, and whether each was live before.
    pub(crate) fn move_to(&mut self, manifests: &[&Rc<Manifest>]) -> BTreeMap<EntryRef, bool> {
        let mut wanted: BTreeMap<String, (Rc<Manifest>, usize)> = BTreeMap::new();
        for &manifest in manifests {
            wanted.entry(manifest.path.clone()).or_insert_with(|| (manifest.clone(), 0)).1 += 1;
        }
        let (applied, mut touched) = (std::mem::take(&mut self.applied), BTreeMap::new());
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

    pub(crate) fn slot(&self, entry: &EntryRef) -> Option<&Slot> {
        self.buckets.get(&entry.bucket_id())?.get(entry)
    }

    /// The entry that adds the file, if it is live.
    pub(crate) fn live(&self, entry: &EntryRef) -> Option<&EntryRef> {
        self.slot(entry)?.live()
    }

    pub(crate) fn live_in(&self, bucket: &BucketId) -> impl Iterator<Item = &EntryRef> + use<'_> {
        self.buckets.get(bucket).into_iter().flat_map(|slots| slots.values()).filter_map(Slot::live)
    }

    fn apply(&mut self, manifest: &Rc<Manifest>, is_added: bool, touched: &mut BTreeMap<EntryRef, bool>) {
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

impl Ord for EntryRef {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_file = self.file.identity().cmp(&other.file.identity());
        by_file.then_with(|| (&self.partition, self.bucket).cmp(&(&other.partition, other.bucket)))
    }
}

impl PartialOrd for EntryRef {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for EntryRef {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for EntryRef {}
