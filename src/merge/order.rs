//! Puts records in merge order: by key, then by sequence number.

use std::cmp::Ordering;

use super::sort_keys::{Key, SortKeys};
use crate::column::{Records, RowRef};
use crate::error::{Result, ensure};
use crate::format::schema::Schema;

pub(crate) struct RecordOrder {
    key_positions: Vec<usize>,
}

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
    pub(crate) ends: Vec<usize>,
}

impl RecordOrder {
    pub(crate) fn new(schema: &Schema) -> Self {
        Self { key_positions: schema.key_positions() }
    }

    pub(crate) fn input(&self, records: Records, recency: (i32, usize)) -> Result<Input> {
        let columns: Vec<_> = self.key_positions.iter().map(|position| &*records.columns[*position]).collect();
        ensure!(columns.iter().all(|column| column.null_count() == 0), Corrupt, "a primary key is null");
        Ok(Input { keys: SortKeys::new(&columns, records.len()), records, position: 0, recency, is_last: false })
    }
}

impl Input {
    pub(crate) fn is_used_up(&self) -> bool {
        self.position == self.records.len()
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
    pub(crate) fn iter(&self) -> impl Iterator<Item = &[RowRef]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.rows[std::mem::replace(start, end)..end]))
    }
}

/// Takes every key that no later batch can hold again. `inputs` are sorted, and at least one gets used up.
pub(crate) fn next_groups(inputs: &mut [&mut Input]) -> KeyGroups {
    let shared: Vec<&Input> = inputs.iter().map(|input| &**input).collect();
    let bound = shared.iter().filter(|input| !input.is_last).map(|input| input.last_key()).min();
    let ends: Vec<usize> = shared.iter().map(|input| input.end_at(bound)).collect();
    let taken = || shared.iter().zip(&ends).filter(|(input, end)| input.position < **end);
    let first = taken().map(|(input, _)| input.keys.key(input.position)).min();
    let last = taken().map(|(input, end)| input.keys.key(end - 1)).max();
    let groups = group(&shared, &ends, first.zip(last).map_or(0, |(first, last)| first.shared_with(last)));
    inputs.iter_mut().zip(ends).for_each(|(input, end)| input.position = end);
    groups
}

#[derive(Clone, Copy)]
struct Entry {
    prefix: u64,
    source: u32,
    row: u32,
}

fn group(inputs: &[&Input], ends: &[usize], shared_bytes: usize) -> KeyGroups {
    let mut entries = Vec::with_capacity(inputs.iter().zip(ends).map(|(input, end)| end - input.position).sum());
    for (source, (input, end)) in inputs.iter().zip(ends).enumerate() {
        let entry =
            |row| Entry { prefix: input.keys.key(row).prefix(shared_bytes), source: source as u32, row: row as u32 };
        entries.extend((input.position..*end).map(entry));
    }
    // The stable sort finds the sorted runs and only merges them.
    entries.sort_by_key(|entry| entry.prefix);
    let key = |entry: &Entry| inputs[entry.source as usize].keys.key(entry.row as usize);
    let age = |entry: &Entry| {
        let input = inputs[entry.source as usize];
        (input.records.sequence_numbers[entry.row as usize], input.recency)
    };
    let compare = |a: &Entry, b: &Entry| -> Ordering { key(a).cmp(&key(b)).then_with(|| age(a).cmp(&age(b))) };
    let mut groups = KeyGroups { rows: Vec::with_capacity(entries.len()), ends: Vec::with_capacity(entries.len()) };
    for alike in entries.chunk_by_mut(|a, b| a.prefix == b.prefix) {
        if alike.len() > 1 {
            alike.sort_by(compare);
        }
        for same_key in alike.chunk_by(|a, b| key(a) == key(b)) {
            groups.rows.extend(same_key.iter().map(|entry| (entry.source as usize, entry.row as usize)));
            groups.ends.push(groups.rows.len());
        }
    }
    groups
}
