//! A large sketch: an array of registers.

use super::coupons::{CouponTable, SLOT_BITS, coupons, read_table, write_coupons};
use super::header::{DENSE_MODE, HLL_4, HLL_6, HLL_8, OUT_OF_ORDER, STALE_SUMS, check, header};
use crate::error::Result;
use crate::spec::cursor::Cursor;

/// The nibble of a register whose value is in the table of exceptions.
const EXCEPTION: u8 = 15;
/// The first size of that table, by `lg_k`.
const LG_EXCEPTIONS_SIZE: [u8; 22] = [0, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 8, 9, 10, 11, 12, 13];

pub(super) struct Dense {
    /// Each register's value, which is below 64.
    registers: Vec<u8>,
    /// The historic inverse probability (HIP) accumulator: the estimate, unless the sketch is out of order.
    pub(super) running_estimate: f64,
    /// The sums of 2^-register over the registers below 32, and over the rest. Splitting them keeps both exact.
    sums: [f64; 2],
    is_out_of_order: bool,
    has_stale_sums: bool,
}

fn inverse_power_of_two(exponent: u8) -> f64 {
    f64::from_bits((1023 - u64::from(exponent)) << 52)
}

fn sums_of(registers: &[u8]) -> [f64; 2] {
    let mut counts = [0_u32; 64];
    registers.iter().for_each(|&value| counts[usize::from(value & 63)] += 1);
    let mut sums = [0.0; 2];
    for (value, count) in (0..).zip(counts) {
        sums[usize::from(value >= 32)] += f64::from(count) * inverse_power_of_two(value);
    }
    sums
}

/// Raises each register to the highest of those that map to it.
fn fold_into(registers: &mut [u8], more: &[u8]) {
    for chunk in more.chunks(registers.len()) {
        registers.iter_mut().zip(chunk).for_each(|(register, &value)| *register = value.max(*register));
    }
}

impl Dense {
    pub(super) fn of(registers: Vec<u8>) -> Self {
        let sums = sums_of(&registers);
        Self { registers, running_estimate: 0.0, sums, is_out_of_order: false, has_stale_sums: false }
    }

    pub(super) fn add(&mut self, coupon: u32) {
        let size = self.registers.len();
        let slot = coupon as usize & (size - 1);
        let old = self.registers[slot];
        let new = (coupon >> SLOT_BITS) as u8;
        if new > old {
            self.registers[slot] = new;
            self.running_estimate += size as f64 / (self.sums[0] + self.sums[1]);
            self.sums[usize::from(old >= 32)] -= inverse_power_of_two(old);
            self.sums[usize::from(new >= 32)] += inverse_power_of_two(new);
        }
    }

    pub(super) fn merge(&mut self, other: &Self, lg_k: u8) {
        let mut registers = vec![0; 1 << lg_k];
        fold_into(&mut registers, &self.registers);
        fold_into(&mut registers, &other.registers);
        *self = Self { is_out_of_order: true, ..Self::of(registers) };
    }

    pub(super) fn downsample(&self, lg_k: u8) -> Self {
        let mut registers = vec![0; 1 << lg_k];
        fold_into(&mut registers, &self.registers);
        let running_estimate = if self.is_out_of_order { 0.0 } else { self.running_estimate };
        Self { running_estimate, is_out_of_order: self.is_out_of_order, ..Self::of(registers) }
    }

    /// Unlike [`sums_of`], Java here takes a high register's 1 from the second sum, which rounds differently.
    pub(super) fn refresh_stale_sums(&mut self) {
        if self.has_stale_sums {
            self.sums = [self.registers.len() as f64, 0.0];
            for &value in &self.registers {
                self.sums[usize::from(value >= 32)] += inverse_power_of_two(value) - 1.0;
            }
        }
    }

    pub(super) fn read([_, _, _, lg_k, lg_size, flags, minimum, modes]: [u8; 8], mut cursor: Cursor) -> Result<Self> {
        let size = 1 << lg_k;
        let width = modes >> 2 & 3;
        let running_estimate = f64::from_le_bytes(cursor.array()?);
        let stored_sums = [f64::from_le_bytes(cursor.array()?), f64::from_le_bytes(cursor.array()?)];
        let _count_at_minimum = cursor.take(4)?;
        let exception_count = u32::from_le_bytes(cursor.array()?);
        let registers = match width {
            HLL_4 => {
                const MISSING: u8 = u8::MAX;
                check(minimum < 64)?;
                let value = |nibble| if nibble == EXCEPTION { MISSING } else { minimum + nibble };
                let pairs = cursor.take(size / 2)?.iter();
                let mut registers: Vec<u8> = pairs.flat_map(|pair| [value(pair & 15), value(pair >> 4)]).collect();
                if exception_count > 0 {
                    for coupon in coupons(&read_table(&mut cursor, flags, lg_size, exception_count)?) {
                        let register = &mut registers[coupon as usize & (size - 1)];
                        check(*register == MISSING)?;
                        *register = (coupon >> SLOT_BITS) as u8;
                    }
                }
                registers
            }
            HLL_6 => {
                let triples = cursor.take(size / 4 * 3 + 1)?.as_chunks().0.iter();
                triples
                    .flat_map(|&[a, b, c]| [a & 63, (a >> 6 | b << 2) & 63, (b >> 4 | c << 4) & 63, c >> 2])
                    .collect()
            }
            _ => cursor.take(size)?.to_vec(),
        };
        check(registers.iter().all(|&value| value < 64))?;
        // Java converts the narrower widths to HLL_8, which computes the sums anew.
        let sums = if width == HLL_8 { stored_sums } else { sums_of(&registers) };
        let has_stale_sums = width == HLL_8 && flags & STALE_SUMS != 0;
        Ok(Self { registers, running_estimate, sums, is_out_of_order: flags & OUT_OF_ORDER != 0, has_stale_sums })
    }

    pub(super) fn write(&self, lg_k: u8) -> Vec<u8> {
        let minimum = self.registers.iter().copied().min().unwrap_or(0);
        let count_at_minimum = self.registers.iter().filter(|&&value| value == minimum).count() as u32;
        let mut exceptions = CouponTable::of(LG_EXCEPTIONS_SIZE[usize::from(lg_k)], &[]);
        for (slot, &value) in (0..).zip(&self.registers).filter(|(_, value)| **value - minimum >= EXCEPTION) {
            exceptions.insert(u32::from(value) << SLOT_BITS | slot);
            exceptions.grow_if_crowded();
        }
        let lg_size = if exceptions.count > 0 { exceptions.lg_size() } else { 0 };
        let mut out = header(DENSE_MODE, lg_k, lg_size, if self.is_out_of_order { OUT_OF_ORDER } else { 0 }, minimum);
        let [low_sum, high_sum] = sums_of(&self.registers);
        for number in [self.running_estimate, low_sum, high_sum] {
            out.extend_from_slice(&number.to_le_bytes());
        }
        out.extend_from_slice(&count_at_minimum.to_le_bytes());
        out.extend_from_slice(&exceptions.count.to_le_bytes());
        let nibble = |value: u8| (value - minimum).min(EXCEPTION);
        out.extend(self.registers.as_chunks().0.iter().map(|&[even, odd]| nibble(even) | nibble(odd) << 4));
        write_coupons(&mut out, &exceptions.cells);
        out
    }
}
