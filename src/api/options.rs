//! The options of a compaction, with the callbacks that only this driver has.

use std::ops::ControlFlow;

use crate::io::Progress;
use crate::io::blocking::Watcher;
use crate::note::Note;
use crate::ops::{self, Threads};
use crate::plan::{CompactionPlan, CompactionPlanner, PlanOptions};

pub(super) type NotesListener<'a> = &'a dyn Fn(&[Note]);

/// How to run a compaction.
#[derive(Default)]
#[must_use]
pub struct CompactOptions<'a> {
    pub(super) options: ops::CompactOptions,
    pub(super) planner: Option<&'a dyn CompactionPlanner>,
    pub(super) on_progress: Option<Watcher<'a>>,
    pub(super) on_notes: Option<NotesListener<'a>>,
}

impl From<ops::CompactOptions> for CompactOptions<'_> {
    fn from(options: ops::CompactOptions) -> Self {
        Self { options, ..Self::default() }
    }
}

impl<'a> CompactOptions<'a> {
    /// Runs this plan instead of making one with the default planner.
    pub fn plan(mut self, plan: CompactionPlan) -> Self {
        self.options.plan = Some(plan);
        self
    }

    /// Makes the plan with this planner instead of the default.
    pub fn planner(self, planner: &'a dyn CompactionPlanner) -> Self {
        Self { planner: Some(planner), ..self }
    }

    /// Limits the plan that is made. With a ready [`plan`](Self::plan), they may hold only
    /// [`max_requests`](PlanOptions::max_requests) and [`execution`](PlanOptions::execution).
    pub fn plan_options(mut self, options: PlanOptions) -> Self {
        self.options.planning = options;
        self
    }

    /// Reads old and new files back, and commits only if their rows agree. Off by default.
    pub fn verify(mut self, verify: bool) -> Self {
        self.options.verify = verify;
        self
    }

    /// The memory budget. The default is the plan's, else 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(mut self, bytes: u64) -> Self {
        self.options.memory_bytes = Some(bytes);
        self
    }

    /// The most threads that share the tasks, and any memory budget that is given: a number or [`Threads::Auto`].
    /// By default the calling thread does all the work.
    pub fn threads(mut self, threads: impl Into<Threads>) -> Self {
        self.options.threads = threads.into();
        self
    }

    /// As [`Table::with_progress`](crate::Table::with_progress), for this call alone.
    pub fn on_progress(self, watcher: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        Self { on_progress: Some(watcher), ..self }
    }

    /// Hears the plan's notes before any work is done, if there is work.
    pub fn on_notes(self, listener: &'a dyn Fn(&[Note])) -> Self {
        Self { on_notes: Some(listener), ..self }
    }
}
