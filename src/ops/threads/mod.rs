//! Shares a plan's tasks among a host's threads. The host only starts them and passes on what they report.

#[cfg(not(target_arch = "wasm32"))]
mod parts;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{CompactOptions, Hooks};
use crate::collections::Arrange;
use crate::compact::{Compaction, Execution, RunOptions, TaskRunner};
use crate::error::{Error, Result};
use crate::io::{Io, Phase, Progress, TableView};
#[cfg(not(target_arch = "wasm32"))]
use crate::kinds::keyed::execute::split::Part;
use crate::message::CommitMessage;
use crate::plan::{CompactionPlan, CompactionTask, ExecutionOptions, PlanOptions};

/// Less work than this is done before a thread has started.
const AUTO_LEAST_BYTES: u64 = 8 << 20;
/// With less memory than this for each, threads would spill where one need not.
const AUTO_LEAST_MEMORY: u64 = 128 << 20;
/// The smallest memory budget.
const LEAST_MEMORY: u64 = 1 << 20;

/// How many threads may share a compaction's tasks. With a limit on requests, one runs them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub enum Threads {
    /// One for each core, where the work and the memory budget are large enough to gain by it.
    Auto,
    /// At most this many.
    AtMost(usize),
}

/// The tasks of one thread. Its JSON form is valid as [`CompactOptions`], unless the host [splits
/// buckets](Hooks::splits_buckets).
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Share {
    plan: CompactionPlan,
    verify: bool,
    execution: ExecutionOptions,
    /// Which of a warehouse's tables the plan is for. `None` if it is the one that the setting names.
    #[serde(skip)]
    #[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "only the blocking host maintains on threads"))]
    pub(crate) table: Option<TableView>,
    /// It is set if this thread has only a part of its first task.
    #[serde(skip)]
    #[cfg(not(target_arch = "wasm32"))]
    part: Option<Part>,
}

/// How a compaction's tasks are shared out.
pub(crate) struct Sharing<'a, H> {
    pub(crate) wanted: Threads,
    pub(crate) hooks: &'a H,
}

/// What a thread tells the operation that started it.
#[derive(Debug)]
pub enum Report {
    /// It has come this far.
    Progress(Progress),
    /// Its [`execute`](super::execute) has ended. This is its last report.
    Finished(Result<Vec<CommitMessage>>),
}

impl Default for Threads {
    fn default() -> Self {
        Self::AtMost(1)
    }
}

impl From<usize> for Threads {
    fn from(count: usize) -> Self {
        Self::AtMost(count)
    }
}

impl TryFrom<Value> for Threads {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value.as_u64() {
            Some(count @ 1..) => Ok(Self::AtMost(usize::try_from(count).unwrap_or(usize::MAX))),
            None if value == "auto" => Ok(Self::Auto),
            _ => Err("expected a whole number above 0, or \"auto\""),
        }
    }
}

impl From<Share> for CompactOptions {
    fn from(share: Share) -> Self {
        Self {
            planning: PlanOptions::default().execution(share.execution),
            plan: Some(share.plan),
            verify: share.verify,
            #[cfg(not(target_arch = "wasm32"))]
            part: share.part,
            ..Self::default()
        }
    }
}

impl<H: Hooks> Sharing<'_, H> {
    pub(super) async fn run(
        &self,
        io: &Io,
        compaction: &mut Compaction,
        run: RunOptions,
        table: Option<TableView>,
    ) -> Result<Vec<CommitMessage>> {
        #[cfg(not(target_arch = "wasm32"))]
        if self.hooks.splits_buckets()
            && let Some(messages) = self.run_in_parts(io, compaction, run, &table).await?
        {
            return Ok(messages);
        }
        let plan = &compaction.plan;
        let threads = count(self.wanted, plan, plan.tasks.len(), run, self.hooks).await?;
        if threads <= 1 {
            return compaction.execute(io, run).await;
        }
        let balanced = balance(plan.tasks.clone(), vec![(0, Vec::new()); threads], bytes_of);
        let shares = balanced.into_iter().map(|tasks| share_of(plan, tasks, run, threads, &table)).collect();
        execute(io, compaction, shares, self.hooks).await
    }
}

impl<H: Hooks> TaskRunner for Sharing<'_, H> {
    fn execute<'a>(&'a self, io: &'a Io, compaction: &'a mut Compaction, run: RunOptions) -> Execution<'a> {
        Box::pin(self.run(io, compaction, run, Some(io.table_view())))
    }
}

/// How many threads are to run the plan's `pieces`. The host is asked for its cores only if more than one could.
async fn count(
    wanted: Threads,
    plan: &CompactionPlan,
    pieces: usize,
    run: RunOptions,
    hooks: &impl Hooks,
) -> Result<usize> {
    let bytes = plan.tasks.iter().map(bytes_of).fold(0, u64::saturating_add);
    let (most, least_memory) = match wanted {
        // Threads could not keep to one count of requests, or to a deadline.
        _ if run.max_requests.is_some() || run.until_millis.is_some() => return Ok(1),
        Threads::Auto if bytes < AUTO_LEAST_BYTES => return Ok(1),
        Threads::Auto => (usize::MAX, AUTO_LEAST_MEMORY),
        Threads::AtMost(count) => (count, LEAST_MEMORY),
    };
    let affordable = run.execution.or(plan.execution).memory_bytes.map_or(u64::MAX, |memory| memory / least_memory);
    let most = affordable.min(most.min(pieces) as u64) as usize;
    if most <= 1 {
        return Ok(1);
    }
    Ok(match (hooks.cores().await?, wanted) {
        (None, _) => 1,
        (Some(cores), Threads::Auto) => most.min(cores),
        (Some(_), Threads::AtMost(_)) => most,
    })
}

/// Runs each share on a thread. The first failure stops them all, and then no new file is left.
async fn execute(
    io: &Io,
    compaction: &Compaction,
    shares: Vec<Share>,
    hooks: &impl Hooks,
) -> Result<Vec<CommitMessage>> {
    compaction.check()?;
    let count = shares.len();
    hooks.start_threads(shares).await?;
    let mut progress = vec![ThreadProgress::default(); count];
    let mut messages = vec![Vec::new(); count];
    let mut failure: Option<Error> = None;
    let mut running = count;
    while running > 0 {
        let (share, report) = hooks.next_report().await?;
        let outcome = match report {
            Report::Progress(latest) => {
                progress[share].update(latest);
                io.report(combined(&progress));
                Ok(())
            }
            Report::Finished(result) => {
                running -= 1;
                progress[share].has_left_rewrite = true;
                result.map(|made| messages[share] = made)
            }
        };
        if let Err(cause) = io.checkpoint().await.and(outcome)
            && failure.is_none()
        {
            failure = Some(cause);
            hooks.stop_threads().await;
        }
    }
    let messages = messages.concat();
    let Some(cause) = failure else { return Ok(messages) };
    // What cannot be removed is only an orphan, and the failure matters more.
    drop(compaction.discard(io, &messages).await);
    Err(cause)
}

fn share_of(
    plan: &CompactionPlan,
    tasks: Vec<CompactionTask>,
    run: RunOptions,
    threads: usize,
    table: &Option<TableView>,
) -> Share {
    let mut execution = run.execution.or(plan.execution);
    execution.memory_bytes = execution.memory_bytes.map(|memory| memory / threads as u64);
    let mut plan = plan.clone();
    plan.tasks = tasks;
    Share {
        plan,
        verify: run.verify,
        execution,
        table: table.clone(),
        #[cfg(not(target_arch = "wasm32"))]
        part: None,
    }
}

/// Gives the biggest task first, each to the thread that has least so far. `shares` are what they begin with, and its size.
fn balance<T>(mut tasks: Vec<T>, mut shares: Vec<(u64, Vec<T>)>, size: fn(&T) -> u64) -> Vec<Vec<T>> {
    tasks.arrange_by_key(|task| Reverse(size(task)));
    for task in tasks {
        if let Some((load, share)) = shares.iter_mut().min_by_key(|(load, share)| (*load, share.len())) {
            *load = load.saturating_add(size(&task));
            share.push(task);
        }
    }
    shares.into_iter().map(|(_, share)| share).collect()
}

fn bytes_of(task: &CompactionTask) -> u64 {
    task.rewrites.iter().flatten().map(|file| file.bytes).fold(0, u64::saturating_add)
}

/// Records done and in all, for each of a thread's two phases.
#[derive(Clone, Copy, Default)]
struct ThreadProgress {
    rewrite: (u64, u64),
    verify: (u64, u64),
    has_left_rewrite: bool,
}

impl ThreadProgress {
    fn update(&mut self, Progress { phase, done, total }: Progress) {
        if phase == Phase::Rewrite {
            self.rewrite = (done, total);
        } else {
            self.verify = (done, total);
            self.has_left_rewrite = true;
        }
    }
}

/// Rewriting lasts until the last thread has finished it, and counts the work of those that have moved on.
fn combined(threads: &[ThreadProgress]) -> Progress {
    let is_verifying = threads.iter().all(|thread| thread.has_left_rewrite);
    let counts = || threads.iter().map(|thread| if is_verifying { thread.verify } else { thread.rewrite });
    Progress {
        phase: if is_verifying { Phase::Verify } else { Phase::Rewrite },
        done: counts().map(|(done, _)| done).sum(),
        total: counts().map(|(_, total)| total).sum(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_are_balanced_by_size_and_no_thread_is_left_idle() {
        assert_eq!(balance(vec![1, 9, 4, 4], vec![(0, Vec::new()); 2], |size| *size), [vec![9], vec![4, 4, 1]]);
        assert_eq!(balance(vec![0, 0, 0], vec![(0, Vec::new()); 3], |size| *size), [[0], [0], [0]]);
    }

    #[test]
    fn progress_does_not_fall_when_one_thread_begins_to_verify() {
        let progress = |phase, done, total| Progress { phase, done, total };
        let mut threads = [ThreadProgress::default(); 2];
        threads[0].update(progress(Phase::Rewrite, 10, 10));
        threads[1].update(progress(Phase::Rewrite, 5, 20));
        threads[0].update(progress(Phase::Verify, 1, 12));
        assert_eq!(combined(&threads), progress(Phase::Rewrite, 15, 30));
        threads[1].update(progress(Phase::Verify, 0, 25));
        assert_eq!(combined(&threads), progress(Phase::Verify, 1, 37));
    }
}
