//! The delta encodings, which writer version 2 uses for values that are not in a dictionary.

use crate::column::bytes::word_at;
use crate::spec::cursor::{put_varint, put_zigzag};

/// Java's sizes, in values.
const BLOCK: usize = 128;
const MINIBLOCK: usize = 32;

/// DELTA_BINARY_PACKED, of little-endian integers of 4 or 8 bytes.
pub(super) fn integers<'a>(values: impl Iterator<Item = &'a [u8]>, bits: u32, out: &mut Vec<u8>) {
    let values: Vec<i64> = values.map(|bytes| wrapped(word_at(bytes, 0) as i64, bits)).collect();
    pack_deltas(&values, bits, out);
}

/// DELTA_BYTE_ARRAY: how many bytes each value shares with the one before, then the length and the bytes of its rest.
///
/// No value shares any here. Java 2.0.0 reads zeros for the shared bytes of the first value in a batch.
pub(super) fn byte_arrays<'a>(values: impl Iterator<Item = &'a [u8]>, out: &mut Vec<u8>) {
    let values: Vec<&[u8]> = values.collect();
    pack_deltas(&vec![0; values.len()], 32, out);
    pack_deltas(&values.iter().map(|value| value.len() as i64).collect::<Vec<_>>(), 32, out);
    values.iter().for_each(|value| out.extend_from_slice(value));
}

/// Differences wrap around at the values' number of `bits`.
fn pack_deltas(values: &[i64], bits: u32, out: &mut Vec<u8>) {
    for number in [BLOCK, BLOCK / MINIBLOCK, values.len()] {
        put_varint(out, number as u64);
    }
    put_zigzag(out, values.first().copied().unwrap_or(0));
    let deltas: Vec<i64> = values.windows(2).map(|pair| wrapped(pair[1].wrapping_sub(pair[0]), bits)).collect();
    for block in deltas.chunks(BLOCK) {
        let least = block.iter().copied().min().unwrap_or(0);
        put_zigzag(out, least);
        // Zeros pad the last miniblock. The ones after it get a width of zero, and so no bytes.
        let mut excesses = [0u64; BLOCK];
        excesses.iter_mut().zip(block).for_each(|(excess, delta)| *excess = delta.abs_diff(least));
        let miniblocks = excesses.as_chunks::<MINIBLOCK>().0;
        let width = |miniblock: &[u64]| u64::BITS - miniblock.iter().fold(0, |all, one| all | one).leading_zeros();
        out.extend(miniblocks.iter().map(|miniblock| width(miniblock) as u8));
        miniblocks.iter().for_each(|miniblock| pack_bits(miniblock, width(miniblock), out));
    }
}

fn pack_bits(values: &[u64; MINIBLOCK], width: u32, out: &mut Vec<u8>) {
    let mut pending = 0u128;
    let mut pending_bits = 0;
    for &value in values {
        pending |= u128::from(value) << pending_bits;
        pending_bits += width;
        while pending_bits >= 32 {
            out.extend((pending as u32).to_le_bytes());
            pending >>= 32;
            pending_bits -= 32;
        }
    }
}

/// The signed number in the lowest `bits`.
fn wrapped(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}
