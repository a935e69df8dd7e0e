//! Parquet's mix of run lengths and bit packing, which holds levels and dictionary indices.

use crate::error::{Result, ensure};
use crate::format::cursor::{Cursor, put_varint, to_size};

pub(super) trait Packed: Copy + PartialEq + Into<u32> {
    fn truncated(value: u64) -> Self;
}

impl Packed for u8 {
    fn truncated(value: u64) -> Self {
        value as Self
    }
}

impl Packed for u32 {
    fn truncated(value: u64) -> Self {
        value as Self
    }
}

pub(super) fn bit_width(greatest: u32) -> u8 {
    (u32::BITS - greatest.leading_zeros()) as u8
}

pub(super) fn decode<T: Packed>(bytes: &[u8], width: u8, count: usize) -> Result<Vec<T>> {
    ensure!(usize::from(width) <= 8 * size_of::<T>(), Corrupt, "packed values are {width} bits wide");
    let (mut cursor, mut out, width) = (Cursor(bytes), Vec::with_capacity(count), usize::from(width));
    while out.len() < count {
        let header = cursor.varint()?;
        let (length, wanted) = (to_size(header >> 1)?, count - out.len());
        if header & 1 == 0 {
            let value = word_at(cursor.take(width.div_ceil(8))?, 0);
            out.resize(out.len() + length.min(wanted), T::truncated(value));
        } else {
            // Some writers leave out the padding of the last group.
            let values = length.saturating_mul(8).min(wanted);
            let rest = cursor.0;
            cursor.take(to_size((values as u64 * width as u64).div_ceil(8))?)?;
            unpack(rest, width, values, &mut out);
        }
    }
    Ok(out)
}

/// Bytes past the end read as zero. `width` is at most 32.
pub(super) fn unpack<T: Packed>(bytes: &[u8], width: usize, count: usize, out: &mut Vec<T>) {
    let mask = (1u64 << width) - 1;
    out.extend((0..count as u64).map(|index| {
        let bit = index * width as u64;
        T::truncated(word_at(bytes, (bit / 8) as usize) >> (bit % 8) & mask)
    }));
}

#[inline]
pub(super) fn word_at(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    match rest.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    }
}

pub(super) fn encode<T: Packed>(values: &[T], width: u8, out: &mut Vec<u8>) {
    // A shorter run would cost more in headers than it saves, and break up what the compressor sees.
    let least_run = (64 / usize::from(width.max(1))).max(8);
    let (mut packed_from, mut position) = (0, 0);
    while let Some(&value) = values.get(position) {
        let run = values[position..].iter().take_while(|other| **other == value).count();
        if run < least_run {
            position += 8;
            continue;
        }
        push_groups(&values[packed_from..position], width, out);
        put_varint(out, (run as u64) << 1);
        out.extend_from_slice(&value.into().to_le_bytes()[..usize::from(width).div_ceil(8)]);
        position += run;
        packed_from = position;
    }
    push_groups(&values[packed_from..], width, out);
}

fn push_groups<T: Packed>(values: &[T], width: u8, out: &mut Vec<u8>) {
    if !values.is_empty() {
        put_varint(out, (values.len().div_ceil(8) as u64) << 1 | 1);
        pack(values, width, out);
    }
}

/// Pads to a multiple of eight values.
pub(super) fn pack<T: Packed>(values: &[T], width: u8, out: &mut Vec<u8>) {
    let end = out.len() + values.len().div_ceil(8) * usize::from(width);
    let (mut pending, mut bits) = (0u64, 0);
    for &value in values {
        pending |= u64::from(value.into()) << bits;
        bits += width;
        if bits >= 32 {
            out.extend((pending as u32).to_le_bytes());
            pending >>= 32;
            bits -= 32;
        }
    }
    out.extend((pending as u32).to_le_bytes());
    out.resize(end, 0);
}
