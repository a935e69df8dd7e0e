//! INT96, which holds timestamps that are finer than microseconds: the nanoseconds of the day, then the Julian day.

use crate::spec::calendar::NANOS_PER_DAY;

/// The Julian day of 1970-01-01.
const EPOCH_JULIAN_DAY: i128 = 2_440_588;

pub(super) fn to_nanos(bytes: &[u8; 12]) -> i128 {
    let [nanos_of_day @ .., a, b, c, d] = *bytes;
    let days = i128::from(i32::from_le_bytes([a, b, c, d])) - EPOCH_JULIAN_DAY;
    days * NANOS_PER_DAY + i128::from(i64::from_le_bytes(nanos_of_day))
}

/// The time of day is never negative. Java writes a negative one before 1970, and up to 1.2 cannot read it back.
pub(super) fn from_nanos(nanos: i128) -> [u8; 12] {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&(nanos.rem_euclid(NANOS_PER_DAY) as i64).to_le_bytes());
    bytes[8..].copy_from_slice(&((nanos.div_euclid(NANOS_PER_DAY) + EPOCH_JULIAN_DAY) as i32).to_le_bytes());
    bytes
}
