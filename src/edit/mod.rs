//! Changes which rows a table holds: overwriting, deleting, rolling back and rescaling.
//!
//! Each decides on a settled state, and commits only if what it replaces is still as it was. Otherwise it decides again,
//! or fails with a conflict. So none swallows another writer's commit.

mod delete;
mod editor;
mod overwrite;
mod removal;
mod rescale;
mod restore;
mod result;
mod rollback;
mod staging;
mod unwanted;

pub use self::delete::DeleteRowsOptions;
pub(crate) use self::delete::delete;
pub(crate) use self::editor::{Editor, ensure_rewritable};
pub(crate) use self::overwrite::overwrite;
pub(crate) use self::removal::Removal;
pub(crate) use self::rescale::rescale;
pub use self::rescale::{RescaleOptions, Rescaled};
pub use self::result::Edited;
pub use self::rollback::RollbackOptions;
pub(crate) use self::rollback::rollback;
pub(crate) use self::unwanted::{KeySet, StoredRows, Unwanted};
