//! The `horizontal` strategy.

use super::{CompactionPlan, CompactionPlanner};
use crate::error::{Result, ensure};
use crate::kinds::evolution::plan::task;
use crate::table::TableState;
use crate::table::config::TableKind;
use crate::table::gate::{Access, ensure_supported};

/// Joins the column files of each range of rows into one file, on a table with data evolution. Rows keep their ids.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HorizontalPlanner;

impl HorizontalPlanner {
    /// It has no options.
    pub fn new() -> Self {
        Self
    }
}

impl CompactionPlanner for HorizontalPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        ensure_supported(table, Access::Plan)?;
        ensure!(
            table.kind() == TableKind::Evolution,
            InvalidInput,
            "the strategy horizontal is for tables with data-evolution.enabled"
        );
        let tasks = table.buckets.iter().filter_map(|bucket| task(table, bucket, &|_| true, &|_| 1).transpose());
        CompactionPlan::new(table, "horizontal", tasks.collect::<Result<_>>()?, Default::default())
    }
}
