//! The one merge, for the reader, the compactor and the write buffer: order the records, find the runs of equal
//! keys, then fold each run. Arrow in, Arrow out; no IO.

mod aggregate;
mod compare;
mod engine;
mod order;
mod program;
mod radix;
mod sketch;
mod sort_keys;

pub(crate) use engine::Merge;
pub(crate) use order::{Input, KeyGroups};
