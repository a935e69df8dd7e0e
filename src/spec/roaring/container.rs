//! The sets of 16-bit values that both Roaring formats are made of. They stay serialised, so that a union only
//! decodes those that both sides have.

use std::borrow::Cow;

use crate::error::{Result, ensure};
use crate::spec::cursor::Cursor;

pub(crate) const MAX_ARRAY_MEMBERS: u32 = 4096;
const BITMAP_BYTES: usize = 8192;

/// Numbered as in the 64-bit format.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Runs = 0,
    Bitmap = 1,
    Array = 2,
}

pub(crate) struct Container<'a> {
    /// The bits above the low 16, which all members share.
    pub(crate) key: u64,
    pub(crate) kind: Kind,
    pub(crate) cardinality: u32,
    pub(crate) bytes: Cow<'a, [u8]>,
}

/// Consecutive members; `end` is not one.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl<'a> Container<'a> {
    pub(crate) fn read(cursor: &mut Cursor<'a>, key: u64, kind: Kind, cardinality: u32) -> Result<Self> {
        ensure!(cardinality <= 1 << 16, Corrupt, "a bitmap container of {cardinality} members");
        let length = match kind {
            Kind::Runs => 2 + 4 * usize::from(u16::from_le_bytes(Cursor(cursor.0).array()?)),
            Kind::Bitmap => BITMAP_BYTES,
            Kind::Array => 2 * cardinality as usize,
        };
        let container = Self { key, kind, cardinality, bytes: Cow::Borrowed(cursor.take(length)?) };
        ensure!(container.count_members() == Some(cardinality), Corrupt, "a bitmap container is damaged");
        Ok(container)
    }

    /// `None` if the members are out of order or range.
    fn count_members(&self) -> Option<u32> {
        match self.kind {
            Kind::Bitmap => Some(words(&self.bytes).map(u64::count_ones).sum()),
            Kind::Array => shorts(&self.bytes).is_sorted_by(|a, b| a < b).then_some(self.cardinality),
            Kind::Runs => {
                let (mut count, mut end) = (0, 0);
                for run in self.runs() {
                    if run.start < end || run.end > 1 << 16 {
                        return None;
                    }
                    count += run.end - run.start;
                    end = run.end;
                }
                Some(count)
            }
        }
    }

    /// In order; neighbours may touch.
    pub(crate) fn runs(&self) -> Vec<Run> {
        match self.kind {
            Kind::Array => shorts(&self.bytes).map(|start| Run { start, end: start + 1 }).collect(),
            Kind::Runs => {
                let mut fields = shorts(&self.bytes).skip(1);
                let mut runs = Vec::with_capacity(self.bytes.len() / 4);
                while let (Some(start), Some(more)) = (fields.next(), fields.next()) {
                    runs.push(Run { start, end: start + more + 1 });
                }
                runs
            }
            Kind::Bitmap => {
                let mut runs = Vec::new();
                for (base, mut word) in (0..).step_by(64).zip(words(&self.bytes)) {
                    while word != 0 {
                        let start = word.trailing_zeros();
                        let end = start + (word >> start).trailing_ones();
                        runs.push(Run { start: base + start, end: base + end });
                        word &= u64::MAX.unbounded_shl(end);
                    }
                }
                runs
            }
        }
    }

    fn union(&self, other: &Self) -> Self {
        if self.kind != Kind::Bitmap && other.kind != Kind::Bitmap {
            return Self::from_runs(self.key, &merge_runs(&self.runs(), &other.runs()));
        }
        let mut bits = vec![0; BITMAP_BYTES];
        for side in [self, other] {
            match side.kind {
                Kind::Bitmap => bits.iter_mut().zip(side.bytes.iter()).for_each(|(bits, more)| *bits |= more),
                _ => set_bits(&mut bits, &side.runs()),
            }
        }
        let (mut cardinality, mut run_count, mut carry) = (0, 0, 0);
        for word in words(&bits) {
            cardinality += word.count_ones();
            run_count += (word & !(word << 1 | carry)).count_ones();
            carry = word >> 63;
        }
        let bitmap = Self { key: self.key, kind: Kind::Bitmap, cardinality, bytes: bits.into() };
        match smallest_kind(cardinality, run_count) {
            Kind::Bitmap => bitmap,
            _ => Self::from_runs(self.key, &merge_runs(&bitmap.runs(), &[])),
        }
    }

    pub(super) fn from_runs(key: u64, runs: &[Run]) -> Self {
        let cardinality = runs.iter().map(|run| run.end - run.start).sum();
        let kind = smallest_kind(cardinality, runs.len() as u32);
        let mut bytes = Vec::new();
        let mut put = |value: u32| bytes.extend_from_slice(&(value as u16).to_le_bytes());
        match kind {
            Kind::Array => runs.iter().flat_map(|run| run.start..run.end).for_each(put),
            Kind::Runs => {
                put(runs.len() as u32);
                for run in runs {
                    put(run.start);
                    put(run.end - run.start - 1);
                }
            }
            Kind::Bitmap => {
                bytes.resize(BITMAP_BYTES, 0);
                set_bits(&mut bytes, runs);
            }
        }
        Self { key, kind, cardinality, bytes: bytes.into() }
    }
}

/// Both sides and the result are in the order of their keys.
pub(crate) fn union<'a>(left: Vec<Container<'a>>, right: Vec<Container<'a>>) -> Vec<Container<'a>> {
    let mut merged = Vec::with_capacity(left.len() + right.len());
    let mut right = right.into_iter().peekable();
    for container in left {
        while let Some(earlier) = right.next_if(|other| other.key < container.key) {
            merged.push(earlier);
        }
        merged.push(match right.next_if(|other| other.key == container.key) {
            Some(other) => container.union(&other),
            None => container,
        });
    }
    merged.extend(right);
    merged
}

fn smallest_kind(cardinality: u32, run_count: u32) -> Kind {
    if 2 + 4 * run_count < 2 * cardinality.min(MAX_ARRAY_MEMBERS) {
        Kind::Runs
    } else if cardinality <= MAX_ARRAY_MEMBERS {
        Kind::Array
    } else {
        Kind::Bitmap
    }
}

/// Joins runs that touch or overlap.
fn merge_runs<'a>(mut left: &'a [Run], mut right: &'a [Run]) -> Vec<Run> {
    let mut merged: Vec<Run> = Vec::with_capacity(left.len() + right.len());
    loop {
        let from_left = left.first().is_some_and(|a| right.first().is_none_or(|b| a.start <= b.start));
        let Some(&run) = (if from_left { &mut left } else { &mut right }).split_off_first() else { return merged };
        match merged.last_mut() {
            Some(last) if run.start <= last.end => last.end = last.end.max(run.end),
            _ => merged.push(run),
        }
    }
}

fn set_bits(bits: &mut [u8], runs: &[Run]) {
    for run in runs {
        let mut start = run.start;
        while start < run.end {
            let count = (8 - start % 8).min(run.end - start);
            bits[start as usize / 8] |= 0xff >> (8 - count) << (start % 8);
            start += count;
        }
    }
}

fn shorts(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&short| u32::from(u16::from_le_bytes(short)))
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}
