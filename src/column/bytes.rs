//! Kernels for short byte strings. In wasm, `memcpy` leaves the module and `memcmp` goes byte by byte.

use std::cmp::Ordering;

/// A short value is copied as one block of this size, if both the source and the target have that much room.
pub(crate) const SPARE_BYTES: usize = 32;

/// Copies `length` bytes from the start of `from` to the start of `to`. It may overwrite what follows them there.
#[inline(always)]
pub(crate) fn copy_ahead(to: &mut [u8], from: &[u8], length: usize) {
    match (to.first_chunk_mut::<SPARE_BYTES>(), from.first_chunk()) {
        (Some(to), Some(from)) if length <= SPARE_BYTES => *to = *from,
        _ => to[..length].copy_from_slice(&from[..length]),
    }
}

/// Makes room for `length` more bytes, and gives them.
pub(crate) fn append_zeros(bytes: &mut Vec<u8>, length: usize) -> &mut [u8] {
    let start = bytes.len();
    bytes.resize(start + length, 0);
    &mut bytes[start..]
}

/// The eight bytes from `start`, little-endian. Those past the end read as zero.
#[inline(always)]
pub(crate) fn word_at(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    match rest.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => short_word(rest),
    }
}

#[cold]
fn short_word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
}

/// A word whose every byte is one.
pub(crate) const ONES: u64 = 0x0101_0101_0101_0101;

/// Zero if no byte of a little-endian word is `byte`. Otherwise its lowest set bit lies in the first that is.
#[inline(always)]
pub(crate) fn first_equal(word: u64, byte: u8) -> u64 {
    let zeroed = word ^ (ONES * u64::from(byte));
    zeroed.wrapping_sub(ONES) & !zeroed & (ONES << 7)
}

/// Keeps the first `length` bytes of a little-endian word.
#[inline(always)]
pub(crate) fn cut(word: u64, length: usize) -> u64 {
    word & u64::MAX.unbounded_shr(64 - 8 * length.min(8) as u32)
}

/// Gives the same order as comparing the slices, but takes eight bytes at a time.
#[inline]
pub(crate) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    let shared = a.len().min(b.len());
    let mut at = 0;
    while at < shared {
        // The last word ends where the shorter value does.
        let start = at.min(shared.saturating_sub(8));
        let left = word_at(a, start);
        let right = word_at(b, start);
        let difference = cut(left ^ right, shared);
        if difference != 0 {
            let shift = difference.trailing_zeros() & !7;
            return ((left >> shift) as u8).cmp(&((right >> shift) as u8));
        }
        at += 8;
    }
    a.len().cmp(&b.len())
}

#[cfg(test)]
mod tests {
    use crate::testing::Random;

    #[test]
    fn compares_as_slices_do() {
        let mut random = Random(1);
        let mut value = || -> Vec<u8> {
            (0..random.below(27)).map(|_| [0, 0x80, 0xff].get(random.below(40) as usize).map_or(7, |b| *b)).collect()
        };
        for _ in 0..20_000 {
            let a = value();
            let b = value();
            assert_eq!(super::compare(&a, &b), a.cmp(&b), "{a:?} {b:?}");
        }
    }
}
