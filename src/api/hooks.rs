//! A Rust caller's planner and callbacks, and the threads that share a compaction.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, Scope};

use super::Table;
use super::options::NotesListener;
use crate::error::{Result, error};
use crate::io::blocking::Watcher;
use crate::message::CommitMessage;
use crate::note::Note;
use crate::ops::{self, Hooks, Planner, Report, Share};

pub(super) struct CompactionHooks<'scope, 'a> {
    pub(super) table: &'a Table,
    pub(super) planner: Planner<'a>,
    pub(super) on_notes: Option<NotesListener<'a>>,
    pub(super) scope: &'scope Scope<'scope, 'a>,
    pub(super) shared: &'a SharedByThreads,
    pub(super) reports: RefCell<Option<Receiver<(usize, Report)>>>,
}

#[derive(Default)]
pub(super) struct SharedByThreads {
    is_stopped: AtomicBool,
    /// Those of all the threads that have ended.
    pub(super) requests: AtomicU64,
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

    fn splits_buckets(&self) -> bool {
        true
    }

    async fn start_threads(&self, shares: Vec<Share>) -> Result<()> {
        let (sender, receiver) = channel();
        self.reports.replace(Some(receiver));
        let table = self.table;
        let shared = self.shared;
        shared.is_stopped.store(false, Relaxed);
        for (index, share) in shares.into_iter().enumerate() {
            let own_sender = sender.clone();
            let work = move || {
                // Sending fails only if the calling thread is unwinding.
                let watcher = |progress| {
                    let is_heard = own_sender.send((index, Report::Progress(progress))).is_ok();
                    if is_heard && !shared.is_stopped.load(Relaxed) {
                        ControlFlow::Continue(())
                    } else {
                        ControlFlow::Break(())
                    }
                };
                let result = run_share(table, share, &watcher, &shared.requests);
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
        let report = self.reports.borrow().as_ref().and_then(|reports| reports.recv().ok());
        report.ok_or_else(|| error!(Internal, "a thread ended without a result"))
    }

    async fn stop_threads(&self) {
        self.shared.is_stopped.store(true, Relaxed);
    }
}

fn run_share(table: &Table, share: Share, watcher: Watcher, requests: &AtomicU64) -> Result<Vec<CommitMessage>> {
    let mut table = table.clone();
    let mut folder = String::new();
    if let Some(view) = share.table.clone() {
        table = view.name.iter().fold(table, |table, name| table.named(name));
        table.setting.branch = view.branch;
        folder = view.folder;
    }
    table.run_watched(Some(watcher), async |io| {
        let messages = ops::execute(&io.in_folder(&folder), share.into(), &()).await;
        requests.fetch_add(io.requests(), Relaxed);
        messages
    })
}
