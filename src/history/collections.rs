//! Each type that is kept in a B-tree or sorted adds kilobytes to the metadata build. These add far less.

use std::collections::{BinaryHeap, HashMap, HashSet};
use std::hash::BuildHasherDefault;

use twox_hash::XxHash64;

/// Its order is arbitrary, but the same in every run.
pub(crate) type Map<K, V> = HashMap<K, V, BuildHasherDefault<XxHash64>>;
pub(crate) type Set<T> = HashSet<T, BuildHasherDefault<XxHash64>>;

pub(crate) fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BinaryHeap<T>>().into_sorted_vec()
}
