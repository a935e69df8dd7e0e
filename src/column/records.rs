//! A batch of stored records.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};

use super::gather::Selection;
use super::{View, datum_at};
use crate::error::Result;
use crate::spec::datum::Datum;
use crate::spec::types::Field;

/// The index of a batch among the sources, and the index of a row within it.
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
    /// Rows that have no sequence numbers, or none yet.
    pub(crate) fn inserts(rows: usize, columns: Vec<ArrayRef>) -> Self {
        Self { sequence_numbers: vec![0; rows], kinds: vec![RowKind::Insert; rows], columns }
    }

    pub(crate) fn values_at(&self, fields: &[Field], positions: &[usize], row: usize) -> Vec<Datum> {
        positions.iter().map(|&at| datum_at(fields[at].kind(), &self.columns[at], row)).collect()
    }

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
        let selection = Selection::new(rows);
        let column = |index| selection.column(&Self::column_of(sources, index));
        Ok(Self {
            sequence_numbers: selection.values(&Vec::from_iter(sources.iter().map(|from| &*from.sequence_numbers))),
            kinds: selection.values(&Vec::from_iter(sources.iter().map(|from| &*from.kinds))),
            columns: (0..sources[0].columns.len()).map(column).collect::<Result<_>>()?,
        })
    }

    /// The records whose rows pass, which are asked about in order; `None` if none does.
    pub(crate) fn filtered(&self, is_kept: &mut dyn FnMut(usize) -> bool) -> Result<Option<Self>> {
        let kept: Vec<RowRef> = (0..self.len()).filter(|row| is_kept(*row)).map(|row| (0, row)).collect();
        match kept.len() {
            0 => Ok(None),
            all if all == self.len() => Ok(Some(self.clone())),
            _ => Self::gather(&[self], &kept).map(Some),
        }
    }

    pub(crate) fn column_of<'a>(sources: &[&'a Self], index: usize) -> Vec<&'a dyn Array> {
        sources.iter().map(|records| &*records.columns[index]).collect()
    }

    pub(crate) fn memory_size(&self) -> usize {
        9 * self.len() + self.columns.iter().map(|column| bytes_of(column)).sum::<usize>()
    }
}

/// The bytes that the array's rows take. Arrow counts whole buffers instead, which the columns of an IPC batch share.
pub(crate) fn bytes_of(array: &dyn Array) -> usize {
    bytes_in(array, 0..array.len())
}

fn bytes_in(array: &dyn Array, range: Range<usize>) -> usize {
    let rows = range.len();
    let span = |offsets: &[i32]| offsets[range.start] as usize..offsets[range.end] as usize;
    rows.div_ceil(8)
        + match View::of(array) {
            View::Boolean(_) => rows.div_ceil(8),
            View::Int32(_) | View::Float32(_) => 4 * rows,
            View::Int64(_) | View::Float64(_) => 8 * rows,
            View::Int128(_) => 16 * rows,
            View::Bytes(values) => 4 * rows + span(values.value_offsets()).len(),
            View::List(list) => 4 * rows + bytes_in(list.values(), span(list.value_offsets())),
            View::Struct(parts) => parts.columns().iter().map(|part| bytes_in(part, range.clone())).sum(),
        }
}
