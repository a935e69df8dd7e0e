//! The operations that describe a table.

use serde::Deserialize;

use super::enter;
use crate::catalog::ids::earliest_snapshot_id;
use crate::catalog::rest;
use crate::error::{ErrorKind, Result, error};
use crate::history::{branch_names, tag_names};
use crate::io::join;
use crate::io::{Io, StoreAccess, out_of_line};
use crate::table::TableState;
use crate::table::file_list::FileList;
use crate::table::info::TableInfo;
use crate::table::load::{Detail, Version, load_as};
use crate::timeline::{History, HistoryOptions};
use crate::validate::{Reported, ValidateOptions, Validation};

/// Which state of the table to look at. By default, the newest.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct InfoOptions {
    /// Looks at this snapshot, under the schema that it was committed with.
    pub(super) snapshot: Option<i64>,
    /// Looks at this tag, under the schema that its snapshot was committed with.
    pub(super) tag: Option<String>,
}

impl InfoOptions {
    /// Looks at this snapshot, under the schema that it was committed with.
    pub fn snapshot(self, id: i64) -> Self {
        Self { snapshot: Some(id), tag: None }
    }

    /// Looks at this tag, under the schema that its snapshot was committed with.
    pub fn tag(self, name: impl Into<String>) -> Self {
        Self { snapshot: None, tag: Some(name.into()) }
    }

    pub(super) fn version(self) -> Result<Version> {
        Version::of(self.snapshot, self.tag)
    }

    pub(super) async fn load(self, io: &Io) -> Result<TableState> {
        out_of_line(load_as(io, &self.version()?, Detail::Outline)).await
    }
}

/// Fails unless the store holds a table with the setting's branch.
pub async fn open(io: &Io) -> Result<()> {
    out_of_line(async { crate::history::open(&enter::resolve(io).await?).await }).await
}

/// Where the catalog keeps the table's files, with fresh credentials if it vends them. A host renews them so.
pub async fn store_access(io: &Io) -> Result<StoreAccess> {
    let named = out_of_line(rest::named_table(io)).await?;
    let (server, database, table) = named.ok_or_else(|| error!(InvalidInput, "the table has no catalog"))?;
    out_of_line(rest::store_access(io, &server, &database, &table)).await
}

/// The schema, options, snapshot, files by level, and the names of tags and branches.
pub async fn info(io: &Io, options: InfoOptions) -> Result<TableInfo> {
    let io = &enter::to_read(io).await?;
    let mut info = options.load(io).await?.info();
    let if_listed = |names: Result<Vec<String>>| match names {
        Err(cause) if cause.kind() == ErrorKind::Unsupported => Ok(None),
        names => names.map(Some),
    };
    let (tags, branches) = join(tag_names(io), branch_names(io)).await;
    info.tags = if_listed(tags)?;
    info.branches = if_listed(branches)?;
    Ok(info)
}

/// Each live data file.
pub async fn files(io: &Io, options: InfoOptions) -> Result<FileList> {
    let io = &enter::to_read(io).await?;
    files_of(io, &options.load(io).await?).await
}

/// Checks the table, and goes on past what it finds. Damage is no error of this call: see [`Validation::ok`].
pub async fn validate(io: &Io, options: ValidateOptions) -> Result<Validation> {
    out_of_line(crate::validate::validate(&enter::to_read(io).await?, options, Reported::Validation)).await
}

/// The snapshots with what each commit changed, the tags, and the other branches. Damage leaves gaps, and is no error.
pub async fn history(io: &Io, options: HistoryOptions) -> Result<History> {
    out_of_line(crate::timeline::history(&enter::to_read(io).await?, options)).await
}

pub(super) async fn files_of(io: &Io, table: &TableState) -> Result<FileList> {
    let mut list = table.file_list()?;
    if let Some(id) = table.snapshot_id() {
        list.earliest_snapshot = Some(out_of_line(earliest_snapshot_id(io, id)).await?);
    }
    Ok(list)
}
