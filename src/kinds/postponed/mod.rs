//! Postponed buckets (`bucket=-2`), where rows wait until a compaction assigns them to real buckets.

pub(crate) mod buckets;
#[cfg(feature = "data")]
pub(crate) mod conflict;
pub(crate) mod estimate;
#[cfg(feature = "data")]
pub(crate) mod execute;
pub(crate) mod order;
pub(crate) mod plan;
#[cfg(feature = "data")]
pub(crate) mod staged;
