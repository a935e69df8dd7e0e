//! Decides what a compaction does. Planning is a pure function of the table's metadata.

mod check;
mod full;
mod task;

pub(crate) use check::{CheckedTask, check};
pub use full::FullPlanner;
pub use task::{CompactionPlan, CompactionTask, PlannedFile};

use crate::error::Result;
use crate::table::TableState;

/// A compaction strategy. Whatever it plans is checked against the table before it runs.
pub trait CompactionPlanner: Send + Sync {
    /// The tasks to run on this state of the table; none if it needs nothing.
    fn plan(&self, table: &TableState) -> Result<CompactionPlan>;
}
