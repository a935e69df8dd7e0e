//! The least and greatest of a leaf's values, and their form in a footer.

use std::cmp::Ordering;

use arrow_array::Array;

use super::plain;
use crate::column::bytes::{compare, cut, word_at};
use crate::column::{View, build, datum_at};
use crate::error::Result;
use crate::spec::datum::{Datum, ordered_bits};
use crate::spec::stats::{ColumnStats, StatsMode, start_of};
use crate::spec::types::Kind;

const FOOTER_LENGTH: usize = 64;
/// The most characters of a bound in a manifest, whatever the table's mode.
pub(crate) const MOST_BOUND_LENGTH: usize = 4096;

/// Statistics that are still being gathered. Of a long value only the start is kept.
#[derive(Clone)]
pub(super) struct Extremes {
    unsigned: ColumnStats,
    /// Of binary values with the top bit of each byte flipped, which orders them as Java before 2.0 does in filters.
    signed: ColumnStats,
}

impl Extremes {
    pub(super) const EMPTY: Self = Self { unsigned: ColumnStats::EMPTY, signed: ColumnStats::EMPTY };
    pub(super) const UNKNOWN: Self = Self { unsigned: ColumnStats::UNKNOWN, signed: ColumnStats::UNKNOWN };

    /// Of the given rows, among `levels` values and nulls.
    pub(super) fn measure(kind: &Kind, array: &dyn Array, rows: &[usize], levels: usize) -> Self {
        let view = View::of(array);
        let ends = match view {
            View::Boolean(values) => extremes(rows, |row| values.value(row)),
            View::Int32(values) => extremes(rows, |row| values[row]),
            View::Int64(values) => extremes(rows, |row| values[row]),
            View::Int128(values) => extremes(rows, |row| values[row]),
            View::Float32(values) => extremes(rows, |row| ordered_bits(values[row].into())),
            View::Float64(values) => extremes(rows, |row| ordered_bits(values[row])),
            View::Bytes(values) => extreme_bytes(values.value_offsets(), values.value_data(), rows),
            View::List(_) | View::Struct(_) => None,
        };
        let bound = |row: usize| match view {
            View::Bytes(values) => Datum::Bytes(start_beyond(kind, values.value(row), MOST_BOUND_LENGTH).to_vec()),
            _ => datum_at(kind, array, row),
        };
        let mut found = Self::EMPTY;
        found.unsigned.null_count = Some((levels - rows.len()) as i64);
        if let Some(ends) = ends {
            [found.unsigned.min, found.unsigned.max] = ends.map(bound);
        }
        if let (View::Bytes(values), true) = (view, kind.is_binary())
            && let Some(ends) = extremes(rows, |row| Signed(values.value(row)))
        {
            [found.signed.min, found.signed.max] = ends.map(|row| flipped(&bound(row)));
        }
        found
    }

    pub(super) fn without_bounds(self) -> Self {
        Self { unsigned: ColumnStats { null_count: self.unsigned.null_count, ..ColumnStats::UNKNOWN }, ..Self::EMPTY }
    }

    pub(super) fn include(&mut self, other: &Self) {
        self.unsigned.include(&other.unsigned);
        self.signed.include(&other.signed);
    }

    /// Without bounds if the two orders disagree on them, since a reader of either would then skip rows.
    pub(super) fn stats(&self) -> ColumnStats {
        let Self { unsigned, signed } = self;
        if signed.min.is_null() || flipped(&signed.min) == unsigned.min && flipped(&signed.max) == unsigned.max {
            return unsigned.clone();
        }
        ColumnStats { null_count: unsigned.null_count, ..ColumnStats::UNKNOWN }
    }

    /// As much of [`stats`](Self::stats) as a page index needs.
    pub(super) fn page_stats(&self, kind: &Kind) -> ColumnStats {
        let mut stats = self.stats();
        for bound in [&mut stats.min, &mut stats.max] {
            if let Datum::Bytes(bytes) = bound {
                *bytes = start_beyond(kind, bytes, FOOTER_LENGTH).to_vec();
            }
        }
        stats
    }
}

/// The whole value, or enough of it to show that it is longer than `length` characters.
fn start_beyond<'a>(kind: &Kind, value: &'a [u8], length: usize) -> &'a [u8] {
    start_of(kind, value, 4 * (length + 2))
}

fn flipped(value: &Datum) -> Datum {
    Datum::Bytes(value.bytes().iter().map(|byte| byte ^ 0x80).collect())
}

#[derive(Clone, Copy, PartialEq)]
struct Signed<'a>(&'a [u8]);

impl PartialOrd for Signed<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.0.iter().map(|byte| *byte as i8).cmp(other.0.iter().map(|byte| *byte as i8)))
    }
}

fn extremes<T: PartialOrd + Copy>(rows: &[usize], value_of: impl Fn(usize) -> T) -> Option<[usize; 2]> {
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
    let ColumnStats { min, max, .. } = exact.reduced(kind, StatsMode::Truncate(FOOTER_LENGTH));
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
