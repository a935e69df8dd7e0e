//! `theta_sketch`: the union of DataSketches theta sketches, with the default size and seed.

use crate::error::{Result, ensure, error};
use crate::spec::cursor::{Cursor, cut_short};

const NOMINAL_ENTRIES: usize = 4096;
/// The theta of a sketch that has kept every hash.
const EXACT: u64 = i64::MAX as u64;
const DEFAULT_SEED_HASH: [u8; 2] = [0xcc, 0x93];
const COMPACT_FAMILY: u8 = 3;

const READ_ONLY: u8 = 2;
const EMPTY: u8 = 4;
const COMPACT: u8 = 8;
const ORDERED: u8 = 16;
const SINGLE_ITEM: u8 = 32;
const RESULT_FLAGS: u8 = READ_ONLY | COMPACT | ORDERED;

pub(super) fn union(accumulator: &[u8], input: &[u8]) -> Result<Vec<u8>> {
    let mut hashes = Vec::new();
    let mut theta = read(accumulator, &mut hashes)?.min(read(input, &mut hashes)?);
    hashes.retain(|&hash| hash < theta);
    // A stable sort merges two ordered sides in linear time.
    hashes.sort();
    hashes.dedup();
    if let Some(&first_dropped) = hashes.get(NOMINAL_ENTRIES) {
        theta = first_dropped;
        hashes.truncate(NOMINAL_ENTRIES);
    }
    Ok(write(theta, &hashes))
}

/// Adds the sketch's hashes and returns its theta.
fn read(bytes: &[u8], hashes: &mut Vec<u64>) -> Result<u64> {
    // Java takes a value without bytes for an empty sketch.
    if bytes.is_empty() {
        return Ok(EXACT);
    }
    let mut cursor = Cursor(bytes);
    let header: [u8; 8] = cursor.array()?;
    let [_, version, family, ..] = header;
    match (version, family) {
        (3, 1..=COMPACT_FAMILY) => read_plain(header, cursor, hashes),
        (4, COMPACT_FAMILY) => read_compressed(header, cursor, hashes),
        (1 | 2, COMPACT_FAMILY) => Err(error!(Unsupported, "a theta sketch of serial version {version}")),
        _ => Err(error!(Corrupt, "not a theta sketch")),
    }
}

fn read_plain(header: [u8; 8], mut cursor: Cursor, hashes: &mut Vec<u64>) -> Result<u64> {
    let [first, _, family, _, lg_table_size, flags, seed_hash @ ..] = header;
    let header_longs = first & 63;
    if header_longs == 1 {
        if family == COMPACT_FAMILY && flags & (SINGLE_ITEM - 1) == RESULT_FLAGS {
            // Java does not check the seed of a single item.
            hashes.push(read_hash(&mut cursor)?);
        } else {
            ensure!(flags & EMPTY != 0 || cursor.0.is_empty(), Corrupt, "a theta sketch is damaged");
        }
        return Ok(EXACT);
    }
    ensure!(matches!(header_longs, 2 | 3), Corrupt, "a theta sketch is damaged");
    check_seed(seed_hash)?;
    let count = u32::from_le_bytes(cursor.array()?);
    let _sampling_probability = cursor.take(4)?;
    let theta = if header_longs == 3 { read_hash(&mut cursor)? } else { EXACT };
    if flags & (COMPACT | ORDERED) == 0 {
        // A hash table: it has gaps, and may still hold hashes that theta has since passed.
        for _ in 0..1_u32.checked_shl(lg_table_size.into()).ok_or_else(cut_short)? {
            let hash = u64::from_le_bytes(cursor.array()?);
            if (1..theta).contains(&hash) {
                hashes.push(hash);
            }
        }
        return Ok(theta);
    }
    let mut previous = 0;
    for _ in 0..count {
        let hash = read_hash(&mut cursor)?;
        ensure!(hash < theta && (hash > previous || flags & ORDERED == 0), Corrupt, "a theta sketch is damaged");
        hashes.push(hash);
        previous = hash;
    }
    Ok(theta)
}

/// The differences between ordered hashes, all of one width, most significant bit first.
fn read_compressed(header: [u8; 8], mut cursor: Cursor, hashes: &mut Vec<u64>) -> Result<u64> {
    let [first, _, _, width, count_length, flags, seed_hash @ ..] = header;
    check_seed(seed_hash)?;
    ensure!(width < 64 && count_length <= 4 && flags & EMPTY == 0, Corrupt, "a theta sketch is damaged");
    let theta = if first & 63 > 1 { read_hash(&mut cursor)? } else { EXACT };
    let count = cursor.take(count_length.into())?.iter().rfold(0, |count, &byte| count << 8 | usize::from(byte));
    let mut hash = 0;
    let mut buffer = 0_u128;
    let mut buffered = 0;
    for index in 0..count {
        while buffered < width {
            buffer = buffer << 8 | u128::from(cursor.byte()?);
            buffered += 8;
        }
        buffered -= width;
        let step = (buffer >> buffered) as u64 & ((1 << width) - 1);
        hash += step;
        ensure!(step > 0 && hash < theta, Corrupt, "a theta sketch is damaged");
        // Later ones cannot reach the result, and narrow steps would unpack to 64 times their size.
        if index <= NOMINAL_ENTRIES {
            hashes.push(hash);
        }
    }
    Ok(theta)
}

fn read_hash(cursor: &mut Cursor) -> Result<u64> {
    let hash = u64::from_le_bytes(cursor.array()?);
    ensure!((1..=EXACT).contains(&hash), Corrupt, "a theta sketch is damaged");
    Ok(hash)
}

fn check_seed(seed_hash: [u8; 2]) -> Result<()> {
    ensure!(seed_hash == DEFAULT_SEED_HASH, Corrupt, "a theta sketch was not built with the default seed");
    Ok(())
}

fn write(theta: u64, hashes: &[u64]) -> Vec<u8> {
    let (header_longs, flags, seed_hash) = match (theta, hashes.len()) {
        (EXACT, 0) => (1, EMPTY, [0; 2]),
        (EXACT, 1) => (1, SINGLE_ITEM, DEFAULT_SEED_HASH),
        (EXACT, _) => (2, 0, DEFAULT_SEED_HASH),
        _ => (3, 0, DEFAULT_SEED_HASH),
    };
    let mut out = Vec::with_capacity(24 + 8 * hashes.len());
    out.extend_from_slice(&[header_longs, 3, COMPACT_FAMILY, 0, 0, RESULT_FLAGS | flags, seed_hash[0], seed_hash[1]]);
    if header_longs > 1 {
        out.extend_from_slice(&(hashes.len() as u32).to_le_bytes());
        out.extend_from_slice(&1_f32.to_le_bytes());
    }
    if header_longs > 2 {
        out.extend_from_slice(&theta.to_le_bytes());
    }
    for hash in hashes {
        out.extend_from_slice(&hash.to_le_bytes());
    }
    out
}
