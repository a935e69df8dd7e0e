//! Writes manifests and their lists, merging the old ones when that pays.

use crate::error::Result;
use crate::io::Io;
use crate::spec::avro::Codec;
use crate::spec::index_manifest::IndexEntry;
use crate::spec::manifest::{FileKind, ManifestEntry};
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::orc;
use crate::spec::types::Field;
use crate::table::TableState;

/// Keeps a manifest near Java's 8 MB target even for wide tables.
const MOST_ENTRIES: usize = 20_000;
/// Of statistics and indexes, which keeps a manifest of the widest table within what is read back.
const MOST_BYTES: usize = 64 << 20;

pub(super) struct ManifestWriter<'a> {
    io: &'a Io,
    base: &'a TableState,
    codec: Codec,
    /// Every reader expects one format for all of a table's manifests.
    is_orc: bool,
    uuid: String,
    partition_fields: Vec<Field>,
    /// By name, still to be put.
    pub(super) files: Vec<(String, Vec<u8>)>,
}

impl<'a> ManifestWriter<'a> {
    pub(super) fn new(io: &'a Io, base: &'a TableState) -> Result<Self> {
        let codec = base.config().manifest_codec.get()?;
        let partition_fields = base.schema.fields_at(&base.schema.partition_positions());
        let is_orc = base.has_orc_manifests || base.config().asks_for_orc_manifests;
        Ok(Self { io, base, codec, is_orc, uuid: io.uuid(), partition_fields, files: Vec::new() })
    }

    /// The list for the table as it was. Every reader fetches each of its manifests, so few is better than many.
    pub(super) fn base_list(&mut self, is_compaction: bool) -> Result<(String, Option<i64>)> {
        let old = &self.base.manifests;
        let options = &self.base.config().commit;
        let needed = self.base.files().count().div_ceil(MOST_ENTRIES);
        let is_cheap = old.iter().map(|meta| meta.file_size).sum::<u64>() <= options.manifest_target_bytes.get()?;
        let least_surplus = if is_compaction && is_cheap { 1 } else { options.manifest_merge_count.get()? };
        if old.len().saturating_sub(needed) < least_surplus {
            return self.list(old);
        }
        self.live_list()
    }

    /// A list of new manifests that name only the live files.
    pub(super) fn live_list(&mut self) -> Result<(String, Option<i64>)> {
        let live = self.base.buckets.iter().flat_map(|bucket| {
            bucket.files.iter().map(|file| ManifestEntry {
                kind: FileKind::Add,
                partition: bucket.partition.clone(),
                bucket: bucket.number,
                total_buckets: file.total_buckets,
                file: file.meta.clone(),
            })
        });
        self.list_of(live)
    }

    /// The name and size of a list whose new manifests hold these entries.
    pub(super) fn list_of(
        &mut self,
        mut entries: impl Iterator<Item = ManifestEntry>,
    ) -> Result<(String, Option<i64>)> {
        let mut manifests = Vec::new();
        loop {
            let mut some = Vec::new();
            let mut bytes = 0;
            while some.len() < MOST_ENTRIES && bytes < MOST_BYTES {
                let Some(entry) = entries.next() else { break };
                bytes += entry.file.value_stats.min_values.0.len() * 2;
                bytes += entry.file.embedded_file_index.as_ref().map_or(0, |index| index.len());
                some.push(entry);
            }
            if some.is_empty() {
                return self.list(&manifests);
            }
            let (name, size) =
                self.add("manifest", ManifestEntry::write_all(&some, self.avro_codec(), self.marker())?)?;
            manifests.push(ManifestFileMeta::describe(name, size, &some, &self.partition_fields)?);
        }
    }

    pub(super) fn index_manifest(&mut self, entries: &[IndexEntry]) -> Result<String> {
        Ok(self.add("index-manifest", IndexEntry::write_all(entries, self.avro_codec(), self.marker())?)?.0)
    }

    fn list(&mut self, manifests: &[ManifestFileMeta]) -> Result<(String, Option<i64>)> {
        let (name, size) =
            self.add("manifest-list", ManifestFileMeta::write_all(manifests, self.avro_codec(), self.marker())?)?;
        Ok((name, Some(size as i64)))
    }

    /// ORC is made from Avro that is not compressed.
    fn avro_codec(&self) -> Codec {
        if self.is_orc { Codec::Null } else { self.codec }
    }

    fn add(&mut self, prefix: &str, avro: Vec<u8>) -> Result<(String, usize)> {
        let bytes = if self.is_orc { orc::from_avro(&avro, self.codec)? } else { avro };
        let name = format!("{prefix}-{}-{}", self.uuid, self.files.len());
        let size = bytes.len();
        self.files.push((name.clone(), bytes));
        Ok((name, size))
    }

    fn marker(&self) -> [u8; 16] {
        (u128::from(self.io.random()) << 64 | u128::from(self.io.random())).to_le_bytes()
    }
}
