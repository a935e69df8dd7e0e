//! The operations that remove files.

use super::enter;
use crate::error::Result;
use crate::io::{Intent, Io};
use crate::maintain::{self, CleanOptions, CleanResult, ExpireOptions, ExpireResult};

/// Drops old snapshots, and the files that no kept snapshot, tag, branch, consumer or changelog needs. If any metadata
/// cannot be read, nothing is removed. After a failure the table is valid, and it is safe to try again.
pub async fn expire(io: &Io, options: ExpireOptions) -> Result<ExpireResult> {
    let io = &enter::to_change(io, Intent::Write, options.dry_run).await?;
    maintain::expire(io, options).await
}

/// Removes old files that no branch refers to. If any metadata cannot be read, nothing is removed.
pub async fn clean(io: &Io, options: CleanOptions) -> Result<CleanResult> {
    let io = &enter::to_change(io, Intent::Write, options.dry_run).await?;
    maintain::clean(io, options).await
}
