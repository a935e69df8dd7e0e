//! What every change of rows shares: attempts on a settled state, their commits, and the files that they leave.

use std::cell::{Cell, RefCell};

use super::Edited;
use crate::commit::{Committer, Delta, Transaction, newer_state, settled_state};
use crate::error::{ErrorKind, Result, error};
use crate::execute::Executor;
use crate::iceberg::ensure_publishable;
use crate::io::compiled_once;
use crate::io::{Allowance, Io, out_of_line};
use crate::memory::MemoryBudget;
use crate::message::{Change, CommitMessage};
use crate::plan::ExecutionOptions;
use crate::plan::before_edit::{Depth, tasks_for};
use crate::table::gate::{Access, ensure_supported};
use crate::table::state::{Bucket, TableState};

/// Each may do all the work again, unlike the attempts of a commit.
const MOST_ATTEMPTS: u32 = 8;

pub(crate) struct Editor<'a> {
    pub(crate) io: &'a Io,
    pub(crate) memory: MemoryBudget,
    pub(crate) dry_run: bool,
    job: &'static str,
    execution: ExecutionOptions,
    /// The path of every file that has been begun, and that no snapshot may name.
    pub(crate) begun: RefCell<Vec<String>>,
    /// Whether the last commit has certainly failed, for a change that another writer made.
    was_overtaken: Cell<bool>,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(io: &'a Io, job: &'static str, memory_bytes: Option<u64>, dry_run: bool) -> Result<Self> {
        let execution = ExecutionOptions { memory_bytes, ..ExecutionOptions::default() };
        let (begun, was_overtaken) = Default::default();
        Ok(Self { io, memory: execution.memory()?, dry_run, job, execution, begun, was_overtaken })
    }

    /// The state to decide on.
    #[compiled_once(?Send)]
    pub(crate) async fn latest(&self) -> Result<TableState> {
        // Waiting for a peer may remove a dead one's temporary file, which a dry run must not.
        if self.dry_run {
            return out_of_line(crate::table::load::load(self.io, &Default::default())).await;
        }
        out_of_line(async { settled_state(self.io).await?.with_shown_zone(self.io).await }).await
    }

    /// Runs `work` on the latest state until it gives a result. It runs again after a commit of its own that only
    /// prepares the change, and after another writer has come first. What an attempt has not committed is removed.
    pub(crate) async fn attempt<T>(&self, work: impl AsyncFn(&TableState) -> Result<Option<T>>) -> Result<T> {
        let earlier_files = self.begun.borrow().len();
        for attempt in 1..=MOST_ATTEMPTS {
            let table = self.latest().await?;
            ensure_publishable(self.io, &table.schema).await?;
            let outcome = out_of_line(work(&table)).await;
            self.discard_from(earlier_files).await;
            match outcome {
                Ok(Some(result)) => return Ok(result),
                Ok(None) => {}
                Err(cause) if !self.is_passing(cause.kind(), &table).await? => return Err(cause),
                Err(_) => table.config().commit.pauses.get()?.wait(self.io, attempt).await?,
            }
        }
        Err(error!(Conflict, "other writers changed the same files {MOST_ATTEMPTS} times in a row")
            .with_hint("No row was changed. Run again, or pause the writers."))
    }

    /// A file is also missing if another job has replaced it and expired its snapshots.
    async fn is_passing(&self, failure: ErrorKind, decided: &TableState) -> Result<bool> {
        Ok(match failure {
            ErrorKind::Conflict => self.was_overtaken.take(),
            ErrorKind::Corrupt => out_of_line(newer_state(self.io, decided)).await?.is_some(),
            _ => false,
        })
    }

    /// Removes the files that have been begun, from the one at this index on.
    pub(crate) async fn discard_from(&self, first: usize) {
        let first = first.min(self.begun.borrow().len());
        let paths = self.begun.borrow_mut().split_off(first);
        self.io.discard(&paths).await;
    }

    /// Commits the messages unless there are none, or this is a dry run.
    pub(crate) async fn commit(
        &self,
        table: &TableState,
        messages: &[CommitMessage],
        intent: Transaction,
    ) -> Result<Edited> {
        let mut edited = Edited::nothing(table, self.dry_run);
        edited.count_files(messages);
        if !self.dry_run && !messages.is_empty() {
            edited.snapshot = Some(self.publish(table, messages, intent).await?);
            edited.committed = true;
        }
        Ok(edited)
    }

    /// Gives the new snapshot's id.
    #[compiled_once(?Send)]
    pub(crate) async fn publish(
        &self,
        table: &TableState,
        messages: &[CommitMessage],
        intent: Transaction,
    ) -> Result<i64> {
        let change = if intent == Transaction::Compact { Change::Compaction } else { Change::Append };
        let mut committer =
            Committer::new(self.io, table, Delta { messages, change }).intending(intent).signed(self.job);
        let committed = out_of_line(committer.commit()).await;
        if committer.needs_files() {
            self.begun.take();
        }
        self.was_overtaken.set(!committer.needs_files());
        // An attempt must not be made again if it may have landed.
        committed.map(|committed| committed.snapshot).map_err(|cause| match cause.kind() {
            ErrorKind::Corrupt if committer.needs_files() => cause.with_kind(ErrorKind::Conflict),
            _ => cause,
        })
    }

    /// Commits a snapshot whose manifests are new, and name only the live files.
    pub(crate) async fn rewrite_manifests(&self) -> Result<()> {
        self.attempt(async |table| self.publish(table, &[], Transaction::RewriteManifests).await.map(|_| Some(())))
            .await
    }

    pub(crate) fn executor<'t>(&'t self, table: &'t TableState) -> Result<Executor<'t>> {
        Executor::new(self.io, table, self.execution)
    }

    /// Compacts the buckets, and says whether that made a snapshot.
    pub(crate) async fn compact(&self, table: &TableState, buckets: &[(&Bucket, Depth)]) -> Result<bool> {
        let messages = self.merge(table, buckets).await?;
        Ok(!messages.is_empty() && self.publish(table, &messages, Transaction::Compact).await.map(|_| true)?)
    }

    /// The same without the commit.
    #[compiled_once(?Send)]
    pub(super) async fn merge(&self, table: &TableState, buckets: &[(&Bucket, Depth)]) -> Result<Vec<CommitMessage>> {
        let tasks = tasks_for(table, buckets)?;
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        ensure_supported(table, Access::Compact)?;
        let executor = self.executor(table)?;
        let merged = out_of_line(executor.execute(&tasks, false, Allowance::default())).await;
        self.begun.borrow_mut().extend(executor.begun.take());
        Ok(merged?.0)
    }
}

/// Refuses a table whose rows cannot be read and written again.
pub(crate) fn ensure_rewritable(table: &TableState) -> Result<()> {
    ensure_supported(table, Access::Read)?;
    ensure_supported(table, Access::Compact)?;
    table.ensure_zone_known(Access::Compact)
}
