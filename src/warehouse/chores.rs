//! Does what is due on one branch, in an order that is safe.
//!
//! Partitions go first, since compacting one would be wasted and could put off its expiry. Tags are made before any
//! snapshot expires, and consumers go before the snapshots that they hold.

use super::budget::Budget;
use super::examine::{Examination, on_branch, plan_compaction};
use super::failure::despite_expiries;
use super::figures::Chore;
use super::record::Record;
use super::report::{TableReport, is_refusal};
use super::run::MaintainOptions;
use crate::collections::Set;
use crate::commit::drop_partitions;
use crate::compact::{Compaction, RunOptions, TaskRunner};
use crate::error::{ErrorKind, Result};
use crate::io::{Intent, Io};
use crate::maintain::expire_within;
use crate::maintain::expiry::Scope;
use crate::maintain::partitions::overdue_partitions;
use crate::message::CommitMessage;
use crate::note::{Note, NoteCode};
use crate::plan::{CompactionPlan, ExecutionOptions, PlanOptions, commit_requests, within_options};
use crate::spec::paths::MAIN_BRANCH;
use crate::table::TableState;
use crate::table::horizon::Horizon;
use crate::table::load::{Version, load};

pub(super) struct Chores<'a> {
    pub(super) io: &'a Io,
    pub(super) options: &'a MaintainOptions,
    pub(super) budget: &'a Budget,
    pub(super) runner: Option<&'a dyn TaskRunner>,
    pub(super) report: &'a mut TableReport,
    pub(super) record: &'a mut Record,
}

impl Chores<'_> {
    /// Says whether all was done. A chore that is refused or overtaken leaves the others possible; an error does not.
    pub(super) async fn do_all(&mut self, found: &Examination) -> Result<bool> {
        let mut is_complete = true;
        for chore in [Chore::ExpirePartitions, Chore::Compact, Chore::ExpireSnapshots] {
            let is_due =
                if chore == Chore::ExpireSnapshots { found.needs_expiry() } else { found.due.contains(&chore) };
            if !is_due {
                continue;
            }
            self.budget.ensure_left(self.io, 1)?;
            let result = match chore {
                Chore::ExpirePartitions => despite_expiries(async || self.drop_partitions().await).await,
                Chore::Compact => despite_expiries(async || self.compact().await).await,
                _ => self.expire().await.map(|()| true),
            };
            match result.map_err(|cause| self.io.with_file_located(cause)) {
                Ok(is_whole) => {
                    is_complete &= is_whole;
                    let has_published = chore == Chore::ExpireSnapshots && found.due.contains(&Chore::PublishIceberg);
                    self.report.done.iceberg_published |= has_published;
                }
                Err(cause) if is_refusal(cause.kind()) || cause.kind() == ErrorKind::Conflict => {
                    self.report.meet(cause);
                    is_complete = false;
                }
                Err(cause) => return Err(cause),
            }
        }
        Ok(is_complete)
    }

    async fn drop_partitions(&mut self) -> Result<bool> {
        let io = self.io;
        let table = load(self.io, &Version::Latest).await?;
        let (Some(expiry), Some(_)) = (table.config().partition_expiry.as_ref()?, table.config().upkeep.get()?) else {
            return Ok(true);
        };
        let overdue = overdue_partitions(io, &table, &Horizon::at(io.now_millis())).await?.partitions;
        io.prepare(Intent::Commit).await?;
        let mut is_whole = true;
        for batch in overdue[..overdue.len().min(expiry.most)].chunks(expiry.batch_size) {
            self.budget.ensure_left(io, commit_requests(&table))?;
            let mut partitions: Vec<_> = batch.iter().map(|(partition, _)| *partition).collect();
            if !self.options.dry_run {
                partitions = io.to_the_end(drop_partitions(io, &table, partitions)).await?;
            }
            is_whole &= partitions.len() == batch.len();
            let dropped = batch.iter().filter(|(partition, _)| partitions.contains(partition));
            self.report.done.partitions_dropped.extend(dropped.map(|(_, folder)| (*folder).to_owned()));
        }
        if overdue.len() > expiry.most {
            self.record.throttled_millis.insert(io.branch().unwrap_or(MAIN_BRANCH).into(), io.now_millis());
        }
        if !is_whole {
            self.report.postpone(NoteCode::Overtaken, "Work remains: another writer has changed an overdue partition.");
        }
        Ok(is_whole)
    }

    async fn compact(&mut self) -> Result<bool> {
        let io = self.io;
        let table = load(self.io, &Version::Latest).await?;
        let execution = ExecutionOptions { memory_bytes: self.options.memory_bytes, ..ExecutionOptions::default() };
        let Some(plan) = self.plan(&table, execution).await? else { return Ok(true) };
        let planned_bytes = plan.tasks.iter().map(|task| task.estimate.bytes).sum();
        let allowance = self.budget.allowance;
        let run = RunOptions {
            verify: true,
            execution,
            max_requests: allowance.requests,
            until_millis: allowance.until_millis,
        };
        let mut compaction = Compaction::just_planned(table, plan);
        if compaction.plan.tasks.is_empty() {
            return Ok(self.report_notes(compaction.plan.note_details));
        }
        io.prepare(Intent::Commit).await?;
        self.budget.spend_bytes(planned_bytes);
        if self.options.dry_run {
            compaction.rehearse(io, run).await?;
            self.report_planned(&compaction.plan);
            return Ok(self.report_notes(compaction.plan.note_details));
        }
        let started = io.now_millis();
        let messages = match self.runner {
            Some(runner) => runner.execute(io, &mut compaction, run).await?,
            None => compaction.execute(io, run).await?,
        };
        // With most of the run's time and not one task finished, the same plan would fail on every run.
        if messages.is_empty()
            && io.is_past(allowance)
            && io.now_millis() - started > started - self.budget.started_millis
        {
            self.record.most_bytes = Some(planned_bytes / 2);
        }
        let result = io.to_the_end(compaction.commit(io, &messages, true)).await?;
        self.report.done.files_compacted += result.files_rewritten + result.files_moved;
        self.report.done.files_written += result.files_written + result.files_moved;
        self.report.done.bytes_rewritten += messages.iter().map(rewritten_bytes).sum::<u64>();
        Ok(self.report_notes(result.note_details))
    }

    /// The compaction that is due, within what is left of the budget. `None` if none is due any more.
    async fn plan(&self, table: &TableState, execution: ExecutionOptions) -> Result<Option<CompactionPlan>> {
        let io = self.io;
        let plan = due_compaction(self.io, table).await?;
        if plan.tasks.is_empty() {
            return Ok(None);
        }
        let mut options = PlanOptions::default().execution(execution);
        options.verifies = true;
        options.max_requests = self.budget.allowance.requests;
        let for_time = self.record.most_bytes.filter(|_| self.budget.allowance.until_millis.is_some());
        if let Some(bytes) = self.budget.bytes().into_iter().chain(for_time).min() {
            options = options.max_bytes(bytes);
        }
        within_options(table, plan, &options, io.requests()).map(Some)
    }

    async fn expire(&mut self) -> Result<()> {
        let (expired, consumers) = expire_within(self.io, Scope::UPKEEP, self.options.dry_run).await?;
        let done = &mut self.report.done;
        done.tags_created.extend(expired.tags_created);
        done.tags_expired.extend(expired.tags_expired);
        done.consumers_expired.extend(consumers);
        done.snapshots_expired += expired.snapshots;
        done.changelogs_expired += expired.changelogs;
        done.bytes_freed += expired.bytes;
        let damaged = expired.note_details.into_iter().filter(|note| note.code == NoteCode::JournalDamaged);
        self.report.note(on_branch(self.io, damaged.collect()));
        Ok(())
    }

    fn report_planned(&mut self, plan: &CompactionPlan) {
        let done = &mut self.report.done;
        for task in &plan.tasks {
            let rewritten = task.rewrites.iter().flatten();
            let inputs = (rewritten.clone().count() + task.moves.len()) as u64;
            done.files_compacted += inputs;
            done.files_written += (task.estimate.files_after + inputs).saturating_sub(task.estimate.files_before);
            done.bytes_rewritten += rewritten.map(|file| file.bytes).sum::<u64>();
        }
    }

    /// Says whether they leave no work for later.
    fn report_notes(&mut self, mut notes: Vec<Note>) -> bool {
        // The buckets that another writer compacts have been left out.
        notes.retain(|note| note.code != NoteCode::NotWriteOnly);
        let mut is_whole = true;
        for note in on_branch(self.io, notes) {
            if matches!(note.code, NoteCode::WorkRemains | NoteCode::LimitsTooLow) {
                self.report.postpone(note.code, note.message);
                is_whole = false;
            } else {
                self.report.note([note]);
            }
        }
        is_whole
    }
}

/// The size of the files that the message replaces, without those that it only moves.
fn rewritten_bytes(message: &CommitMessage) -> u64 {
    let increment = &message.compact_increment;
    let kept: Set<&String> = increment.added.iter().map(|file| &file.file_name).collect();
    increment.removed.iter().filter(|file| !kept.contains(&file.file_name)).map(|file| file.file_size).sum()
}

/// The compaction that is due on this branch now, without a budget.
pub(crate) async fn due_compaction(io: &Io, table: &TableState) -> Result<CompactionPlan> {
    let horizon = &Horizon::at(io.now_millis());
    let Some(upkeep) = table.config().upkeep.get()? else {
        return CompactionPlan::new(table, "maintain", Vec::new(), Default::default());
    };
    // A rule for partitions that is refused has been reported, and lets none of them go.
    let overdue = match overdue_partitions(io, table, horizon).await {
        Err(cause) if cause.kind() == ErrorKind::Unsupported => Default::default(),
        overdue => overdue?,
    };
    Ok(plan_compaction(io, table, upkeep, &overdue, horizon).await?.0)
}
