//! Makes columns. Every level is nullable and unnamed, so that a column's Arrow type depends on its layout alone.

use std::sync::Arc;

use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, ListArray, PrimitiveArray, StructArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, Field as ArrowField};

use super::{Layout, nanos_per_unit};
use crate::error::{Error, Result, error};
use crate::spec::datum::Datum;
use crate::spec::types::Kind;

/// The element of a fixed-width layout.
pub(crate) trait Primitive: ArrowNativeType {
    type Arrow: ArrowPrimitiveType<Native = Self>;
}

macro_rules! primitives {
    ($($native:ty: $arrow:ty),*) => { $(impl Primitive for $native { type Arrow = $arrow; })* };
}
primitives!(i32: Int32Type, i64: Int64Type, i128: Decimal128Type, f32: Float32Type, f64: Float64Type);

pub(crate) fn primitives<T: Primitive>(values: Vec<T>, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T::Arrow>::new(values.into(), nulls))
}

pub(crate) fn booleans(values: &[bool], nulls: Option<NullBuffer>) -> ArrayRef {
    bits(BooleanBuffer::collect_bool(values.len(), |index| values[index]), nulls)
}

pub(super) fn bits(values: BooleanBuffer, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(BooleanArray::new(values, nulls))
}

/// `ends` holds where each value ends in `data`.
pub(crate) fn bytes(ends: &[usize], data: Vec<u8>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    Ok(Arc::new(BinaryArray::try_new(offsets(ends)?, data.into(), nulls).map_err(inconsistent)?))
}

/// `offsets` rise from zero.
pub(super) fn bytes_between(offsets: Vec<i32>, data: Vec<u8>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    Ok(Arc::new(BinaryArray::try_new(OffsetBuffer::new(offsets.into()), data.into(), nulls).map_err(inconsistent)?))
}

/// `ends` holds where each list ends in `items`.
pub(crate) fn lists(ends: &[usize], items: ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let field = Arc::new(ArrowField::new("", items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, offsets(ends)?, items, nulls).map_err(inconsistent)?))
}

pub(crate) fn structs(length: usize, parts: Vec<ArrayRef>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let fields = parts.iter().map(|part| ArrowField::new("", part.data_type().clone(), true)).collect();
    Ok(Arc::new(StructArray::try_new_with_length(fields, parts, nulls, length).map_err(inconsistent)?))
}

/// `None` if every row is valid.
pub(crate) fn validity(length: usize, is_valid: impl FnMut(usize) -> bool) -> Option<NullBuffer> {
    Some(NullBuffer::new(BooleanBuffer::collect_bool(length, is_valid))).filter(|nulls| nulls.null_count() > 0)
}

pub(crate) fn repeated(kind: &Kind, value: &Datum, length: usize) -> Result<ArrayRef> {
    from_datums(kind, &vec![value; length])
}

/// The values must be of the given type, or null.
pub(crate) fn from_datums(kind: &Kind, values: &[&Datum]) -> Result<ArrayRef> {
    let nulls = validity(values.len(), |row| !values[row].is_null());
    let unit = if let Kind::Timestamp { precision, .. } = kind { nanos_per_unit(*precision) } else { 1 };
    let integers = values.iter().map(|value| match value {
        Datum::Int(value) => i128::from(*value),
        Datum::Decimal(value) => *value,
        Datum::Timestamp(nanos) => nanos.div_euclid(unit),
        _ => 0,
    });
    Ok(match Layout::of(kind) {
        Layout::Boolean => {
            booleans(&values.iter().map(|v| matches!(v, Datum::Boolean(true))).collect::<Vec<_>>(), nulls)
        }
        Layout::Int32 => primitives(integers.map(|value| value as i32).collect(), nulls),
        Layout::Int64 => primitives(integers.map(|value| value as i64).collect(), nulls),
        Layout::Int128 => primitives(integers.collect(), nulls),
        Layout::Float32 => {
            primitives(values.iter().map(|v| if let Datum::Float(v) = v { *v } else { 0.0 }).collect(), nulls)
        }
        Layout::Float64 => {
            primitives(values.iter().map(|v| if let Datum::Double(v) = v { *v } else { 0.0 }).collect(), nulls)
        }
        Layout::Bytes => {
            let mut data = Vec::new();
            let mut ends = Vec::with_capacity(values.len());
            for value in values {
                data.extend_from_slice(value.bytes());
                ends.push(data.len());
            }
            bytes(&ends, data, nulls)?
        }
        Layout::List(element) => {
            let (items, ends) = flattened(values);
            lists(&ends, from_datums(&element.kind, &items)?, nulls)?
        }
        Layout::Entries(types) => {
            let (entries, ends) = flattened(values);
            lists(&ends, struct_of(types.iter().map(|part| &part.kind).collect(), &entries, None)?, nulls)?
        }
        Layout::Struct(fields) => struct_of(fields.iter().map(|field| field.kind()).collect(), values, nulls)?,
    })
}

fn flattened<'a>(lists: &[&'a Datum]) -> (Vec<&'a Datum>, Vec<usize>) {
    let mut items = Vec::new();
    let mut ends = Vec::with_capacity(lists.len());
    for list in lists {
        items.extend(list.items());
        ends.push(items.len());
    }
    (items, ends)
}

fn struct_of(kinds: Vec<&Kind>, rows: &[&Datum], nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let part =
        |(index, kind): (usize, &Kind)| from_datums(kind, &rows.iter().map(|row| row.item(index)).collect::<Vec<_>>());
    structs(rows.len(), kinds.into_iter().enumerate().map(part).collect::<Result<_>>()?, nulls)
}

fn offsets(ends: &[usize]) -> Result<OffsetBuffer<i32>> {
    batch_bytes(ends.last().map_or(0, |end| *end as u64))?;
    let mut offsets = vec![0; ends.len() + 1];
    offsets[1..].iter_mut().zip(ends).for_each(|(offset, end)| *offset = *end as i32);
    Ok(OffsetBuffer::new(offsets.into()))
}

/// Fails for a size that offsets cannot reach.
pub(crate) fn batch_bytes(size: u64) -> Result<usize> {
    let size = i32::try_from(size).map_err(|_| error!(MemoryLimit, "one batch of a column holds more than 2 GiB"))?;
    Ok(size as usize)
}

pub(super) fn inconsistent(cause: ArrowError) -> Error {
    error!(Corrupt, "the values do not fit together: {cause}")
}
