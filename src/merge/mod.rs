//! The one merge: order the records, find the runs of equal keys, then fold each run. Arrow in, Arrow out; no IO.

mod engine;
mod order;
mod sort_keys;

pub(crate) use engine::MergeEngine;
pub(crate) use order::{Input, KeyGroups, RecordOrder, next_groups};
