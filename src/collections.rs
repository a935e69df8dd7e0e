//! The standard hash maps, with a fixed hasher: the core has no random source, and a seed must replay a run exactly.

use std::collections::{HashMap, HashSet};

use foldhash::fast::FixedState;

pub(crate) type Map<K, V> = HashMap<K, V, FixedState>;
pub(crate) type Set<T> = HashSet<T, FixedState>;
