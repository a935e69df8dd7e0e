//! Reports how many snapshots and tags have been checked. The total grows with each branch that is found.

use crate::io::{Io, Phase, Progress};

pub(super) struct RootCounter<'a> {
    io: &'a Io,
    is_reported: bool,
    progress: Progress,
}

impl<'a> RootCounter<'a> {
    pub(super) fn new(io: &'a Io, is_reported: bool) -> Self {
        Self { io, is_reported, progress: Progress { phase: Phase::Validate, done: 0, total: 0 } }
    }

    pub(super) fn add_found(&mut self, roots: usize) {
        self.progress.total += roots as u64;
        self.report();
    }

    pub(super) fn add_checked(&mut self, roots: usize) {
        self.progress.done += roots as u64;
        self.report();
    }

    fn report(&self) {
        if self.is_reported {
            self.io.report(self.progress);
        }
    }
}
