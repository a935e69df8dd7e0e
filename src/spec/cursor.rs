//! Bounds-checked reading of bytes, and the variable-length integers that Avro, ORC and Parquet share.

use crate::error::{Error, Result, error};

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

#[cold]
pub(crate) fn cut_short() -> Error {
    error!(Corrupt, "the data ends too early")
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let (head, rest) = self.0.split_at_checked(length).ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(head)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*head)
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    pub(crate) fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(error!(Corrupt, "a number is longer than 64 bits"))
    }

    pub(crate) fn zigzag(&mut self) -> Result<i64> {
        self.varint().map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }
}

/// A stored length or count as a `usize`.
pub(crate) fn to_size(stored: impl TryInto<usize>) -> Result<usize> {
    stored.try_into().map_err(|_| error!(Corrupt, "a length or count is out of range"))
}

pub(crate) fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(crate) fn put_zigzag(out: &mut Vec<u8>, value: i64) {
    put_varint(out, ((value << 1) ^ (value >> 63)) as u64);
}

/// A big-endian two's complement integer of any length up to 128 bits.
pub(crate) fn big_endian_i128(bytes: &[u8]) -> Result<i128> {
    if !(1..=16).contains(&bytes.len()) {
        return Err(error!(Corrupt, "a decimal of {} bytes", bytes.len()));
    }
    let mut wide = [if bytes[0] >= 0x80 { 0xff } else { 0 }; 16];
    wide[16 - bytes.len()..].copy_from_slice(bytes);
    Ok(i128::from_be_bytes(wide))
}

/// The little-endian two's complement integer in up to 16 bytes.
pub(crate) fn little_endian_i128(bytes: &[u8]) -> i128 {
    let sign = bytes.last().map_or(0, |last| i128::from(*last as i8 >> 7));
    bytes.iter().take(16).rfold(sign, |number, byte| number << 8 | i128::from(*byte))
}

/// As Java's `BigInteger` gives its bytes.
pub(crate) fn shortest_big_endian(number: i128) -> Vec<u8> {
    let sign_bits = if number < 0 { number.leading_ones() } else { number.leading_zeros() };
    number.to_be_bytes()[(sign_bits as usize - 1) / 8..].into()
}
