//! Which tables an operation is about, and the way into each.

use serde::Deserialize;
use wildmatch::WildMatch;

use super::TABLES_AT_ONCE;
use crate::catalog::{Listed, Tables, holds_table};
use crate::collections::Arrange;
use crate::error::{Error, Result, ensure, error};
use crate::io::compiled_once;
use crate::io::{Entry, Io, try_join};

/// Which tables to take. By default, all.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct ListOptions {
    /// Only the tables whose `db.table` matches one of these. `*` stands for any text, and `?` for one character.
    include: Vec<String>,
    /// None of the tables that match one of these.
    exclude: Vec<String>,
    /// Where the store lies, such as `lake/shop.db`. It serves only to name the tables of a database, or a single one.
    path: String,
}

/// What lies at a listed place.
pub(super) enum Found {
    /// With what its folder holds.
    Table(Io, Vec<Entry>),
    /// A catalog's entry of another type, such as a format table.
    OtherType,
    /// A folder without a table.
    Nothing,
}

impl ListOptions {
    /// Adds the tables whose `db.table` matches. `*` stands for any text, and `?` for one character.
    pub fn include(mut self, pattern: impl Into<String>) -> Self {
        self.include.push(pattern.into());
        self
    }

    /// Leaves out the tables that match.
    pub fn exclude(mut self, pattern: impl Into<String>) -> Self {
        self.exclude.push(pattern.into());
        self
    }

    /// Where the store lies, such as `lake/shop.db`. It serves only to name the tables of a database, or a single one.
    pub fn path(self, path: impl Into<String>) -> Self {
        Self { path: path.into(), ..self }
    }

    /// In the order of their names.
    pub(super) async fn list(&self, tables: &Tables<'_>) -> Result<Vec<Listed>> {
        let matches = |patterns: &[String], name: &str| patterns.iter().any(|one| WildMatch::new(one).matches(name));
        let mut listed = tables.list(&self.path).await?;
        listed.retain(|table| {
            let is_included = self.include.is_empty() || table.is_unreadable() || matches(&self.include, &table.name);
            is_included && !matches(&self.exclude, &table.name)
        });
        ensure!(self.include.is_empty() || !listed.is_empty(), InvalidInput, "no table matches what is to be included");
        listed.arrange_by(|a, b| a.name.cmp(&b.name));
        Ok(listed)
    }
}

/// The names of the tables.
pub(crate) async fn table_names(io: &Io, options: ListOptions) -> Result<Vec<String>> {
    let tables = Tables::connect(io).await?;
    let mut names = Vec::new();
    for some in options.list(&tables).await?.chunks(TABLES_AT_ONCE) {
        let checks = some.iter().map(|listed| async {
            let is_certain = listed.folder().is_none() && !listed.is_unreadable();
            let is_table = is_certain || matches!(find(&tables, listed).await?, Found::Table(..));
            Ok(is_table.then(|| listed.name.clone()))
        });
        names.extend(try_join(checks).await?.into_iter().flatten());
    }
    Ok(names)
}

#[compiled_once(?Send)]
pub(super) async fn find(tables: &Tables<'_>, listed: &Listed) -> Result<Found> {
    let Some(io) = tables.open(listed).await? else { return Ok(Found::OtherType) };
    let top = io.list("").await?;
    if listed.folder().is_none() || holds_table(&io, &top).await? {
        return Ok(Found::Table(io, top));
    }
    if top.is_empty() && !tables.has_folder(listed).await? {
        return Err(vanished());
    }
    Ok(Found::Nothing)
}

/// A table that is dropped while it is read fails with whatever file is missed first.
pub(super) async fn explained(io: &Io, cause: Error) -> Error {
    match async { holds_table(io, &io.list("").await?).await }.await {
        Ok(false) if io.registration().is_none() => vanished(),
        _ => cause,
    }
}

/// A mistyped path must not pass for a warehouse in which all is well.
pub(super) fn ensure_some_found(listed: usize, found: usize) -> Result<()> {
    if found > 0 || listed == 0 {
        return Ok(());
    }
    Err(error!(NotATable, "there is no table here")
        .with_hint("Give a warehouse, which holds DATABASE.db folders, or a database, or a table."))
}

fn vanished() -> Error {
    error!(NotATable, "the table was dropped or renamed during the run")
}
