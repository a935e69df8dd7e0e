//! `hll_sketch`: the union of DataSketches HLL sketches, as a compact HLL_4 image.
//!
//! A small sketch is a list or a hash set of coupons, each a 6-bit value above a 26-bit slot; a larger one is an
//! array of registers. Its estimate depends on the order in which coupons reach the registers, so the hash set is
//! laid out exactly as Java's.

use crate::error::{Result, ensure, error};
use crate::format::cursor::{Cursor, cut_short};

const VERSION: u8 = 1;
const FAMILY: u8 = 7;

const LIST_MODE: u8 = 0;
const SET_MODE: u8 = 1;
const DENSE_MODE: u8 = 2;
/// The length of each mode's header in ints.
const HEADER_INTS: [u8; 3] = [2, 3, 10];

const HLL_4: u8 = 0;
const HLL_6: u8 = 1;
const HLL_8: u8 = 2;

const EMPTY: u8 = 4;
const COMPACT: u8 = 8;
const OUT_OF_ORDER: u8 = 16;
const STALE_SUMS: u8 = 32;

const SLOT_BITS: u32 = 26;
const SLOT_MASK: u32 = (1 << SLOT_BITS) - 1;
const LG_LIST_SIZE: u8 = 3;
const LG_FIRST_SET_SIZE: u8 = 5;
/// The nibble of a register whose value is in the table of exceptions.
const EXCEPTION: u8 = 15;
/// The first size of that table, by `lg_k`.
const LG_EXCEPTIONS_SIZE: [u8; 22] = [0, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 8, 9, 10, 11, 12, 13];

/// Paimon starts from the input, which so decides the precision, and adds the accumulator to it.
pub(super) fn union(accumulator: &[u8], input: &[u8]) -> Result<Vec<u8>> {
    let mut accumulator = Hll::read(accumulator)?;
    if let Form::Dense(dense) = &mut accumulator.form {
        dense.refresh_stale_sums();
    }
    let input = Hll::read(input)?;
    let mut union = Hll { lg_k: input.lg_k, form: Form::List(Vec::new()) };
    union.merge(input);
    union.merge(accumulator);
    Ok(union.write())
}

struct Hll {
    lg_k: u8,
    form: Form,
}

enum Form {
    List(Vec<u32>),
    Set(CouponTable),
    Dense(Dense),
}

impl Form {
    /// The coupons of a list or set in Java's order, with zeros for gaps.
    fn cells(&self) -> &[u32] {
        match self {
            Self::List(cells) | Self::Set(CouponTable { cells, .. }) => cells,
            Self::Dense(_) => &[],
        }
    }

    fn is_empty(&self) -> bool {
        matches!(self, Self::List(coupons) if coupons.is_empty())
    }
}

impl Hll {
    fn merge(&mut self, other: Self) {
        match (&mut self.form, other.form) {
            (Form::Dense(dense), Form::Dense(more)) => {
                self.lg_k = self.lg_k.min(other.lg_k);
                dense.merge(&more, self.lg_k);
            }
            (sparse, Form::Dense(mut dense)) => {
                if other.lg_k > self.lg_k {
                    dense = dense.downsample(self.lg_k);
                }
                sparse.cells().iter().for_each(|&coupon| dense.add(coupon));
                *self = Self { lg_k: self.lg_k.min(other.lg_k), form: Form::Dense(dense) };
            }
            (form, set @ Form::Set(_)) if form.is_empty() && self.lg_k == other.lg_k => *form = set,
            (_, sparse) => coupons(sparse.cells()).for_each(|coupon| self.add(coupon)),
        }
    }

    fn add(&mut self, coupon: u32) {
        let is_full = match &mut self.form {
            Form::List(list) => {
                if !list.contains(&coupon) {
                    list.push(coupon);
                }
                let is_full = list.len() == 1 << LG_LIST_SIZE;
                if is_full && self.lg_k >= LG_FIRST_SET_SIZE + 3 {
                    self.form = Form::Set(CouponTable::of(LG_FIRST_SET_SIZE, list));
                    return;
                }
                is_full
            }
            Form::Set(set) => {
                set.insert(coupon);
                if set.lg_size() < self.lg_k - 3 {
                    set.grow_if_crowded();
                }
                set.is_crowded()
            }
            Form::Dense(dense) => return dense.add(coupon),
        };
        if is_full {
            let mut dense = Dense::of(vec![0; 1 << self.lg_k]);
            self.form.cells().iter().for_each(|&coupon| dense.add(coupon));
            dense.running_estimate = estimate_from_coupons(coupons(self.form.cells()).count() as f64);
            self.form = Form::Dense(dense);
        }
    }

    fn read(bytes: &[u8]) -> Result<Self> {
        let mut cursor = Cursor(bytes);
        let header: [u8; 8] = cursor.array()?;
        let [header_ints, version, family, lg_k, _, _, list_length, modes] = header;
        let mode = modes & 3;
        let is_hll = version == VERSION && family == FAMILY && (4..=21).contains(&lg_k) && modes >> 2 & 3 <= HLL_8;
        ensure!(
            is_hll && HEADER_INTS.get(usize::from(mode)) == Some(&(header_ints & 63)),
            Corrupt,
            "not an HLL sketch"
        );
        let form = match mode {
            LIST_MODE => {
                let list = read_cells(&mut cursor, list_length.into())?;
                check(list.len() <= 1 << LG_LIST_SIZE && !list.contains(&0))?;
                Form::List(list)
            }
            SET_MODE => read_set(header, cursor)?,
            _ => Form::Dense(Dense::read(header, cursor)?),
        };
        Ok(Self { lg_k, form })
    }

    fn write(&self) -> Vec<u8> {
        let (mode, lg_size, flags, list_length) = match &self.form {
            Form::List(list) => (LIST_MODE, LG_LIST_SIZE, if list.is_empty() { EMPTY } else { 0 }, list.len() as u8),
            Form::Set(set) => (SET_MODE, set.lg_size(), 0, 0),
            Form::Dense(dense) => return dense.write(self.lg_k),
        };
        let mut out = header(mode, self.lg_k, lg_size, flags, list_length);
        if let Form::Set(set) = &self.form {
            out.extend_from_slice(&set.count.to_le_bytes());
        }
        write_coupons(&mut out, self.form.cells());
        out
    }
}

fn check(is_sound: bool) -> Result<()> {
    if is_sound { Ok(()) } else { Err(error!(Corrupt, "an HLL sketch is damaged")) }
}

fn header(mode: u8, lg_k: u8, lg_size: u8, flags: u8, list_length_or_minimum: u8) -> Vec<u8> {
    vec![HEADER_INTS[usize::from(mode)], VERSION, FAMILY, lg_k, lg_size, COMPACT | flags, list_length_or_minimum, mode]
}

fn coupons(cells: &[u32]) -> impl Iterator<Item = u32> {
    cells.iter().copied().filter(|&cell| cell != 0)
}

fn write_coupons(out: &mut Vec<u8>, cells: &[u32]) {
    coupons(cells).for_each(|coupon| out.extend_from_slice(&coupon.to_le_bytes()));
}

fn read_cells(cursor: &mut Cursor, count: u32) -> Result<Vec<u32>> {
    let bytes = cursor.take((count as usize).saturating_mul(4))?;
    Ok(bytes.as_chunks().0.iter().map(|&cell| u32::from_le_bytes(cell)).collect())
}

/// A compact image holds only the coupons of a table; an updatable one its gaps too.
fn read_table(cursor: &mut Cursor, flags: u8, lg_size: u8, count: u32) -> Result<Vec<u32>> {
    let stored = if flags & COMPACT != 0 { Some(count) } else { 1_u32.checked_shl(lg_size.into()) };
    let cells = read_cells(cursor, stored.ok_or_else(cut_short)?)?;
    check(coupons(&cells).count() == count as usize)?;
    Ok(cells)
}

fn read_set([_, _, _, lg_k, mut lg_size, flags, ..]: [u8; 8], mut cursor: Cursor) -> Result<Form> {
    let count = u32::from_le_bytes(cursor.array()?);
    check(lg_k >= LG_FIRST_SET_SIZE + 3 && count <= 3 << (lg_k - 5))?;
    // Early writers left the size out.
    if lg_size < LG_FIRST_SET_SIZE {
        lg_size = LG_FIRST_SET_SIZE;
        while 4 * count > 3 << lg_size {
            lg_size += 1;
        }
    }
    let cells = read_table(&mut cursor, flags, lg_size, count)?;
    let set =
        if flags & COMPACT != 0 { CouponTable::of(LG_FIRST_SET_SIZE, &cells) } else { CouponTable { cells, count } };
    check(set.count == count && set.lg_size() <= lg_k - 3 && !set.is_crowded())?;
    check(set.cells.iter().enumerate().all(|(at, &cell)| cell == 0 || set.find(cell) == at))?;
    Ok(if count == 0 { Form::List(Vec::new()) } else { Form::Set(set) })
}

/// Corrects a count of coupons for collisions, by a cubic through the four nearest of DataSketches' calibration
/// points. A set holds fewer than 300,000.
fn estimate_from_coupons(count: f64) -> f64 {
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
        let (mut numerator, mut denominator) = (1.0, 1.0);
        for (other, _) in nearest.iter().filter(|(other, _)| *other != x) {
            numerator *= count - other;
            denominator *= x - other;
        }
        estimate += y * numerator / denominator;
    }
    count.max(estimate)
}

/// Open addressing with double hashing. It always has a gap, and its size is a power of two.
struct CouponTable {
    cells: Vec<u32>,
    count: u32,
}

impl CouponTable {
    fn of(lg_first_size: u8, cells: &[u32]) -> Self {
        let mut table = Self { cells: vec![0; 1 << lg_first_size], count: 0 };
        for coupon in coupons(cells) {
            table.insert(coupon);
            table.grow_if_crowded();
        }
        table
    }

    fn lg_size(&self) -> u8 {
        self.cells.len().trailing_zeros() as u8
    }

    /// Where the coupon is, or belongs.
    fn find(&self, coupon: u32) -> usize {
        let mask = self.cells.len() - 1;
        let stride = ((coupon & SLOT_MASK) >> self.lg_size() | 1) as usize;
        let mut at = coupon as usize & mask;
        while self.cells[at] != 0 && self.cells[at] != coupon {
            at = (at + stride) & mask;
        }
        at
    }

    fn insert(&mut self, coupon: u32) {
        let at = self.find(coupon);
        self.count += u32::from(self.cells[at] == 0);
        self.cells[at] = coupon;
    }

    fn is_crowded(&self) -> bool {
        4 * self.count as usize > 3 * self.cells.len()
    }

    fn grow_if_crowded(&mut self) {
        if self.is_crowded() {
            *self = Self::of(self.lg_size() + 1, &self.cells);
        }
    }
}

struct Dense {
    /// Each below 64.
    registers: Vec<u8>,
    /// The historic inverse probability (HIP) accumulator: the estimate, unless the sketch is out of order.
    running_estimate: f64,
    /// Of 2^-register, for registers below 32 and for the rest; split so, both are exact.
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
    fn of(registers: Vec<u8>) -> Self {
        let sums = sums_of(&registers);
        Self { registers, running_estimate: 0.0, sums, is_out_of_order: false, has_stale_sums: false }
    }

    fn add(&mut self, coupon: u32) {
        let size = self.registers.len();
        let slot = coupon as usize & (size - 1);
        let (old, new) = (self.registers[slot], (coupon >> SLOT_BITS) as u8);
        if new > old {
            self.registers[slot] = new;
            self.running_estimate += size as f64 / (self.sums[0] + self.sums[1]);
            self.sums[usize::from(old >= 32)] -= inverse_power_of_two(old);
            self.sums[usize::from(new >= 32)] += inverse_power_of_two(new);
        }
    }

    fn merge(&mut self, other: &Self, lg_k: u8) {
        let mut registers = vec![0; 1 << lg_k];
        fold_into(&mut registers, &self.registers);
        fold_into(&mut registers, &other.registers);
        *self = Self { is_out_of_order: true, ..Self::of(registers) };
    }

    fn downsample(&self, lg_k: u8) -> Self {
        let mut registers = vec![0; 1 << lg_k];
        fold_into(&mut registers, &self.registers);
        let running_estimate = if self.is_out_of_order { 0.0 } else { self.running_estimate };
        Self { running_estimate, is_out_of_order: self.is_out_of_order, ..Self::of(registers) }
    }

    /// Unlike [`sums_of`], Java here takes a high register's 1 from the second sum, which rounds differently.
    fn refresh_stale_sums(&mut self) {
        if self.has_stale_sums {
            self.sums = [self.registers.len() as f64, 0.0];
            for &value in &self.registers {
                self.sums[usize::from(value >= 32)] += inverse_power_of_two(value) - 1.0;
            }
        }
    }

    fn read([_, _, _, lg_k, lg_size, flags, minimum, modes]: [u8; 8], mut cursor: Cursor) -> Result<Self> {
        let (size, width) = (1 << lg_k, modes >> 2 & 3);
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

    fn write(&self, lg_k: u8) -> Vec<u8> {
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
