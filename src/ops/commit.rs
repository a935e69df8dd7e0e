//! The operations that publish a new table, or messages that were made earlier.

use super::enter;
use crate::catalog::rest;
use crate::error::Result;
use crate::io::{Intent, Io};
use crate::message::CommitMessage;
use crate::staged::{CommitResult, commit_messages};
use crate::write::create::TableDefinition;

/// Creates a table in a store that holds none, or in the setting's catalog.
pub async fn create(io: &Io, definition: TableDefinition) -> Result<()> {
    if io.catalog_setting().is_none() {
        io.declare(Intent::Commit);
        return crate::write::create::create(io, definition).await;
    }
    let schema = definition.into_schema()?;
    if let Some((server, database, table)) = rest::named_table(io).await? {
        rest::create_table(io, &server, &database, &table, &schema).await?;
    }
    // The table exists, so nothing may fail the call now. The next operation marks it if this cannot.
    drop(enter::to_read(io).await);
    Ok(())
}

/// Fails as [`commit`] would if the store or a catalog lets no commit through, so that a host can ask before it writes.
pub async fn check_commit(io: &Io) -> Result<()> {
    enter::to_change(io, Intent::Commit, true).await.map(drop)
}

/// Commits what [`write`](super::write) or [`execute`](super::execute) made, or Java did, as one snapshot; or as two, if
/// there are both new and compacted files. Committing the same messages again changes nothing.
pub async fn commit(io: &Io, messages: &[CommitMessage]) -> Result<CommitResult> {
    let io = &enter::to_change(io, Intent::Commit, false).await?;
    commit_messages(io, messages).await
}
