//! Tables without a primary key, whose files are read one after another.

pub(crate) mod clustered;
#[cfg(feature = "data")]
pub(crate) mod conflict;
#[cfg(feature = "data")]
pub(crate) mod execute;
pub(crate) mod order;
pub(crate) mod plan;
#[cfg(feature = "data")]
mod sort;
#[cfg(feature = "data")]
pub(crate) mod staged;
