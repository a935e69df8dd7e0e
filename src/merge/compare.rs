//! Compares rows of several batches in place, in Java's order.

use std::cmp::Ordering;

use arrow_array::Array;
use arrow_buffer::NullBuffer;

use crate::column::{Records, RowRef, View, bytes, datum_at};
use crate::spec::datum::ordered_bits;
use crate::spec::types::{Field, Kind};

/// One column of each batch.
pub(super) struct Column<'a> {
    pub(super) kind: &'a Kind,
    pub(super) arrays: Vec<&'a dyn Array>,
    views: Vec<(View<'a>, Option<&'a NullBuffer>)>,
}

impl<'a> Column<'a> {
    pub(super) fn new(fields: &'a [Field], sources: &[&'a Records], position: usize) -> Self {
        let arrays = Records::column_of(sources, position);
        let views = arrays.iter().map(|array| (View::of(*array), array.nulls())).collect();
        Self { kind: fields[position].kind(), arrays, views }
    }

    #[inline]
    pub(super) fn view(&self, source: usize) -> View<'a> {
        self.views[source].0
    }

    #[inline]
    pub(super) fn is_null(&self, (source, row): RowRef) -> bool {
        self.views[source].1.is_some_and(|nulls| nulls.is_null(row))
    }

    /// Neither may be null.
    pub(super) fn compare_values(&self, (left, i): RowRef, (right, j): RowRef) -> Ordering {
        match (self.view(left), self.view(right)) {
            (View::Boolean(a), View::Boolean(b)) => a.value(i).cmp(&b.value(j)),
            (View::Int32(a), View::Int32(b)) => a[i].cmp(&b[j]),
            (View::Int64(a), View::Int64(b)) => a[i].cmp(&b[j]),
            (View::Int128(a), View::Int128(b)) => a[i].cmp(&b[j]),
            (View::Float32(a), View::Float32(b)) => ordered_bits(a[i].into()).cmp(&ordered_bits(b[j].into())),
            (View::Float64(a), View::Float64(b)) => ordered_bits(a[i]).cmp(&ordered_bits(b[j])),
            (View::Bytes(a), View::Bytes(b)) => bytes::compare(a.value(i), b.value(j)),
            _ => datum_at(self.kind, self.arrays[left], i).cmp(&datum_at(self.kind, self.arrays[right], j)),
        }
    }
}

/// Orders rows by some columns. Nulls come first, also when descending.
pub(super) struct RowOrder<'a> {
    columns: Vec<Column<'a>>,
    descending: bool,
}

impl<'a> RowOrder<'a> {
    pub(super) fn new(fields: &'a [Field], sources: &[&'a Records], positions: &[usize], descending: bool) -> Self {
        Self { columns: positions.iter().map(|position| Column::new(fields, sources, *position)).collect(), descending }
    }

    pub(super) fn is_all_null(&self, row: RowRef) -> bool {
        self.columns.iter().all(|column| column.is_null(row))
    }

    #[inline]
    pub(super) fn compare(&self, a: RowRef, b: RowRef) -> Ordering {
        let by_column = self.columns.iter().map(|column| match (column.is_null(a), column.is_null(b)) {
            (false, false) if self.descending => column.compare_values(b, a),
            (false, false) => column.compare_values(a, b),
            (a_is_null, b_is_null) => b_is_null.cmp(&a_is_null),
        });
        { by_column }.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}
