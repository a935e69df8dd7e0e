//! A whole compaction: check the plan, execute it, commit once.

use serde::Serialize;

use crate::commit::{Change, Committer, ensure_no_conflict, newer_state};
use crate::datafile::MemoryBudget;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::execute::{Executor, removal_of};
use crate::io::Io;
use crate::message::CommitMessage;
use crate::plan::{CheckedTask, CompactionPlan, check, plan_by_name};
use crate::table::TableState;
use crate::table::gate::{Access, ensure_supported};
use crate::table::info::FileTotals;
use crate::table::load::{Version, latest_schema, load, load_files, read_schema, try_snapshot};

/// What a compaction did.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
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
    /// New files.
    pub files_written: u64,
    /// Files that only changed their level.
    pub files_moved: u64,
    /// Whether the new files were read back and compared with the old.
    pub verified: bool,
    /// The plan's notes.
    pub notes: Vec<String>,
}

pub(crate) struct CompactRequest {
    /// Without one, `strategy` or else the table's default makes it.
    pub(crate) plan: Option<CompactionPlan>,
    pub(crate) strategy: Option<String>,
    pub(crate) verify: bool,
    pub(crate) memory_bytes: Option<u64>,
}

pub(crate) async fn compact(io: &Io, mut request: CompactRequest) -> Result<CompactionResult> {
    let memory = MemoryBudget::new(request.memory_bytes)?;
    let (table, plan, may_be_stale) = prepare(io, &mut request).await?;
    let tasks = check(&plan, &table)?;
    if tasks.is_empty() {
        let (snapshot, totals) = (table.snapshot_id(), table.totals());
        return Ok(CompactionResult {
            snapshot,
            before: totals,
            after: totals,
            notes: plan.notes,
            ..CompactionResult::default()
        });
    }
    let executor = Executor { io, table: &table, memory, begun: Default::default() };
    let messages = run_tasks(&executor, &tasks, request.verify, may_be_stale).await?;
    let mut committer = Committer::new(io, &table, &messages, Change::Compaction);
    let committed = committer.commit().await;
    if !committer.may_have_landed {
        io.discard(&executor.begun.take()).await;
    }
    let committed = committed?;
    let files_moved = tasks.iter().map(|task| task.moves.len() as u64).sum();
    Ok(CompactionResult {
        committed: true,
        snapshot: Some(committed.snapshot),
        before: committed.before,
        after: committed.after,
        files_rewritten: tasks.iter().flat_map(|task| &task.rewrites).map(|group| group.len() as u64).sum(),
        files_written: executor.begun.take().len() as u64,
        files_moved,
        verified: request.verify,
        notes: plan.notes,
    })
}

/// A compaction without its commit.
pub(crate) async fn execute(io: &Io, mut request: CompactRequest) -> Result<Vec<CommitMessage>> {
    let memory = MemoryBudget::new(request.memory_bytes)?;
    let (table, plan, may_be_stale) = prepare(io, &mut request).await?;
    let executor = Executor { io, table: &table, memory, begun: Default::default() };
    run_tasks(&executor, &check(&plan, &table)?, request.verify, may_be_stale).await
}

/// The plan, the table as its maker saw it, and whether that may be long ago.
async fn prepare(io: &Io, request: &mut CompactRequest) -> Result<(TableState, CompactionPlan, bool)> {
    if let Some(plan) = request.plan.take() {
        return Ok((state_at(io, plan.snapshot, plan.schema_id).await?, plan, true));
    }
    let table = load(io, &Version::Latest).await?;
    let plan = plan_by_name(request.strategy.as_deref(), &table)?;
    Ok((table, plan, false))
}

/// After a failure, no new file is left.
async fn run_tasks(
    executor: &Executor<'_>,
    tasks: &[CheckedTask<'_>],
    verify: bool,
    may_be_stale: bool,
) -> Result<Vec<CommitMessage>> {
    let Executor { io, table, .. } = executor;
    if may_be_stale && let Some(conflict) = conflict_of(io, table, tasks).await {
        return Err(conflict);
    }
    let cause = match executor.execute(tasks, verify).await {
        Ok(messages) => return Ok(messages),
        Err(cause) => cause,
    };
    io.discard(&executor.begun.take()).await;
    // An input that has vanished may have been compacted and expired by someone else, which is no damage.
    let conflict = if cause.kind() == ErrorKind::Corrupt { conflict_of(io, table, tasks).await } else { None };
    Err(conflict.unwrap_or(cause))
}

/// The table as a plan's maker saw it.
pub(crate) async fn state_at(io: &Io, snapshot: Option<i64>, schema_id: i64) -> Result<TableState> {
    let newest = latest_schema(io).await?;
    ensure!((0..=newest.id).contains(&schema_id), InvalidInput, "the plan's schema is not one of this table's");
    let schema = if newest.id == schema_id { newest } else { read_schema(io, schema_id).await? };
    let gone = |id| error!(Conflict, "the plan's snapshot {id} is no longer in the table").with_hint("Plan again.");
    let snapshot = match snapshot {
        Some(id) => Some(try_snapshot(io, id).await?.ok_or_else(|| gone(id))?),
        None => None,
    };
    let table = load_files(io, schema, snapshot).await?;
    let is_current = table.files().all(|file| file.schema_id <= schema_id);
    ensure!(is_current, InvalidInput, "the plan's schema is older than its files, so columns would be lost");
    ensure_supported(&table, Access::Compact).map(|()| table)
}

async fn conflict_of(io: &Io, planned: &TableState, tasks: &[CheckedTask<'_>]) -> Option<Error> {
    let latest = newer_state(io, planned).await.ok()??;
    let removals: Vec<CommitMessage> = tasks.iter().map(|task| removal_of(planned, task)).collect();
    ensure_no_conflict(planned, &latest, &removals).err()
}
