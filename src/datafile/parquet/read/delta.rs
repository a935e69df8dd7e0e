//! Rewrites the delta encodings, which Parquet's writer version 2 uses, as PLAIN.

use super::values::Width;
use crate::column::bytes::word_at;
use crate::datafile::Reservation;
use crate::error::{Result, ensure, error};
use crate::spec::cursor::{Cursor, to_size};

pub(super) fn integers(bytes: &[u8], width: Width, count: usize, memory: &mut Reservation) -> Result<Vec<u8>> {
    let Width::Fixed(width @ (4 | 8)) = width else { return Err(error!(Corrupt, "it has an integer's encoding")) };
    memory.grow(count.saturating_mul(8 + width))?;
    let mut plain = Vec::with_capacity(count * width);
    for value in deltas(&mut Cursor(bytes), count)? {
        plain.extend_from_slice(&value.to_le_bytes()[..width]);
    }
    Ok(plain)
}

/// DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes.
pub(super) fn length_byte_arrays(
    bytes: &[u8],
    width: Width,
    count: usize,
    memory: &mut Reservation,
) -> Result<Vec<u8>> {
    memory.grow(count.saturating_mul(20))?;
    join(vec![0; count], Cursor(bytes), width, memory)
}

/// DELTA_BYTE_ARRAY: how many bytes each value shares with the one before, then the rest of each.
pub(super) fn byte_arrays(bytes: &[u8], width: Width, count: usize, memory: &mut Reservation) -> Result<Vec<u8>> {
    memory.grow(count.saturating_mul(20))?;
    let mut cursor = Cursor(bytes);
    let prefixes = deltas(&mut cursor, count)?;
    join(prefixes, cursor, width, memory)
}

/// Joins each value's shared prefix to its suffix, which `cursor` holds as DELTA_LENGTH_BYTE_ARRAY.
fn join(prefixes: Vec<i64>, mut cursor: Cursor, width: Width, memory: &mut Reservation) -> Result<Vec<u8>> {
    let count = prefixes.len();
    let suffixes = deltas(&mut cursor, count)?;
    let total =
        prefixes.iter().chain(&suffixes).fold(0usize, |sum, length| sum.saturating_add(*length as u32 as usize));
    memory.grow(total)?;
    let mut plain = Vec::with_capacity(total + 4 * count);
    let mut previous = 0..0;
    for (prefix, suffix) in prefixes.into_iter().zip(suffixes) {
        let prefix = prefix as u32 as usize;
        let suffix = cursor.take(suffix as u32 as usize)?;
        let length = prefix + suffix.len();
        ensure!(prefix <= previous.len(), Corrupt, "a value shares more than the one before it has");
        match width {
            Width::Variable => plain.extend((length as u32).to_le_bytes()),
            _ => ensure!(width == Width::Fixed(length), Corrupt, "a value has the wrong length"),
        }
        let start = plain.len();
        plain.extend_from_within(previous.start..previous.start + prefix);
        plain.extend_from_slice(suffix);
        previous = start..plain.len();
    }
    Ok(plain)
}

/// DELTA_BINARY_PACKED. The sums wrap, so 32-bit values are right in their low half.
fn deltas(cursor: &mut Cursor, count: usize) -> Result<Vec<i64>> {
    let block_size = to_size(cursor.varint()?)?;
    let miniblocks = to_size(cursor.varint()?)?;
    let per_miniblock = block_size.checked_div(miniblocks).unwrap_or(0);
    ensure!(per_miniblock > 0 && per_miniblock % 8 == 0, Corrupt, "a damaged delta header");
    ensure!(cursor.varint()? == count as u64, Corrupt, "a page has another number of values than its levels say");
    let mut value = cursor.zigzag()?;
    let mut values = Vec::with_capacity(count);
    values.extend((count > 0).then_some(value));
    while values.len() < count {
        let least = cursor.zigzag()?;
        for &width in cursor.take(miniblocks)? {
            let wanted = per_miniblock.min(count - values.len());
            if wanted == 0 {
                break;
            }
            ensure!(width <= 64, Corrupt, "deltas are {width} bits wide");
            let packed = cursor.take((per_miniblock / 8).saturating_mul(width.into()))?;
            for bit in (0..wanted as u64).map(|index| index * u64::from(width)) {
                let start = (bit / 8) as usize;
                let wide = u128::from(word_at(packed, start)) | u128::from(word_at(packed, start + 8)) << 64;
                value = value.wrapping_add(least).wrapping_add((wide >> (bit % 8) & ((1 << width) - 1)) as i64);
                values.push(value);
            }
        }
    }
    Ok(values)
}
