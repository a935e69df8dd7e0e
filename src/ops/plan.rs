//! Plans a compaction, by a strategy or by the host's own planner.

use super::inspect::files_of;
use super::{Hooks, Planner, enter};
use crate::error::Result;
use crate::io::Io;
use crate::plan::{CompactionPlan, CompactionPlanner, PlanOptions, Selection, make_plan};
use crate::table::TableState;
use crate::table::load::{Detail, Version, load_as};

/// What a compaction would do. Nothing is written.
pub async fn plan(io: &Io, options: PlanOptions, hooks: &impl Hooks) -> Result<CompactionPlan> {
    let io = &enter::to_read(io).await?;
    let has_own_planner = matches!(hooks.planner(), Planner::Custom(_));
    let detail = if has_own_planner || options.strategy.orders_rows() { Detail::Whole } else { Detail::Outline };
    let mut table = load_as(io, &Version::of(options.snapshot, options.tag.clone())?, detail).await?;
    // A budget that the plan accepts must do for `compact` too.
    plan_for(io, &mut table, &options, hooks, enter::further_requests_to_change(io)).await
}

pub(super) async fn plan_for(
    io: &Io,
    table: &mut TableState,
    options: &PlanOptions,
    hooks: &impl Hooks,
    further_requests: u64,
) -> Result<CompactionPlan> {
    let planner: &dyn CompactionPlanner = match hooks.planner() {
        Planner::Strategy => &options.strategy,
        Planner::Custom(planner) => planner,
        Planner::Host => &Selected(hooks.select(files_of(io, table).await?).await?),
    };
    make_plan(table, planner, options, io.requests() + further_requests)
}

/// The planner that merges what the host has selected.
struct Selected(Vec<Selection>);

impl CompactionPlanner for Selected {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        CompactionPlan::from_selections(table, "custom", self.0.iter().cloned())
    }
}
