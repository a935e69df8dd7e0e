//! Parquet's PLAIN encoding. A boolean takes a byte here, and is packed when its page ends.

use parquet::basic::Type as Physical;

use super::schema::decimal_bytes;
use crate::column::View;
use crate::column::bytes::{SPARE_BYTES, append_zeros, copy_ahead};
use crate::datafile::parquet::int96;
use crate::error::{Result, ensure};

use crate::spec::types::Kind;

/// The rows of a column that have values, in ascending order. `None` stands for all.
pub(super) type Rows<'a> = Option<&'a [usize]>;

/// Appends the values at `rows`.
pub(super) fn push(kind: &Kind, view: View, rows: Rows, out: &mut Vec<u8>) -> Result<()> {
    match (view, kind) {
        (View::Boolean(values), _) => push_fixed(&Vec::from_iter(values), rows, out, |value| [u8::from(value)]),
        (View::Int32(values), _) => push_fixed(values, rows, out, i32::to_le_bytes),
        (View::Int64(values), _) => push_fixed(values, rows, out, i64::to_le_bytes),
        (View::Float32(values), _) => push_fixed(values, rows, out, f32::to_le_bytes),
        (View::Float64(values), _) => push_fixed(values, rows, out, f64::to_le_bytes),
        (View::Int128(values), Kind::Decimal { precision, .. }) => {
            ensure!(push_decimals(values, *precision, rows, out), Corrupt, "a value overflows {kind}");
        }
        (View::Int128(values), _) => push_fixed(values, rows, out, int96::from_nanos),
        (View::Bytes(values), _) => push_bytes(values.value_offsets(), values.value_data(), rows, out),
        (View::List(_) | View::Struct(_), _) => {}
    }
    Ok(())
}

/// The values in PLAIN bytes, without their length prefixes. There must be exactly `count`.
pub(super) fn split(physical: Physical, mut plain: &[u8], count: usize) -> impl Iterator<Item = &[u8]> {
    let width = plain.len() / count.max(1);
    (0..count).map_while(move |_| {
        let mut length = width;
        if physical == Physical::BYTE_ARRAY {
            length = u32::from_le_bytes(*plain.split_off(..4)?.first_chunk()?) as usize;
        }
        plain.split_off(..length)
    })
}

fn push_fixed<T: Copy, const N: usize>(
    values: &[T],
    rows: Rows,
    out: &mut Vec<u8>,
    mut bytes_of: impl FnMut(T) -> [u8; N],
) {
    let slots = append_zeros(out, N * rows.map_or(values.len(), <[_]>::len)).as_chunks_mut().0;
    match rows {
        None => {
            for (slot, value) in slots.iter_mut().zip(values) {
                *slot = bytes_of(*value);
            }
        }
        Some(rows) => {
            for (slot, row) in slots.iter_mut().zip(rows) {
                *slot = bytes_of(values[*row]);
            }
        }
    }
}

/// False if a value has more bytes than its precision is given.
fn push_decimals(values: &[i128], precision: u8, rows: Rows, out: &mut Vec<u8>) -> bool {
    let mut all_fit = true;
    match precision {
        ..=9 => push_fixed(values, rows, out, |value| {
            all_fit &= i128::from(value as i32) == value;
            (value as i32).to_le_bytes()
        }),
        10..=18 => push_fixed(values, rows, out, |value| {
            all_fit &= i128::from(value as i64) == value;
            (value as i64).to_le_bytes()
        }),
        _ => {
            let width = decimal_bytes(precision);
            for at in 0..rows.map_or(values.len(), <[_]>::len) {
                let value = values[rows.map_or(at, |rows| rows[at])];
                all_fit &= matches!(value >> (8 * width - 1), 0 | -1);
                out.extend_from_slice(&value.to_be_bytes()[16 - width..]);
            }
        }
    }
    all_fit
}

fn push_bytes(offsets: &[i32], data: &[u8], rows: Rows, out: &mut Vec<u8>) {
    let count = rows.map_or(offsets.len() - 1, <[_]>::len);
    let row_at = |at: usize| rows.map_or(at, |rows| rows[at]);
    if count == 0 {
        return;
    }
    let most_bytes = 4 * count + (offsets[row_at(count - 1) + 1] - offsets[row_at(0)]) as usize;
    let before = out.len();
    let bytes = append_zeros(out, most_bytes + SPARE_BYTES);
    let mut filled = 0;
    for at in 0..count {
        let row = row_at(at);
        let start = offsets[row] as usize;
        let length = offsets[row + 1] as usize - start;
        let (prefix, value) = bytes[filled..].split_at_mut(4);
        prefix.copy_from_slice(&(length as u32).to_le_bytes());
        copy_ahead(value, &data[start..], length);
        filled += 4 + length;
    }
    out.truncate(before + filled);
}
