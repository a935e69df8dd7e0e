//! The operations that publish a new table, or messages that were made earlier.

use crate::error::Result;
use crate::io::{Intent, Io};
use crate::message::CommitMessage;
use crate::staged::{CommitResult, commit_messages};
use crate::write::create::TableDefinition;

/// Creates a table in a store that holds none.
pub async fn create(io: &Io, definition: TableDefinition) -> Result<()> {
    io.declare(Intent::Commit);
    crate::write::create::create(io, definition).await
}

/// Commits what [`write`](super::write) or [`execute`](super::execute) made, or Java did, as one snapshot; or as two, if
/// there are both new and compacted files. Committing the same messages again changes nothing.
pub async fn commit(io: &Io, messages: &[CommitMessage]) -> Result<CommitResult> {
    io.declare(Intent::Commit);
    commit_messages(io, messages).await
}
