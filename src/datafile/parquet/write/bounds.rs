//! The least and greatest of a leaf's values, and their form in a footer.

use arrow_array::Array;

use super::plain;
use crate::column::bytes::{compare, cut, word_at};
use crate::column::{View, build, datum_at};
use crate::error::Result;
use crate::format::datum::{Datum, ordered_bits};
use crate::format::stats::{ColumnStats, StatsMode};
use crate::format::types::Kind;

const FOOTER_MODE: StatsMode = StatsMode::Truncate(64);

/// Exact statistics of the given rows, among `levels` values and nulls.
pub(super) fn measure(kind: &Kind, array: &dyn Array, rows: &[usize], levels: usize) -> ColumnStats {
    let extremes = match View::of(array) {
        View::Boolean(values) => extremes(rows, |row| values.value(row)),
        View::Int32(values) => extremes(rows, |row| values[row]),
        View::Int64(values) => extremes(rows, |row| values[row]),
        View::Int128(values) => extremes(rows, |row| values[row]),
        View::Float32(values) => extremes(rows, |row| ordered_bits(values[row].into())),
        View::Float64(values) => extremes(rows, |row| ordered_bits(values[row])),
        View::Bytes(values) => extreme_bytes(values.value_offsets(), values.value_data(), rows),
        View::List(_) | View::Struct(_) => None,
    };
    let [min, max] = extremes.map_or([Datum::Null, Datum::Null], |rows| rows.map(|row| datum_at(kind, array, row)));
    ColumnStats { min, max, null_count: Some((levels - rows.len()) as i64) }
}

#[inline(never)]
fn extremes<T: Ord + Copy>(rows: &[usize], value_of: impl Fn(usize) -> T) -> Option<[usize; 2]> {
    let first = *rows.first()?;
    let (mut least, mut greatest) = ((value_of(first), first), (value_of(first), first));
    for &row in rows {
        let value = value_of(row);
        if value > greatest.0 {
            greatest = (value, row);
        } else if value < least.0 {
            least = (value, row);
        }
    }
    Some([least.1, greatest.1])
}

#[inline(never)]
fn extreme_bytes(offsets: &[i32], data: &[u8], rows: &[usize]) -> Option<[usize; 2]> {
    let value = |row: usize| &data[offsets[row] as usize..offsets[row + 1] as usize];
    // The first bytes settle most comparisons.
    let first = *rows.first()?;
    // The first row replaces both.
    let (mut least, mut greatest) = ((u64::MAX, first), (0, first));
    for &row in rows {
        let own = cut(word_at(data, offsets[row] as usize), (offsets[row + 1] - offsets[row]) as usize).swap_bytes();
        if own > greatest.0 || own == greatest.0 && compare(value(row), value(greatest.1)).is_gt() {
            greatest = (own, row);
        }
        if own < least.0 || own == least.0 && compare(value(row), value(least.1)).is_lt() {
            least = (own, row);
        }
    }
    Some([least.1, greatest.1])
}

/// Bounds as a footer or page index holds them.
pub(super) struct StoredBounds {
    pub(super) min: Vec<u8>,
    pub(super) max: Vec<u8>,
    pub(super) are_exact: bool,
}

/// `None` where Parquet has no safe bounds: for INT96, with a NaN, or without values.
pub(super) fn stored(kind: &Kind, exact: &ColumnStats) -> Result<Option<StoredBounds>> {
    let ColumnStats { min, max, .. } = exact.reduced(kind, FOOTER_MODE);
    if min.is_null() || matches!(kind, Kind::Timestamp { precision: 7.., .. }) {
        return Ok(None);
    }
    let are_exact = min == exact.min && max == exact.max;
    // Readers may hold the two zeros equal, so a bound at either must cover both.
    let encode = |bound: Datum, zero: f32| match bound {
        Datum::Bytes(bytes) => Ok(bytes),
        Datum::Float(0.0) => Ok(zero.to_le_bytes().to_vec()),
        Datum::Double(0.0) => Ok(f64::from(zero).to_le_bytes().to_vec()),
        other => {
            let mut bytes = Vec::new();
            plain::push(kind, View::of(&build::from_datums(kind, &[&other])?), &[0], &mut bytes).map(|()| bytes)
        }
    };
    Ok(Some(StoredBounds { min: encode(min, -0.0)?, max: encode(max, 0.0)?, are_exact }))
}
