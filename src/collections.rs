//! The standard hash maps and sorts, as the core needs them.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap, HashSet};

use foldhash::fast::FixedState;

// The hasher is fixed: the core has no random source, and a seed must replay a run exactly.
pub(crate) type Map<K, V> = HashMap<K, V, FixedState>;
pub(crate) type Set<T> = HashSet<T, FixedState>;

/// Stable sorts that share one copy of the standard sort's code, which takes 1.5 KB gzipped for each type and order.
/// Records and their hashes, of which there are many, use the standard sorts directly.
pub(crate) trait Arrange<T> {
    fn arrange_by(&mut self, order: impl FnMut(&T, &T) -> Ordering);

    fn arrange_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.arrange_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Arrange<T> for [T] {
    fn arrange_by(&mut self, mut order: impl FnMut(&T, &T) -> Ordering) {
        let mut places = places_in_order(self.len(), &mut |a, b| order(&self[a], &self[b]));
        for at in 0..self.len() {
            while places[at] != at {
                let place = places[at];
                self.swap(at, place);
                places.swap(at, place);
            }
        }
    }
}

/// The same for an iterator.
pub(crate) trait Arranged: Iterator<Item: Ord> + Sized {
    fn arranged(self) -> std::vec::IntoIter<Self::Item> {
        let mut items: Vec<Self::Item> = self.collect();
        items.arrange_by(Ord::cmp);
        items.into_iter()
    }
}

impl<I: Iterator<Item: Ord>> Arranged for I {}

/// Where each item belongs.
fn places_in_order(count: usize, order: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    let mut items = Vec::from_iter(0..count);
    let mut places = vec![0; count];
    items.sort_by(|a, b| order(*a, *b));
    items.into_iter().enumerate().for_each(|(place, item)| places[item] = place);
    places
}

/// The entries by their keys. A hash map and this take a third of the code of a `BTreeMap`, for each type of map.
pub(crate) fn in_key_order<K: Ord, V>(map: Map<K, V>) -> std::vec::IntoIter<(K, V)> {
    let mut entries = Vec::from_iter(map);
    entries.arrange_by(|a, b| a.0.cmp(&b.0));
    entries.into_iter()
}

/// As `collect`, which would bring a copy of the standard sort for each type of map.
pub(crate) fn tree_of<K: Ord, V>(entries: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, V> {
    let mut tree = BTreeMap::new();
    tree.extend(entries);
    tree
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Random;

    #[test]
    fn arranging_is_the_standard_stable_sort() {
        let mut random = Random(1);
        for count in 0..200 {
            let mut items = Vec::from_iter((0..count).map(|at| (random.below(9), at)));
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            items.arrange_by_key(|item| item.0);
            assert_eq!(items, expected);
        }
    }
}
