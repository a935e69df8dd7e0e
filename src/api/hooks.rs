//! A Rust caller's planner and callbacks, and the threads that share a compaction.

use std::cell::OnceCell;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, Scope};

use super::Table;
use super::options::NotesListener;
use crate::error::{Result, error};
use crate::note::Note;
use crate::ops::{self, Hooks, Planner, Report, Share};

pub(super) struct CompactionHooks<'scope, 'a> {
    pub(super) table: &'a Table,
    pub(super) planner: Planner<'a>,
    pub(super) on_notes: Option<NotesListener<'a>>,
    pub(super) scope: &'scope Scope<'scope, 'a>,
    pub(super) is_stopped: &'a AtomicBool,
    pub(super) reports: OnceCell<Receiver<(usize, Report)>>,
}

impl Hooks for CompactionHooks<'_, '_> {
    fn planner(&self) -> Planner<'_> {
        self.planner
    }

    async fn announce(&self, notes: &[Note]) -> Result<()> {
        self.on_notes.inspect(|listener| listener(notes));
        Ok(())
    }

    async fn cores(&self) -> Result<Option<usize>> {
        Ok(Some(thread::available_parallelism().map_or(1, usize::from)))
    }

    async fn start_threads(&self, shares: Vec<Share>) -> Result<()> {
        let (sender, receiver) = channel();
        self.reports.get_or_init(|| receiver);
        let (table, is_stopped) = (self.table, self.is_stopped);
        for (index, share) in shares.into_iter().enumerate() {
            let own_sender = sender.clone();
            let work = move || {
                // Sending fails only if the calling thread is unwinding.
                let watcher = |progress| {
                    let is_heard = own_sender.send((index, Report::Progress(progress))).is_ok();
                    if is_heard && !is_stopped.load(Relaxed) {
                        ControlFlow::Continue(())
                    } else {
                        ControlFlow::Break(())
                    }
                };
                let result = table.run_watched(Some(&watcher), async |io| ops::execute(io, share.into(), &()).await);
                drop(own_sender.send((index, Report::Finished(result))));
            };
            if let Err(cause) = thread::Builder::new().spawn_scoped(self.scope, work) {
                let failure = error!(Internal, "cannot start a thread: {cause}").with_source(cause);
                drop(sender.send((index, Report::Finished(Err(failure)))));
            }
        }
        Ok(())
    }

    async fn next_report(&self) -> Result<(usize, Report)> {
        let report = self.reports.get().and_then(|reports| reports.recv().ok());
        report.ok_or_else(|| error!(Internal, "a thread ended without a result"))
    }

    async fn stop_threads(&self) {
        self.is_stopped.store(true, Relaxed);
    }
}
