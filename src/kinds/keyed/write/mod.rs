//! Writes buffered rows as sorted runs.

pub(crate) mod orc_keys;
