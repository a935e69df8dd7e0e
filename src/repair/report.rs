//! What a repair may do, and what it reports.

use serde::{Deserialize, Serialize};

use crate::validate::Finding;

/// How to repair. By default, only what loses nothing is done.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct RepairOptions {
    /// Also takes the steps that give up rows or history.
    pub(super) allow_loss: bool,
    /// Also reads the data files of the newest snapshot, to find damage inside them.
    pub(super) deep: bool,
    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub(super) memory_bytes: Option<u64>,
    /// Only reports the steps.
    pub(crate) dry_run: bool,
}

impl RepairOptions {
    /// Also takes the steps that give up rows or history.
    pub fn allow_loss(self, allow_loss: bool) -> Self {
        Self { allow_loss, ..self }
    }

    /// Also reads the data files of the newest snapshot, to find damage inside them.
    pub fn deep(self, deep: bool) -> Self {
        Self { deep, ..self }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }

    /// Only reports the steps.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// What a repair did or, in a dry run, would do.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Repaired {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// Whether the table is sound afterwards.
    pub ok: bool,
    /// The steps that were taken.
    pub done: Vec<RepairStep>,
    /// The steps that would lose something, and were not allowed to.
    pub withheld: Vec<RepairStep>,
    /// What `validate` still finds.
    pub remaining: Vec<Finding>,
}

/// One thing that a repair does.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RepairStep {
    /// A stable name, such as `hints`. Later releases may add more.
    pub code: &'static str,
    /// What it does and what that costs, for people.
    pub description: String,
    /// The files of the findings that it answers.
    pub files: Vec<String>,
    /// Whether it gives up rows or history.
    pub loses: bool,
    /// How many records the table loses or gets back by it; `None` if that cannot be told.
    pub records_at_stake: Option<u64>,
}
