//! The order in which `sort-engine=min-heap` gives records that tie. It depends on the heap's layout, so the heap
//! is kept as Java keeps it.

use super::{Origin, Round};
use crate::collections::Map;
use crate::column::RowRef;
use crate::merge::KeyGroups;
use crate::table::java_heap::JavaHeap;

/// The next record of each run, by the run's number.
pub(super) struct Heads(Map<usize, RowRef>);

pub(super) struct MinHeap {
    section: usize,
    batch_rows: u64,
    /// A heap of run numbers, ordered by each run's next record.
    heap: JavaHeap,
    /// The runs that gave the last key, in the order in which they return to the heap.
    returning: Vec<usize>,
}

impl Heads {
    pub(super) fn at_start_of(round: &Round, groups: &KeyGroups) -> Self {
        let mut rows: Vec<usize> = round.inputs.iter().map(|input| input.position).collect();
        groups.rows.iter().for_each(|(source, _)| rows[*source] -= 1);
        Self(rows.into_iter().enumerate().map(|head| (round.place(head).run, head)).collect())
    }
}

impl MinHeap {
    pub(super) fn new(section: usize, runs: usize, batch_rows: u64) -> Self {
        Self { section, batch_rows, heap: JavaHeap::default(), returning: (0..runs).collect() }
    }

    /// `records` are all those of the next key.
    pub(super) fn reorder(&mut self, round: &Round, heads: &mut Heads, records: &mut [RowRef]) {
        let key = |(source, row): RowRef| round.inputs[source].key(row);
        let is_less = |a: usize, b: usize| {
            let (Some(&a), Some(&b)) = (heads.0.get(&a), heads.0.get(&b)) else { return false };
            key(a).cmp(&key(b)).then_with(|| round.compare(a, b)).is_lt()
        };
        for run in self.returning.drain(..) {
            if heads.0.get(&run).is_some_and(|head| round.place(*head).section == self.section) {
                self.heap.push(run, is_less);
            }
        }
        let popped = (0..records.len()).filter_map(|_| heads.0.get(&self.heap.pop(is_less)?).copied());
        let popped: Vec<RowRef> = popped.filter(|head| key(*head) == key(records[0])).collect();
        // Some are missing only where a file's keys do not rise.
        if popped.len() == records.len() {
            records.copy_from_slice(&popped);
        }
        // A run whose batch has ended returns after the others.
        let (going_on, ended): (Vec<RowRef>, Vec<RowRef>) =
            records.iter().partition(|record| !self.ends_batch(round, **record));
        for (source, row) in going_on.into_iter().chain(ended) {
            let run = round.place((source, row)).run;
            self.returning.push(run);
            if row + 1 < round.inputs[source].records.len() {
                heads.0.insert(run, (source, row + 1));
            } else {
                heads.0.remove(&run);
            }
        }
    }

    fn ends_batch(&self, round: &Round, (source, row): RowRef) -> bool {
        let input = round.inputs[source];
        let Origin::File { rows_before, rows_after, .. } = input.origin else { return false };
        if round.place((source, row)).is_copied {
            return false;
        }
        let ends_file = rows_after == 0 && row + 1 == input.records.len();
        ends_file || (rows_before + row as u64 + 1).is_multiple_of(self.batch_rows)
    }
}
