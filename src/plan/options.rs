//! What applies to a plan whichever strategy makes it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::limits::Limits;
use super::{ExecutionOptions, Strategy};
use crate::error::Result;
use crate::table::named_partitions;
use crate::table::{Bucket, TableState};

/// Limits on any strategy's plan, and how that plan is to be run.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct PlanOptions {
    /// By default `full` for a table with a primary key, and `binpack` for one without.
    #[cfg_attr(test, ts(skip))]
    pub(crate) strategy: Strategy,
    /// Plans from this snapshot, under the schema that it was committed with, instead of the newest.
    pub(crate) snapshot: Option<i64>,
    /// Plans from this tag.
    pub(crate) tag: Option<String>,
    /// Only the partitions that have all the values of one of these.
    partitions: Option<Vec<BTreeMap<String, Option<String>>>>,
    /// The most bytes to rewrite. Under any limit, the tasks that gain most for each byte come first.
    max_bytes: Option<u64>,
    /// The most tasks.
    max_tasks: Option<u64>,
    /// The most requests to the store. A run that needs more than was foreseen stops, and commits what it finished.
    pub(crate) max_requests: Option<u64>,
    /// The run will read its files back, which takes requests too.
    #[serde(skip)]
    pub(crate) verifies: bool,
    /// How new files are written. With a ready plan, these win over its own.
    pub(crate) execution: ExecutionOptions,
}

impl PlanOptions {
    /// Adds the partitions that have all these values, given as text; `None` is null. Without this, all are planned.
    pub fn partition<'a>(mut self, values: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Self {
        self.partitions.get_or_insert_default().push(named_partitions::of(values));
        self
    }

    /// The most bytes to rewrite. The tasks that gain most for each byte come first.
    pub fn max_bytes(self, bytes: u64) -> Self {
        Self { max_bytes: Some(bytes), ..self }
    }

    /// The most tasks, in the same order.
    pub fn max_tasks(self, tasks: u64) -> Self {
        Self { max_tasks: Some(tasks), ..self }
    }

    /// The most requests to the store for planning, running and committing, as far as they can be foreseen.
    pub fn max_requests(self, requests: u64) -> Self {
        Self { max_requests: Some(requests), ..self }
    }

    /// These travel in the plan, and win over any that the planner sets.
    pub fn execution(self, execution: ExecutionOptions) -> Self {
        Self { execution, ..self }
    }

    /// Plans from this snapshot, under the schema that it was committed with, instead of the newest.
    pub fn snapshot(self, id: i64) -> Self {
        Self { snapshot: Some(id), tag: None, ..self }
    }

    /// Plans from this tag.
    pub fn tag(self, name: impl Into<String>) -> Self {
        Self { snapshot: None, tag: Some(name.into()), ..self }
    }

    /// Names an option that is set and decides which tasks there are, so that it cannot go with a ready plan.
    pub(crate) fn choice_of_tasks(&self) -> Option<&'static str> {
        let options = [
            ("a strategy", self.strategy != Strategy::default()),
            ("partitions", self.partitions.is_some()),
            ("maxBytes", self.max_bytes.is_some()),
            ("maxTasks", self.max_tasks.is_some()),
        ];
        options.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
    }

    pub(super) fn ensure_valid(&self, table: &TableState) -> Result<()> {
        named_partitions::ensure_valid(self.partitions.as_deref().unwrap_or_default(), &table.schema)?;
        self.execution.memory().map(drop)
    }

    /// `overhead` is the requests that go to other things than tasks.
    pub(super) fn limits(&self, overhead: u64) -> Option<Limits> {
        self.max_bytes.or(self.max_tasks).or(self.max_requests).map(|_| Limits {
            bytes: self.max_bytes.unwrap_or(u64::MAX),
            tasks: self.max_tasks.unwrap_or(u64::MAX),
            requests: self.max_requests.map_or(u64::MAX, |most| most.saturating_sub(overhead)),
            overhead: self.max_requests.map(|_| overhead),
            verifies: self.verifies,
        })
    }

    pub(super) fn covers(&self, table: &TableState, bucket: &Bucket) -> bool {
        self.partitions.as_ref().is_none_or(|named| named_partitions::includes(named, table, &bucket.partition_values))
    }
}
