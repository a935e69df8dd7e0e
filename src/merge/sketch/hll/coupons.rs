//! Coupons: how they are stored, Java's hash table of them, and what their count estimates.

use super::header::{COMPACT, check};
use crate::error::Result;
use crate::spec::cursor::{Cursor, cut_short};

pub(super) const SLOT_BITS: u32 = 26;
const SLOT_MASK: u32 = (1 << SLOT_BITS) - 1;

/// Open addressing with double hashing. It always has an empty slot, and its size is a power of two.
pub(super) struct CouponTable {
    pub(super) cells: Vec<u32>,
    pub(super) count: u32,
}

impl CouponTable {
    pub(super) fn of(lg_first_size: u8, cells: &[u32]) -> Self {
        let mut table = Self { cells: vec![0; 1 << lg_first_size], count: 0 };
        for coupon in coupons(cells) {
            table.insert(coupon);
            table.grow_if_crowded();
        }
        table
    }

    pub(super) fn lg_size(&self) -> u8 {
        self.cells.len().trailing_zeros() as u8
    }

    /// The slot that holds the coupon, or the empty one in which it would go.
    pub(super) fn find(&self, coupon: u32) -> usize {
        let mask = self.cells.len() - 1;
        let stride = ((coupon & SLOT_MASK) >> self.lg_size() | 1) as usize;
        let mut at = coupon as usize & mask;
        while self.cells[at] != 0 && self.cells[at] != coupon {
            at = (at + stride) & mask;
        }
        at
    }

    pub(super) fn insert(&mut self, coupon: u32) {
        let at = self.find(coupon);
        self.count += u32::from(self.cells[at] == 0);
        self.cells[at] = coupon;
    }

    pub(super) fn is_crowded(&self) -> bool {
        4 * self.count as usize > 3 * self.cells.len()
    }

    pub(super) fn grow_if_crowded(&mut self) {
        if self.is_crowded() {
            *self = Self::of(self.lg_size() + 1, &self.cells);
        }
    }
}

pub(super) fn coupons(cells: &[u32]) -> impl Iterator<Item = u32> {
    cells.iter().copied().filter(|&cell| cell != 0)
}

pub(super) fn write_coupons(out: &mut Vec<u8>, cells: &[u32]) {
    coupons(cells).for_each(|coupon| out.extend_from_slice(&coupon.to_le_bytes()));
}

pub(super) fn read_cells(cursor: &mut Cursor, count: u32) -> Result<Vec<u32>> {
    let bytes = cursor.take((count as usize).saturating_mul(4))?;
    Ok(bytes.as_chunks().0.iter().map(|&cell| u32::from_le_bytes(cell)).collect())
}

/// A compact image holds only the coupons of a table; an updatable one its gaps too.
pub(super) fn read_table(cursor: &mut Cursor, flags: u8, lg_size: u8, count: u32) -> Result<Vec<u32>> {
    let stored = if flags & COMPACT != 0 { Some(count) } else { 1_u32.checked_shl(lg_size.into()) };
    let cells = read_cells(cursor, stored.ok_or_else(cut_short)?)?;
    check(coupons(&cells).count() == count as usize)?;
    Ok(cells)
}

/// Corrects a count of coupons for collisions, by a cubic through the four nearest of DataSketches' calibration
/// points. A set holds fewer than 300,000.
pub(super) fn estimate_from_coupons(count: f64) -> f64 {
    const POINTS: [(f64, f64); 8] = [
        (0.0, 0.0),
        (1.0, 1.0),
        (20.0, 20.000_000_943_740_26),
        (400.0, 400.000_396_371_338_4),
        (8000.0, 8_000.158_929_460_209),
        (160_000.0, 160_063.606_776_375_96),
        (300_000.0, 300_223.707_159_766_35),
        (600_000.0, 600_895.593_385_617),
    ];
    let first = POINTS[2..6].iter().filter(|(x, _)| *x <= count).count();
    let nearest = &POINTS[first..first + 4];
    let mut estimate = 0.0;
    for &(x, y) in nearest {
        let mut numerator = 1.0;
        let mut denominator = 1.0;
        for (other, _) in nearest.iter().filter(|(other, _)| *other != x) {
            numerator *= count - other;
            denominator *= x - other;
        }
        estimate += y * numerator / denominator;
    }
    count.max(estimate)
}
