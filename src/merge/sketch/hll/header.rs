//! The first eight bytes of a stored sketch.

use crate::error::{Result, error};

pub(super) const VERSION: u8 = 1;
pub(super) const FAMILY: u8 = 7;

pub(super) const LIST_MODE: u8 = 0;
pub(super) const SET_MODE: u8 = 1;
pub(super) const DENSE_MODE: u8 = 2;
/// The length of each mode's header in ints.
pub(super) const HEADER_INTS: [u8; 3] = [2, 3, 10];

pub(super) const HLL_4: u8 = 0;
pub(super) const HLL_6: u8 = 1;
pub(super) const HLL_8: u8 = 2;

pub(super) const EMPTY: u8 = 4;
pub(super) const COMPACT: u8 = 8;
pub(super) const OUT_OF_ORDER: u8 = 16;
pub(super) const STALE_SUMS: u8 = 32;

pub(super) fn check(is_sound: bool) -> Result<()> {
    if is_sound { Ok(()) } else { Err(error!(Corrupt, "an HLL sketch is damaged")) }
}

pub(super) fn header(mode: u8, lg_k: u8, lg_size: u8, flags: u8, list_length_or_minimum: u8) -> Vec<u8> {
    vec![HEADER_INTS[usize::from(mode)], VERSION, FAMILY, lg_k, lg_size, COMPACT | flags, list_length_or_minimum, mode]
}
