//! Replays manifests into the files that each bucket holds.

use super::config::BucketKind;
use super::config::partitions::PartitionTime;
use super::replay::Replay;
use super::{Bucket, LiveFile, VectorPlace};
use crate::collections::Arrange;
use crate::collections::{Map, Set};
use crate::error::{Result, ensure};
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::IndexEntry;
use crate::spec::manifest::{DataFileMeta, FileKind, ManifestEntry};
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::paths;
use crate::spec::stats::Stats;
use crate::table::TableSchema;

/// How much of each file's entry is kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    Whole,
    /// Enough to describe and plan, in half the memory. No manifest may be written from it.
    Outline,
}

pub(super) struct LiveFiles<'a> {
    schema: &'a TableSchema,
    manifests: &'a [ManifestFileMeta],
    detail: Detail,
    buckets: Map<(BinaryRow, i32), Entries>,
}

#[derive(Default)]
struct Entries {
    /// Until the end, `commit_order` is the number of a file's manifest, and its keys are not decoded.
    added: Vec<LiveFile>,
    deleted: Vec<DataFileMeta>,
}

impl<'a> LiveFiles<'a> {
    pub(super) fn new(schema: &'a TableSchema, manifests: &'a [ManifestFileMeta], detail: Detail) -> Self {
        // Statistics tell a planner which files hold expired records, and how much clustered ones overlap.
        let needs_statistics = schema.config().rows.may_expire_records() || schema.config().clusters_incrementally();
        let detail = if needs_statistics { Detail::Whole } else { detail };
        Self { schema, manifests, detail, buckets: Map::default() }
    }

    /// Manifests must come in their order.
    pub(super) fn add(&mut self, manifest: usize, bytes: &[u8]) -> Result<()> {
        let mut add = |ManifestEntry { kind, partition, bucket, total_buckets, mut file }| {
            #[cfg(target_arch = "wasm32")]
            crate::growth::keep_ahead();
            if self.detail == Detail::Outline || kind == FileKind::Delete {
                file.key_stats = Stats::NONE;
                file.value_stats = Stats::NONE;
                file.value_stats_cols = None;
            }
            let Entries { added, deleted } = self.buckets.entry((partition, bucket)).or_default();
            if added.len() == added.capacity() {
                // Doubling would leave too much unused.
                added.reserve_exact(added.len() / 4 + 1);
            }
            match kind {
                FileKind::Add => added.push(LiveFile::without_keys(file, total_buckets, manifest)),
                FileKind::Delete => deleted.push(file),
            }
        };
        ManifestEntry::read_each(bytes, &mut add).map_err(|cause| cause.in_file(&self.path_of(manifest)))
    }

    pub(super) fn retain(&mut self, is_kept: &dyn Fn(&BinaryRow) -> bool) {
        self.buckets.retain(|(partition, _), _| is_kept(partition));
    }

    /// Empty unless partitions expire by their files' times.
    pub(super) fn last_created(&self) -> Map<BinaryRow, i64> {
        let expiry = self.schema.config().partition_expiry.ok().and_then(Option::as_ref);
        let is_needed = expiry.is_some_and(|expiry| matches!(expiry.time, PartitionTime::Update));
        let mut by_partition = Map::default();
        for ((partition, _), Entries { added, deleted }) in self.buckets.iter().filter(|_| is_needed) {
            let newest: &mut i64 = by_partition.entry(partition.clone()).or_insert(i64::MIN);
            for file in added.iter().map(|file| &file.meta).chain(deleted) {
                // A file without a time may be new.
                *newest = file.creation_time.unwrap_or(i64::MAX).max(*newest);
            }
        }
        by_partition
    }

    /// Their directories are still empty.
    pub(super) fn into_buckets(mut self, indexes: &[IndexEntry]) -> Result<Vec<Bucket>> {
        let mut buckets = Vec::new();
        let schema = self.schema;
        let partition_fields = schema.fields_at(&schema.partition_positions());
        for ((partition, number), entries) in std::mem::take(&mut self.buckets) {
            let Some(manifest) = entries.added.last().map(|file| self.path_of(file.commit_order)) else { continue };
            let files = self.live(entries, number)?;
            if !files.is_empty() {
                let partition_values = partition.decode(&partition_fields).map_err(|cause| cause.in_file(&manifest))?;
                buckets.push(Bucket { partition, partition_values, number, directory: String::new(), files });
            }
        }
        buckets.arrange_by(|a, b| {
            (&a.partition_values, &a.partition, a.number).cmp(&(&b.partition_values, &b.partition, b.number))
        });
        // As in Java, vectors count only while the option is on.
        if schema.config().rows.changes.has_vectors {
            attach_vectors(&mut buckets, indexes);
        }
        Ok(buckets)
    }

    fn live(&self, Entries { added: mut files, deleted }: Entries, bucket: i32) -> Result<Vec<LiveFile>> {
        drop_deleted(&mut files, &deleted);
        files.shrink_to_fit();
        let config = self.schema.config();
        // A clustered table's entries give the range of other columns than the key.
        let has_key_ranges = match config.kind.of_bucket(bucket) {
            BucketKind::Keyed => !config.decoding.is_clustered,
            BucketKind::Append | BucketKind::Evolution | BucketKind::Postponed => false,
        };
        let key = if has_key_ranges { self.schema.fields_at(&self.schema.key_positions()) } else { Vec::new() };
        let mut names = Set::default();
        names.reserve(files.len());
        for (order, file) in files.iter_mut().enumerate() {
            #[cfg(target_arch = "wasm32")]
            crate::growth::keep_ahead();
            let manifest = std::mem::replace(&mut file.commit_order, order);
            let decoded = file.decode_keys(&key);
            if self.detail == Detail::Outline {
                file.meta.min_key = BinaryRow(Vec::new());
                file.meta.max_key = BinaryRow(Vec::new());
            }
            let name = &file.meta.file_name;
            let checked = decoded.and_then(|()| {
                ensure!(names.insert(name), Corrupt, "it is added twice");
                Ok(())
            });
            checked.map_err(|cause| cause.at(name).in_file(&self.path_of(manifest)))?;
        }
        Ok(files)
    }

    fn path_of(&self, manifest: usize) -> String {
        paths::manifest(&self.manifests[manifest].file_name)
    }
}

fn drop_deleted(added: &mut Vec<LiveFile>, deleted: &[DataFileMeta]) {
    if deleted.is_empty() {
        return;
    }
    let mut replay = Replay::default();
    for file in added.iter() {
        replay.apply(FileKind::Add, &file.meta);
    }
    for file in deleted {
        replay.apply(FileKind::Delete, file);
    }
    let is_live = |file: &LiveFile| replay.get(&&file.meta).is_some_and(|(_, tally)| tally.is_live());
    let mut liveness = added.iter().map(is_live).collect::<Vec<_>>().into_iter();
    added.retain(|_| liveness.next() == Some(true));
}

fn attach_vectors(buckets: &mut [Bucket], indexes: &[IndexEntry]) {
    let mut places = Map::default();
    for IndexEntry { partition, bucket, file } in indexes {
        places.extend(file.ranges().iter().map(|range| ((partition, *bucket, range.data_file.clone()), (file, range))));
    }
    for Bucket { partition, number, files, .. } in buckets.iter_mut().filter(|_| !places.is_empty()) {
        for file in files {
            let place = places.get(&(partition, *number, file.meta.file_name.clone()));
            file.vector = place.map(|(index, range)| Box::new(VectorPlace::new(index, range)));
        }
    }
}
