//! ORC's run-length encodings, of bits, of bytes, and of integers in two versions.

use crate::error::{Result, ensure};
use crate::spec::cursor::Cursor;

#[derive(Clone, Copy)]
pub(crate) enum Coding {
    Bits,
    Bytes,
    Old { signed: bool },
    New { signed: bool },
}

impl Coding {
    /// Appends the values of the next run.
    pub(crate) fn decode_run(self, cursor: &mut Cursor, out: &mut Vec<i64>) -> Result<()> {
        match self {
            Self::Bits => byte_run(cursor, &mut |byte| out.extend((0..8).rev().map(|at| i64::from(byte >> at & 1)))),
            Self::Bytes => byte_run(cursor, &mut |byte| out.push((byte as i8).into())),
            Self::Old { signed } => old_run(cursor, signed, out),
            Self::New { signed } => new_run(cursor, signed, out),
        }
    }
}

fn byte_run(cursor: &mut Cursor, push: &mut dyn FnMut(u8)) -> Result<()> {
    match usize::from(cursor.byte()?) {
        repeats @ ..128 => std::iter::repeat_n(cursor.byte()?, repeats + 3).for_each(push),
        header => cursor.take(256 - header)?.iter().copied().for_each(push),
    }
    Ok(())
}

fn old_run(cursor: &mut Cursor, signed: bool, out: &mut Vec<i64>) -> Result<()> {
    let header = i64::from(cursor.byte()?);
    if header >= 128 {
        return (header..256).try_for_each(|_| cursor.varint().map(|value| out.push(number(value, signed))));
    }
    let step = i64::from(cursor.byte()? as i8);
    let first = number(cursor.varint()?, signed);
    out.extend((0..header + 3).map(|index| first.wrapping_add(index * step)));
    Ok(())
}

fn new_run(cursor: &mut Cursor, signed: bool, out: &mut Vec<i64>) -> Result<()> {
    let header = usize::from(cursor.byte()?);
    let start = out.len();
    if header >> 6 == 0 {
        let value = number(big_endian(cursor.take((header >> 3) + 1)?), signed);
        out.resize(start + (header & 7) + 3, value);
        return Ok(());
    }
    let width_code = header >> 1 & 31;
    let count = ((header & 1) << 8) + usize::from(cursor.byte()?) + 1;
    match header >> 6 {
        1 => {
            unpack(cursor, width_of(width_code), count, out)?;
            out[start..].iter_mut().for_each(|value| *value = number(*value as u64, signed));
        }
        2 => patched_run(cursor, width_of(width_code), count, out)?,
        _ => {
            let first = number(cursor.varint()?, signed);
            let step = cursor.zigzag()?;
            if width_code == 0 {
                out.extend((0..count as i64).map(|index| first.wrapping_add(index.wrapping_mul(step))));
                return Ok(());
            }
            ensure!(count >= 2, Corrupt, "a run of differences is too short");
            let mut last = first.wrapping_add(step);
            out.extend([first, last]);
            unpack(cursor, width_of(width_code), count - 2, out)?;
            for value in &mut out[start + 2..] {
                last = if step < 0 { last.wrapping_sub(*value) } else { last.wrapping_add(*value) };
                *value = last;
            }
        }
    }
    Ok(())
}

/// A patched run stores narrow offsets from a base, then the high bits of the few that are wider.
fn patched_run(cursor: &mut Cursor, width: usize, count: usize, out: &mut Vec<i64>) -> Result<()> {
    let [third, fourth] = cursor.array()?.map(usize::from);
    let base_bytes = (third >> 5) + 1;
    let patch_width = width_of(third & 31);
    let gap_width = (fourth >> 5) + 1;
    let stored_base = big_endian(cursor.take(base_bytes)?);
    let sign = 1 << (8 * base_bytes - 1);
    let base = if stored_base & sign == 0 { stored_base as i64 } else { -((stored_base ^ sign) as i64) };
    ensure!(patch_width + gap_width <= 64 && width < 64, Corrupt, "a run's patches are too wide");
    let entry_width = (0..32).map(width_of).find(|width| *width >= patch_width + gap_width).unwrap_or(64);
    let mut position = out.len();
    let start = out.len();
    let mut patches = Vec::new();
    unpack(cursor, width, count, out)?;
    unpack(cursor, entry_width, fourth & 31, &mut patches)?;
    for patch in patches {
        position += (patch as u64 >> patch_width).min(1 << 10) as usize;
        ensure!(position < out.len(), Corrupt, "a patch lies outside its run");
        out[position] |= ((patch as u64 & ((1 << patch_width) - 1)) << width) as i64;
    }
    out[start..].iter_mut().for_each(|value| *value = value.wrapping_add(base));
    Ok(())
}

/// Unpacks values that are stored with their highest bit first.
fn unpack(cursor: &mut Cursor, width: usize, count: usize, out: &mut Vec<i64>) -> Result<()> {
    let bytes = cursor.take((width * count).div_ceil(8))?;
    // A width above 32 is whole bytes, so eight bytes always hold a value.
    out.extend((0..count).map(|index| {
        let rest = &bytes[index * width / 8..];
        let word =
            rest.first_chunk().map_or_else(|| big_endian(rest) << (64 - 8 * rest.len()), |b| u64::from_be_bytes(*b));
        (word << (index * width % 8) >> (64 - width)) as i64
    }));
    Ok(())
}

fn width_of(code: usize) -> usize {
    if code < 24 { code + 1 } else { [26, 28, 30, 32, 40, 48, 56, 64][code - 24] }
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |word, byte| word << 8 | u64::from(*byte))
}

fn number(stored: u64, signed: bool) -> i64 {
    if signed { (stored >> 1) as i64 ^ -((stored & 1) as i64) } else { stored as i64 }
}
