//! The bloom filter of a column chunk.

use parquet::basic::Type as Physical;
use parquet::bloom_filter::Sbbf;

use super::plain;
use crate::table::config::parquet::BloomFilterOptions;

/// Java's limit, and its size for a column whose number of distinct values is not given.
const MAX_BYTES: usize = 1 << 20;
const MIN_BYTES: usize = 32;

/// The size that Java gives a filter, which is a power of two.
pub(super) fn size(options: BloomFilterOptions) -> usize {
    let Some(distinct_values) = options.distinct_values else { return MAX_BYTES };
    let bits = -8.0 * distinct_values as f64 / (1.0 - options.false_positive_rate.powf(1.0 / 8.0)).ln();
    // Java rounds the bits up with the mask !256 where it means !255, so bit 8 is cleared instead.
    let bits = (bits.abs().min(1e9) as usize + 255) & !256;
    (bits / 8).clamp(MIN_BYTES, MAX_BYTES).next_power_of_two()
}

/// The greatest size at which so many filters fit in `memory_bytes`.
pub(super) fn size_within(memory_bytes: usize, filters: usize) -> usize {
    1 << (memory_bytes / filters.max(1)).max(MIN_BYTES).ilog2()
}

/// Adds `count` values in PLAIN bytes, each in every form that a reader may look it up in.
pub(super) fn insert(filter: &mut Sbbf, physical: Physical, plain: &[u8], count: usize) {
    for value in plain::split(physical, plain, count) {
        filter.insert(value);
        match (physical, value) {
            // SQL holds the two zeros equal, and Java all NaNs.
            (Physical::FLOAT, &[a, b, c, d]) => match f32::from_le_bytes([a, b, c, d]) {
                zero @ 0.0 => filter.insert(&-zero),
                number if number.is_nan() => filter.insert(&0x7fc0_0000_u32),
                _ => {}
            },
            (Physical::DOUBLE, &[a, b, c, d, e, f, g, h]) => match f64::from_le_bytes([a, b, c, d, e, f, g, h]) {
                zero @ 0.0 => filter.insert(&-zero),
                number if number.is_nan() => filter.insert(&0x7ff8_0000_0000_0000_u64),
                _ => {}
            },
            // Java 1.4 looks for a wide decimal without its padding.
            (Physical::FIXED_LEN_BYTE_ARRAY, mut decimal) => {
                while let [0, 0..=0x7f, ..] | [0xff, 0x80..=0xff, ..] = decimal {
                    decimal = &decimal[1..];
                }
                filter.insert(decimal);
            }
            _ => {}
        }
    }
}
