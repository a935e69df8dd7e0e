//! CRC-32. Wasm has no carry-less multiplication, so there most of the input is first folded by XOR.

use std::sync::LazyLock;

/// x³⁰⁰ + x¹⁵⁵ + x¹¹⁷ + x⁸⁹ + 1 is a multiple of the CRC's polynomial, and so is its 64th power. So a word can be
/// cleared, without changing the checksum, by adding it to the words that lie these distances after it.
const DISTANCES: [usize; 4] = [145, 183, 211, 300];
const REACH: usize = 300;
/// Less than every distance, so that no word of a block depends on another.
const BLOCK: usize = 128;
const BLOCKS_HELD: usize = 16;

/// For each byte, followed by none to seven zeros. Stored, as `crc32fast` has them, they would not shrink under gzip.
static TABLES: LazyLock<Box<[[u32; 256]; 8]>> = LazyLock::new(|| {
    let shift = |crc: u32, _| (crc >> 1) ^ (0xedb8_8320 * (crc & 1));
    let mut tables = Box::new([[0; 256]; 8]);
    for byte in 0..256 {
        let mut crc = byte as u32;
        for table in tables.iter_mut() {
            crc = (0..8).fold(crc, shift);
            table[byte] = crc;
        }
    }
    tables
});

pub(crate) fn crc32(bytes: &[u8]) -> u32 {
    if cfg!(target_arch = "wasm32") { folded(bytes) } else { crc32fast::hash(bytes) }
}

fn folded(bytes: &[u8]) -> u32 {
    let blocks = (bytes.len() / 8).saturating_sub(REACH) / BLOCK;
    if blocks == 0 {
        return by_tables(u32::MAX, bytes);
    }
    let (cleared, rest) = bytes.split_at(8 * BLOCK * blocks);
    // The cleared words as they were when their turn came; the last ends at `end`.
    let (mut words, mut end) = ([0u64; REACH + BLOCK * BLOCKS_HELD], REACH);
    for (index, block) in cleared.as_chunks::<8>().0.as_chunks().0.iter().enumerate() {
        if end == words.len() {
            words.copy_within(end - REACH.., 0);
            end = REACH;
        }
        let (before, after) = words[end - REACH..].split_at_mut(REACH);
        clear(block, before, &mut after[..BLOCK]);
        // The CRC starts from all ones.
        after[0] ^= if index == 0 { u32::MAX.into() } else { 0 };
        end += BLOCK;
    }
    let mut rest = rest.to_vec();
    for distance in DISTANCES {
        for (bytes, word) in rest.as_chunks_mut().0.iter_mut().zip(&words[end - distance..end]) {
            *bytes = (u64::from_le_bytes(*bytes) ^ word).to_le_bytes();
        }
    }
    by_tables(0, &rest)
}

fn by_tables(start: u32, bytes: &[u8]) -> u32 {
    let (tables, (words, rest)) = (&**TABLES, bytes.as_chunks::<8>());
    let crc = words.iter().fold(start, |crc, word| {
        let word = (u64::from_le_bytes(*word) ^ u64::from(crc)).to_le_bytes();
        (0..8).fold(0, |crc, at| crc ^ tables[7 - at][usize::from(word[at])])
    });
    !rest.iter().fold(crc, |crc, byte| (crc >> 8) ^ tables[0][usize::from(crc as u8 ^ byte)])
}

fn clear(block: &[[u8; 8]; BLOCK], before: &[u64], out: &mut [u64]) {
    let (before, out) = (&before[..REACH], &mut out[..BLOCK]);
    let [a, b, c, d] = DISTANCES;
    for at in 0..BLOCK {
        let added = before[REACH - a + at] ^ before[REACH - b + at] ^ before[REACH - c + at] ^ before[REACH - d + at];
        out[at] = u64::from_le_bytes(block[at]) ^ added;
    }
}

#[test]
fn folding_keeps_the_checksum() {
    let mut random = crate::testing::Random(1);
    let bytes: Vec<u8> = (0..70_000).map(|_| random.below(256) as u8).collect();
    for length in (0..20).chain(3400..3450).chain((0..bytes.len()).step_by(331)) {
        assert_eq!(folded(&bytes[..length]), crc32fast::hash(&bytes[..length]), "{length} bytes");
    }
}
