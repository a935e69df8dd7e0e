//! Merges a bucket's sorted runs.

pub(crate) mod changelog;
pub(crate) mod changes;
pub(crate) mod lookup;
pub(crate) mod merged;
pub(crate) mod run;
pub(crate) mod unfolded;
