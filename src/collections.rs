//! Each type that is sorted or kept in a B-tree adds kilobytes to the wasm modules. These add far less.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

use twox_hash::XxHash64;

/// Its order is arbitrary, but the same in every run.
pub(crate) type Map<K, V> = HashMap<K, V, BuildHasherDefault<PartHasher>>;
pub(crate) type Set<T> = HashSet<T, BuildHasherDefault<PartHasher>>;

/// Hashes each part of a key at once. Streaming would copy it through a buffer, which is slow in wasm.
#[derive(Default)]
pub(crate) struct PartHasher(u64);

impl Hasher for PartHasher {
    #[inline(never)]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = XxHash64::oneshot(self.0, bytes);
    }

    fn write_u8(&mut self, byte: u8) {
        self.0 = (self.0.rotate_left(26) ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// Stable sorts that share one instance of the standard library's. They are not for a table's rows.
pub(crate) trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        for (at, other) in swaps_that_sort(self.len(), &|a, b| compare(&self[a], &self[b])).into_iter().enumerate() {
            self.swap(at, other);
        }
    }
}

/// For each place in turn, where the item that belongs there then lies.
#[inline(never)]
fn swaps_that_sort(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..length).collect();
    let (mut place_of, mut item_at) = (sources.clone(), sources.clone());
    sources.sort_by(|a, b| compare(*a, *b));
    for (at, source) in sources.iter_mut().enumerate() {
        *source = place_of[*source];
        (place_of[item_at[at]], item_at[*source]) = (*source, item_at[at]);
    }
    sources
}

pub(crate) fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut all: Vec<T> = items.collect();
    all.order_by(T::cmp);
    all
}

/// In rising order.
pub(crate) fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = sorted(items);
    all.dedup();
    all
}

/// Fills a B-tree item by item, since collecting into one would add a sort of its items.
pub(crate) fn inserted<T, C: Default + Extend<T>>(items: impl Iterator<Item = T>) -> C {
    let mut all = C::default();
    all.extend(items);
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;

    #[test]
    fn orders_as_the_standard_stable_sort_does() {
        let mut random = Random(1);
        for length in (0..40).chain([1000]) {
            let mut items: Vec<(u64, usize)> = (0..length).map(|at| (random.below(9), at)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            items.order_by_key(|item| item.0);
            assert_eq!(items, expected);
        }
    }
}
