//! Everything that a table's kept versions refer to, read without stopping at damage. `validate` reports the damage;
//! `expire` and `clean` refuse it.

mod fault;
mod folders;
mod layout;
mod manifests;
mod open;
mod replay;
mod retention;
mod sizes;
mod survey;

pub(crate) use fault::{Code, Fault, fault};
pub(crate) use layout::Layout;
pub(crate) use manifests::{Contents, List, Manifest, Manifests};
pub(crate) use open::open;
pub(crate) use replay::{BucketId, EntryRef, Replay};
pub(crate) use retention::{Retention, Window, ensure_expirable, ensure_files_removable};
pub(crate) use sizes::Sizes;
pub(crate) use survey::{Branch, Root, RootKind, branch_names};
