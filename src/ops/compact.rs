//! The operations that run a plan: with its commit, without it, or only as far as its checks.

use serde::Deserialize;

use super::plan::plan_for;
use super::{Hooks, Planner, Sharing, Threads, enter};
use crate::compact::{Compaction, CompactionResult, RunOptions};
use crate::error::{Result, ensure, error};
use crate::io::{Intent, Io};
use crate::message::CommitMessage;
use crate::plan::{CompactionPlan, PlanOptions};
use crate::table::load::{Version, load};

/// What to compact, and how.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct CompactOptions {
    /// How to make the plan. With a ready one, only the limit on requests and the execution options apply.
    #[serde(flatten)]
    #[cfg_attr(test, ts(skip))]
    pub planning: PlanOptions,
    /// Runs this plan instead of making one.
    pub plan: Option<CompactionPlan>,
    /// Reads old and new files back, and commits only if their rows agree.
    pub verify: bool,
    /// The memory budget. The default is the plan's, else 1 GiB, of which only what is needed gets used.
    pub memory_bytes: Option<u64>,
    /// The most threads that share the tasks, and any memory budget that is given. The default is one.
    #[cfg_attr(test, ts(type = "number | \"auto\""))]
    pub threads: Threads,
    /// It is set only from a [`Share`](super::Share), which has this part of its first task.
    #[serde(skip)]
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) part: Option<crate::kinds::keyed::execute::split::Part>,
}

/// Plans, rewrites and commits one COMPACT snapshot, or none if the table needs nothing.
pub async fn compact(io: &Io, options: CompactOptions, hooks: &impl Hooks) -> Result<CompactionResult> {
    let io = &enter::to_change(io, Intent::Commit, false).await?;
    #[cfg(not(target_arch = "wasm32"))]
    ensure!(options.part.is_none(), InvalidInput, "a share of a bucket can be executed, but not committed");
    let threads = options.threads;
    let (mut compaction, run) = prepare(io, options, hooks).await?;
    let messages = run_tasks(io, &mut compaction, run, threads, hooks).await?;
    compaction.commit(io, &messages, run.verify).await
}

/// As [`compact`], but commits nothing: each task gives a message. After a failure no new file is left.
pub async fn execute(io: &Io, options: CompactOptions, hooks: &impl Hooks) -> Result<Vec<CommitMessage>> {
    let io = &enter::to_change(io, Intent::Write, false).await?;
    #[cfg(not(target_arch = "wasm32"))]
    let part = options.part.clone();
    let threads = options.threads;
    let (mut compaction, run) = prepare(io, options, hooks).await?;
    compaction.ensure_start_is_settled(io).await?;
    #[cfg(not(target_arch = "wasm32"))]
    if let Some(part) = part {
        return compaction.execute_part(io, run, &part).await;
    }
    run_tasks(io, &mut compaction, run, threads, hooks).await
}

/// Gives the plan that [`compact`] would run, or fails as it would, as far as that can be told without merging.
pub async fn compact_dry_run(io: &Io, options: CompactOptions, hooks: &impl Hooks) -> Result<CompactionPlan> {
    let io = &enter::to_change(io, Intent::Commit, true).await?;
    let (compaction, run) = prepare(io, options, hooks).await?;
    compaction.rehearse(io, run).await?;
    Ok(compaction.plan)
}

async fn run_tasks(
    io: &Io,
    compaction: &mut Compaction,
    run: RunOptions,
    wanted: Threads,
    hooks: &impl Hooks,
) -> Result<Vec<CommitMessage>> {
    if !compaction.plan.tasks.is_empty() {
        hooks.announce(&compaction.plan.coded_notes()).await?;
    }
    Sharing { wanted, hooks }.run(io, compaction, run, None).await
}

/// Makes the plan, or loads the state that the given one was made from.
async fn prepare(io: &Io, options: CompactOptions, hooks: &impl Hooks) -> Result<(Compaction, RunOptions)> {
    let CompactOptions { mut planning, plan, verify, memory_bytes, .. } = options;
    let is_latest = planning.snapshot.is_none() && planning.tag.is_none();
    ensure!(is_latest, InvalidInput, "a compaction takes no snapshot or tag; give it a plan that was made from one");
    planning.verifies = verify;
    planning.execution.memory_bytes = memory_bytes.or(planning.execution.memory_bytes);
    let run =
        RunOptions { verify, execution: planning.execution, max_requests: planning.max_requests, until_millis: None };
    let Some(plan) = plan else {
        let mut table = load(io, &Version::Latest).await?;
        let plan = plan_for(io, &mut table, &planning, hooks, 0).await?;
        return Ok((Compaction::just_planned(table, plan), run));
    };
    let has_planner = !matches!(hooks.planner(), Planner::Strategy);
    if let Some(other) = has_planner.then_some("a planner").or(planning.choice_of_tasks()) {
        return Err(error!(InvalidInput, "give a plan or {other}, not both"));
    }
    Ok((Compaction::of(io, plan).await?, run))
}
