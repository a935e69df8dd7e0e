//! `hll_sketch`: the union of DataSketches HLL sketches, as a compact HLL_4 image.
//!
//! A small sketch is a list or a hash set of coupons, each a 6-bit value above a 26-bit slot; a larger one is an
//! array of registers. Its estimate depends on the order in which coupons reach the registers, so the hash set is
//! laid out exactly as Java's.

mod coupons;
mod dense;
mod header;

use self::coupons::{CouponTable, coupons, estimate_from_coupons, read_cells, read_table, write_coupons};
use self::dense::Dense;
use self::header::{COMPACT, EMPTY, FAMILY, HEADER_INTS, HLL_8, LIST_MODE, SET_MODE, VERSION, check, header};
use crate::error::{Result, ensure};
use crate::spec::cursor::Cursor;

const LG_LIST_SIZE: u8 = 3;
const LG_FIRST_SET_SIZE: u8 = 5;

/// Paimon adds the accumulator to the input, so the input decides the precision.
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
