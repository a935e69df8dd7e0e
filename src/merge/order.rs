//! Puts records in merge order: by key, then by the `sequence.field` columns, then by sequence number.

use std::cmp::Ordering;
use std::ops::Range;

use super::compare::RowOrder;
use super::radix::{Entry, sort_by_prefix, sort_unordered_groups};
use super::sort_keys::{Key, SortKeys};
use super::{Merge, Origin};
use crate::collections::Arrange;
use crate::column::{Records, RowRef};
use crate::error::{Result, ensure};

/// A batch on its way into a merge.
pub(crate) struct Input {
    pub(crate) records: Records,
    keys: SortKeys,
    /// Rows before this have been merged.
    pub(super) position: usize,
    /// Greater for a batch whose records are likely to be newer.
    recency: (i32, usize),
    pub(crate) origin: Origin,
    /// Whether it is the last batch of its sorted run.
    pub(crate) is_last: bool,
}

/// Records in merge order, cut where the key changes.
#[derive(Default)]
pub(crate) struct KeyGroups {
    pub(crate) rows: Vec<RowRef>,
    /// Where each key's records end in `rows`.
    ends: Vec<usize>,
    /// For each key, whether the merge engine runs even on a single record, as in a lookup table. Empty if it never
    /// does.
    pub(crate) always_folded: Vec<bool>,
}

impl Merge<'_> {
    pub(crate) fn input(&self, records: Records, recency: (i32, usize)) -> Result<Input> {
        let columns: Vec<_> = self.key_positions.iter().map(|position| &*records.columns[*position]).collect();
        ensure!(columns.iter().all(|column| column.null_count() == 0), Corrupt, "a primary key is null");
        let keys = SortKeys::new(&columns, records.len())?;
        let origin = Origin::File { file: recency.1, rows_before: 0, rows_after: 0 };
        Ok(Input { keys, records, position: 0, recency, origin, is_last: false })
    }

    /// Takes every key that no later batch can hold again. `inputs` are sorted, and at least one gets used up.
    pub(crate) fn next_groups(&self, inputs: &mut [&mut Input]) -> KeyGroups {
        let shared: Vec<&Input> = inputs.iter().map(|input| &**input).collect();
        let bound = shared.iter().filter(|input| !input.is_last).map(|input| input.last_key()).min();
        let taken: Vec<Range<usize>> = shared.iter().map(|input| input.position..input.end_at(bound)).collect();
        let filled = || shared.iter().zip(&taken).filter(|(_, rows)| !rows.is_empty());
        let first = filled().map(|(input, rows)| input.keys.key(rows.start)).min();
        let last = filled().map(|(input, rows)| input.keys.key(rows.end - 1)).max();
        let shared_bytes = first.zip(last).map_or(0, |(first, last)| first.shared_with(last));
        let mut entries = Vec::with_capacity(taken.iter().map(Range::len).sum());
        // With the oldest run first, a stable sort leaves most keys' records in order.
        let mut by_age: Vec<usize> = (0..shared.len()).collect();
        by_age.arrange_by_key(|source| shared[*source].recency);
        for source in by_age {
            shared[source].push_entries(source, taken[source].clone(), shared_bytes, &mut entries);
        }
        let groups = self.group(&shared, entries);
        inputs.iter_mut().zip(taken).for_each(|(input, rows)| input.position = rows.end);
        groups
    }

    /// Orders rows of batches that need not be sorted. Records that tie stay in the order given.
    pub(crate) fn sort(&self, inputs: &[&Input], rows: &[RowRef]) -> KeyGroups {
        self.group(inputs, rows.iter().map(|&(source, row)| inputs[source].entry(source, row, 0)).collect())
    }

    fn group(&self, inputs: &[&Input], mut entries: Vec<Entry>) -> KeyGroups {
        sort_by_prefix(&mut entries);
        let sources: Vec<&Records> = inputs.iter().map(|input| &input.records).collect();
        let by_fields = RowOrder::new(self.fields, &sources, &self.options.sequence, self.options.descending);
        let key = |entry: &Entry| inputs[entry.source as usize].keys.key(entry.row as usize);
        let row_ref = |entry: &Entry| (entry.source as usize, entry.row as usize);
        let age = |(source, row): RowRef| sources[source].sequence_numbers[row];
        let within_key = |a: RowRef, b: RowRef| by_fields.compare(a, b).then_with(|| age(a).cmp(&age(b)));
        let order = |a: &Entry, b: &Entry| key(a).compare(key(b)).then_with(|| within_key(row_ref(a), row_ref(b)));
        let prefix = |entry: &Entry| entry.prefix;
        let sort = |alike: &mut [Entry]| sort_equal_prefixes(alike, &order);
        let prefix_is_key = inputs.first().is_none_or(|input| matches!(input.keys, SortKeys::Packed(_)));
        if prefix_is_key && self.options.sequence.is_empty() {
            let numbers: Vec<&[i64]> = sources.iter().map(|records| &*records.sequence_numbers).collect();
            let number = |entry: &Entry| numbers[entry.source as usize][entry.row as usize];
            sort_unordered_groups(&mut entries, prefix, |a, b| (a.prefix == b.prefix) & (number(a) > number(b)), sort);
        } else {
            sort_unordered_groups(&mut entries, prefix, |a, b| a.prefix == b.prefix && order(a, b).is_gt(), sort);
        }
        let ends = match prefix_is_key {
            true => key_ends(&entries, |a, b| a.prefix != b.prefix),
            false => key_ends(&entries, |a, b| a.prefix != b.prefix || key(a).compare(key(b)).is_ne()),
        };
        KeyGroups { rows: row_refs(&entries), ends, ..KeyGroups::default() }
    }
}

fn sort_equal_prefixes(entries: &mut [Entry], order: &dyn Fn(&Entry, &Entry) -> Ordering) {
    entries.sort_by(order);
}

fn row_refs(entries: &[Entry]) -> Vec<RowRef> {
    entries.iter().map(|entry| (entry.source as usize, entry.row as usize)).collect()
}

fn key_ends(entries: &[Entry], differ: impl Fn(&Entry, &Entry) -> bool) -> Vec<usize> {
    let mut ends = vec![0; entries.len()];
    let mut keys = 0;
    // Each record overwrites its key's end, so the loop needs no branch.
    for (at, entry) in entries.iter().enumerate() {
        ends[keys] = at + 1;
        keys += usize::from(entries.get(at + 1).is_none_or(|next| differ(entry, next)));
    }
    ends.truncate(keys);
    ends
}

impl Input {
    pub(crate) fn is_used_up(&self) -> bool {
        self.position == self.records.len()
    }

    pub(crate) fn key(&self, row: usize) -> Key<&[u8]> {
        self.keys.key(row)
    }

    pub(crate) fn last_key(&self) -> Key<&[u8]> {
        self.keys.key(self.records.len() - 1)
    }

    pub(crate) fn ensure_rises_from(&self, previous: Option<&Key<Vec<u8>>>) -> Result<()> {
        let rises = previous < Some(&self.keys.key(0).to_owned()) && self.keys.rise_strictly();
        ensure!(rises, Corrupt, "its keys are out of order, or it holds a key twice");
        Ok(())
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.records.memory_size() + self.keys.memory_size()
    }

    fn push_entries(&self, source: usize, rows: Range<usize>, shared_bytes: usize, entries: &mut Vec<Entry>) {
        entries.extend(rows.map(|row| self.entry(source, row, shared_bytes)));
    }

    #[inline]
    fn entry(&self, source: usize, row: usize, shared_bytes: usize) -> Entry {
        Entry { prefix: self.keys.prefix(row, shared_bytes), source: source as u32, row: row as u32 }
    }

    /// The end of the rows whose keys are at most `bound`.
    fn end_at(&self, bound: Option<Key<&[u8]>>) -> usize {
        let mut low = self.position;
        let mut high = self.records.len();
        let Some(bound) = bound else { return high };
        while low < high {
            let middle = low.midpoint(high);
            if self.keys.key(middle) <= bound { low = middle + 1 } else { high = middle }
        }
        low
    }
}

impl KeyGroups {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    /// Adds the records of the next key.
    pub(super) fn push(&mut self, records: &[RowRef]) {
        self.rows.extend_from_slice(records);
        self.ends.push(self.rows.len());
    }

    /// Where each key's records lie in `rows`.
    pub(super) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end)..end))
    }

    pub(super) fn is_always_folded(&self, key: usize) -> bool {
        self.always_folded.get(key) == Some(&true)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[RowRef]> {
        self.ranges().map(|range| &self.rows[range])
    }

    /// For each record, the number of its key.
    pub(super) fn key_numbers(&self) -> Vec<u32> {
        let mut numbers = vec![0; self.rows.len() + 1];
        self.ends.iter().for_each(|end| numbers[*end] = 1);
        numbers.pop();
        numbers.iter_mut().fold(0, |key, starts| {
            *starts += key;
            *starts
        });
        numbers
    }

    /// Each key's last record.
    pub(super) fn last_records(&self) -> Vec<RowRef> {
        self.ends.iter().map(|end| self.rows[end - 1]).collect()
    }

    /// Splits the groups into pieces of about `records` records, never within a key.
    pub(crate) fn pieces(&self, records: usize) -> impl Iterator<Item = Self> {
        let mut groups = self.iter();
        std::iter::from_fn(move || {
            let mut piece = Self::default();
            while piece.rows.len() < records.max(1) {
                let Some(group) = groups.next() else { break };
                piece.push(group);
            }
            (piece.len() > 0).then_some(piece)
        })
    }
}
