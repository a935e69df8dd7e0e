//! Typed access to a column.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, BinaryArray, ListArray, StructArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType as ArrowType;

use super::{Layout, nanos_per_unit};
use crate::spec::datum::Datum;
use crate::spec::types::Kind;

/// A column's values without its null mask.
#[derive(Clone, Copy)]
pub(crate) enum View<'a> {
    Boolean(&'a BooleanBuffer),
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    Int128(&'a [i128]),
    Float32(&'a [f32]),
    Float64(&'a [f64]),
    Bytes(&'a BinaryArray),
    List(&'a ListArray),
    Struct(&'a StructArray),
}

impl<'a> View<'a> {
    /// The array must have one of the layouts that [`build`](super::build) makes.
    pub(crate) fn of(array: &'a dyn Array) -> Self {
        match array.data_type() {
            ArrowType::Boolean => Self::Boolean(array.as_boolean().values()),
            ArrowType::Int32 => Self::Int32(array.as_primitive::<Int32Type>().values()),
            ArrowType::Int64 => Self::Int64(array.as_primitive::<Int64Type>().values()),
            ArrowType::Decimal128(..) => Self::Int128(array.as_primitive::<Decimal128Type>().values()),
            ArrowType::Float32 => Self::Float32(array.as_primitive::<Float32Type>().values()),
            ArrowType::Float64 => Self::Float64(array.as_primitive::<Float64Type>().values()),
            ArrowType::List(_) => Self::List(array.as_list()),
            ArrowType::Struct(_) => Self::Struct(array.as_struct()),
            _ => Self::Bytes(array.as_binary()),
        }
    }
}

/// Bits that are read without a branch on their value.
#[derive(Clone, Copy)]
pub(crate) struct Bits<'a> {
    bytes: &'a [u8],
    first: usize,
}

impl<'a> Bits<'a> {
    /// Without a buffer, every bit is set.
    pub(crate) fn of(bits: Option<&'a BooleanBuffer>) -> Self {
        bits.map_or(Self { bytes: &[], first: 0 }, |bits| Self { bytes: bits.values(), first: bits.offset() })
    }

    #[inline(always)]
    pub(crate) fn get(self, row: usize) -> bool {
        let bit = self.first + row;
        self.bytes.get(bit / 8).map_or(u8::MAX, |byte| *byte) >> (bit % 8) & 1 == 1
    }
}

/// Where a row's items lie among the list's values.
pub(crate) fn item_range(list: &ListArray, row: usize) -> Range<usize> {
    let offsets = list.value_offsets();
    offsets[row] as usize..offsets[row + 1] as usize
}

pub(crate) fn datum_at(kind: &Kind, array: &dyn Array, row: usize) -> Datum {
    if array.is_null(row) {
        return Datum::Null;
    }
    match (View::of(array), kind, Layout::of(kind)) {
        (View::Boolean(values), ..) => Datum::Boolean(values.value(row)),
        (View::Int32(values), ..) => Datum::Int(values[row].into()),
        (View::Int64(values), Kind::Timestamp { precision, .. }, _) => {
            Datum::Timestamp(i128::from(values[row]) * nanos_per_unit(*precision))
        }
        (View::Int64(values), ..) => Datum::Int(values[row]),
        (View::Int128(values), Kind::Timestamp { .. }, _) => Datum::Timestamp(values[row]),
        (View::Int128(values), ..) => Datum::Decimal(values[row]),
        (View::Float32(values), ..) => Datum::Float(values[row]),
        (View::Float64(values), ..) => Datum::Double(values[row]),
        (View::Bytes(values), ..) => Datum::Bytes(values.value(row).to_vec()),
        (View::List(list), _, Layout::List(element)) => {
            Datum::List(item_range(list, row).map(|item| datum_at(&element.kind, list.values(), item)).collect())
        }
        (View::List(list), _, Layout::Entries(types)) => {
            let parts = || types.iter().zip(list.values().as_struct().columns());
            let entry = |item| Datum::List(parts().map(|(part, column)| datum_at(&part.kind, column, item)).collect());
            Datum::List(item_range(list, row).map(entry).collect())
        }
        (View::Struct(parts), _, Layout::Struct(fields)) => {
            Datum::List(fields.iter().zip(parts.columns()).map(|(f, column)| datum_at(f.kind(), column, row)).collect())
        }
        (View::List(_) | View::Struct(_), ..) => Datum::Null,
    }
}
