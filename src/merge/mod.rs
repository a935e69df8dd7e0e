//! The one merge, for the reader, the compactor and the write buffer: order the records, find the runs of equal
//! keys, then fold each run. It takes and gives Arrow arrays, and does no IO.

mod admission;
mod aggregate;
mod compare;
mod condense;
mod engine;
mod order;
mod program;
mod radix;
mod retraction;
pub(crate) mod row_order;
mod sketch;
mod sort_keys;
mod ties;

pub(crate) use engine::Merge;
pub(crate) use order::{Input, KeyGroups};
pub(crate) use ties::{Origin, TieBreaker};
