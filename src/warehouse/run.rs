//! One run of `maintain`: which table is looked at and served when.
//!
//! Tables are looked at in a random order, so that a budget too small to see them all overlooks none for long. Those that
//! an earlier run left waiting are served first, the longest waiting ahead; then those that gain most for each byte.

use std::time::Duration;

use serde::Deserialize;

use super::TABLES_AT_ONCE;
use super::budget::Budget;
use super::choice::{Found, ListOptions, ensure_some_found, find};
use super::examine::other_type_note;
use super::report::{MaintainResult, TableReport};
use super::visit::Visit;
use crate::catalog::{Listed, Tables};
use crate::collections::Arrange;
use crate::compact::TaskRunner;
use crate::error::{Result, ensure};
use crate::io::{Io, try_join};
use crate::memory::MemoryBudget;

/// What a look at one table is allowed for, when choosing how many to look at side by side.
const BYTES_PER_LOOK: u64 = 16 << 20;
const REQUESTS_PER_LOOK: u64 = 500;

/// Which tables to maintain, and what the whole run may spend.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct MaintainOptions {
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    tables: ListOptions,
    /// The most bytes that compactions read.
    max_bytes: Option<u64>,
    /// The most requests to stores and the catalog.
    max_requests: Option<u64>,
    /// The longest that the run goes on. A commit that has begun is finished.
    max_time_millis: Option<u64>,
    /// The memory budget of a compaction. The default is 1 GiB, of which only what is needed gets used.
    pub(super) memory_bytes: Option<u64>,
    /// Only reports what is due now.
    pub(super) dry_run: bool,
}

impl MaintainOptions {
    /// Which tables to maintain. By default, all.
    pub fn tables(self, tables: ListOptions) -> Self {
        Self { tables, ..self }
    }

    /// The most bytes that compactions read.
    pub fn max_bytes(self, bytes: u64) -> Self {
        Self { max_bytes: Some(bytes), ..self }
    }

    /// The most requests to stores and the catalog.
    pub fn max_requests(self, requests: u64) -> Self {
        Self { max_requests: Some(requests), ..self }
    }

    /// The longest that the run goes on. A commit that has begun is finished.
    pub fn max_time(self, time: Duration) -> Self {
        Self { max_time_millis: Some(time.as_millis().try_into().unwrap_or(u64::MAX)), ..self }
    }

    /// The memory budget of a compaction. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }

    /// Only reports what is due now.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

struct Run<'a> {
    io: &'a Io,
    options: &'a MaintainOptions,
    tables: Tables<'a>,
    budget: Budget,
    runner: Option<&'a dyn TaskRunner>,
}

/// `tell` hears of each table as soon as the run is finished with it.
pub(crate) async fn maintain(
    io: &Io,
    options: MaintainOptions,
    runner: Option<&dyn TaskRunner>,
    mut tell: impl AsyncFnMut(&TableReport),
) -> Result<MaintainResult> {
    MemoryBudget::new(options.memory_bytes)?;
    let limits = [options.max_requests, options.max_time_millis];
    ensure!(!limits.contains(&Some(0)), InvalidInput, "a budget of requests or time must be above 0");
    let budget = Budget::begin(io, options.max_bytes, options.max_requests, options.max_time_millis);
    let tables = io.to_the_end(Tables::connect(io)).await?;
    let mut unseen = io.to_the_end(options.tables.list(&tables)).await?;
    let run = Run { io, options: &options, tables, budget, runner };
    let listed_count = unseen.len();
    // Runs that overlap, or that stop at a budget, then begin with different tables.
    for last in 1..listed_count {
        unseen.swap(last, (io.random() % (last as u64 + 1)) as usize);
    }
    let mut reports = Vec::new();
    let mut is_first = true;
    let mut finish = async |visit: Visit| {
        let report = visit.into_report();
        tell(&report).await;
        reports.push(report);
    };
    while !unseen.is_empty() {
        // Once there is work, looking for more may take only part of what is left.
        let share = run.budget.third(io);
        let mut waiting = Vec::new();
        while !unseen.is_empty() && (waiting.is_empty() || !io.has_used_up(share)) {
            let some = unseen.split_off(unseen.len().saturating_sub(run.tables_at_once()));
            let visits = try_join(some.iter().map(|listed| async { Ok(run.look(listed).await) })).await?;
            for (listed, visit) in some.into_iter().zip(visits) {
                match visit {
                    Some(visit) if visit.has_work() => waiting.push((listed, visit)),
                    Some(visit) => finish(visit).await,
                    None => {}
                }
            }
        }
        let since = |visit: &Visit| visit.record.waiting_since_millis.unwrap_or(run.budget.started_millis);
        waiting.arrange_by(|(_, a), (_, b)| {
            since(a).cmp(&since(b)).then(b.benefit_per_byte().total_cmp(&a.benefit_per_byte()))
        });
        for (listed, mut visit) in waiting {
            if let Err(cause) = run.serve(&listed, &mut visit, std::mem::take(&mut is_first)).await {
                visit.report.meet(cause);
            }
            finish(visit).await;
        }
    }
    ensure_some_found(listed_count, reports.len())?;
    reports.arrange_by(|a, b| a.name.cmp(&b.name));
    Ok(MaintainResult {
        dry_run: options.dry_run,
        stopped: io.is_cancelled(),
        requests: io.requests(),
        tables: reports,
    })
}

impl Run<'_> {
    /// Fewer where their metadata might not fit in memory together, or they might all run out of requests.
    fn tables_at_once(&self) -> usize {
        let by_memory = self.options.memory_bytes.unwrap_or(u64::MAX) / BYTES_PER_LOOK;
        by_memory.min(self.budget.requests_left(self.io) / REQUESTS_PER_LOOK).clamp(1, TABLES_AT_ONCE as u64) as usize
    }

    /// `None` for a folder without a table.
    async fn look(&self, listed: &Listed) -> Option<Visit> {
        let mut visit = Visit::new(&listed.name, self.budget.started_millis);
        match async { self.budget.ensure_left(self.io, 1).map(|()| find(&self.tables, listed))?.await }.await {
            Ok(Found::Nothing) => return None,
            Ok(Found::OtherType) => visit.report.note([other_type_note()]),
            Ok(Found::Table(io, top)) => {
                visit.look(&io, Some(top), self.options.dry_run).await;
                // It is noted now, since by the table's turn the budget may be gone.
                if visit.has_work() && self.keeps_queue() && visit.record.waiting_since_millis.is_none() {
                    visit.record.waiting_since_millis = Some(self.budget.started_millis);
                    visit.record.write(&io).await;
                }
            }
            Err(cause) => visit.report.meet(cause),
        }
        Some(visit)
    }

    async fn serve(&self, listed: &Listed, visit: &mut Visit, is_first: bool) -> Result<()> {
        self.budget.ensure_left(self.io, 1)?;
        let Some(io) = self.tables.open(listed).await? else { return Ok(()) };
        // The first has had the whole budget. It goes to the back even if its work kills the run.
        if is_first && self.keeps_queue() {
            visit.record.waiting_since_millis = None;
            visit.record.write(&io).await;
        }
        visit.work(&io, self.options, &self.budget, self.runner).await;
        Ok(())
    }

    fn keeps_queue(&self) -> bool {
        self.budget.is_limited() && !self.options.dry_run
    }
}
