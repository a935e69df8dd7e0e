//! A branch's schemas, snapshots, tags and long-lived changelogs.

use itertools::Itertools;

use super::Fault;
use crate::collections::Arranged;
use crate::collections::{Map, Set};
use crate::error::Result;
use crate::io::{Io, try_join};
use crate::spec::paths::{
    self, BRANCH_FOLDER, CHANGELOG_FOLDER, MAIN_BRANCH, SNAPSHOT_FOLDER, TAG_FOLDER, TAG_SUCCESS_FOLDER,
};
use crate::spec::snapshot::Snapshot;
use crate::table::TableSchema;
use crate::table::folders::PartitionFolders;
use crate::table::layout::Layout;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum RootKind {
    Snapshot,
    /// A snapshot file outside the table's history. It can still be read by its number.
    Stray,
    Tag,
    /// An expired snapshot that is kept only for its changelog.
    Changelog,
}

/// A snapshot, tag or long-lived changelog. As in garbage collection, the files that a root refers to must be kept.
#[derive(Debug, Clone)]
pub(crate) struct Root {
    pub(crate) kind: RootKind,
    /// The path within the table, which includes the branch's folder.
    pub(crate) path: String,
    pub(crate) snapshot: Snapshot,
    /// Whether two branches may share this snapshot. If so, Java's expiry of either removes the changelog of both.
    pub(crate) may_be_forked: bool,
}

/// A branch's metadata as far as it can be read, and the faults that were met in reading it.
pub(crate) struct Branch {
    pub(crate) io: Io,
    /// False if the store cannot list, so that only schemas and snapshots were found.
    pub(crate) is_listed: bool,
    pub(crate) schema_ids: Vec<i64>,
    /// The schemas that can be read.
    pub(crate) schemas: Map<i64, TableSchema>,
    /// In rising order, and without those in `strays`.
    pub(crate) snapshot_ids: Vec<i64>,
    /// Snapshot files cut off from the chain, below the EARLIEST hint. Late committers leave them, and so
    /// does Java's fast-forward of a branch.
    pub(crate) strays: Vec<i64>,
    /// The roots that can be read, by rising id.
    pub(crate) roots: Vec<Root>,
    /// The LATEST and EARLIEST hints. One that is damaged, or names a snapshot beyond the newest, is `None`.
    pub(crate) latest_hint: Option<i64>,
    pub(crate) earliest_hint: Option<i64>,
    /// Each consumer's name and next snapshot.
    pub(crate) consumers: Vec<(String, i64)>,
    /// The names in the snapshot folder.
    pub(crate) snapshot_names: Vec<String>,
    pub(crate) folders: PartitionFolders,
    /// Each fault, after the path of the root that it concerns, if any.
    pub(crate) faults: Vec<(Option<String>, Fault)>,
}

/// The names of all branches but `main`.
pub(crate) async fn branch_names(io: &Io) -> Result<Vec<String>> {
    let folders = io.list(BRANCH_FOLDER).await?.into_iter().filter(|entry| entry.is_directory);
    let names = folders.filter_map(|entry| Some(paths::without_prefix(BRANCH_FOLDER, &entry.name)?.to_owned()));
    Ok(names.filter(|name| name != MAIN_BRANCH).arranged().collect_vec())
}

/// The names of the tags of `io`'s branch.
pub(crate) async fn tag_names(io: &Io) -> Result<Vec<String>> {
    let prefix = tag_path(io, "");
    Ok(files_in(io, TAG_FOLDER).await?.iter().filter_map(|path| path.strip_prefix(&prefix).map(Into::into)).collect())
}

/// Its path within the table. A name may hold a slash, which would keep the whole path from being located.
pub(crate) fn tag_path(io: &Io, name: &str) -> String {
    io.locate(&paths::tag("")) + name
}

impl Root {
    /// A rollback uses ids again, so two roots hold one snapshot only if they also name the same manifests.
    pub(crate) fn identity(&self) -> (i64, &str) {
        (self.snapshot.id, &self.snapshot.delta_manifest_list)
    }

    /// The name and size of the changelog's manifest list.
    pub(crate) fn changelog_list(&self) -> Option<(&str, Option<i64>)> {
        let number = self.snapshot.others.get("changelogManifestListSize").and_then(|size| size.as_i64());
        Some((self.snapshot.others.get("changelogManifestList")?.as_str()?, number))
    }
}

impl Branch {
    /// The newest schema that can be read.
    pub(crate) fn schema(&self) -> Option<&TableSchema> {
        self.schema_ids.iter().rev().find_map(|id| self.schemas.get(id))
    }

    /// Like Java, it goes by the newest schema. It is `None` if no schema can be read.
    pub(crate) fn layout(&self) -> Option<Layout<'_>> {
        self.schema().map(|schema| Layout::new(schema, &self.folders))
    }

    pub(crate) fn roots_of(&self, kind: RootKind) -> impl DoubleEndedIterator<Item = &Root> {
        self.roots.iter().filter(move |root| root.kind == kind)
    }

    /// The snapshots that have not expired, as far as they can be read.
    pub(crate) fn current_snapshots(&self) -> impl DoubleEndedIterator<Item = &Root> {
        self.roots_of(RootKind::Snapshot).filter(|root| Some(root.snapshot.id) >= self.earliest_hint)
    }

    pub(crate) fn tag(&self, name: &str) -> Option<&Root> {
        let path = tag_path(&self.io, name);
        self.roots_of(RootKind::Tag).find(|root| root.path == path)
    }

    /// The paths of the roots that are there now.
    pub(crate) async fn list_roots(&self) -> Result<Set<String>> {
        let folders = [SNAPSHOT_FOLDER, TAG_FOLDER, CHANGELOG_FOLDER];
        let found = try_join(folders.map(|folder| self.files_in(folder))).await?;
        Ok(found.concat().into_iter().collect())
    }

    /// As [`files_in`], but none if the store cannot list.
    pub(super) async fn files_in(&self, folder: &str) -> Result<Vec<String>> {
        if self.is_listed { files_in(&self.io, folder).await } else { Ok(Vec::new()) }
    }
}

/// The paths of the files in one of a branch's folders that are named after it, such as `tag/tag-…`.
async fn files_in(io: &Io, folder: &str) -> Result<Vec<String>> {
    let located = io.locate(folder);
    let mut files = Vec::new();
    let mut unlisted = vec![located.clone()];
    while let Some(parent) = unlisted.pop() {
        for entry in io.list(&parent).await? {
            let path = paths::join(&parent, &entry.name);
            let is_own = if parent == located {
                paths::without_prefix(folder, &entry.name).is_some()
            } else {
                !entry.name.starts_with('.')
            };
            // Java does not escape the name of a tag or consumer, so one with a slash lies in a folder.
            if is_own && entry.is_directory && entry.name != TAG_SUCCESS_FOLDER {
                unlisted.push(path);
            } else if is_own && !entry.is_directory {
                files.push(path);
            }
        }
    }
    Ok(files.into_iter().arranged().collect_vec())
}
