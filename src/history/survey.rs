//! Finds and reads one branch's metadata, and notes what is damaged.

use bytes::Bytes;
use itertools::Itertools;
use serde::Deserialize;

use super::folders::find_folders;
use super::{Branch, Code, Fault, Root, RootKind, fault};
use crate::catalog::ids::{NONE_EXPIRED, earliest_snapshot_id};
use crate::catalog::{Catalog, hinted_latest_snapshot, try_snapshot_file};
use crate::collections::{Arrange, Arranged};
use crate::collections::{Map, Set};
use crate::error::{ErrorKind, Result, error};
use crate::io::compiled_once;
use crate::io::{Io, try_join};
use crate::spec::paths::{
    self, CHANGELOG_FOLDER, CONSUMER_FOLDER, EARLIEST_HINT, LATEST_HINT, SCHEMA_FOLDER, SNAPSHOT_FOLDER, TAG_FOLDER,
    id_in_path,
};
use crate::table::folders::PartitionFolders;
use crate::table::load::{latest_schema, read_schema};

/// A server that answers every request seems to hold any number of snapshots.
const MOST_PROBED_SNAPSHOTS: i64 = 1_000_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Consumer {
    next_snapshot: i64,
}

impl Branch {
    #[compiled_once(?Send)]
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
        branch.check_hints(latest, io.try_get(EARLIEST_HINT).await?);
        branch.read_roots().await?;
        branch.read_consumers().await?;
        // Last, so that it finds the schema of every snapshot.
        branch.read_schemas().await?;
        if let Catalog::Rest(table) = Catalog::of(io) {
            branch.compare_with(table).await?;
        }
        branch.folders = find_folders(&branch).await?;
        Ok(branch)
    }

    pub(super) fn add_fault(&mut self, root: Option<&str>, mut fault: Fault) {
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
            .arranged()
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
        let latest = match hinted_latest_snapshot(&self.io).await {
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

    fn check_hints(&mut self, latest: Option<Bytes>, earliest: Option<Bytes>) {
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
            self.add_fault(None, fault);
            None
        });
        self.latest_hint = latest;
        self.earliest_hint = earliest;
        let is_gap = |pair: &[i64]| pair[0] + 1 != pair[1];
        let ends_strays = |pair: &[i64]| is_gap(pair) && Some(pair[0]) < earliest;
        let strays = self.snapshot_ids.windows(2).rposition(ends_strays).map_or(0, |last| last + 1);
        self.strays = self.snapshot_ids.drain(..strays).collect();
        for pair in self.snapshot_ids.clone().windows(2).filter(|pair| is_gap(pair)) {
            let before = pair[0];
            let after = pair[1];
            let gap = fault!(SnapshotGap, &paths::snapshot(before + 1), "snapshot {after} follows snapshot {before}");
            self.add_fault(Some(&paths::snapshot(before)), gap);
        }
        if let Some(id) = latest.filter(|id| *id < newest) {
            self.add_fault(None, fault!(HintStale, LATEST_HINT, "it names snapshot {id}, but the newest is {newest}"));
        }
        if let Some(id) = earliest.filter(|id| *id != NONE_EXPIRED && !self.snapshot_ids.contains(id)) {
            self.add_fault(None, fault!(HintStale, EARLIEST_HINT, "it names snapshot {id}, which is gone"));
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
        let mut tagged = Set::default();
        for ((kind, path), read) in found.into_iter().zip(read) {
            let fault = match read {
                Ok(Some(other)) if kind != RootKind::Tag && Some(other.id) != id_in_path(&path) => {
                    fault!(FileDamaged, &path, "it holds snapshot {}", other.id)
                }
                Ok(Some(snapshot)) => {
                    let is_first = self.io.branch().is_some() && self.snapshot_ids.first() == Some(&snapshot.id);
                    let may_be_forked = is_first || tagged.contains(&snapshot.id);
                    tagged.extend((kind == RootKind::Tag).then_some(snapshot.id));
                    self.roots.push(Root { kind, path: self.io.locate(&path), snapshot, may_be_forked });
                    continue;
                }
                Ok(None) => Fault::missing(&path),
                Err(cause) => Fault::of_error(Code::FileDamaged, &path, cause)?,
            };
            // A stray that nobody can read keeps nothing alive.
            if kind != RootKind::Stray {
                self.add_fault(Some(&path), fault);
            }
        }
        // The sort is stable, so the roots of one snapshot stay in the order of `found`.
        self.roots.arrange_by_key(|root| root.snapshot.id);
        Ok(())
    }

    async fn read_consumers(&mut self) -> Result<()> {
        let found = self.files_in(CONSUMER_FOLDER).await?;
        let prefix = self.io.locate(&paths::consumer(""));
        let read = try_join(found.iter().map(|path| self.io.try_get(path))).await?;
        for (path, bytes) in found.iter().zip(read) {
            match bytes.map(|bytes| serde_json::from_slice::<Consumer>(&bytes)) {
                Some(Ok(consumer)) => {
                    self.consumers.push((path[prefix.len()..].into(), consumer.next_snapshot));
                }
                Some(Err(cause)) => {
                    let fault = fault!(FileDamaged, path, "not a valid consumer: {cause}");
                    self.add_fault(
                        None,
                        fault.with_last_resort("lithify repair drops the consumer. The table's rows are not affected"),
                    );
                }
                None => {}
            }
        }
        Ok(())
    }

    async fn read_schemas(&mut self) -> Result<()> {
        let listed =
            self.files_in(SCHEMA_FOLDER).await?.iter().filter_map(|path| id_in_path(path)).arranged().collect_vec();
        self.schema_ids = if self.is_listed { listed } else { (0..=latest_schema(&self.io).await?.id).collect() };
        // A branch that has been deleted may leave its empty folders behind.
        let is_vacant = self.io.branch().is_some() && self.roots.is_empty() && self.faults.is_empty();
        if self.schema_ids.is_empty() && !is_vacant {
            self.add_fault(None, Fault::missing(&paths::schema(0)));
        }
        let read = try_join(self.schema_ids.iter().map(|id| async { Ok((*id, read_schema(&self.io, *id).await)) }));
        for (id, schema) in read.await? {
            match schema {
                Ok(schema) => drop(self.schemas.insert(id, schema)),
                Err(cause) => self.add_fault(None, Fault::of_error(Code::SchemaInvalid, &paths::schema(id), cause)?),
            }
        }
        Ok(())
    }
}
