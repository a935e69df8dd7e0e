//! The operations on tags and branches.

use super::enter;
use crate::error::Result;
use crate::io::{Intent, Io, out_of_line};
use crate::maintain::named::{
    self, CreateBranchOptions, CreateTagOptions, CreatedBranch, CreatedTag, DeleteOptions, Deleted, TagInfo,
};
use crate::timeline::{self, BranchInfo};

/// The branch's tags, oldest snapshot first.
pub async fn tags(io: &Io) -> Result<Vec<TagInfo>> {
    out_of_line(named::tags(&enter::to_read(io).await?)).await
}

/// Keeps a snapshot from expiring, under a name. Making the same tag again changes nothing.
pub async fn create_tag(io: &Io, name: &str, options: CreateTagOptions) -> Result<CreatedTag> {
    let io = &enter::to_change(io, Intent::Commit, options.dry_run).await?;
    out_of_line(named::create_tag(io, name, options)).await
}

/// Deletes a tag, and the files that no snapshot, other tag, branch or changelog needs.
pub async fn delete_tag(io: &Io, name: &str, options: DeleteOptions) -> Result<Deleted> {
    let io = &enter::to_change(io, Intent::Write, options.dry_run).await?;
    out_of_line(named::delete_tag(io, name, options)).await
}

/// The table's other branches, by name.
pub async fn branches(io: &Io) -> Result<Vec<BranchInfo>> {
    out_of_line(timeline::branches(&enter::to_read(io).await?)).await
}

/// Makes a branch. One that begins at a snapshot gets a tag on `main`, which keeps Java's expiry from its files.
pub async fn create_branch(io: &Io, name: &str, options: CreateBranchOptions) -> Result<CreatedBranch> {
    let io = &enter::to_change(io, Intent::Commit, options.dry_run).await?;
    out_of_line(named::create_branch(io, name, options)).await
}

/// Deletes a branch, the tag that was made for it, and the files that nothing else needs.
pub async fn delete_branch(io: &Io, name: &str, options: DeleteOptions) -> Result<Deleted> {
    let io = &enter::to_change(io, Intent::Write, options.dry_run).await?;
    out_of_line(named::delete_branch(io, name, options)).await
}
