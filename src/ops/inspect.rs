//! The operations that describe a table.

use serde::Deserialize;

use crate::error::Result;
use crate::io::Io;
use crate::table::TableState;
use crate::table::file_list::FileList;
use crate::table::ids::earliest_snapshot_id;
use crate::table::info::TableInfo;
use crate::table::load::{Detail, Version, load_as};
use crate::validate::{ValidateOptions, Validation};

/// Which state of the table to look at. By default, the newest.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct InfoOptions {
    /// Looks at this snapshot, under the schema that it was committed with.
    snapshot: Option<i64>,
    /// Looks at this tag, under the schema that its snapshot was committed with.
    tag: Option<String>,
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

    async fn load(self, io: &Io) -> Result<TableState> {
        load_as(io, &Version::of(self.snapshot, self.tag)?, Detail::Outline).await
    }
}

/// Fails unless the store holds a table with the setting's branch.
pub async fn open(io: &Io) -> Result<()> {
    crate::history::open(io).await
}

/// The schema, options, snapshot, and files by level.
pub async fn info(io: &Io, options: InfoOptions) -> Result<TableInfo> {
    Ok(options.load(io).await?.info())
}

/// Each live data file.
pub async fn files(io: &Io, options: InfoOptions) -> Result<FileList> {
    files_of(io, &options.load(io).await?).await
}

/// Checks the table, and goes on past what it finds. Damage is no error of this call: see [`Validation::ok`].
pub async fn validate(io: &Io, options: ValidateOptions) -> Result<Validation> {
    crate::validate::validate(io, options).await
}

pub(super) async fn files_of(io: &Io, table: &TableState) -> Result<FileList> {
    let mut list = table.file_list()?;
    if let Some(id) = table.snapshot_id() {
        list.earliest_snapshot = Some(earliest_snapshot_id(io, id).await?);
    }
    Ok(list)
}
