//! Decides what a compaction does. Planning is a pure function of the table's metadata.

mod binpack;
mod check;
mod full;
mod levels;
mod partial;
mod task;
mod tiered;

pub use binpack::BinpackPlanner;
pub(crate) use check::{CheckedTask, check, ensure_task_safe};
pub use full::FullPlanner;
pub use task::{CompactionPlan, CompactionTask, PlannedFile};
pub use tiered::TieredPlanner;

use crate::error::{Result, error};
use crate::table::TableState;

/// A compaction strategy. Whatever it plans is checked against the table before it runs.
pub trait CompactionPlanner: Send + Sync {
    /// The tasks to run on this state of the table; none if it needs nothing.
    fn plan(&self, table: &TableState) -> Result<CompactionPlan>;
}

/// Plans by the strategy of that name, or by the default for this kind of table.
pub(crate) fn plan_by_name(strategy: Option<&str>, table: &TableState) -> Result<CompactionPlan> {
    match strategy.unwrap_or(if table.is_append() { "binpack" } else { "full" }) {
        "full" => FullPlanner::new().plan(table),
        "tiered" => TieredPlanner::new().plan(table),
        "binpack" => BinpackPlanner::new().plan(table),
        other => Err(error!(Unsupported, "the strategy {other:?} is not supported")),
    }
}
