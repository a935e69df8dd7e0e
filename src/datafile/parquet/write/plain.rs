//! Parquet's PLAIN encoding. A boolean takes a byte here, and is packed when its page ends.

use super::schema::decimal_bytes;
use crate::column::View;
use crate::datafile::parquet::EPOCH_JULIAN_DAY;
use crate::error::{Result, ensure};
use crate::format::datum::NANOS_PER_MILLI;
use crate::format::types::Kind;

const MILLIS_PER_DAY: i128 = 86_400_000;

pub(super) fn push(kind: &Kind, view: View, rows: &[usize], out: &mut Vec<u8>) -> Result<()> {
    match (view, kind) {
        (View::Boolean(values), _) => out.extend(rows.iter().map(|row| u8::from(values.value(*row)))),
        (View::Int32(values), _) => push_fixed(rows, out, |row| values[row].to_le_bytes()),
        (View::Int64(values), _) => push_fixed(rows, out, |row| values[row].to_le_bytes()),
        (View::Float32(values), _) => push_fixed(rows, out, |row| values[row].to_le_bytes()),
        (View::Float64(values), _) => push_fixed(rows, out, |row| values[row].to_le_bytes()),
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
        (View::Int128(values), _) => push_fixed(rows, out, |row| int96(values[row])),
        (View::Bytes(values), _) => {
            for value in rows.iter().map(|row| values.value(*row)) {
                out.extend((value.len() as u32).to_le_bytes());
                out.extend_from_slice(value);
            }
        }
        (View::List(_) | View::Struct(_), _) => {}
    }
    Ok(())
}

fn push_fixed<const N: usize>(rows: &[usize], out: &mut Vec<u8>, bytes_of: impl Fn(usize) -> [u8; N]) {
    let start = out.len();
    out.resize(start + N * rows.len(), 0);
    out[start..].as_chunks_mut().0.iter_mut().zip(rows).for_each(|(slot, row)| *slot = bytes_of(*row));
}

/// Days round towards 1970, as in Java, so before then the time of day is negative.
fn int96(nanos: i128) -> [u8; 12] {
    let days = nanos.div_euclid(NANOS_PER_MILLI) / MILLIS_PER_DAY;
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&((nanos - days * MILLIS_PER_DAY * NANOS_PER_MILLI) as i64).to_le_bytes());
    bytes[8..].copy_from_slice(&((days + EPOCH_JULIAN_DAY) as i32).to_le_bytes());
    bytes
}
