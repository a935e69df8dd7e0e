//! Moves a replay from one snapshot to another, reading only the manifests in which they differ.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use super::Manifest;
use crate::collections::Map;
use crate::spec::binary_row::BinaryRow;
use crate::spec::manifest::{DataFileMeta, FileKind, ManifestEntry};
use crate::table::replay::{Replay, Tally};

/// A partition, and a bucket's number in it.
pub(crate) type BucketId = (BinaryRow, i32);

/// An entry of a shared manifest. Two are equal if they concern the same file at the same level.
#[derive(Clone)]
pub(crate) struct EntryRef {
    pub(crate) manifest: Rc<Manifest>,
    index: usize,
}

/// Manifests by path, each with the number of times that a snapshot lists it.
type Listed = Map<String, (Rc<Manifest>, usize)>;

/// The files of every bucket, as some list of manifests leaves them.
#[derive(Default)]
pub(crate) struct ReplayCursor {
    applied: Listed,
    buckets: Map<BucketId, Replay<EntryRef>>,
}

impl ReplayCursor {
    /// Moves to the state that these manifests give. Returns the files that the move touched, and whether each was
    /// live before.
    pub(crate) fn move_to(&mut self, manifests: &[&Rc<Manifest>]) -> Map<EntryRef, bool> {
        let mut wanted = Listed::default();
        for &manifest in manifests {
            wanted.entry(manifest.path.clone()).or_insert_with(|| (manifest.clone(), 0)).1 += 1;
        }
        let mut touched = Map::default();
        let mut undid_repeated_add = false;
        for entry in surplus(&self.applied, &wanted).into_iter().flat_map(entries_of) {
            let before = self.buckets.entry(entry.bucket_id()).or_default().undo(entry.kind, entry.clone());
            undid_repeated_add |= entry.kind == FileKind::Add && before.adds > 1;
            touched.entry(entry).or_insert(before.is_live());
        }
        for entry in surplus(&wanted, &self.applied).into_iter().flat_map(entries_of) {
            let before = self.buckets.entry(entry.bucket_id()).or_default().apply(entry.kind, entry.clone());
            touched.entry(entry).or_insert(before.is_live());
        }
        self.applied = wanted;
        // A replay remembers only a file's last ADD, which may be the one that has just been undone.
        if undid_repeated_add {
            *self = Self::default();
            self.move_to(manifests);
        }
        touched
    }

    /// The entry that adds this file, if readers see it.
    pub(crate) fn live(&self, entry: &EntryRef) -> Option<&EntryRef> {
        self.get(entry).filter(|(_, tally)| tally.is_live()).map(|(added, _)| added)
    }

    /// The entry that adds this file, if it must stay in storage.
    pub(crate) fn retained(&self, entry: &EntryRef) -> Option<&EntryRef> {
        self.get(entry).filter(|(_, tally)| tally.is_retained()).map(|(added, _)| added)
    }

    /// Some of these may hold no file any more.
    pub(crate) fn buckets(&self) -> impl Iterator<Item = &BucketId> {
        self.buckets.keys()
    }

    /// Every file of the bucket that an entry names, deleted ones included.
    pub(crate) fn files_in(&self, bucket: &BucketId) -> impl Iterator<Item = (&EntryRef, Tally)> + use<'_> {
        self.buckets.get(bucket).into_iter().flat_map(Replay::files)
    }

    pub(crate) fn live_in(&self, bucket: &BucketId) -> impl Iterator<Item = &EntryRef> + use<'_> {
        self.files_in(bucket).filter(|(_, tally)| tally.is_live()).map(|(entry, _)| entry)
    }

    fn get(&self, entry: &EntryRef) -> Option<(&EntryRef, Tally)> {
        self.buckets.get(&entry.bucket_id())?.get(entry)
    }
}

/// The manifests that `listed` has more often than `other`, each as many times more.
fn surplus<'a>(listed: &'a Listed, other: &Listed) -> Vec<&'a Rc<Manifest>> {
    let mut manifests = Vec::new();
    for (path, (manifest, times)) in listed {
        let other_times = other.get(path).map_or(0, |(_, times)| *times);
        manifests.extend(std::iter::repeat_n(manifest, times.saturating_sub(other_times)));
    }
    manifests
}

fn entries_of(manifest: &Rc<Manifest>) -> impl Iterator<Item = EntryRef> {
    (0..manifest.entries.len()).map(|index| EntryRef { manifest: manifest.clone(), index })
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

impl AsRef<DataFileMeta> for EntryRef {
    fn as_ref(&self) -> &DataFileMeta {
        &self.file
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
