//! Holds a branch's files against what its REST catalog says.

use super::{Branch, Root, RootKind, fault};
use crate::catalog::rest::RestTable;
use crate::error::{ErrorKind, Result};
use crate::spec::paths;
use crate::spec::snapshot::Snapshot;
use crate::table::TableSchema;

/// A server writes a snapshot's file a moment before it shows the snapshot.
const PUBLISHING_MILLIS: u32 = 500;

impl Branch {
    /// The files must have been read already, so that a commit meanwhile only puts the server ahead of them.
    pub(super) async fn compare_with(&mut self, table: RestTable<'_>) -> Result<()> {
        let mut latest = match table.latest_snapshot().await {
            // A branch that was made by its path is unknown to the server, but its files are needed all the same.
            Err(cause) if cause.kind() == ErrorKind::NotATable && self.io.branch().is_some() => return Ok(()),
            latest => latest?,
        };
        if !self.unknown_snapshots(latest.as_ref()).is_empty() {
            self.io.wait(PUBLISHING_MILLIS).await?;
            latest = table.latest_snapshot().await?;
        }
        for id in self.unknown_snapshots(latest.as_ref()) {
            let path = paths::snapshot(id);
            let fault =
                fault!(SnapshotUnknown, &path, "the catalog does not know this snapshot, and cannot commit past it");
            self.add_fault(Some(&path), fault);
        }
        // The server says which snapshot is the newest. Paimon's own writes a branch's number into the hint of `main`.
        if latest.as_ref().map(|latest| &latest.id) == self.snapshot_ids.last() {
            self.faults.retain(|(_, fault)| fault.file != self.io.locate(paths::LATEST_HINT));
        }
        // Whatever only the server's snapshot names must stay too.
        if let Some(snapshot) = latest.filter(|latest| Some(&latest.id) > self.snapshot_ids.last()) {
            let path = self.io.locate(&paths::snapshot(snapshot.id));
            self.roots.push(Root { kind: RootKind::Stray, path, snapshot, may_be_forked: true });
        }
        let schema = table.schema().await?;
        if self.schema_ids.last() <= Some(&schema.id) {
            self.schema_ids.extend((self.schema_ids.last() < Some(&schema.id)).then_some(schema.id));
            self.schemas.insert(schema.id, TableSchema::new(schema));
        }
        Ok(())
    }

    /// The snapshot files that lie beyond the server's newest, or in its place.
    fn unknown_snapshots(&self, latest: Option<&Snapshot>) -> Vec<i64> {
        let is_unknown = |file: &&Snapshot| {
            latest.is_none_or(|latest| {
                file.id > latest.id || file.id == latest.id && file.delta_manifest_list != latest.delta_manifest_list
            })
        };
        self.roots_of(RootKind::Snapshot).map(|root| &root.snapshot).filter(is_unknown).map(|file| file.id).collect()
    }
}
