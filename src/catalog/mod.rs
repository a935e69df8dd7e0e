//! Who knows a table's newest snapshot and schema, and which tables there are: the files, or a REST catalog.
//! `commit/publish.rs` has each one's way to publish the next snapshot.

mod files;
pub(crate) mod ids;
mod locate;
pub(crate) mod mark;
pub(crate) mod rest;
mod tables;

pub(crate) use self::files::{hinted_latest_snapshot, stored_schema, try_snapshot, try_snapshot_file};
use self::rest::RestTable;
pub(crate) use self::tables::{Listed, Tables, holds_table};
use crate::error::Result;
use crate::io::Io;
use crate::spec::schema::Schema;
use crate::spec::snapshot::Snapshot;

/// The authority on one branch of one table. Older snapshots and schemas are always read from files.
#[derive(Clone, Copy)]
pub(crate) enum Catalog<'a> {
    Files(&'a Io),
    Rest(RestTable<'a>),
}

impl<'a> Catalog<'a> {
    pub(crate) fn of(io: &'a Io) -> Self {
        io.registration().map_or(Self::Files(io), |registration| Self::Rest(RestTable { io, registration }))
    }

    pub(crate) async fn latest_schema(self) -> Result<Schema> {
        match self {
            Self::Files(io) => files::latest_schema(io).await,
            Self::Rest(table) => table.schema().await,
        }
    }

    /// It trusts no hint.
    pub(crate) async fn latest_snapshot(self) -> Result<Option<Snapshot>> {
        match self {
            Self::Files(io) => files::listed_latest_snapshot(io).await,
            Self::Rest(table) => table.latest_snapshot().await,
        }
    }

    /// A schema that is read after a snapshot was made is at least as new as any of that snapshot's files.
    pub(crate) async fn latest(self) -> Result<(Schema, Option<Snapshot>)> {
        if let Self::Files(io) = self
            && let Some((schema, snapshot)) = files::hinted_latest(io).await?
        {
            return Ok((schema, Some(snapshot)));
        }
        let snapshot = self.latest_snapshot().await?;
        Ok((self.latest_schema().await?, snapshot))
    }
}
