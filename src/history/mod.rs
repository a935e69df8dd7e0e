//! Everything that a table's kept versions refer to, read without stopping at damage. `validate` reports the damage;
//! `expire` and `clean` refuse it.

mod branch;
mod cursor;
mod fault;
mod folders;
mod manifests;
mod open;
mod registered;
mod sizes;
mod survey;

pub(crate) use branch::{Branch, Root, RootKind, branch_names, tag_names, tag_path};
pub(crate) use cursor::{BucketId, EntryRef, ReplayCursor};
pub(crate) use fault::{Code, Fault, fault};
pub(crate) use manifests::{Contents, List, Manifest, Manifests};
pub(crate) use open::open;
pub(crate) use sizes::Sizes;
