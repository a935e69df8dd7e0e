//! The least and greatest of a leaf's values, and their form in a footer.

use std::cmp::Ordering;

use arrow_array::Array;
use parquet::basic::BoundaryOrder;

use super::chunk::ChunkOptions;
use super::plain;
use crate::column::bytes::{compare, cut, word_at};
use crate::column::{View, build, datum_at};
use crate::error::Result;
use crate::spec::datum::{Datum, ordered_bits};
use crate::spec::stats::{ColumnStats, StatsMode, start_of};
use crate::spec::types::Kind;

/// Java drops the bounds of a chunk if together they are this long. Here they are cut to `SHORT_BOUND_BYTES` instead.
const MAX_STATISTICS_BYTES: usize = 4096;
const SHORT_BOUND_BYTES: usize = 64;
/// The most characters of a bound in a manifest, whatever the table's mode.
pub(crate) const MAX_BOUND_LENGTH: usize = 4096;

/// Statistics that are still being gathered. Of a long value only the start is kept.
#[derive(Clone)]
pub(super) struct Extremes {
    unsigned: ColumnStats,
    /// The bounds of binary values with the top bit of each byte flipped. They are empty unless that order is required.
    signed: ColumnStats,
}

impl Extremes {
    pub(super) const EMPTY: Self = Self { unsigned: ColumnStats::EMPTY, signed: ColumnStats::EMPTY };
    pub(super) const UNKNOWN: Self = Self { unsigned: ColumnStats::UNKNOWN, signed: ColumnStats::UNKNOWN };

    /// For values that are not binary.
    pub(super) fn of(unsigned: ColumnStats) -> Self {
        Self { unsigned, signed: ColumnStats::EMPTY }
    }

    /// Measures the values at `rows`. The rest of `levels` are nulls.
    pub(super) fn measure(
        kind: &Kind,
        array: &dyn Array,
        rows: &[usize],
        levels: usize,
        options: &ChunkOptions,
    ) -> Self {
        let mut found = Self::EMPTY;
        found.unsigned.null_count = Some((levels - rows.len()) as i64);
        if !options.has_bounds {
            return found;
        }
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
            View::Bytes(values) => Datum::Bytes(start_beyond(kind, values.value(row), MAX_BOUND_LENGTH).to_vec()),
            _ => datum_at(kind, array, row),
        };
        if let Some(ends) = ends {
            found.unsigned.min = bound(ends[0]);
            found.unsigned.max = bound(ends[1]);
        }
        if let (View::Bytes(values), true) = (view, options.requires_signed_order)
            && let Some(ends) = extremes(rows, |row| Signed(values.value(row)))
        {
            found.signed.min = flipped(&bound(ends[0]));
            found.signed.max = flipped(&bound(ends[1]));
        }
        found
    }

    pub(super) fn include(&mut self, other: &Self) {
        self.unsigned.include(&other.unsigned);
        self.signed.include(&other.signed);
    }

    /// There are no bounds if the two orders disagree, since a reader that uses the other order would skip rows.
    pub(super) fn stats(&self) -> ColumnStats {
        let Self { unsigned, signed } = self;
        if signed.min.is_null() || flipped(&signed.min) == unsigned.min && flipped(&signed.max) == unsigned.max {
            return unsigned.clone();
        }
        ColumnStats { null_count: unsigned.null_count, ..ColumnStats::UNKNOWN }
    }

    pub(super) fn null_count(&self) -> Option<i64> {
        self.unsigned.null_count
    }

    /// Bounds of about `max_bytes` at most. `None` if there are no values or no safe bounds.
    pub(super) fn bounds(&self, kind: &Kind, max_bytes: usize) -> Option<Bounds> {
        let exact = self.stats().reduced(kind, StatsMode::Full);
        if exact.min.is_null() {
            return None;
        }
        let (Datum::Bytes(min), Datum::Bytes(max)) = (&exact.min, &exact.max) else {
            return Some(Bounds { min: exact.min, max: exact.max, is_min_exact: true, is_max_exact: true });
        };
        // Parquet counts bytes where manifests count characters, so each bound has a length of its own.
        let truncated = |value: &[u8], alone: ColumnStats| {
            let kept = start_of(kind, value, max_bytes.min(MAX_BOUND_LENGTH));
            let length =
                if kind.is_text() { kept.iter().filter(|byte| *byte & 0xc0 != 0x80).count() } else { kept.len() };
            alone.reduced(kind, StatsMode::Truncate(length.max(1)))
        };
        let lower = truncated(min, ColumnStats { max: Datum::Bytes(Vec::new()), ..exact.clone() }).min;
        let upper = truncated(max, ColumnStats { min: Datum::Bytes(Vec::new()), ..exact.clone() }).max;
        if lower.is_null() || upper.is_null() {
            return None;
        }
        Some(Bounds { is_min_exact: lower == exact.min, is_max_exact: upper == exact.max, min: lower, max: upper })
    }

    /// [`bounds`](Self::bounds) that are short enough for a footer.
    pub(super) fn footer_bounds(&self, kind: &Kind, max_bytes: usize) -> Option<Bounds> {
        let fits = |bounds: &Bounds| match (&bounds.min, &bounds.max) {
            (Datum::Bytes(min), Datum::Bytes(max)) => min.len() + max.len() < MAX_STATISTICS_BYTES,
            _ => true,
        };
        self.bounds(kind, max_bytes).filter(fits).or_else(|| self.bounds(kind, max_bytes.min(SHORT_BOUND_BYTES)))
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
    let mut least = (value_of(first), first);
    let mut greatest = (value_of(first), first);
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
    let first = *rows.first()?;
    // Each extreme is kept with its first eight bytes, which settle most comparisons.
    let mut least = (u64::MAX, first);
    let mut greatest = (0, first);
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

/// The bounds of a chunk or a page. One that is not exact was truncated.
pub(super) struct Bounds {
    min: Datum,
    max: Datum,
    pub(super) is_min_exact: bool,
    pub(super) is_max_exact: bool,
}

impl Bounds {
    /// The lower and the upper bound, as a footer or a page index stores them.
    pub(super) fn encode(&self, kind: &Kind) -> Result<[Vec<u8>; 2]> {
        // Readers may hold the two zeros equal, so a bound at either must cover both.
        let encode = |bound: &Datum, zero: f32| match bound {
            Datum::Bytes(bytes) => Ok(bytes.clone()),
            Datum::Float(0.0) => Ok(zero.to_le_bytes().to_vec()),
            Datum::Double(0.0) => Ok(f64::from(zero).to_le_bytes().to_vec()),
            other => {
                let mut bytes = Vec::new();
                plain::push(kind, View::of(&build::from_datums(kind, &[other])?), &[0], &mut bytes).map(|()| bytes)
            }
        };
        Ok([encode(&self.min, -0.0)?, encode(&self.max, 0.0)?])
    }
}

/// The order of the bounds of a chunk's pages. If they have one, readers find pages by binary search.
pub(super) fn boundary_order(pages: &[&Bounds], requires_signed_order: bool) -> BoundaryOrder {
    let precedes = |a: &Datum, b: &Datum| a <= b && (!requires_signed_order || Signed(a.bytes()) <= Signed(b.bytes()));
    if pages.is_empty() {
        BoundaryOrder::UNORDERED
    } else if pages.is_sorted_by(|a, b| precedes(&a.min, &b.min) && precedes(&a.max, &b.max)) {
        BoundaryOrder::ASCENDING
    } else if pages.is_sorted_by(|a, b| precedes(&b.min, &a.min) && precedes(&b.max, &a.max)) {
        BoundaryOrder::DESCENDING
    } else {
        BoundaryOrder::UNORDERED
    }
}
