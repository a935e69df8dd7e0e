//! Reads a table's metadata into a [`TableState`].

use std::cell::Cell;

use bytes::Bytes;
use itertools::Itertools;

use super::folders::PartitionFolders;
use super::gate::{Access, ensure_options_supported};
pub(crate) use super::live_files::Detail;
use super::live_files::LiveFiles;
use super::time_zone::ShownZone;
use super::{TableSchema, TableState};
use crate::catalog::{Catalog, stored_schema, try_snapshot, try_snapshot_file};
use crate::collections::Map;
use crate::collections::{Arrange, Arranged};
use crate::error::{Result, ensure, error};
use crate::io::compiled_once;
use crate::io::{Io, try_join};
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::IndexEntry;
use crate::spec::manifest::ManifestEntry;
use crate::spec::manifest_file::is_orc;
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::paths;
use crate::spec::schema::Schema;
use crate::spec::snapshot::Snapshot;
use crate::spec::zone::Zone;

/// Which state of a table to read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Version {
    /// The newest snapshot, under the newest schema.
    #[default]
    Latest,
    /// A snapshot, under the schema that it was committed with.
    Snapshot(i64),
    /// A tag, under the schema that its snapshot was committed with.
    Tag(String),
}

/// Tells which partitions a read needs.
pub(crate) trait PartitionChoice {
    /// It may err towards true.
    fn may_be_in(&self, schema: &Schema, manifest: &ManifestFileMeta) -> bool;

    fn includes(&self, schema: &Schema, partition: &BinaryRow) -> bool;
}

impl Version {
    pub(crate) fn of(snapshot: Option<i64>, tag: Option<String>) -> Result<Self> {
        ensure!(snapshot.is_none() || tag.is_none(), InvalidInput, "give a snapshot or a tag, not both");
        Ok(snapshot.map(Self::Snapshot).or(tag.map(Self::Tag)).unwrap_or_default())
    }
}

pub(crate) async fn load(io: &Io, version: &Version) -> Result<TableState> {
    load_as(io, version, Detail::Whole).await
}

pub(crate) async fn load_as(io: &Io, version: &Version, detail: Detail) -> Result<TableState> {
    let (schema, snapshot) = find(io, version).await?;
    load_state(io, schema, snapshot, detail).await?.with_shown_zone(io).await
}

/// The version's snapshot, and the schema that it is read under.
#[compiled_once(?Send)]
pub(crate) async fn find(io: &Io, version: &Version) -> Result<(TableSchema, Option<Snapshot>)> {
    let snapshot = match version {
        Version::Latest => return latest_schema_and_snapshot(io).await,
        Version::Snapshot(id) => try_snapshot(io, *id)
            .await?
            .ok_or_else(|| error!(InvalidInput, "there is no snapshot {id}: it has expired or was never made")),
        Version::Tag(name) => {
            ensure!(paths::is_plain_name(name), InvalidInput, "{name:?} is not a tag's name");
            try_snapshot_file(io, &paths::tag(name))
                .await?
                .ok_or_else(|| error!(InvalidInput, "there is no tag {name:?}"))
        }
    }?;
    Ok((read_schema(io, snapshot.schema_id).await?, Some(snapshot)))
}

#[compiled_once(?Send)]
pub(crate) async fn latest_schema(io: &Io) -> Result<TableSchema> {
    Catalog::of(io).latest_schema().await.map(TableSchema::new)
}

pub(crate) async fn read_schema(io: &Io, id: i64) -> Result<TableSchema> {
    stored_schema(io, id).await.map(TableSchema::new)
}

#[compiled_once(?Send)]
pub(crate) async fn latest_schema_and_snapshot(io: &Io) -> Result<(TableSchema, Option<Snapshot>)> {
    let (schema, snapshot) = Catalog::of(io).latest().await?;
    Ok((TableSchema::new(schema), snapshot))
}

/// The same, whatever the `LATEST` hint says.
pub(crate) async fn listed_schema_and_snapshot(io: &Io) -> Result<(TableSchema, Option<Snapshot>)> {
    let snapshot = Catalog::of(io).latest_snapshot().await?;
    Ok((latest_schema(io).await?, snapshot))
}

/// The size is checked because Avro cut at a block's end still parses, with entries missing.
async fn fetch(io: &Io, path: &str, size: Option<u64>) -> Result<Bytes> {
    let bytes = io.get(path).await?;
    match size.filter(|size| *size != bytes.len() as u64) {
        Some(size) => Err(error!(Corrupt, "it has {} bytes, not {size}", bytes.len()).in_file(path)),
        None => Ok(bytes),
    }
}

async fn read<T>(io: &Io, path: &str, size: Option<u64>, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    parse(&fetch(io, path, size).await?).map_err(|cause| cause.in_file(path))
}

async fn fetch_manifests(io: &Io, manifests: &[ManifestFileMeta]) -> Result<Vec<Bytes>> {
    try_join(
        manifests.iter().map(|meta| async { fetch(io, &paths::manifest(&meta.file_name), Some(meta.file_size)).await }),
    )
    .await
}

pub(crate) async fn load_manifest_list(io: &Io, name: &str, size: Option<i64>) -> Result<Vec<ManifestFileMeta>> {
    read(io, &paths::manifest(name), size.map(|size| size as u64), ManifestFileMeta::read_all).await
}

/// The entries that one snapshot added or removed.
#[compiled_once(?Send)]
pub(crate) async fn load_delta(io: &Io, snapshot: &Snapshot) -> Result<impl Iterator<Item = ManifestEntry> + use<>> {
    let list = load_manifest_list(io, &snapshot.delta_manifest_list, snapshot.delta_manifest_list_size).await?;
    let mut entries = Vec::new();
    for (meta, bytes) in list.iter().zip(fetch_manifests(io, &list).await?) {
        entries
            .extend(ManifestEntry::read_all(&bytes).map_err(|cause| cause.in_file(&paths::manifest(&meta.file_name)))?);
    }
    Ok(entries.into_iter())
}

#[compiled_once(?Send)]
pub(crate) async fn load_indexes(io: &Io, snapshot: &Snapshot) -> Result<Vec<IndexEntry>> {
    let Some(name) = &snapshot.index_manifest else { return Ok(Vec::new()) };
    let mut indexes = read(io, &paths::manifest(name), None, IndexEntry::read_all).await?;
    indexes.arrange_by(|a, b| (&a.partition, a.bucket).cmp(&(&b.partition, b.bucket)));
    Ok(indexes)
}

pub(crate) async fn load_files(io: &Io, schema: TableSchema, snapshot: Option<Snapshot>) -> Result<TableState> {
    load_state(io, schema, snapshot, Detail::Whole).await
}

#[compiled_once(?Send)]
pub(crate) async fn load_state(
    io: &Io,
    schema: TableSchema,
    snapshot: Option<Snapshot>,
    detail: Detail,
) -> Result<TableState> {
    load_partitions(io, schema, snapshot, detail, None).await
}

/// With a choice, the state lacks the other partitions. It then serves only for reading.
pub(crate) async fn load_partitions(
    io: &Io,
    schema: TableSchema,
    snapshot: Option<Snapshot>,
    detail: Detail,
    choice: Option<&dyn PartitionChoice>,
) -> Result<TableState> {
    ensure_options_supported(&schema, Access::Inspect)?;
    // The plans of such a table say how much its files overlap, which takes their statistics.
    let detail = if schema.config().clusters_incrementally() { Detail::Whole } else { detail };
    let mut manifests = Vec::new();
    let mut indexes = Vec::new();
    let has_orc_manifests = Cell::new(false);
    if let Some(snapshot) = &snapshot {
        let lists = [
            (&snapshot.base_manifest_list, snapshot.base_manifest_list_size),
            (&snapshot.delta_manifest_list, snapshot.delta_manifest_list_size),
        ];
        let parse = |bytes: &[u8]| ManifestFileMeta::read_all(bytes).inspect(|_| has_orc_manifests.set(is_orc(bytes)));
        let reads = lists.map(|(name, size)| async move {
            read(io, &paths::manifest(name), size.map(|size| size as u64), parse).await
        });
        manifests = try_join(reads).await?.concat();
        manifests.retain(|manifest| choice.is_none_or(|choice| choice.may_be_in(&schema, manifest)));
        indexes = load_indexes(io, snapshot).await?;
    }
    // They wait compressed, and each entry then goes straight to its bucket.
    let mut live = LiveFiles::new(&schema, &manifests, detail);
    for (number, bytes) in fetch_manifests(io, &manifests).await?.into_iter().enumerate() {
        live.add(number, &bytes)?;
    }
    if let Some(choice) = choice {
        live.retain(&|partition| choice.includes(&schema, partition));
    }
    let last_created = live.last_created();
    let mut buckets = live.into_buckets(&indexes)?;
    let folders = PartitionFolders::locate(io, &schema, &mut buckets).await?;
    let mut table = TableState {
        schema,
        other_schemas: Map::default(),
        snapshot,
        manifests,
        has_orc_manifests: has_orc_manifests.get(),
        indexes,
        buckets,
        last_created,
        now_millis: io.now_millis(),
        jvm: folders.jvm.clone(),
        shown_zone: ShownZone::Nothing,
        clock: Zone::utc(),
        folders,
        target_file_bytes: None,
        branch: io.branch().map(Into::into),
    };
    table.clock = io.jvm().zone.unwrap_or_else(|| table.least_clock());
    let ids =
        table.files().map(|file| file.schema_id).filter(|id| *id != table.schema.id).arranged().dedup().collect_vec();
    let schemas = try_join(ids.into_iter().map(|id| read_schema(io, id))).await?;
    table.other_schemas.extend(schemas.into_iter().map(|schema| (schema.id, schema)));
    Ok(table)
}
