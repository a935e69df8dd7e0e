//! A map that iterates as Java's `HashMap` does.
//!
//! Java stores whatever order its map yields. Yielding the same keeps an array the same before and after a compaction.
//! Java also copies the map for each record. This one only notes what each copy would have done to the order.

use std::cmp::Ordering;

use crate::collections::Arrange;
use crate::collections::Map;
use crate::spec::datum::Datum;

const LEAST_CAPACITY: usize = 16;

pub(super) struct HashOrderMap {
    /// Each key's index in `entries`. Keys that compare by identity are told apart by the number, which is otherwise
    /// zero.
    index: Map<(Datum, usize), usize>,
    /// In the order of their arrival; `None` once removed.
    entries: Vec<Option<Entry>>,
    capacity: usize,
    /// Whether keys compare by identity, as Java's byte arrays do.
    by_identity: bool,
    /// Each bucket's entries come in the opposite order of their ranks.
    is_reversed: bool,
    /// The last time that the map shrank from each capacity, the latest last.
    shrinkings: Vec<Shrinking>,
}

struct Entry {
    hash: i32,
    /// Orders the entries of one bucket: its index in `entries`, negated if it went before the others.
    rank: isize,
    key: Datum,
    value: Datum,
}

/// A copy into fewer buckets, in which entries that meet keep the order of their old buckets.
struct Shrinking {
    old_capacity: usize,
    /// How many entries had arrived.
    arrived: usize,
    was_reversed: bool,
}

impl HashOrderMap {
    pub(super) fn new(by_identity: bool) -> Self {
        Self {
            index: Map::default(),
            entries: Vec::new(),
            capacity: LEAST_CAPACITY,
            by_identity,
            is_reversed: false,
            shrinkings: Vec::new(),
        }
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
            Some(accumulated) => *accumulated = value,
            None => self.add(key, hash, value, self.is_reversed),
        }
        self.capacity = self.capacity.max(capacity_for(self.len()));
    }

    /// Unlike `put`, this grows first and adds at the start of a bucket.
    pub(super) fn compute_if_absent(
        &mut self,
        key: Datum,
        hash: i32,
        value: impl FnOnce() -> Datum,
    ) -> Option<&mut Datum> {
        self.capacity = self.capacity.max(capacity_for(self.len()));
        if self.get_mut(&key).is_none() {
            self.add(key.clone(), hash, value(), !self.is_reversed);
        }
        self.get_mut(&key)
    }

    pub(super) fn remove(&mut self, key: &Datum) {
        if let Some(position) = self.index.remove(&self.identify(key)) {
            self.entries[position] = None;
        }
    }

    /// As if each entry in turn went into a new map by [`insert`](Self::insert).
    pub(super) fn copy_by_insert(&mut self) {
        self.resize(capacity_for(self.len()));
    }

    /// As if each entry in turn went into a new map by [`compute_if_absent`](Self::compute_if_absent).
    pub(super) fn copy_by_compute(&mut self) {
        self.resize(capacity_for(self.len().saturating_sub(1)));
        self.is_reversed = !self.is_reversed;
    }

    /// Java's order differs only where more than eight keys share a bucket.
    pub(super) fn into_entries(mut self) -> impl Iterator<Item = (Datum, Datum)> {
        let mut entries: Vec<Entry> = std::mem::take(&mut self.entries).into_iter().flatten().collect();
        entries.arrange_by(|a, b| {
            let within_bucket = || reversed_if(self.is_reversed, self.compare_in_bucket(a, b));
            a.bucket(self.capacity).cmp(&b.bucket(self.capacity)).then_with(within_bucket)
        });
        entries.into_iter().map(|entry| (entry.key, entry.value))
    }

    fn compare_in_bucket(&self, a: &Entry, b: &Entry) -> Ordering {
        let later_arrival = a.rank.unsigned_abs().max(b.rank.unsigned_abs());
        let shared = self.shrinkings.iter().rev().take_while(|shrinking| later_arrival < shrinking.arrived);
        let mut orders = shared.map(|Shrinking { old_capacity, was_reversed, .. }| {
            reversed_if(*was_reversed, a.bucket(*old_capacity).cmp(&b.bucket(*old_capacity)))
        });
        orders.find(|order| order.is_ne()).unwrap_or(a.rank.cmp(&b.rank))
    }

    fn resize(&mut self, capacity: usize) {
        let old_capacity = std::mem::replace(&mut self.capacity, capacity);
        if capacity < old_capacity {
            self.shrinkings.retain(|earlier| earlier.old_capacity != old_capacity);
            self.shrinkings.push(Shrinking {
                old_capacity,
                arrived: self.entries.len(),
                was_reversed: self.is_reversed,
            });
        }
    }

    fn add(&mut self, key: Datum, hash: i32, value: Datum, ranks_first: bool) {
        let place = self.entries.len();
        let rank = if ranks_first { -(place as isize) } else { place as isize };
        self.index.insert(self.identify(&key), place);
        self.entries.push(Some(Entry { hash, rank, key, value }));
    }

    fn identify(&self, key: &Datum) -> (Datum, usize) {
        (key.clone(), if self.by_identity && !key.is_null() { self.entries.len() + 1 } else { 0 })
    }
}

impl Entry {
    fn bucket(&self, capacity: usize) -> usize {
        let hash = self.hash as u32;
        (hash ^ hash >> 16) as usize & (capacity - 1)
    }
}

/// Java doubles its buckets once there are more than three entries for every four.
fn capacity_for(entries: usize) -> usize {
    (entries * 4).div_ceil(3).next_power_of_two().max(LEAST_CAPACITY)
}

fn reversed_if(is_reversed: bool, order: Ordering) -> Ordering {
    if is_reversed { order.reverse() } else { order }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;

    fn hash(key: &Datum) -> i32 {
        if let Datum::Int(number) = key { (*number as i32).wrapping_mul(0x2545_f491) } else { 0 }
    }

    fn add(map: &mut HashOrderMap, key: Datum, computes: bool) {
        let hash = hash(&key);
        if computes {
            map.compute_if_absent(key, hash, || Datum::Null);
        } else {
            map.insert(key, hash, Datum::Null);
        }
    }

    #[test]
    fn a_noted_copy_gives_the_order_of_a_real_one() {
        for seed in 0..200 {
            let mut random = Random(seed);
            let computes = seed % 2 == 0;
            let mut noted = HashOrderMap::new(false);
            let mut copied = HashOrderMap::new(false);
            for step in 0..random.below(120) {
                if computes {
                    noted.copy_by_compute()
                } else {
                    noted.copy_by_insert()
                }
                let old = std::mem::replace(&mut copied, HashOrderMap::new(false));
                old.into_entries().for_each(|(key, _)| add(&mut copied, key, computes));
                let removal_percent = if step / 20 % 2 == 0 { 10 } else { 85 };
                for _ in 0..random.below(8) {
                    let key = Datum::Int(random.below(60) as i64);
                    let removes = random.chance(removal_percent);
                    for map in [&mut noted, &mut copied] {
                        if removes { map.remove(&key) } else { add(map, key.clone(), computes) }
                    }
                }
            }
            assert!(noted.into_entries().eq(copied.into_entries()), "seed {seed}");
        }
    }
}
