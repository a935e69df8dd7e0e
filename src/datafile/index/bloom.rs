//! The `bloom-filter` index: the number of hashes, then the bits.

use twox_hash::XxHash64;

use super::java_bits;
use crate::spec::datum::Datum;

pub(super) struct BloomFilter {
    bytes: Vec<u8>,
    bits: u32,
    hashes: u32,
}

const HEADER_BYTES: usize = 4;

impl BloomFilter {
    pub(super) fn new(bits: u32, hashes: u32) -> Self {
        let mut bytes = hashes.to_be_bytes().to_vec();
        bytes.resize(HEADER_BYTES + bits as usize / 8, 0);
        Self { bytes, bits, hashes }
    }

    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let (hashes, set) = bytes.split_first_chunk::<HEADER_BYTES>()?;
        let bits = u32::try_from(set.len()).ok()?.checked_mul(8).filter(|bits| *bits > 0)?;
        Some(Self { bytes: bytes.to_vec(), bits, hashes: u32::from_be_bytes(*hashes).min(bits) })
    }

    pub(super) fn add(&mut self, value: &Datum) {
        if !value.is_null() {
            self.places(value).for_each(|(byte, mask)| self.bytes[byte] |= mask);
        }
    }

    pub(super) fn may_contain(&self, value: &Datum) -> bool {
        self.places(value).all(|(byte, mask)| self.bytes[byte] & mask != 0)
    }

    /// The byte and the mask of each of a value's bits.
    fn places(&self, value: &Datum) -> impl Iterator<Item = (usize, u8)> + use<> {
        let hash = match value {
            Datum::Bytes(bytes) => XxHash64::oneshot(0, bytes) as i64,
            number => mix(java_bits(number)),
        };
        let mut combined = hash as i32;
        let step = (hash >> 32) as i32;
        let bits = self.bits;
        (0..self.hashes).map(move |_| {
            combined = combined.wrapping_add(step);
            let bit = combined.max(!combined) as u32 % bits;
            (HEADER_BYTES + bit as usize / 8, 1 << (bit % 8))
        })
    }

    pub(super) fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

/// Thomas Wang's hash of 64 bits, with shifts that keep the sign.
fn mix(key: i64) -> i64 {
    let first = (!key).wrapping_add(key << 21);
    [(24, 265), (14, 21), (28, (1 << 31) + 1)]
        .iter()
        .fold(first, |key, (shift, factor)| (key ^ key >> shift).wrapping_mul(*factor))
}
