//! Keeps up the metadata through which readers of Apache Iceberg see a table.
//!
//! Java applies each commit's changes to the metadata before it. lithify compares that metadata with the table, so one
//! routine follows a commit, catches up after a crash, and mends what a rollback has outdated.

#[cfg(feature = "data")]
mod contents;
mod folder;
#[cfg(feature = "data")]
mod manifest;
#[cfg(feature = "data")]
mod manifest_list;
#[cfg(feature = "data")]
mod metadata;
#[cfg(feature = "data")]
mod publish;
#[cfg(feature = "data")]
mod types;

pub(crate) use self::folder::is_behind;
#[cfg(feature = "data")]
pub(crate) use self::publish::{Expiring, ensure_publishable, publish};
