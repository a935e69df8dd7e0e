//! Single values out of Arrow arrays of any type.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType as ArrowType, Field as ArrowField, TimeUnit};

use crate::error::{Error, Result, error};
use crate::input::coerce::Given;
use crate::spec::calendar::NANOS_PER_DAY;
use crate::spec::datum::NANOS_PER_MILLI;

/// What a number, or the offset of a longer value, is counted as.
const BYTES_PER_VALUE: u64 = 8;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;

/// `field` says what the array's bytes mean where its type does not.
pub(super) fn value_at<'a>(field: &ArrowField, array: &'a dyn Array, row: usize) -> Result<Given<'a>> {
    if array.is_null(row) {
        return Ok(Given::Null);
    }
    if let Some(text) = text_at(array, row) {
        let is_json = field.extension_type_name() == Some("arrow.json");
        return Ok(if is_json { Given::Json(text) } else { Given::Text(text.into()) });
    }
    if let Some(bytes) = bytes_at(array, row) {
        return Ok(extended(field, bytes));
    }
    if let Some((item, items, range)) = items_at(array, row) {
        return range.map(|at| value_at(item, items, at)).collect::<Result<_>>().map(Given::List);
    }
    let count = || integer_at(array, row).ok_or_else(|| unsupported(array.data_type()));
    Ok(match array.data_type() {
        ArrowType::Null => Given::Null,
        ArrowType::Boolean => Given::Boolean(array.as_boolean().value(row)),
        ArrowType::Float16 => Given::Float(array.as_primitive::<Float16Type>().value(row).to_f64()),
        ArrowType::Float32 => Given::Float(array.as_primitive::<Float32Type>().value(row).into()),
        ArrowType::Float64 => Given::Float(array.as_primitive::<Float64Type>().value(row)),
        ArrowType::Decimal32(_, scale) | ArrowType::Decimal64(_, scale) | ArrowType::Decimal128(_, scale) => {
            Given::Exact(count()?, *scale)
        }
        ArrowType::Decimal256(_, scale) => {
            let unscaled = array.as_primitive::<Decimal256Type>().value(row).to_i128();
            Given::Exact(unscaled.ok_or_else(|| error!(InvalidInput, "the decimal has more than 38 digits"))?, *scale)
        }
        ArrowType::Date32 => Given::Moment(count()? * NANOS_PER_DAY),
        ArrowType::Date64 => Given::Moment(count()? * NANOS_PER_MILLI),
        ArrowType::Timestamp(unit, _) => Given::Moment(count()? * nanos_in(unit)),
        ArrowType::Time32(unit) | ArrowType::Time64(unit) => Given::Clock(count()? * nanos_in(unit)),
        ArrowType::Map(..) => {
            let (map, (key, value)) = (array.as_map(), array.as_map().entries_fields());
            let entry = |at| Ok(Given::List(vec![value_at(key, map.keys(), at)?, value_at(value, map.values(), at)?]));
            Given::List(between(map.value_offsets(), row).map(entry).collect::<Result<_>>()?)
        }
        ArrowType::Struct(fields) => {
            let parts = array.as_struct().fields().iter().zip(array.as_struct().columns());
            let mut members = Vec::with_capacity(fields.len());
            for (field, part) in parts {
                members.push((field.name().into(), value_at(field, part, row)?));
            }
            Given::Object(members)
        }
        ArrowType::Dictionary(..) => {
            let (values, at) = looked_up(array, row);
            value_at(field, values, at)?
        }
        _ => Given::Exact(count()?, 0),
    })
}

/// Takes about what the rows hold once decoded from `room`, and says whether that was enough. It stops as soon as it
/// was not.
pub(super) fn fits_decoded(array: &dyn Array, rows: Range<usize>, room: &mut u64) -> bool {
    if !take(room, rows.len() as u64 * BYTES_PER_VALUE) {
        return false;
    }
    let mut valid_rows = rows.clone().filter(|row| array.is_valid(*row));
    match array.data_type() {
        ArrowType::Null | ArrowType::Boolean => true,
        fixed if fixed.is_primitive() => true,
        ArrowType::Utf8 if array.null_count() == 0 => {
            let offsets = array.as_string::<i32>().value_offsets();
            take(room, (offsets[rows.end] - offsets[rows.start]) as u64)
        }
        ArrowType::Struct(_) => array.as_struct().columns().iter().all(|part| fits_decoded(part, rows.clone(), room)),
        ArrowType::Map(..) => {
            let map = array.as_map();
            valid_rows.all(|row| fits_decoded(map.entries(), between(map.value_offsets(), row), room))
        }
        ArrowType::Dictionary(..) => {
            valid_rows.map(|row| looked_up(array, row)).all(|(values, at)| fits_decoded(values, at..at + 1, room))
        }
        _ => valid_rows.all(|row| match items_at(array, row) {
            Some((_, items, range)) => fits_decoded(items, range, room),
            None => {
                let bytes = text_at(array, row).map(str::as_bytes).or_else(|| bytes_at(array, row));
                take(room, bytes.map_or(0, <[u8]>::len) as u64)
            }
        }),
    }
}

pub(crate) fn unsupported(data_type: &ArrowType) -> Error {
    error!(Unsupported, "the Arrow type {data_type} is not supported")
}

pub(super) fn text_at(array: &dyn Array, row: usize) -> Option<&str> {
    match array.data_type() {
        ArrowType::Utf8 => Some(array.as_string::<i32>().value(row)),
        ArrowType::LargeUtf8 => Some(array.as_string::<i64>().value(row)),
        ArrowType::Utf8View => Some(array.as_string_view().value(row)),
        _ => None,
    }
}

pub(super) fn bytes_at(array: &dyn Array, row: usize) -> Option<&[u8]> {
    match array.data_type() {
        ArrowType::Binary => Some(array.as_binary::<i32>().value(row)),
        ArrowType::LargeBinary => Some(array.as_binary::<i64>().value(row)),
        ArrowType::BinaryView => Some(array.as_binary_view().value(row)),
        ArrowType::FixedSizeBinary(_) => Some(array.as_fixed_size_binary().value(row)),
        _ => None,
    }
}

/// Bytes, or the value that an extension type stores in them.
fn extended<'a>(field: &ArrowField, bytes: &'a [u8]) -> Given<'a> {
    match (field.extension_type_name(), bytes) {
        (Some("arrow.uuid"), _) if bytes.len() == 16 => Given::Uuid(bytes),
        // The decoder of Parquet leaves INT96 as stored, since no timestamp of Arrow has both its range and its digits.
        (Some("parquet.int96"), &[n0, n1, n2, n3, n4, n5, n6, n7, d0, d1, d2, d3]) => {
            let days = i128::from(i32::from_le_bytes([d0, d1, d2, d3])) - JULIAN_DAY_OF_1970;
            Given::Moment(days * NANOS_PER_DAY + i128::from(i64::from_le_bytes([n0, n1, n2, n3, n4, n5, n6, n7])))
        }
        _ => Given::Bytes(bytes),
    }
}

/// For a list of any layout: the field of its items, all items, and which of them are the row's.
fn items_at(array: &dyn Array, row: usize) -> Option<(&ArrowField, &ArrayRef, Range<usize>)> {
    let sized = |start: usize, length: usize| start..start + length;
    Some(match array.data_type() {
        ArrowType::List(item) => {
            let list = array.as_list::<i32>();
            (item, list.values(), between(list.value_offsets(), row))
        }
        ArrowType::LargeList(item) => {
            let list = array.as_list::<i64>();
            (item, list.values(), sized(list.value_offsets()[row] as usize, list.value_length(row) as usize))
        }
        ArrowType::ListView(item) => {
            let list = array.as_list_view::<i32>();
            (item, list.values(), sized(list.value_offset(row) as usize, list.value_size(row) as usize))
        }
        ArrowType::LargeListView(item) => {
            let list = array.as_list_view::<i64>();
            (item, list.values(), sized(list.value_offset(row) as usize, list.value_size(row) as usize))
        }
        ArrowType::FixedSizeList(item, length) => {
            (item, array.as_fixed_size_list().values(), sized(row * *length as usize, *length as usize))
        }
        _ => return None,
    })
}

fn between(offsets: &[i32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

/// A dictionary's values, and the one that the row's key points to.
fn looked_up(array: &dyn Array, row: usize) -> (&ArrayRef, usize) {
    let dictionary = array.as_any_dictionary();
    (dictionary.values(), integer_at(dictionary.keys(), row).unwrap_or(0) as usize)
}

/// The stored number of a type that counts something and that a table can hold.
fn integer_at(array: &dyn Array, row: usize) -> Option<i128> {
    fn at<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, row: usize) -> i128 {
        array.as_primitive::<T>().value(row).into()
    }
    let read = match array.data_type() {
        ArrowType::Int8 => at::<Int8Type>,
        ArrowType::Int16 => at::<Int16Type>,
        ArrowType::Int32 => at::<Int32Type>,
        ArrowType::Int64 => at::<Int64Type>,
        ArrowType::UInt8 => at::<UInt8Type>,
        ArrowType::UInt16 => at::<UInt16Type>,
        ArrowType::UInt32 => at::<UInt32Type>,
        ArrowType::UInt64 => at::<UInt64Type>,
        ArrowType::Decimal32(..) => at::<Decimal32Type>,
        ArrowType::Decimal64(..) => at::<Decimal64Type>,
        ArrowType::Decimal128(..) => at::<Decimal128Type>,
        ArrowType::Date32 => at::<Date32Type>,
        ArrowType::Date64 => at::<Date64Type>,
        ArrowType::Time32(TimeUnit::Second) => at::<Time32SecondType>,
        ArrowType::Time32(TimeUnit::Millisecond) => at::<Time32MillisecondType>,
        ArrowType::Time64(TimeUnit::Microsecond) => at::<Time64MicrosecondType>,
        ArrowType::Time64(TimeUnit::Nanosecond) => at::<Time64NanosecondType>,
        ArrowType::Timestamp(TimeUnit::Second, _) => at::<TimestampSecondType>,
        ArrowType::Timestamp(TimeUnit::Millisecond, _) => at::<TimestampMillisecondType>,
        ArrowType::Timestamp(TimeUnit::Microsecond, _) => at::<TimestampMicrosecondType>,
        ArrowType::Timestamp(TimeUnit::Nanosecond, _) => at::<TimestampNanosecondType>,
        _ => return None,
    };
    Some(read(array, row))
}

fn nanos_in(unit: &TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

fn take(room: &mut u64, bytes: u64) -> bool {
    room.checked_sub(bytes).map(|left| *room = left).is_some()
}
