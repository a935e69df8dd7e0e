//! A map that iterates as Java's `HashMap` does.
//!
//! Java stores whatever order its map yields. Yielding the same keeps an array the same before and after a compaction.

use std::collections::BTreeMap;

use crate::format::datum::Datum;

pub(super) struct HashOrderMap<V> {
    /// By key, and by a number that is zero unless keys compare by identity.
    index: BTreeMap<(Datum, usize), usize>,
    /// `None` once removed.
    entries: Vec<Option<Entry<V>>>,
    capacity: usize,
    /// Java's byte arrays equal nothing but themselves.
    by_identity: bool,
}

struct Entry<V> {
    hash: i32,
    /// Orders the entries of one bucket.
    rank: isize,
    key: Datum,
    value: V,
}

impl<V> HashOrderMap<V> {
    pub(super) fn new(by_identity: bool) -> Self {
        Self { index: BTreeMap::new(), entries: Vec::new(), capacity: 16, by_identity }
    }

    pub(super) fn len(&self) -> usize {
        self.index.len()
    }

    pub(super) fn get_mut(&mut self, key: &Datum) -> Option<&mut V> {
        let position = *self.index.get(&self.identify(key))?;
        self.entries[position].as_mut().map(|entry| &mut entry.value)
    }

    /// Java's `put`, which adds at the end of a bucket.
    pub(super) fn insert(&mut self, key: Datum, hash: i32, value: V) {
        match self.get_mut(&key) {
            Some(held) => *held = value,
            None => self.add(Entry { hash, rank: self.entries.len() as isize, key, value }),
        }
        self.grow_if_full();
    }

    /// Unlike `put`, this grows first and adds at the start of a bucket.
    pub(super) fn compute_if_absent(&mut self, key: Datum, hash: i32, value: impl FnOnce() -> V) -> Option<&mut V> {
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
    pub(super) fn into_entries(self) -> impl Iterator<Item = (Datum, V)> {
        let bucket = |hash: i32| (hash as u32 ^ hash as u32 >> 16) as usize & (self.capacity - 1);
        let mut placed = BTreeMap::new();
        for Entry { hash, rank, key, value } in self.entries.into_iter().flatten() {
            placed.insert((bucket(hash), rank), (key, value));
        }
        placed.into_values()
    }

    fn add(&mut self, entry: Entry<V>) {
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
