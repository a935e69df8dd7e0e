//! Writes the manifests of one attempt, and words its snapshot.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::Change;
use super::manifests::ManifestWriter;
use crate::error::{Result, error};
use crate::format::manifest::{FileKind, ManifestEntry};
use crate::format::paths;
use crate::format::snapshot::{self, Snapshot};
use crate::io::{Io, try_join};
use crate::message::CommitMessage;
use crate::table::TableState;

/// What Java's batch jobs use; some readers take a COMPACT snapshot with it for a full compaction.
const BATCH_IDENTIFIER: i64 = i64::MAX;

pub(super) struct Draft<'a> {
    io: &'a Io,
    base: &'a TableState,
    change: Change,
    /// The snapshot's.
    pub(super) id: i64,
    /// Every file that the attempt began to write.
    pub(super) paths: Vec<String>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(io: &'a Io, base: &'a TableState, change: Change) -> Self {
        Self { io, base, change, id: base.snapshot_id().unwrap_or(0) + 1, paths: Vec::new() }
    }

    /// Returns the snapshot's bytes once the store holds all that it names.
    pub(super) async fn write(&mut self, messages: &[CommitMessage], user: &str) -> Result<Bytes> {
        let entries: Vec<ManifestEntry> = messages.iter().flat_map(CommitMessage::entries).collect();
        let mut writer = ManifestWriter::new(self.io, self.base)?;
        let (base_manifest_list, base_manifest_list_size) = writer.base_list(self.change == Change::Compaction)?;
        let (delta_manifest_list, delta_manifest_list_size) = writer.list_of(entries.iter().cloned())?;
        let files = writer.files;
        self.paths.extend(files.iter().map(|(name, _)| paths::manifest(name)));
        try_join(self.paths.iter().zip(files).map(|(path, (_, bytes))| self.io.put(path, bytes.into()))).await?;
        let snapshot = Snapshot {
            base_manifest_list,
            base_manifest_list_size,
            delta_manifest_list,
            delta_manifest_list_size,
            commit_user: user.into(),
            ..self.successor(&entries).await?
        };
        snapshot.to_json().map(Bytes::from)
    }

    /// All of the next snapshot but its manifest lists and user.
    async fn successor(&self, entries: &[ManifestEntry]) -> Result<Snapshot> {
        let previous = self.base.snapshot.clone().unwrap_or_default();
        let signed_rows =
            |entry: &ManifestEntry| entry.file.row_count as i64 * if entry.kind == FileKind::Add { 1 } else { -1 };
        let delta_records: i64 = entries.iter().map(signed_rows).sum();
        Ok(Snapshot {
            version: Some(snapshot::VERSION),
            uuid: Some(self.io.uuid()),
            id: self.id,
            schema_id: self.base.schema.id,
            commit_identifier: BATCH_IDENTIFIER,
            commit_kind: if self.change == Change::Append { "APPEND" } else { "COMPACT" }.into(),
            time_millis: self.io.now_millis(),
            // From the files, so that a count that an earlier writer got wrong is not passed on.
            total_record_count: Some(self.base.totals().records as i64 + delta_records),
            delta_record_count: Some(delta_records),
            statistics: self.inherited_statistics(&previous).await?,
            properties: self.sequence_property(&previous, entries),
            next_row_id: previous.next_row_id.or(Some(0)),
            index_manifest: previous.index_manifest,
            log_offsets: previous.log_offsets,
            watermark: previous.watermark,
            ..Snapshot::default()
        })
    }

    /// The output of ANALYZE holds until the schema changes.
    async fn inherited_statistics(&self, previous: &Snapshot) -> Result<Option<String>> {
        let Some(name) = &previous.statistics else { return Ok(None) };
        let path = format!("statistics/{name}");
        let json: serde_json::Value = serde_json::from_slice(&self.io.get(&path).await?)
            .map_err(|cause| error!(Corrupt, "not valid statistics: {cause}").in_file(&path))?;
        Ok((json["schemaId"].as_i64() == Some(self.base.schema.id)).then(|| name.clone()))
    }

    /// Writers in this mode start their sequence numbers from the snapshot instead of the files.
    fn sequence_property(&self, previous: &Snapshot, entries: &[ManifestEntry]) -> Option<BTreeMap<String, String>> {
        if !self.base.options().is("write.sequence-number-init-mode", "snapshot") {
            return None;
        }
        let files = self.base.files().chain(entries.iter().map(|entry| &entry.file));
        let greatest = files.map(|file| file.max_sequence_number).chain(previous.max_sequence_number()).max()?;
        Some(BTreeMap::from([(snapshot::MAX_SEQUENCE_PROPERTY.into(), greatest.to_string())]))
    }
}
