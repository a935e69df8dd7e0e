//! The changes that are asked for.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Changes to a table's schema. They are made in the order drop, rename, add, retype, reset, set.
///
/// A field inside a column is named by its path, such as `address.city`, `items.element.price` or `scores.value`.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct AlterOptions {
    /// The columns to drop.
    pub(super) drop: Vec<String>,
    /// The new names, by the paths of their columns.
    pub(super) rename: BTreeMap<String, String>,
    /// The columns to add, in SQL, as in `note STRING`.
    pub(super) add: Vec<String>,
    /// Columns with their new types, as in `n BIGINT`. Each keeps its nullability unless it says `NULL` or `NOT NULL`.
    pub(super) retype: Vec<String>,
    /// The options to take away.
    pub(super) reset: Vec<String>,
    /// The options to set.
    #[cfg_attr(test, ts(skip))]
    pub(super) set: BTreeMap<String, String>,
    /// Only checks the changes.
    pub(crate) dry_run: bool,
}

impl AlterOptions {
    /// Drops a column.
    pub fn drop_column(mut self, path: impl Into<String>) -> Self {
        self.drop.push(path.into());
        self
    }

    /// Renames a column, also in every option that names it.
    pub fn rename_column(mut self, path: impl Into<String>, name: impl Into<String>) -> Self {
        self.rename.insert(path.into(), name.into());
        self
    }

    /// Adds a column that is given in SQL, as in `note STRING`.
    pub fn add_column(mut self, definition: impl Into<String>) -> Self {
        self.add.push(definition.into());
        self
    }

    /// Changes a column's type, as in `n BIGINT`. It keeps its nullability unless that says `NULL` or `NOT NULL`.
    pub fn retype_column(mut self, definition: impl Into<String>) -> Self {
        self.retype.push(definition.into());
        self
    }

    /// Takes an option away.
    pub fn reset(mut self, key: impl Into<String>) -> Self {
        self.reset.push(key.into());
        self
    }

    /// Sets an option.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.set.insert(key.into(), value.into());
        self
    }

    /// Only checks the changes.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    pub(super) fn is_empty(&self) -> bool {
        [&self.drop, &self.add, &self.retype, &self.reset].iter().all(|list| list.is_empty())
            && self.rename.is_empty()
            && self.set.is_empty()
    }
}
