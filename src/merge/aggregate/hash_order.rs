//! A map that iterates as Java's `HashMap` does.
//!
//! Java stores whatever order its map yields. Yielding the same keeps an array the same before and after a compaction.

use std::collections::{BTreeMap, BinaryHeap};

use crate::format::datum::Datum;

pub(super) struct HashOrderMap {
    /// By key, and by a number that is zero unless keys compare by identity.
    index: BTreeMap<(Datum, usize), usize>,
    /// `None` once removed.
    entries: Vec<Option<Entry>>,
    capacity: usize,
    /// Java's byte arrays equal nothing but themselves.
    by_identity: bool,
}

struct Entry {
    hash: i32,
    /// Orders the entries of one bucket: its place in `entries`, negated if it went to the front.
    rank: isize,
    key: Datum,
    value: Datum,
}

impl HashOrderMap {
    pub(super) fn new(by_identity: bool) -> Self {
        Self { index: BTreeMap::new(), entries: Vec::new(), capacity: 16, by_identity }
    }

    pub(super) fn len(&self) -> usize {
        self.index.len()
    }

    pub(super) fn get_mut(&mut self, key: &Datum) -> Option<&mut Datum> {
        let position = *self.index.get(&self.identify(key))?;
        self.entries[position].as_mut().map(|entry| &mut entry.value)
    }

    /// Java's `put`, which adds at the end of a bucket.
    pub(super) fn insert(&mut self, key: Datum, hash: i32, value: Datum) {
        match self.get_mut(&key) {
            Some(held) => *held = value,
            None => self.add(Entry { hash, rank: self.entries.len() as isize, key, value }),
        }
        self.grow_if_full();
    }

    /// Unlike `put`, this grows first and adds at the start of a bucket.
    pub(super) fn compute_if_absent(
        &mut self,
        key: Datum,
        hash: i32,
        value: impl FnOnce() -> Datum,
    ) -> Option<&mut Datum> {
        self.grow_if_full();
        if self.get_mut(&key).is_none() {
            self.add(Entry { hash, rank: -(self.entries.len() as isize), key: key.clone(), value: value() });
        }
        self.get_mut(&key)
    }

    pub(super) fn remove(&mut self, key: &Datum) {
        if let Some(position) = self.index.remove(&self.identify(key)) {
            self.entries[position] = None;
        }
    }

    /// Java's order differs only where more than eight keys share a bucket.
    pub(super) fn into_entries(mut self) -> impl Iterator<Item = (Datum, Datum)> {
        let bucket = |hash: i32| (hash as u32 ^ hash as u32 >> 16) as usize & (self.capacity - 1);
        // A heap sorts in far less code than a slice or a tree does.
        let places: BinaryHeap<_> =
            self.entries.iter().flatten().map(|entry| (bucket(entry.hash), entry.rank)).collect();
        let take = move |(_, rank): (usize, isize)| self.entries[rank.unsigned_abs()].take();
        places.into_sorted_vec().into_iter().filter_map(take).map(|entry| (entry.key, entry.value))
    }

    fn add(&mut self, entry: Entry) {
        self.index.insert(self.identify(&entry.key), self.entries.len());
        self.entries.push(Some(entry));
    }

    fn grow_if_full(&mut self) {
        if self.len() > self.capacity / 4 * 3 {
            self.capacity *= 2;
        }
    }

    fn identify(&self, key: &Datum) -> (Datum, usize) {
        (key.clone(), if self.by_identity && !key.is_null() { self.entries.len() + 1 } else { 0 })
    }
}
