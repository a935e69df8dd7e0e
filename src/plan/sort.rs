//! The `sort` and `cluster` strategies.

use serde::{Deserialize, Serialize};

use super::{BucketTask, CompactionPlan, CompactionPlanner, ExecutionOptions};
use crate::error::{Result, ensure, error};
use crate::kinds::append::clustered::ClusterRules;
use crate::kinds::append::order::in_reading_order;
use crate::table::config::TableKind;
use crate::table::gate::{Access, ensure_supported};
use crate::table::{Bucket, TableState};

/// Rewrites each bucket of an append table with its rows in an order, so that filters can skip files and pages.
#[derive(Debug, Clone)]
pub struct SortPlanner {
    order: RowOrder,
}

/// The order of the rows in a task's new files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RowOrder {
    /// The columns that decide it.
    pub columns: Vec<String>,
    /// Whether they count alike, along a curve. If not, rows rise by each in turn, with nulls first.
    pub clusters: bool,
}

/// The options of both strategies.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SortOptions {
    pub(super) columns: Vec<String>,
}

impl SortPlanner {
    /// Rows rise by the first column, then by the second, and so on.
    pub fn sort_by(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { order: RowOrder { columns: columns.into_iter().map(Into::into).collect(), clusters: false } }
    }

    /// Rows that are close in all the columns lie close together, so that a filter on any one of them skips files.
    pub fn cluster_by(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { order: RowOrder { clusters: true, ..Self::sort_by(columns).order } }
    }
}

impl CompactionPlanner for SortPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        ensure_supported(table, Access::Plan)?;
        self.order.positions_in(table)?;
        let name = if self.order.clusters { "cluster" } else { "sort" };
        let level = ClusterRules::of(table)?.map_or(0, |rules| rules.level_for(&self.order));
        let task = |bucket| {
            let reason = format!("to {name} by {}", self.order.columns.join(", "));
            BucketTask {
                order: Some(self.order.clone()),
                ..BucketTask::new(bucket, level, vec![in_reading_order(bucket)], reason)
            }
        };
        let buckets = table.buckets.iter().filter(|bucket: &&Bucket| !bucket.files.is_empty());
        CompactionPlan::new(table, name, buckets.map(task).collect(), ExecutionOptions::default())
    }
}

impl RowOrder {
    /// The order that the table's `clustering.*` options ask for.
    pub(crate) fn of_options(table: &TableState) -> Result<Option<Self>> {
        let clustering = table.config().clustering.as_ref()?.as_ref();
        Ok(clustering.map(|asked| Self { columns: asked.columns.clone(), clusters: asked.follows_curve }))
    }

    /// Fails unless the table's rows can be put into this order.
    pub(crate) fn positions_in(&self, table: &TableState) -> Result<Vec<usize>> {
        ensure!(
            !table.has_primary_key(),
            InvalidInput,
            "the files of a table with a primary key are in that key's order"
        );
        ensure!(
            table.kind() == TableKind::Append,
            InvalidInput,
            "with data evolution a row's place is its id, so rows cannot be sorted"
        );
        ensure!(
            !table.config().compaction.keeps_append_order.get()?,
            InvalidInput,
            "the table promises readers the order in which rows arrived, unless bucket-append-ordered is false"
        );
        ensure!(!self.columns.is_empty(), InvalidInput, "name a column to order the rows by");
        let mut positions = Vec::new();
        for name in &self.columns {
            let position =
                table.schema.position(name).ok_or_else(|| error!(InvalidInput, "there is no column {name:?}"))?;
            let kind = table.schema.fields[position].kind();
            ensure!(kind.has_order(), InvalidInput, "{name:?} is {kind}, which has no order");
            ensure!(!positions.contains(&position), InvalidInput, "the column {name:?} is named twice");
            positions.push(position);
        }
        Ok(positions)
    }
}
