//! Runs the task for a bucket with a primary key.

pub(crate) mod changes;
pub(crate) mod orc_keys;
pub(crate) mod spill;
