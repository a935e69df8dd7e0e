//! A whole compaction: check the plan, execute it, commit once.

#[cfg(not(target_arch = "wasm32"))]
mod parts;

use std::pin::Pin;

use serde::Serialize;

use crate::commit::{Committer, Delta, ensure_unchanged, is_settled, newer_state, state_at};
use crate::error::{Error, ErrorKind, Result, error};
use crate::execute::{Executor, new_paths, removal_of};
use crate::iceberg;
use crate::io::{Allowance, Io, out_of_line};
use crate::message::{Change, CommitMessage};
use crate::note::{Note, NoteCode, messages_of};
use crate::plan::{CheckedTask, CompactionPlan, ExecutionOptions, check, commit_requests};
use crate::table::TableState;
use crate::table::gate::{Access, ensure_supported};
use crate::table::info::FileTotals;

/// What a compaction did.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CompactionResult {
    /// False if the table needed nothing.
    pub committed: bool,
    /// The new snapshot's id or, if there is none, the one that was planned from.
    pub snapshot: Option<i64>,
    /// The table's files just before the commit.
    pub before: FileTotals,
    /// The table's files just after it.
    pub after: FileTotals,
    /// Old files that were merged into new ones.
    pub files_rewritten: u64,
    /// How many new files it wrote.
    pub files_written: u64,
    /// Files that only changed their level.
    pub files_moved: u64,
    /// Whether the new files were read back and compared with the old.
    pub verified: bool,
    /// The plan's notes.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

/// A plan, and the table as its maker saw it.
pub(crate) struct Compaction {
    table: TableState,
    pub(crate) plan: CompactionPlan,
    /// The plan was made by another call, which may be long ago.
    may_be_stale: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct RunOptions {
    pub(crate) verify: bool,
    /// These win over the plan's.
    pub(crate) execution: ExecutionOptions,
    pub(crate) max_requests: Option<u64>,
    /// The tasks that are finished by then are committed.
    pub(crate) until_millis: Option<i64>,
}

/// Runs a compaction's tasks in place of [`Compaction::execute`], on a host's threads.
pub(crate) trait TaskRunner {
    fn execute<'a>(&'a self, io: &'a Io, compaction: &'a mut Compaction, options: RunOptions) -> Execution<'a>;
}

pub(crate) type Execution<'a> = Pin<Box<dyn Future<Output = Result<Vec<CommitMessage>>> + 'a>>;

impl Compaction {
    pub(crate) fn just_planned(table: TableState, plan: CompactionPlan) -> Self {
        Self { table, plan, may_be_stale: false }
    }

    pub(crate) async fn of(io: &Io, plan: CompactionPlan) -> Result<Self> {
        let table = state_at(io, plan.snapshot, plan.schema_id, plan.origin.as_ref()).await?;
        Ok(Self { table, plan, may_be_stale: true })
    }

    pub(crate) fn check(&self) -> Result<()> {
        check(&self.plan, &self.table).map(drop)
    }

    /// For work whose messages leave this call. In Java's form they name their snapshot only by its number, so the commit
    /// could not tell that another writer's rename has replaced it.
    pub(crate) async fn ensure_start_is_settled(&self, io: &Io) -> Result<()> {
        match &self.table.snapshot {
            Some(start) if !self.plan.tasks.is_empty() && !out_of_line(is_settled(io, start)).await? => {
                Err(error!(Conflict, "the plan's snapshot {} has been replaced or has expired", start.id)
                    .with_hint("Plan again."))
            }
            _ => Ok(()),
        }
    }

    /// After a failure, no new file is left.
    pub(crate) async fn execute(&mut self, io: &Io, options: RunOptions) -> Result<Vec<CommitMessage>> {
        let table = &self.table;
        let (tasks, executor) = self.prepare(io, options).await?;
        let requests = options.max_requests.map(|most| most.saturating_sub(commit_requests(table)));
        let allowance = Allowance { requests, until_millis: options.until_millis };
        let cause = match executor.execute(&tasks, options.verify, allowance).await {
            Ok((messages, finished)) => {
                if finished < tasks.len() {
                    let total = tasks.len();
                    let what = if io.is_past(allowance) { "time" } else { "requests" };
                    let text = format!("The budget of {what} ran out after {finished} of {total} tasks.");
                    self.plan.add_notes([Note::new(NoteCode::WorkRemains, text)]);
                }
                return Ok(messages);
            }
            Err(cause) => cause,
        };
        Err(abandoned(&executor, &tasks, cause).await)
    }

    /// Fails as [`execute`](Self::execute) would, as far as that can be told without merging. It writes nothing.
    pub(crate) async fn rehearse(&self, io: &Io, options: RunOptions) -> Result<()> {
        let (tasks, _) = self.prepare(io, options).await?;
        match crate::validate::probe_inputs(io, &self.table, &tasks).await {
            Ok(()) => Ok(()),
            Err(cause) => Err(explained(io, &self.table, &tasks, cause).await),
        }
    }

    /// Every check that comes before the work.
    async fn prepare<'a>(&'a self, io: &'a Io, options: RunOptions) -> Result<(Vec<CheckedTask<'a>>, Executor<'a>)> {
        ensure_supported(&self.table, Access::Compact)?;
        if !self.plan.tasks.is_empty() {
            self.table.ensure_zone_known(Access::Compact)?;
            iceberg::ensure_publishable(io, &self.table.schema).await?;
        }
        let table = &self.table;
        let tasks = check(&self.plan, &self.table)?;
        let executor = Executor::new(io, table, options.execution.or(self.plan.execution))?;
        if self.may_be_stale
            && let Some(conflict) = conflict_of(io, table, &tasks).await
        {
            return Err(conflict);
        }
        Ok((tasks, executor))
    }

    /// For messages that nobody else has. Their files are removed if the commit has certainly failed.
    pub(crate) async fn commit(self, io: &Io, messages: &[CommitMessage], verified: bool) -> Result<CompactionResult> {
        let totals = self.table.totals();
        let note_details = self.plan.coded_notes();
        let mut result = CompactionResult {
            snapshot: self.table.snapshot_id(),
            before: totals,
            after: totals,
            notes: messages_of(&note_details),
            note_details,
            ..Default::default()
        };
        if messages.is_empty() {
            // The run that compacted the table may have ended just after its commit.
            return iceberg::publish(io, &self.table.schema, Default::default()).await.map(|()| result);
        }
        let delta = Delta { messages, change: Change::Compaction };
        let mut committer = Committer::new(io, &self.table, delta);
        let committed = committer.commit().await;
        if !committer.needs_files() {
            self.discard(io, messages).await?;
        }
        let committed = committed?;
        for increment in delta.increments() {
            let written = increment.written().count();
            let moved = increment.added.len() - written;
            result.files_written += written as u64;
            result.files_moved += moved as u64;
            result.files_rewritten += (increment.removed.len() - moved) as u64;
        }
        let snapshot = Some(committed.snapshot);
        let before = committed.before;
        let after = committed.after;
        Ok(CompactionResult { committed: true, snapshot, before, after, verified, ..result })
    }

    /// For messages that were never committed.
    pub(crate) async fn discard(&self, io: &Io, messages: &[CommitMessage]) -> Result<()> {
        let paths = messages.iter().map(|message| new_paths(&self.table, message));
        io.discard(&paths.collect::<Result<Vec<_>>>()?.concat()).await;
        Ok(())
    }
}

/// Removes the files of a run that has failed, and gives the error to report.
async fn abandoned(executor: &Executor<'_>, tasks: &[CheckedTask<'_>], cause: Error) -> Error {
    executor.io.discard(&executor.begun.take()).await;
    explained(executor.io, executor.table, tasks, cause).await
}

/// An input that has vanished may have been compacted and expired by someone else, which is no damage.
async fn explained(io: &Io, planned: &TableState, tasks: &[CheckedTask<'_>], cause: Error) -> Error {
    let conflict = if cause.kind() == ErrorKind::Corrupt { conflict_of(io, planned, tasks).await } else { None };
    conflict.unwrap_or(cause)
}

async fn conflict_of(io: &Io, planned: &TableState, tasks: &[CheckedTask<'_>]) -> Option<Error> {
    tasks.first()?;
    let latest = newer_state(io, planned).await.ok()??;
    let messages: Vec<CommitMessage> =
        tasks.iter().map(|task| removal_of(planned, task)).collect::<Result<_>>().ok()?;
    ensure_unchanged(planned, &latest, Delta { messages: &messages, change: Change::Compaction }).err()
}
