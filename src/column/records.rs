//! A batch of stored records.

use arrow_array::{Array, ArrayRef};
use arrow_select::interleave::interleave;

use crate::error::{Result, error};

/// A batch among several, and a row within it.
pub(crate) type RowRef = (usize, usize);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum RowKind {
    Insert = 0,
    UpdateBefore = 1,
    UpdateAfter = 2,
    Delete = 3,
}

impl RowKind {
    pub(crate) const ALL: [Self; 4] = [Self::Insert, Self::UpdateBefore, Self::UpdateAfter, Self::Delete];

    pub(crate) fn is_retraction(self) -> bool {
        matches!(self, Self::UpdateBefore | Self::Delete)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Records {
    pub(crate) sequence_numbers: Vec<i64>,
    pub(crate) kinds: Vec<RowKind>,
    /// Every column of the table, in the schema's order.
    pub(crate) columns: Vec<ArrayRef>,
}

impl Records {
    pub(crate) fn len(&self) -> usize {
        self.kinds.len()
    }

    pub(crate) fn slice(&self, start: usize, length: usize) -> Self {
        Self {
            sequence_numbers: self.sequence_numbers[start..start + length].to_vec(),
            kinds: self.kinds[start..start + length].to_vec(),
            columns: self.columns.iter().map(|column| column.slice(start, length)).collect(),
        }
    }

    /// Whole records, in the order given. `sources` may not be empty.
    pub(crate) fn gather(sources: &[&Self], rows: &[RowRef]) -> Result<Self> {
        let column = |index| gather(&Self::column_of(sources, index), rows);
        Ok(Self {
            sequence_numbers: rows.iter().map(|&(source, row)| sources[source].sequence_numbers[row]).collect(),
            kinds: rows.iter().map(|&(source, row)| sources[source].kinds[row]).collect(),
            columns: (0..sources[0].columns.len()).map(column).collect::<Result<_>>()?,
        })
    }

    pub(crate) fn column_of<'a>(sources: &[&'a Self], index: usize) -> Vec<&'a dyn Array> {
        sources.iter().map(|records| &*records.columns[index]).collect()
    }

    pub(crate) fn memory_size(&self) -> usize {
        9 * self.len() + self.columns.iter().map(|column| column.get_buffer_memory_size()).sum::<usize>()
    }
}

pub(crate) fn gather(sources: &[&dyn Array], rows: &[RowRef]) -> Result<ArrayRef> {
    interleave(sources, rows).map_err(|cause| error!(MemoryLimit, "cannot gather a column: {cause}"))
}
