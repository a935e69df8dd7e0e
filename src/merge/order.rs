//! Puts records in merge order: by key, then by the `sequence.field` columns, then by sequence number.

use std::ops::Range;

use super::Merge;
use super::compare::RowOrder;
use super::sort_keys::{Key, SortKeys};
use crate::column::{Records, RowRef};
use crate::error::{Result, ensure};

/// A batch on its way into a merge.
pub(crate) struct Input {
    pub(crate) records: Records,
    keys: SortKeys,
    /// Rows before this have been merged.
    position: usize,
    /// Breaks ties between equal sequence numbers, which two concurrent writers can draw. The greater is later.
    recency: (i32, usize),
    /// No batch follows it in its run.
    pub(crate) is_last: bool,
}

/// Records in merge order, cut where the key changes.
#[derive(Default)]
pub(crate) struct KeyGroups {
    pub(crate) rows: Vec<RowRef>,
    /// Where each key's records end in `rows`.
    ends: Vec<usize>,
    /// By key, whether even a lone record goes through the engine, as in a lookup table. Empty for none.
    pub(crate) always_folded: Vec<bool>,
}

#[derive(Clone, Copy)]
struct Entry {
    prefix: u64,
    source: u32,
    row: u32,
}

impl Merge<'_> {
    pub(crate) fn input(&self, records: Records, recency: (i32, usize)) -> Result<Input> {
        let columns: Vec<_> = self.key_positions.iter().map(|position| &*records.columns[*position]).collect();
        ensure!(columns.iter().all(|column| column.null_count() == 0), Corrupt, "a primary key is null");
        Ok(Input { keys: SortKeys::new(&columns, records.len()), records, position: 0, recency, is_last: false })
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
        for (source, (input, rows)) in shared.iter().zip(&taken).enumerate() {
            entries.extend(rows.clone().map(|row| input.entry(source, row, shared_bytes)));
        }
        let groups = self.group(&shared, entries);
        inputs.iter_mut().zip(taken).for_each(|(input, rows)| input.position = rows.end);
        groups
    }

    /// Orders rows of batches that need not be sorted.
    pub(crate) fn sort(&self, inputs: &[&Input], rows: &[RowRef]) -> KeyGroups {
        self.group(inputs, rows.iter().map(|&(source, row)| inputs[source].entry(source, row, 0)).collect())
    }

    fn group(&self, inputs: &[&Input], mut entries: Vec<Entry>) -> KeyGroups {
        // The stable sort finds sorted runs and only merges them.
        entries.sort_by_key(|entry| entry.prefix);
        let sources: Vec<&Records> = inputs.iter().map(|input| &input.records).collect();
        let by_fields = RowOrder::new(self.fields, &sources, &self.options.sequence, self.options.descending);
        let key = |entry: &Entry| inputs[entry.source as usize].keys.key(entry.row as usize);
        let place = |entry: &Entry| (entry.source as usize, entry.row as usize);
        let age = |(source, row): RowRef| (sources[source].sequence_numbers[row], inputs[source].recency);
        let within_key = |a: RowRef, b: RowRef| by_fields.compare(a, b).then_with(|| age(a).cmp(&age(b)));
        let mut groups = KeyGroups::default();
        groups.rows.reserve(entries.len());
        groups.ends.reserve(entries.len());
        for alike in entries.chunk_by_mut(|a, b| a.prefix == b.prefix) {
            if alike.len() > 1 {
                alike.sort_by(|a, b| key(a).cmp(&key(b)).then_with(|| within_key(place(a), place(b))));
            }
            for same_key in alike.chunk_by(|a, b| key(a) == key(b)) {
                groups.rows.extend(same_key.iter().map(place));
                groups.ends.push(groups.rows.len());
            }
        }
        groups
    }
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

    #[inline]
    fn entry(&self, source: usize, row: usize, shared_bytes: usize) -> Entry {
        Entry { prefix: self.keys.key(row).prefix(shared_bytes), source: source as u32, row: row as u32 }
    }

    /// The end of the rows whose keys are at most `bound`.
    fn end_at(&self, bound: Option<Key<&[u8]>>) -> usize {
        let (mut low, mut high) = (self.position, self.records.len());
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

    /// Pieces of whole keys, each of about so many records.
    pub(crate) fn pieces(&self, records: usize) -> impl Iterator<Item = Self> {
        let mut groups = self.iter();
        std::iter::from_fn(move || {
            let mut piece = Self::default();
            while piece.rows.len() < records.max(1) {
                let Some(group) = groups.next() else { break };
                piece.rows.extend_from_slice(group);
                piece.ends.push(piece.rows.len());
            }
            (piece.len() > 0).then_some(piece)
        })
    }
}
