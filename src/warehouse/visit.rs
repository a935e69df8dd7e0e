//! One run's dealings with one table: it looks, does what is due, and looks again until nothing is.

use std::time::Duration;

use super::budget::Budget;
use super::choice::explained;
use super::chores::Chores;
use super::examine::{Examination, examine, opt_out_note, schema_of};
use super::failure::despite_expiries;
use super::figures::Chore;
use super::outline::Outline;
use super::record::{Record, Rest, fingerprint};
use super::report::{Outcome, TableReport, is_refusal};
use super::run::MaintainOptions;
use crate::catalog::mark;
use crate::compact::TaskRunner;
use crate::error::{Error, ErrorKind, Result};
use crate::io::{Entry, Intent, Io};
use crate::maintain::clean::shared_files;
use crate::maintain::{CleanOptions, clean};
use crate::note::{Note, NoteCode};
use crate::spec::calendar::MILLIS_PER_DAY;
use crate::spec::paths::{CATALOG_MARK, MAIN_BRANCH};
use crate::table::TableSchema;
use crate::table::gate::ensure_files_removable;
use crate::table::horizon::Horizon;

/// One chore can make another due, as placing postponed rows does. A busy writer would keep that going for ever.
const MOST_ROUNDS: usize = 4;
/// What it costs to turn to a table at all, counted in bytes of compaction.
const BYTES_PER_VISIT: f64 = (1 << 20) as f64;

/// It holds little, since a run keeps one for each table that waits.
pub(super) struct Visit {
    pub(super) report: TableReport,
    pub(super) record: Record,
    /// The branches on which something is due.
    due: Vec<Examination>,
    /// The age of the orphans to remove, if it is time to look for them.
    orphan_millis: Option<i64>,
    /// What the last look had to say. Earlier ones are out of date.
    notes: Vec<Note>,
    started_millis: i64,
    /// Whether the table has been found to rest, and the record says so.
    is_recorded: bool,
}

impl Visit {
    pub(super) fn new(name: &str, started_millis: i64) -> Self {
        let (record, due, orphan_millis, notes, is_recorded) = Default::default();
        Self { report: TableReport::of(name), record, due, orphan_millis, notes, started_millis, is_recorded }
    }

    pub(super) fn has_work(&self) -> bool {
        !self.due.is_empty() || self.orphan_millis.is_some()
    }

    pub(super) fn benefit_per_byte(&self) -> f64 {
        let bytes: u64 = self.due.iter().map(|branch| branch.figures.bytes_to_rewrite).sum();
        self.due.iter().map(|branch| branch.benefit).sum::<f64>() / (bytes as f64 + BYTES_PER_VISIT)
    }

    pub(super) fn into_report(mut self) -> TableReport {
        self.report.note(self.notes);
        self.report.finished()
    }

    /// Finds what is due. `top` is what the table's folder holds; without it, the table has been looked at before.
    pub(super) async fn look(&mut self, io: &Io, mut top: Option<Vec<Entry>>, dry_run: bool) {
        let mut is_first = top.is_some();
        let looked = despite_expiries(async || {
            (self.due, self.orphan_millis, self.notes) = Default::default();
            let top = if let Some(top) = top.take() { top } else { io.list("").await? };
            let outline = Outline::read(io, top).await?;
            if std::mem::take(&mut is_first) {
                self.record = Record::read(io, &outline).await?;
            }
            self.look_at(io, &outline, dry_run).await
        });
        if let Err(cause) = looked.await {
            (self.due, self.orphan_millis) = Default::default();
            self.fail(io, cause).await;
        }
    }

    async fn look_at(&mut self, io: &Io, outline: &Outline, dry_run: bool) -> Result<()> {
        if !dry_run && !outline.holds(CATALOG_MARK) {
            mark::leave(io).await?;
        }
        let fingerprint = fingerprint(io, outline).await?;
        let now = io.now_millis();
        if let Some(rest) = self.record.rest.take_if(|rest| rest.fingerprint == fingerprint && now < rest.until_millis)
        {
            self.notes = rest.notes;
            return Ok(());
        }
        self.record.rest = None;
        let schema = schema_of(&outline.branches[0]).await?;
        let Some(upkeep) = schema.config().upkeep.get()? else {
            self.notes = vec![opt_out_note()];
            return Ok(());
        };
        if outline.holds(CATALOG_MARK) {
            mark::ensure_not_bypassed(io).await?;
        }
        let horizon = Horizon::at(now);
        // Records expire by their own values, which the horizon does not follow.
        horizon.end_by(now + MILLIS_PER_DAY);
        let mut refusal = None;
        for branch in &outline.branches {
            let own_schema = if branch.io.branch().is_none() { schema.clone() } else { schema_of(branch).await? };
            let mut found = examine(branch, own_schema.clone(), &horizon).await?;
            self.hold_back_partitions(&mut found, &own_schema, &horizon);
            refusal = refusal.or(found.refusal.take());
            self.notes.append(&mut found.notes);
            self.due.extend((!found.due.is_empty()).then_some(found));
        }
        if let Some(interval) = upkeep.clean_interval_millis.filter(|_| ensure_files_removable(&schema).is_ok()) {
            let has_just_cleaned = self.record.cleaned_millis >= Some(self.started_millis);
            if !has_just_cleaned && self.record.cleaned_millis.is_none_or(|last| horizon.has_passed(last, interval)) {
                let has_old = has_files_before(io, outline, &schema, now.saturating_sub(upkeep.orphan_millis)).await?;
                self.orphan_millis = has_old.then_some(upkeep.orphan_millis);
                self.record.cleaned_millis = if has_old { self.record.cleaned_millis } else { Some(now) };
            }
            horizon.end_by(self.record.cleaned_millis.unwrap_or(now).saturating_add(interval));
        }
        if let Some(refusal) = refusal {
            self.report.meet(refusal);
        } else if !self.has_work() && !dry_run {
            let rest = Rest { fingerprint, until_millis: horizon.next_millis(), notes: self.notes.clone() };
            let record =
                Record { rest: Some(rest), waiting_since_millis: None, most_bytes: None, ..self.record.clone() };
            record.write(io).await;
            self.is_recorded = true;
        }
        Ok(())
    }

    /// As in Java, no more than `partition.expiration-max-num` go within one check interval.
    fn hold_back_partitions(&mut self, found: &mut Examination, schema: &TableSchema, horizon: &Horizon) {
        let Some(Some(expiry)) = schema.config().partition_expiry.ok() else { return };
        let last = self.record.throttled_millis.get(found.branch.as_deref().unwrap_or(MAIN_BRANCH));
        let is_held =
            |last: &i64| *last >= self.started_millis || !horizon.has_passed(*last, expiry.check_interval_millis);
        if found.due.first() == Some(&Chore::ExpirePartitions) && (expiry.most == 0 || last.is_some_and(is_held)) {
            horizon.end_by(last.map_or(i64::MAX, |last| last.saturating_add(expiry.check_interval_millis)));
            found.due.remove(0);
            let count = found.figures.overdue_partitions;
            let text = format!("Overdue partitions that partition.expiration-max-num leaves for a later run: {count}.");
            found.notes.push(Note::new(NoteCode::PartitionsKept, text));
        }
    }

    /// Does what the last look found, and what that makes due.
    pub(super) async fn work(
        &mut self,
        io: &Io,
        options: &MaintainOptions,
        budget: &Budget,
        runner: Option<&dyn TaskRunner>,
    ) {
        for _ in 0..MOST_ROUNDS {
            let before = self.report.done.clone();
            let has_trouble = match self.do_round(io, options, budget, runner).await {
                Ok(is_complete) => !is_complete,
                Err(cause) if cause.kind() == ErrorKind::Aborted => {
                    self.report.meet(cause);
                    true
                }
                // The table may have been dropped, and a record would bring its folder back.
                Err(cause) => return self.fail(io, cause).await,
            };
            if options.dry_run {
                return;
            }
            if has_trouble {
                break;
            }
            // The work is done, so a budget that does not reach to another look postpones nothing.
            let reported = self.report.clone();
            self.look(io, None, false).await;
            if self.report.outcome == Outcome::Postponed {
                self.report = reported;
            }
            if !self.has_work() || self.report.done == before {
                self.record.waiting_since_millis = None;
                break;
            }
        }
        if !self.is_recorded
            && budget.requests_left(io) > 0
            && self.report.error.as_ref().is_none_or(|error| is_refusal(error.code))
        {
            io.to_the_end(self.record.write(io)).await;
        }
    }

    /// Says whether all of it was done. An error means that nothing more should be tried on this table.
    async fn do_round(
        &mut self,
        io: &Io,
        options: &MaintainOptions,
        budget: &Budget,
        runner: Option<&dyn TaskRunner>,
    ) -> Result<bool> {
        budget.ensure_left(io, 1)?;
        io.prepare(Intent::Write).await?;
        let mut is_complete = true;
        for found in std::mem::take(&mut self.due) {
            let io = &io.on_branch(found.branch.as_deref().unwrap_or(MAIN_BRANCH))?;
            let report = &mut self.report;
            let record = &mut self.record;
            is_complete &= Chores { io, options, budget, runner, report, record }.do_all(&found).await?;
        }
        if let Some(age) = self.orphan_millis.take() {
            budget.ensure_left(io, 1)?;
            let started = io.now_millis();
            let options =
                CleanOptions::default().older_than(Duration::from_millis(age as u64)).dry_run(options.dry_run);
            match clean(io, options).await {
                Ok(cleaned) => {
                    self.report.done.orphans_removed += cleaned.files;
                    self.report.done.bytes_freed += cleaned.bytes;
                    self.record.cleaned_millis = Some(started);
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

    async fn fail(&mut self, io: &Io, cause: Error) {
        let is_stop = cause.kind() == ErrorKind::Aborted;
        self.report.meet(if is_stop { cause } else { explained(io, cause).await });
    }
}

/// Whether some file may be old enough to be removed as an orphan. In a young table, the listings settle that there is
/// none, and no manifest need be read.
async fn has_files_before(io: &Io, outline: &Outline, schema: &TableSchema, cutoff: i64) -> Result<bool> {
    let is_old = |entry: &Entry| entry.modified_millis.is_some_and(|written| written <= cutoff);
    let mut listed = outline.branches.iter().flat_map(|branch| branch.snapshots.iter().chain(&branch.schemas));
    Ok(listed.any(is_old) || shared_files(io, schema, &outline.top).await?.iter().any(is_old))
}
