//! The least and greatest of a leaf's values, and their form in a footer.

use std::cmp::Ordering;

use parquet::basic::{BoundaryOrder, Type as Physical};

use super::chunk::ChunkOptions;
use super::schema::physical_type;
use super::{extremes, plain};
use crate::column::{View, build};
use crate::error::Result;
use crate::spec::datum::Datum;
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

    /// Measures `count` values in PLAIN bytes. Those of a type with one width must all be there; others need be there only once.
    pub(super) fn measure<'a>(
        kind: &Kind,
        plain: &'a [u8],
        count: usize,
        nulls: usize,
        options: &ChunkOptions,
    ) -> Self {
        let mut found = Self::EMPTY;
        found.unsigned.null_count = Some(nulls as i64);
        if !options.has_bounds || count == 0 {
            return found;
        }
        if physical_type(kind) != Physical::BYTE_ARRAY {
            [found.unsigned.min, found.unsigned.max] = extremes::of_numbers(kind, plain, count);
            return found;
        }
        let bound = |value: &[u8]| Datum::Bytes(start_beyond(kind, value, MAX_BOUND_LENGTH).to_vec());
        [found.unsigned.min, found.unsigned.max] = extremes::of_bytes(plain).map(bound);
        if options.requires_signed_order {
            let mut values = plain::split(Physical::BYTE_ARRAY, plain, count).map(Signed);
            let first = values.next().unwrap_or(Signed(&[]));
            let include = |[least, greatest]: [Signed<'a>; 2], value| {
                [if value < least { value } else { least }, if value > greatest { value } else { greatest }]
            };
            [found.signed.min, found.signed.max] = values.fold([first; 2], include).map(|end| flipped(&bound(end.0)));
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
                plain::push(kind, View::of(&build::from_datums(kind, &[other])?), None, &mut bytes).map(|()| bytes)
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
