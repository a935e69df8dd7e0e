//! Finds and reads one branch's schemas, snapshots, tags and long-lived changelogs.

use bytes::Bytes;
use itertools::Itertools;
use serde::Deserialize;

use super::folders::find_folders;
use super::{Code, Fault, fault};
use crate::collections::{Map, Set};
use crate::error::{ErrorKind, Result, error};
use crate::io::{Io, try_join};
use crate::spec::paths::{
    self, BRANCH_FOLDER, CHANGELOG_FOLDER, CONSUMER_FOLDER, EARLIEST_HINT, LATEST_HINT, MAIN_BRANCH, SCHEMA_FOLDER,
    SNAPSHOT_FOLDER, TAG_FOLDER, id_in_path,
};
use crate::spec::schema::Schema;
use crate::spec::snapshot::Snapshot;
use crate::table::folders::PartitionFolders;
use crate::table::ids::{NONE_EXPIRED, earliest_snapshot_id};
use crate::table::layout::Layout;
use crate::table::load::{latest_schema, latest_snapshot, read_schema, try_snapshot_file};

/// A server that answers every request seems to hold any number of snapshots.
const MOST_PROBED_SNAPSHOTS: i64 = 1_000_000;
/// Among the tags, but it holds none.
const TAG_SUCCESS_FOLDER: &str = "tag-success-file";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum RootKind {
    Snapshot,
    /// A snapshot file outside the table's history. It can still be read by its number.
    Stray,
    Tag,
    /// An expired snapshot that is kept for its changes alone.
    Changelog,
}

/// A file that keeps others alive.
#[derive(Debug, Clone)]
pub(crate) struct Root {
    pub(crate) kind: RootKind,
    /// With the branch's folder.
    pub(crate) path: String,
    pub(crate) snapshot: Snapshot,
    /// Two branches may have this snapshot, and Java's expiry of either takes the changelog from both.
    pub(crate) may_be_forked: bool,
}

pub(crate) struct Branch {
    pub(crate) io: Io,
    /// False if the store cannot list, so that only schemas and snapshots were found.
    pub(crate) is_listed: bool,
    pub(crate) schema_ids: Vec<i64>,
    /// Those that can be read.
    pub(crate) schemas: Map<i64, Schema>,
    /// Rising, and without the strays.
    pub(crate) snapshot_ids: Vec<i64>,
    /// Snapshot files cut off from the chain, below the EARLIEST hint. Late committers leave them, and so
    /// does Java's fast-forward of a branch.
    pub(crate) strays: Vec<i64>,
    /// Those that can be read, by rising id.
    pub(crate) roots: Vec<Root>,
    /// Each only if it can be true.
    pub(crate) latest_hint: Option<i64>,
    pub(crate) earliest_hint: Option<i64>,
    /// Each consumer's name and next snapshot.
    pub(crate) consumers: Vec<(String, i64)>,
    /// The names in the snapshot folder.
    pub(crate) snapshot_names: Vec<String>,
    pub(crate) folders: PartitionFolders,
    /// With the root that each concerns, if any.
    pub(crate) faults: Vec<(Option<String>, Fault)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Consumer {
    next_snapshot: i64,
}

/// Those beside `main`.
pub(crate) async fn branch_names(io: &Io) -> Result<Vec<String>> {
    let folders = io.list(BRANCH_FOLDER).await?.into_iter().filter(|entry| entry.is_directory);
    let names = folders.filter_map(|entry| Some(paths::without_prefix(BRANCH_FOLDER, &entry.name)?.to_owned()));
    Ok(names.filter(|name| name != MAIN_BRANCH).sorted().collect_vec())
}

impl Root {
    /// The name and size of the changelog's manifest list.
    pub(crate) fn changelog_list(&self) -> Option<(&str, Option<i64>)> {
        let number = self.snapshot.others.get("changelogManifestListSize").and_then(|size| size.as_i64());
        Some((self.snapshot.others.get("changelogManifestList")?.as_str()?, number))
    }
}

impl Branch {
    pub(crate) async fn survey(io: &Io) -> Result<Self> {
        let mut branch = Self {
            io: io.clone(),
            is_listed: true,
            schema_ids: Vec::new(),
            schemas: Map::default(),
            snapshot_ids: Vec::new(),
            strays: Vec::new(),
            roots: Vec::new(),
            latest_hint: None,
            earliest_hint: None,
            consumers: Vec::new(),
            snapshot_names: Vec::new(),
            folders: PartitionFolders::default(),
            faults: Vec::new(),
        };
        // In this order, a commit or an expiry that runs meanwhile cannot make a hint look wrong.
        let latest = io.try_get(LATEST_HINT).await?;
        branch.find_snapshots().await?;
        branch.weigh_hints(latest, io.try_get(EARLIEST_HINT).await?);
        branch.read_roots().await?;
        branch.read_consumers().await?;
        // Last, so that it finds the schema of every snapshot.
        branch.read_schemas().await?;
        branch.folders = find_folders(&branch).await?;
        Ok(branch)
    }

    /// The newest that can be read.
    pub(crate) fn schema(&self) -> Option<&Schema> {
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

    /// The paths of the roots that are there now.
    pub(crate) async fn list_roots(&self) -> Result<Set<String>> {
        let folders = [SNAPSHOT_FOLDER, TAG_FOLDER, CHANGELOG_FOLDER];
        let found = try_join(folders.map(|folder| self.files_in(folder))).await?;
        Ok(found.concat().into_iter().collect())
    }

    /// The paths of those named `FOLDER-…`, with the branch's folder.
    async fn files_in(&self, folder: &str) -> Result<Vec<String>> {
        let located = self.io.locate(folder);
        let (mut files, mut unlisted) = (Vec::new(), Vec::from_iter(self.is_listed.then(|| located.clone())));
        while let Some(parent) = unlisted.pop() {
            for entry in self.io.list(&parent).await? {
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
        Ok(files.into_iter().sorted().collect_vec())
    }

    fn blame(&mut self, root: Option<&str>, mut fault: Fault) {
        fault.file = self.io.locate(&fault.file);
        self.faults.push((root.map(|path| self.io.locate(path)), fault));
    }

    async fn find_snapshots(&mut self) -> Result<()> {
        self.snapshot_names = match self.io.list(SNAPSHOT_FOLDER).await {
            Err(cause) if cause.kind() == ErrorKind::Unsupported => return self.probe_snapshots().await,
            listed => listed?.into_iter().map(|entry| entry.name).collect(),
        };
        let listed = self
            .snapshot_names
            .iter()
            .filter_map(|name| paths::id_in_name(SNAPSHOT_FOLDER, name))
            .sorted()
            .collect_vec();
        for id in listed {
            // A listing can miss a file that is made while it runs, and still show the next.
            while let Some(next) = self.snapshot_ids.last().map(|last| last + 1).filter(|next| *next < id)
                && self.io.size(&paths::snapshot(next)).await?.is_some()
            {
                self.snapshot_ids.push(next);
            }
            self.snapshot_ids.push(id);
        }
        Ok(())
    }

    async fn probe_snapshots(&mut self) -> Result<()> {
        self.is_listed = false;
        let latest = match latest_snapshot(&self.io).await {
            Ok(latest) => latest.map(|snapshot| snapshot.id),
            Err(cause) if cause.kind() == ErrorKind::Corrupt => {
                Some(cause.file().and_then(id_in_path).ok_or_else(|| cause.clone())?)
            }
            Err(cause) => return Err(cause),
        };
        if let Some(latest) = latest {
            let earliest = earliest_snapshot_id(&self.io, latest).await?;
            if latest - earliest >= MOST_PROBED_SNAPSHOTS {
                return Err(error!(Unsupported, "it is past the limit of {MOST_PROBED_SNAPSHOTS} snapshots")
                    .in_file(SNAPSHOT_FOLDER)
                    .with_hint("Check that the server answers 404 for a file that is not there."));
            }
            self.snapshot_ids.extend(earliest..=latest);
        }
        Ok(())
    }

    fn weigh_hints(&mut self, latest: Option<Bytes>, earliest: Option<Bytes>) {
        let newest = self.snapshot_ids.last().copied().unwrap_or(0);
        let [latest, earliest] = [(LATEST_HINT, latest), (EARLIEST_HINT, earliest)].map(|(path, bytes)| {
            let fault = match paths::id_in_hint(&bytes?) {
                Some(id) if id <= newest => return Some(id),
                Some(id) if path == LATEST_HINT || newest == 0 => {
                    fault!(HintAhead, path, "it names snapshot {id}, which is missing, as is any later one")
                }
                Some(id) => fault!(HintStale, path, "it names snapshot {id}, but the newest is {newest}"),
                None => fault!(HintStale, path, "it does not hold a snapshot's number"),
            };
            self.blame(None, fault);
            None
        });
        (self.latest_hint, self.earliest_hint) = (latest, earliest);
        let is_gap = |pair: &[i64]| pair[0] + 1 != pair[1];
        let ends_strays = |pair: &[i64]| is_gap(pair) && Some(pair[0]) < earliest;
        let strays = self.snapshot_ids.windows(2).rposition(ends_strays).map_or(0, |last| last + 1);
        self.strays = self.snapshot_ids.drain(..strays).collect();
        for pair in self.snapshot_ids.clone().windows(2).filter(|pair| is_gap(pair)) {
            let (before, after) = (pair[0], pair[1]);
            let gap = fault!(SnapshotGap, &paths::snapshot(before + 1), "snapshot {after} follows snapshot {before}");
            self.blame(Some(&paths::snapshot(before)), gap);
        }
        if let Some(id) = latest.filter(|id| *id < newest) {
            self.blame(None, fault!(HintStale, LATEST_HINT, "it names snapshot {id}, but the newest is {newest}"));
        }
        if let Some(id) = earliest.filter(|id| *id != NONE_EXPIRED && !self.snapshot_ids.contains(id)) {
            self.blame(None, fault!(HintStale, EARLIEST_HINT, "it names snapshot {id}, which is gone"));
        }
    }

    async fn read_roots(&mut self) -> Result<()> {
        let others = try_join([CHANGELOG_FOLDER, TAG_FOLDER].map(|folder| self.files_in(folder))).await?;
        let changelogs = others[0].iter().filter(|path| id_in_path(path).is_some());
        let found: Vec<(RootKind, String)> = (changelogs.map(|path| (RootKind::Changelog, path.clone())))
            .chain(others[1].iter().map(|path| (RootKind::Tag, path.clone())))
            .chain(self.strays.iter().map(|id| (RootKind::Stray, paths::snapshot(*id))))
            .chain(self.snapshot_ids.iter().map(|id| (RootKind::Snapshot, paths::snapshot(*id))))
            .collect();
        let read =
            try_join(found.iter().map(|(_, path)| async { Ok(try_snapshot_file(&self.io, path).await) })).await?;
        let mut by_id: Map<i64, Vec<Root>> = Map::default();
        for ((kind, path), read) in found.into_iter().zip(read) {
            let fault = match read {
                Ok(Some(other)) if kind != RootKind::Tag && Some(other.id) != id_in_path(&path) => {
                    fault!(FileDamaged, &path, "it holds snapshot {}", other.id)
                }
                Ok(Some(snapshot)) => {
                    let same = by_id.entry(snapshot.id).or_default();
                    let is_first = self.io.branch().is_some() && self.snapshot_ids.first() == Some(&snapshot.id);
                    let may_be_forked = is_first || same.iter().any(|root| root.kind == RootKind::Tag);
                    same.push(Root { kind, path: self.io.locate(&path), snapshot, may_be_forked });
                    continue;
                }
                Ok(None) => Fault::missing(&path),
                Err(cause) => Fault::of_error(Code::FileDamaged, &path, cause)?,
            };
            // A stray that nobody can read keeps nothing alive.
            if kind != RootKind::Stray {
                self.blame(Some(&path), fault);
            }
        }
        self.roots =
            by_id.keys().copied().sorted().collect_vec().iter().filter_map(|id| by_id.remove(id)).flatten().collect();
        Ok(())
    }

    async fn read_consumers(&mut self) -> Result<()> {
        let (found, prefix) = (self.files_in(CONSUMER_FOLDER).await?, self.io.locate(&paths::consumer("")));
        let read = try_join(found.iter().map(|path| self.io.try_get(path))).await?;
        for (path, bytes) in found.iter().zip(read) {
            match bytes.map(|bytes| serde_json::from_slice::<Consumer>(&bytes)) {
                Some(Ok(consumer)) => {
                    self.consumers.push((path[prefix.len()..].into(), consumer.next_snapshot));
                }
                Some(Err(cause)) => {
                    let fault = fault!(FileDamaged, path, "not a valid consumer: {cause}");
                    self.blame(None, fault.if_lost("reset the consumer. The table's rows are not affected"));
                }
                None => {}
            }
        }
        Ok(())
    }

    async fn read_schemas(&mut self) -> Result<()> {
        let listed =
            self.files_in(SCHEMA_FOLDER).await?.iter().filter_map(|path| id_in_path(path)).sorted().collect_vec();
        self.schema_ids = match self.is_listed {
            true => listed,
            false => (0..=latest_schema(&self.io).await?.id).collect(),
        };
        if self.schema_ids.is_empty() {
            self.blame(None, Fault::missing(&paths::schema(0)));
        }
        let read = try_join(self.schema_ids.iter().map(|id| async { Ok((*id, read_schema(&self.io, *id).await)) }));
        for (id, schema) in read.await? {
            match schema {
                Ok(schema) => drop(self.schemas.insert(id, schema)),
                Err(cause) => self.blame(None, Fault::of_error(Code::SchemaInvalid, &paths::schema(id), cause)?),
            }
        }
        Ok(())
    }
}
