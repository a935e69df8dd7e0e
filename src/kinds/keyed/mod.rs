//! Tables with a primary key, in which each bucket is an LSM tree whose sorted runs are merged by key.

pub(crate) mod check;
#[cfg(feature = "data")]
pub(crate) mod conflict;
#[cfg(feature = "data")]
pub(crate) mod execute;
pub(crate) mod levels;
pub(crate) mod lookups;
pub(crate) mod partial;
#[cfg(feature = "data")]
pub(crate) mod read;
#[cfg(feature = "data")]
pub(crate) mod staged;
pub(crate) mod survivors;
#[cfg(feature = "data")]
pub(crate) mod write;
