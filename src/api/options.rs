//! The options for compacting, reading and writing.

use std::ops::ControlFlow;

use crate::io::Progress;
use crate::io::blocking::Watcher;
use crate::plan::{CompactionPlan, PlanOptions};
use crate::table::load::Version;

/// How to run a compaction.
#[derive(Default)]
#[must_use]
pub struct CompactOptions<'a> {
    pub(super) plan: Option<CompactionPlan>,
    pub(super) plan_options: Option<PlanOptions>,
    pub(super) verify: bool,
    pub(super) memory_bytes: Option<u64>,
    pub(super) on_progress: Option<Watcher<'a>>,
}

impl<'a> CompactOptions<'a> {
    /// Runs this plan instead of making one with the default planner.
    pub fn plan(self, plan: CompactionPlan) -> Self {
        Self { plan: Some(plan), ..self }
    }

    /// Limits the plan that is made. They cannot go with a [`plan`](Self::plan).
    pub fn plan_options(self, options: PlanOptions) -> Self {
        Self { plan_options: Some(options), ..self }
    }

    /// Reads old and new files back, and commits only if their rows agree. Off by default.
    pub fn verify(self, verify: bool) -> Self {
        Self { verify, ..self }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }

    /// Hears of progress. Returning `Break` stops the compaction and removes its files, unless it has committed.
    pub fn on_progress(self, watcher: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        Self { on_progress: Some(watcher), ..self }
    }
}

/// What to read.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ReadOptions {
    pub(super) version: Version,
    pub(super) memory_bytes: Option<u64>,
}

impl ReadOptions {
    /// Reads this snapshot, under the schema that it was committed with, instead of the newest.
    pub fn snapshot(self, id: i64) -> Self {
        Self { version: Version::Snapshot(id), ..self }
    }

    /// Reads this tag, under the schema that its snapshot was committed with.
    pub fn tag(self, name: impl Into<String>) -> Self {
        Self { version: Version::Tag(name.into()), ..self }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }
}

/// How to write.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct WriteOptions {
    pub(super) memory_bytes: Option<u64>,
}

impl WriteOptions {
    /// The memory budget, of which half buffers rows, up to 256 MiB. The default is 1 GiB.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes) }
    }
}
