//! Replays the manifest entries of one bucket, to tell which of its files are live.
//!
//! Loading a state replays each bucket once. A branch's history keeps a replay for each bucket, and moves from one
//! snapshot to the next by undoing and applying only the manifests in which they differ.

use std::hash::{Hash, Hasher};

use crate::collections::Map;
use crate::spec::manifest::{DataFileMeta, FileKind};

/// `E` is a cheap handle on an entry's file. Entries may come in any order.
pub(crate) struct Replay<E>(Map<ByIdentity<E>, Tally>);

/// How many entries add one file at one level, and how many delete it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Tally {
    pub(crate) adds: u32,
    pub(crate) deletes: u32,
}

impl Tally {
    /// Whether readers see the file. In Java's scans, one DELETE hides every ADD of it, earlier or later.
    pub(crate) fn is_live(self) -> bool {
        self.adds > 0 && self.deletes == 0
    }

    /// Whether the file must stay in storage. That also holds for one that was added again after it was deleted:
    /// Java's expiry spares it, and Java's next merge of the manifests may make it live.
    pub(crate) fn is_retained(self) -> bool {
        self.adds > self.deletes
    }
}

impl<E: AsRef<DataFileMeta> + Clone> Replay<E> {
    /// Returns the file's tally as it was before.
    pub(crate) fn apply(&mut self, kind: FileKind, entry: E) -> Tally {
        let key = ByIdentity(entry);
        match kind {
            FileKind::Add => {
                // The key is replaced, so that it is the entry that last added the file.
                let before = self.0.remove(&key).unwrap_or_default();
                self.0.insert(key, Tally { adds: before.adds + 1, ..before });
                before
            }
            FileKind::Delete => {
                let tally = self.0.entry(key).or_default();
                std::mem::replace(tally, Tally { deletes: tally.deletes + 1, ..*tally })
            }
        }
    }

    /// Takes back an entry that was applied. Returns the file's tally as it was before.
    pub(crate) fn undo(&mut self, kind: FileKind, entry: E) -> Tally {
        let key = ByIdentity(entry);
        let Some(tally) = self.0.get_mut(&key) else { return Tally::default() };
        let before = *tally;
        match kind {
            FileKind::Add => tally.adds -= 1,
            FileKind::Delete => tally.deletes -= 1,
        }
        if *tally == Tally::default() {
            self.0.remove(&key);
        }
        before
    }

    /// The tally of this entry's file, with the entry that last added it or, if none did, one that deletes it.
    pub(crate) fn get(&self, entry: &E) -> Option<(&E, Tally)> {
        self.0.get_key_value(&ByIdentity(entry.clone())).map(|(key, tally)| (&key.0, *tally))
    }

    /// Every file that an entry names, as [`Self::get`] gives it.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&E, Tally)> {
        self.0.iter().map(|(key, tally)| (&key.0, *tally))
    }
}

impl AsRef<Self> for DataFileMeta {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl<E> Default for Replay<E> {
    fn default() -> Self {
        Self(Map::default())
    }
}

/// Compares entries by what a DELETE must repeat to cancel an ADD.
struct ByIdentity<E>(E);

impl<E: AsRef<DataFileMeta>> Hash for ByIdentity<E> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.as_ref().file_name.hash(hasher);
    }
}

impl<E: AsRef<DataFileMeta>> PartialEq for ByIdentity<E> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().identity() == other.0.as_ref().identity()
    }
}

impl<E: AsRef<DataFileMeta>> Eq for ByIdentity<E> {}
