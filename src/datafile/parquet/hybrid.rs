//! Parquet's mix of run lengths and bit packing, which holds levels and dictionary indices.

use crate::column::bytes::{ONES, append_zeros, word_at};
use crate::error::{Result, ensure};
use crate::spec::cursor::{Cursor, put_varint, to_size};

pub(super) trait Packed: Copy + Default + PartialEq + Into<u32> {
    fn truncated(value: u64) -> Self;

    /// Fills `out`, and returns the greatest value or, for single bits, 1. Bytes past the end read as zero.
    fn unpack(bytes: &[u8], width: usize, out: &mut [Self]) -> u32 {
        unpack(bytes, width, out)
    }

    /// Pads to a multiple of eight values.
    fn pack(values: &[Self], width: u8, out: &mut Vec<u8>) {
        pack(values, width, out);
    }
}

impl Packed for u8 {
    fn truncated(value: u64) -> Self {
        value as Self
    }

    fn unpack(bytes: &[u8], width: usize, out: &mut [Self]) -> u32 {
        if width != 1 {
            return unpack(bytes, width, out);
        }
        let (words, rest) = out.as_chunks_mut::<8>();
        for (word, byte) in words.iter_mut().zip(bytes) {
            *word = nonzero_bytes((ONES * u64::from(*byte)) & 0x8040_2010_0804_0201).to_le_bytes();
        }
        unpack(bytes.get(words.len()..).unwrap_or_default(), 1, rest);
        1
    }

    fn pack(values: &[Self], width: u8, out: &mut Vec<u8>) {
        if width == 1 { out.extend(nonzero_bits(values)) } else { pack(values, width, out) }
    }
}

impl Packed for u32 {
    fn truncated(value: u64) -> Self {
        value as Self
    }
}

/// 1 in each byte that is not zero.
#[inline(always)]
pub(super) fn nonzero_bytes(word: u64) -> u64 {
    (((word & (0x7f * ONES)) + 0x7f * ONES) | word) >> 7 & ONES
}

/// A bit for each byte, set unless it is zero.
pub(super) fn nonzero_bits(bytes: &[u8]) -> Vec<u8> {
    let gathered = |word: u64| (nonzero_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    (0..bytes.len().div_ceil(8)).map(|at| gathered(word_at(bytes, 8 * at))).collect()
}

pub(super) fn bit_width(greatest: u32) -> u8 {
    (u32::BITS - greatest.leading_zeros()) as u8
}

/// `None` if a value is above `greatest`.
pub(super) fn decode<T: Packed>(bytes: &[u8], width: u8, count: usize, greatest: u32) -> Result<Option<Vec<T>>> {
    ensure!(usize::from(width) <= 8 * size_of::<T>(), Corrupt, "packed values are {width} bits wide");
    let mut cursor = Cursor(bytes);
    let mut out = vec![T::default(); count];
    let width = usize::from(width);
    let mut filled = 0;
    let mut found = 0;
    while filled < count {
        let header = cursor.varint()?;
        let length = to_size(header >> 1)?;
        let wanted = &mut out[filled..];
        if header & 1 == 0 {
            let value = word_at(cursor.take(width.div_ceil(8))?, 0);
            let values = length.min(wanted.len());
            wanted[..values].fill(T::truncated(value));
            found = found.max(if values > 0 { value as u32 } else { 0 });
            filled += values;
        } else {
            // Some writers leave out the padding of the last group.
            let values = length.saturating_mul(8).min(wanted.len());
            let rest = cursor.0;
            cursor.take(to_size((values as u64 * width as u64).div_ceil(8))?)?;
            found = found.max(T::unpack(rest, width, &mut wanted[..values]));
            filled += values;
        }
    }
    Ok((found <= greatest).then_some(out))
}

/// `width` is at most 32.
fn unpack<T: Packed>(bytes: &[u8], width: usize, out: &mut [T]) -> u32 {
    /// A group of eight values takes up to 32 bytes, and each is read as a word.
    const GROUP_BYTES: usize = 40;
    let mask = (1u64 << width) - 1;
    let mut greatest = 0;
    let mut padded = [0; GROUP_BYTES];
    for (number, slots) in out.chunks_mut(8).enumerate() {
        let rest = bytes.get(number * width..).unwrap_or_default();
        let group = match rest.first_chunk::<GROUP_BYTES>() {
            Some(group) => group,
            None => {
                padded[..rest.len()].copy_from_slice(rest);
                padded[rest.len()..].fill(0);
                &padded
            }
        };
        let mut bit = 0;
        for slot in slots {
            let value = word_at(group, bit / 8 % 32) >> (bit % 8) & mask;
            *slot = T::truncated(value);
            greatest = greatest.max(value as u32);
            bit += width;
        }
    }
    greatest
}

pub(super) fn encode<T: Packed>(values: &[T], width: u8, out: &mut Vec<u8>) {
    // A higher minimum would save a little space, but Java reads the values under a run of levels in bulk.
    let min_run = (16 / usize::from(width.max(1))).max(8);
    let mut packed_from = 0;
    let mut position = 0;
    while let Some(&value) = values.get(position) {
        // Sampling three values rules out most runs without a mispredicted branch.
        let is_at = |step: usize| values.get(position + step) == Some(&value);
        let may_run = is_at(min_run - 1) & is_at(min_run / 2) & is_at(1);
        let run = if may_run { run_length(&values[position..], value) } else { 0 };
        if run < min_run {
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

/// It compares eight values at a time, since the levels of a page without nulls are one long run.
fn run_length<T: Packed>(values: &[T], value: T) -> usize {
    let in_groups = 8 * values.as_chunks::<8>().0.iter().take_while(|group| **group == [value; 8]).count();
    in_groups + values[in_groups..].iter().take_while(|other| **other == value).count()
}

fn push_groups<T: Packed>(values: &[T], width: u8, out: &mut Vec<u8>) {
    // About Java's limit. DuckDB unpacks the rest of a run slowly once a batch has ended inside it.
    const MAX_VALUES: usize = 480;
    for values in values.chunks(MAX_VALUES) {
        put_varint(out, (values.len().div_ceil(8) as u64) << 1 | 1);
        T::pack(values, width, out);
    }
}

fn pack<T: Packed>(values: &[T], width: u8, out: &mut Vec<u8>) {
    let end = out.len() + values.len().div_ceil(8) * usize::from(width);
    let bytes = append_zeros(out, end + 8 - out.len());
    // A word takes the bits that are left over from the last, and so many whole values.
    let at_once = (56 / usize::from(width.max(1))).min(8);
    let mut at = 0;
    let mut pending = 0u64;
    let mut bits = 0u32;
    for some in values.chunks(at_once) {
        for &value in some {
            pending |= u64::from(value.into()) << bits;
            bits += u32::from(width);
        }
        bytes[at..at + 8].copy_from_slice(&pending.to_le_bytes());
        at += bits as usize / 8;
        pending >>= bits & !7;
        bits %= 8;
    }
    out.truncate(end);
}
