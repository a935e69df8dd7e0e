//! The rules that differ between kinds of tables and buckets, a folder for each.

pub(crate) mod append;
#[cfg(feature = "data")]
pub(crate) mod dynamic;
pub(crate) mod evolution;
pub(crate) mod keyed;
pub(crate) mod postponed;
