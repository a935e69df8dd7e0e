//! Append tables with data evolution, in which several files each hold some columns of the same rows.

#[cfg(feature = "data")]
pub(crate) mod conflict;
#[cfg(feature = "data")]
mod dedicated;
#[cfg(feature = "data")]
pub(crate) mod execute;
pub(crate) mod plan;
#[cfg(feature = "data")]
pub(crate) mod read;
pub(crate) mod row_ranges;
#[cfg(feature = "data")]
pub(crate) mod staged;
