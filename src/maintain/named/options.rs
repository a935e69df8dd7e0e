//! The options of making and deleting tags and branches.

use std::time::Duration;

use serde::Deserialize;

/// What to tag, and for how long. By default, the newest snapshot.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct CreateTagOptions {
    /// Tags this snapshot. It may be an expired one that another tag keeps.
    pub(super) snapshot: Option<i64>,
    /// Lets the tag expire after this long. By default `tag.default-time-retained`, and else never.
    #[serde(rename = "retainMillis", deserialize_with = "crate::maintain::age_in_millis")]
    #[cfg_attr(test, ts(rename = "retainMillis", as = "Option<u64>"))]
    pub(super) retain: Option<Duration>,
    /// Only reports what would be done.
    pub(crate) dry_run: bool,
}

/// Where a branch begins. By default, at the newest snapshot.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct CreateBranchOptions {
    /// Begins at this snapshot.
    pub(super) snapshot: Option<i64>,
    /// Begins at this tag.
    pub(super) tag: Option<String>,
    /// Begins with the table's schemas and no rows.
    pub(super) empty: bool,
    /// Only reports what would be done.
    pub(crate) dry_run: bool,
}

/// How to delete a tag or a branch.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct DeleteOptions {
    /// Only reports what would be done.
    pub(crate) dry_run: bool,
}

impl CreateTagOptions {
    /// Tags this snapshot. It may be an expired one that another tag keeps.
    pub fn snapshot(self, id: i64) -> Self {
        Self { snapshot: Some(id), ..self }
    }

    /// Lets the tag expire after this long.
    pub fn retain(self, time: Duration) -> Self {
        Self { retain: Some(time), ..self }
    }

    /// Only reports what would be done.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

impl CreateBranchOptions {
    /// Begins at this snapshot.
    pub fn snapshot(self, id: i64) -> Self {
        Self { snapshot: Some(id), ..self }
    }

    /// Begins at this tag.
    pub fn tag(self, name: impl Into<String>) -> Self {
        Self { tag: Some(name.into()), ..self }
    }

    /// Begins with the table's schemas and no rows.
    pub fn empty(self, empty: bool) -> Self {
        Self { empty, ..self }
    }

    /// Only reports what would be done.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

impl DeleteOptions {
    /// Only reports what would be done.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run }
    }
}
