//! The versions that users name: tags and branches, made and deleted by hand.

mod branch_files;
mod branches;
mod options;
mod results;
mod tags;

pub(crate) use self::branches::{create_branch, delete_branch};
pub use self::options::{CreateBranchOptions, CreateTagOptions, DeleteOptions};
pub use self::results::{CreatedBranch, CreatedTag, Deleted, TagInfo};
pub(crate) use self::tags::{create_tag, delete_tag, tags};
use crate::error::{Result, ensure};
use crate::spec::paths;

/// File systems allow 255 bytes, and a name gets a prefix, and a longer one while its file is written.
const MOST_NAME_BYTES: usize = 128;

fn ensure_usable_name(kind: &str, name: &str) -> Result<()> {
    let is_plain = !name.trim().is_empty() && paths::is_plain_name(name) && !name.contains(char::is_control);
    ensure!(is_plain, InvalidInput, "a {kind}'s name cannot be blank, or hold a slash or a control character");
    ensure!(name.len() <= MOST_NAME_BYTES, InvalidInput, "a {kind}'s name has at most {MOST_NAME_BYTES} bytes");
    Ok(())
}
