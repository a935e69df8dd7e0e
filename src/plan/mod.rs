//! Decides what a compaction does. Planning is a pure function of the table's metadata.

#[cfg(feature = "data")]
pub(crate) mod before_edit;
mod binpack;
mod bucket_task;
mod check;
mod deletes;
mod estimate;
mod execution;
mod forecast;
mod full;
mod horizontal;
mod limits;
pub(crate) mod new_files;
mod notes;
mod options;
pub(crate) mod origin;
mod overlap;
mod passes;
mod recent;
pub(crate) mod requests;
pub(crate) mod search;
mod selection;
mod shrink;
mod sort;
mod strategy;
mod task;
#[cfg(test)]
mod tests;
pub(crate) mod tiered;
pub(crate) mod upkeep;

pub use binpack::{BinpackOptions, BinpackPlanner};
pub(crate) use bucket_task::{BucketTask, total_buckets};
pub(crate) use check::{CheckedTask, check};
pub use deletes::{DeletesOptions, DeletesPlanner};
pub use estimate::TaskEstimate;
pub use execution::ExecutionOptions;
pub use forecast::{Bounds, Forecast};
pub use full::{FullOptions, FullPlanner};
pub use horizontal::HorizontalPlanner;
pub use options::PlanOptions;
pub use overlap::Overlap;
pub use recent::{RecentOptions, RecentPlanner};
pub(crate) use requests::commit_requests;
pub use selection::Selection;
pub use sort::{RowOrder, SortPlanner};
pub(crate) use strategy::Strategy;
pub use task::{CompactionPlan, CompactionTask, Placement, PlannedFile};
pub use tiered::{TieredOptions, TieredPlanner};

use crate::error::Result;
use crate::note::{Note, NoteCode};
use crate::table::TableState;

/// A compaction strategy. Whatever it plans is checked against the table before it runs.
///
/// ```
/// use lithify::{CompactionPlan, CompactionPlanner, Result, Selection, TableState};
///
/// /// Merges each bucket that has more than ten files.
/// struct Crowded;
///
/// impl CompactionPlanner for Crowded {
///     fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
///         let buckets = table.file_list()?.buckets;
///         let crowded = buckets.iter().filter(|bucket| bucket.files.len() > 10);
///         let selections = crowded.map(|bucket| Selection::new(&bucket.files, "more than ten files"));
///         CompactionPlan::from_selections(table, "crowded", selections)
///     }
/// }
///
/// let table = lithify::Table::open(lithify::FsStore::new("demo/orders"))?;
/// assert_eq!(table.plan(&Crowded)?.tasks.len(), 2);
/// # Ok::<(), lithify::Error>(())
/// ```
pub trait CompactionPlanner: Send + Sync {
    /// The tasks to run on this state of the table; none if it needs nothing.
    fn plan(&self, table: &TableState) -> Result<CompactionPlan>;
}

/// The planner's plan, checked, and cut down to what the options allow. `requests` have been spent already.
pub(crate) fn make_plan(
    table: &mut TableState,
    planner: &dyn CompactionPlanner,
    options: &PlanOptions,
    requests: u64,
) -> Result<CompactionPlan> {
    options.ensure_valid(table)?;
    table.target_file_bytes = options.execution.target_file_bytes;
    within_options(table, planner.plan(table)?, options, requests)
}

/// The same for a plan that has been made already.
pub(crate) fn within_options(
    table: &TableState,
    plan: CompactionPlan,
    options: &PlanOptions,
    requests: u64,
) -> Result<CompactionPlan> {
    let mut remarks = notes::own_notes(&plan);
    let execution = options.execution.or(plan.execution);
    let checked = check(&plan, table)?;
    // Its tasks name every file, and the new plan's will again.
    let strategy = { plan }.strategy;
    let mut tasks: Vec<_> =
        checked.into_iter().map(CheckedTask::into_draft).filter(|task| options.covers(table, task.bucket)).collect();
    if !table.buckets.is_empty() && !table.buckets.iter().any(|bucket| options.covers(table, bucket)) {
        let text = "No partition with files has the values that were asked for.";
        remarks.push(Note::new(NoteCode::NoPartitionMatches, text));
    }
    if let Some(limits) = options.limits(requests + requests::RECHECK_REQUESTS + commit_requests(table)) {
        tasks = limits::choose(table, execution, limits, tasks, &mut remarks)?;
    }
    let mut plan = CompactionPlan::new(table, &strategy, tasks, execution)?;
    plan.add_notes(remarks);
    Ok(plan)
}
