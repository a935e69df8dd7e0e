//! Writes the manifests of one attempt, and words its snapshot.

use std::collections::BTreeMap;

use super::delta::Delta;
use super::manifests::ManifestWriter;
use super::transaction::Transaction;
use crate::collections::tree_of;
use crate::error::{Result, error};
use crate::io::{Io, try_join};
use crate::message::Change;
use crate::spec::manifest::{FileKind, ManifestEntry, SOURCE_APPEND};
use crate::spec::paths;
use crate::spec::snapshot::{self, Snapshot};
use crate::table::TableState;

pub(super) struct Draft<'a> {
    io: &'a Io,
    pub(super) base: &'a TableState,
    delta: Delta<'a>,
    /// The number that the snapshot is to have.
    pub(super) id: i64,
    /// Every file that the attempt began to write.
    pub(super) paths: Vec<String>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(io: &'a Io, base: &'a TableState, delta: Delta<'a>) -> Self {
        Self { io, base, delta, id: base.snapshot_id().unwrap_or(0) + 1, paths: Vec::new() }
    }

    /// Returns the snapshot once the store holds all that it names.
    pub(super) async fn write(&mut self, user: &str, transaction: Transaction) -> Result<Snapshot> {
        let mut entries = self.delta.entries();
        let next_row_id = self.track_rows(&mut entries);
        let commit_user = user.into();
        let commit_kind = transaction.commit_kind().into();
        let mut snapshot =
            Snapshot { commit_user, commit_kind, next_row_id, ..self.successor(&entries, transaction).await? };
        let mut writer = ManifestWriter::new(self.io, self.base)?;
        (snapshot.base_manifest_list, snapshot.base_manifest_list_size) = match transaction {
            Transaction::RewriteManifests => writer.live_list()?,
            _ => writer.base_list(self.delta.change == Change::Compaction)?,
        };
        (snapshot.delta_manifest_list, snapshot.delta_manifest_list_size) = writer.list_of(entries.into_iter())?;
        let changelog = self.delta.changelog_entries();
        if !changelog.is_empty() {
            let records: u64 = changelog.iter().map(|entry| entry.file.row_count).sum();
            let (name, size) = writer.list_of(changelog.into_iter())?;
            snapshot.set_changelog(name, size, records);
        }
        if let Some(indexes) = self.delta.indexes_after(self.base) {
            snapshot.index_manifest = Some(writer.index_manifest(&indexes)?);
        }
        let files = writer.files;
        self.paths.extend(files.iter().map(|(name, _)| paths::manifest(name)));
        try_join(self.paths.iter().zip(files).map(|(path, (_, bytes))| self.io.put(path, bytes.into()))).await?;
        Ok(snapshot)
    }

    /// With row tracking, new rows get the snapshot's id as their sequence number, and the next row ids.
    fn track_rows(&self, entries: &mut [ManifestEntry]) -> Option<i64> {
        let mut next = self.base.snapshot.as_ref().and_then(|snapshot| snapshot.next_row_id).unwrap_or(0);
        let tracks_rows = self.base.config().rows.tracks_rows;
        for ManifestEntry { file, .. } in entries.iter_mut().filter(|entry| tracks_rows && entry.kind == FileKind::Add)
        {
            if file.min_sequence_number == 0 {
                file.min_sequence_number = self.id;
                file.max_sequence_number = self.id;
            } else if file.max_sequence_number == 0 {
                file.max_sequence_number = self.id;
            }
            let has_ids = file.first_row_id.is_some() || file.write_cols.iter().flatten().any(|name| name == "_ROW_ID");
            if self.delta.change == Change::Append && file.file_source == Some(SOURCE_APPEND) && !has_ids {
                file.first_row_id = Some(next);
                next = next.saturating_add_unsigned(file.row_count);
            }
        }
        Some(next)
    }

    /// All of the next snapshot but its manifests, row id, user and kind.
    async fn successor(&self, entries: &[ManifestEntry], transaction: Transaction) -> Result<Snapshot> {
        let mut previous = self.base.snapshot.clone().unwrap_or_default();
        previous.statistics.take_if(|_| !transaction.keeps_statistics());
        // A repair builds on an empty state, where the last one cannot be read.
        previous.index_manifest.take_if(|_| transaction == Transaction::ReplaceAll && self.base.indexes.is_empty());
        let signed_rows =
            |entry: &ManifestEntry| entry.file.row_count as i64 * if entry.kind == FileKind::Add { 1 } else { -1 };
        let delta_records: i64 = entries.iter().map(signed_rows).sum();
        Ok(Snapshot {
            version: Some(snapshot::VERSION),
            uuid: Some(self.io.uuid()),
            id: self.id,
            schema_id: self.base.schema.id,
            commit_identifier: snapshot::BATCH_IDENTIFIER,
            time_millis: self.io.now_millis(),
            // From the files, so that a count that an earlier writer got wrong is not passed on.
            total_record_count: Some(self.base.totals().records as i64 + delta_records),
            delta_record_count: Some(delta_records),
            statistics: self.inherited_statistics(&previous).await?,
            properties: self.sequence_property(&previous, entries),
            index_manifest: previous.index_manifest,
            log_offsets: previous.log_offsets,
            watermark: previous.watermark,
            ..Snapshot::default()
        })
    }

    /// The output of ANALYZE holds until the schema changes.
    async fn inherited_statistics(&self, previous: &Snapshot) -> Result<Option<String>> {
        let Some(name) = &previous.statistics else { return Ok(None) };
        let path = paths::statistics(name);
        let json: serde_json::Value = serde_json::from_slice(&self.io.get(&path).await?)
            .map_err(|cause| error!(Corrupt, "not valid statistics: {cause}").in_file(&path))?;
        Ok((json["schemaId"].as_i64() == Some(self.base.schema.id)).then(|| name.clone()))
    }

    /// Writers in this mode start their sequence numbers from the snapshot instead of the files.
    fn sequence_property(&self, previous: &Snapshot, entries: &[ManifestEntry]) -> Option<BTreeMap<String, String>> {
        if !self.base.config().commit.stores_sequence_number {
            return None;
        }
        let files = self.base.files().chain(entries.iter().map(|entry| &entry.file));
        let greatest = files.map(|file| file.max_sequence_number).chain(previous.max_sequence_number()).max()?;
        Some(tree_of([(snapshot::MAX_SEQUENCE_PROPERTY.into(), greatest.to_string())]))
    }
}
