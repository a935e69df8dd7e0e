//! An array whose items are found and removed by value without a search.

use std::collections::VecDeque;

use crate::collections::Map;
use crate::spec::datum::Datum;

#[derive(Default)]
pub(super) struct ItemList {
    /// `None` once removed.
    items: Vec<Option<Datum>>,
    removed: usize,
    /// Where each value lies among the first `indexed` items. Only a lookup extends it.
    indexes: Map<Datum, VecDeque<usize>>,
    indexed: usize,
}

impl ItemList {
    pub(super) fn of(items: impl IntoIterator<Item = Datum>) -> Self {
        Self { items: items.into_iter().map(Some).collect(), ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.items.len() - self.removed
    }

    pub(super) fn push(&mut self, item: Datum) {
        self.items.push(Some(item));
    }

    pub(super) fn contains(&mut self, item: &Datum) -> bool {
        self.places_of(item).is_some_and(|indexes| !indexes.is_empty())
    }

    /// Removes the first item that equals `item`, and says whether there was one.
    pub(super) fn remove_first(&mut self, item: &Datum) -> bool {
        let Some(place) = self.places_of(item).and_then(VecDeque::pop_front) else { return false };
        self.items[place] = None;
        self.removed += 1;
        true
    }

    pub(super) fn into_items(self) -> Vec<Datum> {
        self.items.into_iter().flatten().collect()
    }

    fn places_of(&mut self, item: &Datum) -> Option<&mut VecDeque<usize>> {
        for place in std::mem::replace(&mut self.indexed, self.items.len())..self.items.len() {
            if let Some(new) = &self.items[place] {
                self.indexes.entry(new.clone()).or_default().push_back(place);
            }
        }
        self.indexes.get_mut(item)
    }
}
