//! Finds the least and the greatest of a page's values, in their PLAIN bytes.

use crate::column::bytes::{compare, cut, word_at};
use crate::column::nanos_per_unit;
use crate::datafile::parquet::int96;
use crate::spec::cursor::big_endian_i128;
use crate::spec::datum::{Datum, ordered_bits};
use crate::spec::types::Kind;

/// For `count` values of a type that is not binary or text. There must be at least one.
pub(super) fn of_numbers(kind: &Kind, plain: &[u8], count: usize) -> [Datum; 2] {
    let width = plain.len() / count;
    let wide = match (kind, width) {
        (Kind::Boolean, _) => return [!plain.contains(&0), plain.contains(&1)].map(Datum::Boolean),
        (Kind::Float, _) => {
            let order = |bytes| ordered_bits(f32::from_le_bytes(bytes).into());
            return by_order(plain, order).map(|bytes| Datum::Float(f32::from_le_bytes(bytes)));
        }
        (Kind::Double, _) => {
            let order = |bytes| ordered_bits(f64::from_le_bytes(bytes));
            return by_order(plain, order).map(|bytes| Datum::Double(f64::from_le_bytes(bytes)));
        }
        (_, 4) => of_integers(plain, |bytes| i32::from_le_bytes(bytes).into()).map(i128::from),
        (_, 8) => of_integers(plain, i64::from_le_bytes).map(i128::from),
        _ => {
            let value = |bytes: &[u8]| match (kind, bytes.first_chunk()) {
                (Kind::Timestamp { .. }, Some(bytes)) => int96::to_nanos(bytes),
                _ => big_endian_i128(bytes).unwrap_or_default(),
            };
            let include = |[least, greatest]: [i128; 2], value: i128| [least.min(value), greatest.max(value)];
            plain.chunks(width).map(value).fold([i128::MAX, i128::MIN], include)
        }
    };
    wide.map(|number| match kind {
        Kind::Decimal { .. } => Datum::Decimal(number),
        Kind::Timestamp { precision, .. } => Datum::Timestamp(number * nanos_per_unit(*precision)),
        _ => Datum::Int(number as i64),
    })
}

#[inline(always)]
fn of_integers<const N: usize>(plain: &[u8], read: impl Fn([u8; N]) -> i64) -> [i64; 2] {
    let mut least = i64::MAX;
    let mut greatest = i64::MIN;
    for bytes in plain.as_chunks().0 {
        least = least.min(read(*bytes));
        greatest = greatest.max(read(*bytes));
    }
    [least, greatest]
}

#[inline(always)]
fn by_order<const N: usize>(plain: &[u8], order: impl Fn([u8; N]) -> u64) -> [[u8; N]; 2] {
    let mut least = (u64::MAX, [0; N]);
    let mut greatest = (0, [0; N]);
    for bytes in plain.as_chunks().0 {
        let own = order(*bytes);
        if own <= least.0 {
            least = (own, *bytes);
        }
        if own >= greatest.0 {
            greatest = (own, *bytes);
        }
    }
    [least.1, greatest.1]
}

/// For values that each follow their length. There must be at least one.
pub(super) fn of_bytes(plain: &[u8]) -> [&[u8]; 2] {
    let first = &plain[4..][..word_at(plain, 0) as u32 as usize];
    // Each extreme is kept with its first eight bytes, which settle most comparisons.
    let mut least = (u64::MAX, first);
    let mut greatest = (0, first);
    let mut unread = plain;
    while let Some((length, rest)) = unread.split_first_chunk() {
        let value;
        (value, unread) = rest.split_at(u32::from_le_bytes(*length) as usize);
        let own = cut(word_at(rest, 0), value.len()).swap_bytes();
        if own > greatest.0 || own == greatest.0 && compare(value, greatest.1).is_gt() {
            greatest = (own, value);
        }
        if own < least.0 || own == least.0 && compare(value, least.1).is_lt() {
            least = (own, value);
        }
    }
    [least.1, greatest.1]
}
