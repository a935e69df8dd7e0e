//! A table's tags and branches.

use super::Table;
use crate::{
    BranchInfo, CreateBranchOptions, CreateTagOptions, CreatedBranch, CreatedTag, DeleteOptions, Deleted, Result,
    TagInfo, ops,
};

impl Table {
    /// The branch's tags, oldest snapshot first.
    pub fn tags(&self) -> Result<Vec<TagInfo>> {
        self.run(async |io| ops::tags(io).await)
    }

    /// Keeps a snapshot from expiring, under a name. Making the same tag again changes nothing.
    pub fn create_tag(&self, name: &str, options: CreateTagOptions) -> Result<CreatedTag> {
        self.run(async |io| ops::create_tag(io, name, options).await)
    }

    /// Deletes a tag, and the files that no snapshot, other tag, branch or changelog needs.
    pub fn delete_tag(&self, name: &str, options: DeleteOptions) -> Result<Deleted> {
        self.run(async |io| ops::delete_tag(io, name, options).await)
    }

    /// The table's other branches, by name.
    pub fn branches(&self) -> Result<Vec<BranchInfo>> {
        self.run(async |io| ops::branches(io).await)
    }

    /// Makes a branch. One that begins at a snapshot gets a tag on `main`, which keeps Java's expiry from its files.
    pub fn create_branch(&self, name: &str, options: CreateBranchOptions) -> Result<CreatedBranch> {
        self.run(async |io| ops::create_branch(io, name, options).await)
    }

    /// Deletes a branch, the tag that was made for it, and the files that nothing else needs.
    pub fn delete_branch(&self, name: &str, options: DeleteOptions) -> Result<Deleted> {
        self.run(async |io| ops::delete_branch(io, name, options).await)
    }
}
