//! Finds a column's non-null values without visiting the batches in which it is all null, as is common with partial
//! updates.

use arrow_buffer::NullBuffer;

use crate::column::{Bits, RowRef};
use crate::merge::KeyGroups;
use crate::merge::compare::Column;

/// An index over records of which none is a retraction. It is built once, and serves every column.
pub(in crate::merge) struct Adds<'a> {
    rows: &'a [RowRef],
    /// For each record, the number of its key.
    keys: Vec<u32>,
    /// For each source, its records' indexes in `rows`.
    indexes: Vec<Vec<u32>>,
}

impl<'a> Adds<'a> {
    pub(in crate::merge) fn new(groups: &'a KeyGroups, sources: usize) -> Self {
        let mut indexes = vec![Vec::new(); sources];
        groups.rows.iter().zip(0..).for_each(|((source, _), place)| indexes[*source].push(place));
        Self { rows: &groups.rows, keys: groups.key_numbers(), indexes }
    }

    /// The records that are not null, in merge order, each with the number of its key.
    pub(super) fn present(&self, column: &Column) -> Vec<(u32, RowRef)> {
        if column.arrays.iter().all(|array| array.null_count() < array.len()) {
            return self.present_among_all(column);
        }
        let mut words = vec![0u64; self.rows.len().div_ceil(64)];
        for (array, indexes) in column.arrays.iter().zip(&self.indexes) {
            if array.null_count() < array.len() {
                let validity = Bits::of(array.nulls().map(NullBuffer::inner));
                for place in indexes.iter().map(|place| *place as usize) {
                    words[place / 64] |= u64::from(validity.get(self.rows[place].1)) << (place % 64);
                }
            }
        }
        let mut present = Vec::with_capacity(words.iter().map(|word| word.count_ones() as usize).sum());
        for (index, mut word) in words.into_iter().enumerate() {
            while word != 0 {
                let place = 64 * index + word.trailing_zeros() as usize;
                present.push((self.keys[place], self.rows[place]));
                word &= word - 1;
            }
        }
        present
    }

    fn present_among_all(&self, column: &Column) -> Vec<(u32, RowRef)> {
        let validity = Vec::from_iter(column.arrays.iter().map(|array| Bits::of(array.nulls().map(NullBuffer::inner))));
        let mut present = vec![(0, (0, 0)); self.rows.len()];
        let mut kept = 0;
        // To avoid a branch, every record is stored, and the next overwrites it if it is null.
        for (key, record) in self.keys.iter().zip(self.rows) {
            present[kept] = (*key, *record);
            kept += usize::from(validity[record.0].get(record.1));
        }
        present.truncate(kept);
        present
    }
}
