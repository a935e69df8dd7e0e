//! BinaryRow, as manifests hold keys, partitions and statistics.
//!
//! Java compares and hashes these rows by their bytes, so the encoding must match its own to the last padding byte.

use super::cursor::{Cursor, big_endian_i128, cut_short, shortest_big_endian, to_size};
use super::datum::{Datum, NANOS_PER_MILLI};
use super::types::{Field, Kind};
use crate::error::{Error, Result, ensure, error};

/// A serialized row: a big-endian field count, then the row.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct BinaryRow(pub(crate) Vec<u8>);

impl BinaryRow {
    pub(crate) fn encode<'a>(fields: impl IntoIterator<Item = &'a Field>, values: &[Datum]) -> Self {
        Self([&(values.len() as u32).to_be_bytes()[..], &encode_row(fields, values)].concat())
    }

    /// Decodes a key, a partition or statistics. A nested value is refused, since these never hold one.
    pub(crate) fn decode(&self, fields: &[Field]) -> Result<Vec<Datum>> {
        let mut cursor = Cursor(&self.0);
        let count = u32::from_be_bytes(cursor.array()?) as usize;
        ensure!(count == fields.len(), Corrupt, "a stored row has {count} fields where {} are expected", fields.len());
        decode_row(cursor.0, fields, false)
    }
}

/// A row without its field count.
pub(crate) fn encode_row<'a>(fields: impl IntoIterator<Item = &'a Field>, values: &[Datum]) -> Vec<u8> {
    let header = header_size(values.len());
    let mut row = vec![0; header + 8 * values.len()];
    for (index, (field, value)) in fields.into_iter().zip(values).enumerate() {
        if value.is_null() {
            row[1 + index / 8] |= 1 << (index % 8);
        }
        let slot = encode_slot(&mut row, field.kind(), value);
        row[header + 8 * index..][..8].copy_from_slice(&slot.to_le_bytes());
    }
    row
}

pub(crate) fn decode_row(row: &[u8], fields: &[Field], may_nest: bool) -> Result<Vec<Datum>> {
    let mut cursor = Cursor(row);
    let header = cursor.take(header_size(fields.len()))?;
    let mut variable_bytes = 0;
    let decode = |(index, field): (usize, &Field)| {
        let slot = cursor.array()?;
        match field.kind() {
            _ if header[1 + index / 8] >> (index % 8) & 1 == 1 => Ok(Datum::Null),
            kind if kind.is_nested() && !may_nest => Err(unsupported(kind)),
            kind => {
                count_variable_bytes(&mut variable_bytes, row, kind, slot).and_then(|()| decode_slot(row, kind, slot))
            }
        }
        .map_err(|cause| cause.in_column(&field.name))
    };
    fields.iter().enumerate().map(decode).collect()
}

fn unsupported(kind: &Kind) -> Error {
    error!(Unsupported, "a key or partition of type {kind} is not supported")
}

/// The size of an array's count and null bits, and of each element.
fn array_layout(element: &Kind, count: usize) -> (usize, usize) {
    (4 + count.div_ceil(32) * 4, if *element == Kind::Int { 4 } else { 8 })
}

fn encode_array(element: &Kind, items: &[Datum]) -> Vec<u8> {
    let (header, width) = array_layout(element, items.len());
    let mut array = vec![0; (header + width * items.len()).next_multiple_of(8)];
    array[..4].copy_from_slice(&(items.len() as u32).to_le_bytes());
    for (index, item) in items.iter().enumerate() {
        array[4 + index / 8] |= u8::from(item.is_null()) << (index % 8);
        let slot = encode_slot(&mut array, element, item);
        array[header + width * index..][..width].copy_from_slice(&slot.to_le_bytes()[..width]);
    }
    array
}

fn decode_array(array: &[u8], element: &Kind) -> Result<Vec<Datum>> {
    let count = u32::from_le_bytes(Cursor(array).array()?) as usize;
    ensure!(count <= array.len(), Corrupt, "an array is longer than its row");
    let ((header, width), mut cursor) = (array_layout(element, count), Cursor(array));
    let nulls = &cursor.take(header)?[4..];
    let mut variable_bytes = 0;
    let decode = |index: usize| {
        let mut slot = [0; 8];
        slot[..width].copy_from_slice(cursor.take(width)?);
        if nulls[index / 8] >> (index % 8) & 1 == 1 {
            return Ok(Datum::Null);
        }
        count_variable_bytes(&mut variable_bytes, array, element, slot)?;
        decode_slot(array, element, slot)
    };
    (0..count).map(decode).collect()
}

/// Adds the length of a slot's variable-length value to `total`, which must fit in the row or array that holds it.
/// Otherwise many slots could point at the same bytes, and decode to the square of the row's size.
fn count_variable_bytes(total: &mut u64, holder: &[u8], kind: &Kind, slot: [u8; 8]) -> Result<()> {
    if kind.is_nested() || (kind.is_text() || kind.is_binary()) && slot[7] < 0x80 {
        *total += u64::from(u64::from_le_bytes(slot) as u32);
        ensure!(*total <= holder.len() as u64, Corrupt, "stored values overlap, or are longer than their row");
    }
    Ok(())
}

fn header_size(fields: usize) -> usize {
    (fields + 71) / 64 * 8
}

fn encode_slot(row: &mut Vec<u8>, kind: &Kind, value: &Datum) -> u64 {
    let mut append = |bytes: &[u8], room: usize, low_word: usize| {
        let offset = row.len();
        row.extend_from_slice(bytes);
        row.resize(offset + room, 0);
        (offset as u64) << 32 | low_word as u64
    };
    match (value, kind) {
        (Datum::Null, Kind::Decimal { precision: 19.., .. }) => append(&[], 16, 0),
        (Datum::Null, Kind::Timestamp { precision: 4.., .. }) => append(&[], 8, 0),
        (Datum::List(items), Kind::Array(element)) => append_padded(row, &encode_array(&element.kind, items)),
        (Datum::List(values), Kind::Row(fields)) => append_padded(row, &encode_row(fields, values)),
        (Datum::Null | Datum::List(_), _) => 0,
        (Datum::Boolean(value), _) => u64::from(*value),
        (Datum::Int(value), Kind::TinyInt) => u64::from(*value as u8),
        (Datum::Int(value), Kind::SmallInt) => u64::from(*value as u16),
        (Datum::Int(value), Kind::BigInt) => *value as u64,
        (Datum::Int(value), _) => u64::from(*value as u32),
        (Datum::Float(value), _) => u64::from(value.to_bits()),
        (Datum::Double(value), _) => value.to_bits(),
        (Datum::Decimal(value), Kind::Decimal { precision: 19.., .. }) => {
            let bytes = &shortest_big_endian(*value);
            append(bytes, 16, bytes.len())
        }
        (Datum::Decimal(value), _) => *value as u64,
        (Datum::Timestamp(nanos), Kind::Timestamp { precision: 4.., .. }) => {
            let millis = nanos.div_euclid(NANOS_PER_MILLI) as i64;
            append(&millis.to_le_bytes(), 8, nanos.rem_euclid(NANOS_PER_MILLI) as usize)
        }
        (Datum::Timestamp(nanos), _) => nanos.div_euclid(NANOS_PER_MILLI) as u64,
        (Datum::Bytes(bytes), _) if bytes.len() < 8 => {
            let mut slot = [0; 8];
            slot[..bytes.len()].copy_from_slice(bytes);
            slot[7] = 0x80 | bytes.len() as u8;
            u64::from_le_bytes(slot)
        }
        (Datum::Bytes(bytes), _) => append_padded(row, bytes),
    }
}

fn append_padded(row: &mut Vec<u8>, bytes: &[u8]) -> u64 {
    let offset = row.len();
    row.extend_from_slice(bytes);
    row.resize(offset + bytes.len().next_multiple_of(8), 0);
    (offset as u64) << 32 | bytes.len() as u64
}

fn decode_slot(row: &[u8], kind: &Kind, slot: [u8; 8]) -> Result<Datum> {
    let word = u64::from_le_bytes(slot);
    let low_word = word as u32;
    let variable_part = || row.get(to_size(word >> 32)?..).map(Cursor).ok_or_else(cut_short);
    Ok(match kind {
        Kind::Boolean => Datum::Boolean(slot[0] != 0),
        Kind::TinyInt => Datum::Int((word as i8).into()),
        Kind::SmallInt => Datum::Int((word as i16).into()),
        Kind::Int | Kind::Date | Kind::Time(_) => Datum::Int((word as i32).into()),
        Kind::BigInt => Datum::Int(word as i64),
        Kind::Float => Datum::Float(f32::from_bits(low_word)),
        Kind::Double => Datum::Double(f64::from_bits(word)),
        Kind::Decimal { precision: ..=18, .. } => Datum::Decimal((word as i64).into()),
        Kind::Decimal { .. } => Datum::Decimal(big_endian_i128(variable_part()?.take(low_word as usize)?)?),
        Kind::Timestamp { precision: ..=3, .. } => Datum::Timestamp(i128::from(word as i64) * NANOS_PER_MILLI),
        Kind::Timestamp { .. } => {
            let millis = i64::from_le_bytes(variable_part()?.array()?);
            Datum::Timestamp(i128::from(millis) * NANOS_PER_MILLI + i128::from(low_word))
        }
        _ if kind.is_text() || kind.is_binary() => Datum::Bytes(match slot[7].checked_sub(0x80) {
            Some(length) => Cursor(&slot[..7]).take(length.into())?.to_vec(),
            None => variable_part()?.take(low_word as usize)?.to_vec(),
        }),
        Kind::Array(element) => Datum::List(decode_array(variable_part()?.take(low_word as usize)?, &element.kind)?),
        Kind::Row(fields) => Datum::List(decode_row(variable_part()?.take(low_word as usize)?, fields, true)?),
        other => return Err(unsupported(other)),
    })
}
