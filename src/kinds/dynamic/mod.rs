//! Dynamic buckets (`bucket=-1` with a primary key), where a hash index records each key's bucket.

pub(crate) mod conflict;
pub(crate) mod cross_partition;
mod key_moves;
pub(crate) mod keys;
pub(crate) mod write;
