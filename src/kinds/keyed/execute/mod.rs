//! Runs the task for a bucket with a primary key.

pub(crate) mod changes;
mod copy;
pub(crate) mod orc_keys;
pub(crate) mod spill;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) mod split;
#[cfg(test)]
mod tests;
