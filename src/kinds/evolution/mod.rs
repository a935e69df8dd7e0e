//! Append tables with data evolution, in which several files each hold some columns of the same rows.

#[cfg(feature = "data")]
pub(crate) mod read;
pub(crate) mod row_ranges;
