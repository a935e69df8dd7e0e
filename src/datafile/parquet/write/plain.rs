//! Parquet's PLAIN encoding. A boolean takes a byte here, and is packed when its page ends.

use parquet::basic::Type as Physical;

use super::schema::decimal_bytes;
use crate::column::View;
use crate::column::bytes::{SPARE_BYTES, copy_ahead};
use crate::datafile::parquet::EPOCH_JULIAN_DAY;
use crate::error::{Result, ensure};
use crate::spec::calendar::NANOS_PER_DAY;
use crate::spec::types::Kind;

/// Appends the values at `rows`, which must be in ascending order.
pub(super) fn push(kind: &Kind, view: View, rows: &[usize], out: &mut Vec<u8>) -> Result<()> {
    match (view, kind) {
        (View::Boolean(values), _) => out.extend(rows.iter().map(|row| u8::from(values.value(*row)))),
        (View::Int32(values), _) => push_fixed(values, rows, out, i32::to_le_bytes),
        (View::Int64(values), _) => push_fixed(values, rows, out, i64::to_le_bytes),
        (View::Float32(values), _) => push_fixed(values, rows, out, f32::to_le_bytes),
        (View::Float64(values), _) => push_fixed(values, rows, out, f64::to_le_bytes),
        (View::Int128(values), Kind::Decimal { precision, .. }) => {
            let width = match precision {
                ..=9 => 4,
                10..=18 => 8,
                _ => decimal_bytes(*precision),
            };
            for value in rows.iter().map(|row| values[*row]) {
                ensure!(matches!(value >> (8 * width - 1), 0 | -1), Corrupt, "a value overflows {kind}");
                match precision {
                    ..=18 => out.extend_from_slice(&value.to_le_bytes()[..width]),
                    _ => out.extend_from_slice(&value.to_be_bytes()[16 - width..]),
                }
            }
        }
        (View::Int128(values), _) => push_fixed(values, rows, out, int96),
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
    rows: &[usize],
    out: &mut Vec<u8>,
    bytes_of: impl Fn(T) -> [u8; N],
) {
    let start = out.len();
    out.resize(start + N * rows.len(), 0);
    let slots = out[start..].as_chunks_mut().0.iter_mut();
    if rows.len() == values.len() {
        slots.zip(values).for_each(|(slot, value)| *slot = bytes_of(*value));
    } else {
        slots.zip(rows).for_each(|(slot, row)| *slot = bytes_of(values[*row]));
    }
}

fn push_bytes(offsets: &[i32], data: &[u8], rows: &[usize], out: &mut Vec<u8>) {
    let (Some(first), Some(last)) = (rows.first(), rows.last()) else { return };
    let mut at = out.len();
    out.resize(at + 4 * rows.len() + (offsets[last + 1] - offsets[*first]) as usize + SPARE_BYTES, 0);
    let bytes = &mut out[..];
    for &row in rows {
        let start = offsets[row] as usize;
        let length = (offsets[row + 1] - offsets[row]) as usize;
        let (prefix, value) = bytes[at..].split_at_mut(4);
        prefix.copy_from_slice(&(length as u32).to_le_bytes());
        copy_ahead(value, &data[start..], length);
        at += 4 + length;
    }
    out.truncate(at);
}

/// The time of day is never negative. Java writes a negative one before 1970, and up to 1.2 cannot read it back.
fn int96(nanos: i128) -> [u8; 12] {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&(nanos.rem_euclid(NANOS_PER_DAY) as i64).to_le_bytes());
    bytes[8..].copy_from_slice(&((nanos.div_euclid(NANOS_PER_DAY) + EPOCH_JULIAN_DAY) as i32).to_le_bytes());
    bytes
}
