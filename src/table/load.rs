//! Reads a table's metadata into a [`TableState`].

use bytes::Bytes;
use itertools::Itertools;

use super::folders::PartitionFolders;
use super::gate::{Access, ensure_options_supported};
use super::ids::{expired_below, highest_id, hint};
pub(crate) use super::live_files::Detail;
use super::live_files::LiveFiles;
use super::time_zone::ShownZone;
use super::{TableSchema, TableState, locate};
use crate::collections::Map;
use crate::error::{Result, ensure, error};
use crate::io::{Io, join, try_join};
use crate::spec::index_manifest::IndexEntry;
use crate::spec::manifest::ManifestEntry;
use crate::spec::manifest_list::ManifestFileMeta;
use crate::spec::paths::{self, LATEST_HINT, SCHEMA_FOLDER, SNAPSHOT_FOLDER};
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
    let snapshot = match version {
        Version::Latest => {
            let (schema, snapshot) = latest_schema_and_snapshot(io).await?;
            return load_state(io, schema, snapshot, detail).await?.with_shown_zone(io).await;
        }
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
    let schema = read_schema(io, snapshot.schema_id).await?;
    load_state(io, schema, Some(snapshot), detail).await?.with_shown_zone(io).await
}

pub(crate) async fn latest_schema(io: &Io) -> Result<TableSchema> {
    match highest_id(io, SCHEMA_FOLDER).await? {
        Some(id) => read_schema(io, id).await,
        None => Err(locate::explain(io).await?),
    }
}

pub(crate) async fn read_schema(io: &Io, id: i64) -> Result<TableSchema> {
    read(io, &paths::schema(id), None, |bytes| {
        let schema = Schema::parse(bytes)?;
        ensure!(schema.id == id, Corrupt, "it holds schema {}", schema.id);
        Ok(TableSchema::new(schema))
    })
    .await
}

/// A schema that is read after a snapshot was made is at least as new as any of that snapshot's files.
pub(crate) async fn latest_schema_and_snapshot(io: &Io) -> Result<(TableSchema, Option<Snapshot>)> {
    // The hint is written after its snapshot, so the schema need not wait for more.
    if let Some(id) = hint(io, LATEST_HINT).await? {
        let (snapshot, schema) = join(snapshot_if_last(io, id), latest_schema(io)).await;
        if let (Some(snapshot), schema) = (snapshot?, schema?)
            && snapshot.schema_id <= schema.id
        {
            return Ok((schema, Some(snapshot)));
        }
    }
    listed_schema_and_snapshot(io).await
}

/// The same, whatever the `LATEST` hint says.
pub(crate) async fn listed_schema_and_snapshot(io: &Io) -> Result<(TableSchema, Option<Snapshot>)> {
    let snapshot = listed_latest_snapshot(io).await?;
    Ok((latest_schema(io).await?, snapshot))
}

pub(crate) async fn latest_snapshot(io: &Io) -> Result<Option<Snapshot>> {
    if let Some(id) = hint(io, LATEST_HINT).await?
        && let Some(snapshot) = snapshot_if_last(io, id).await?
    {
        return Ok(Some(snapshot));
    }
    listed_latest_snapshot(io).await
}

async fn snapshot_if_last(io: &Io, id: i64) -> Result<Option<Snapshot>> {
    if io.size(&paths::snapshot(id + 1)).await?.is_some() {
        return Ok(None);
    }
    // Only now: expiry goes oldest first, so this proves that the next one had not expired.
    let (earliest, snapshot) = (expired_below(io), try_snapshot(io, id).await?);
    Ok(if earliest.await? <= id { snapshot } else { None })
}

pub(crate) async fn listed_latest_snapshot(io: &Io) -> Result<Option<Snapshot>> {
    let Some(id) = highest_id(io, SNAPSHOT_FOLDER).await? else { return Ok(None) };
    let vanished = || error!(Conflict, "it expired while it was being read").in_file(&paths::snapshot(id));
    try_snapshot(io, id).await?.map(Some).ok_or_else(vanished)
}

pub(crate) async fn try_snapshot(io: &Io, id: i64) -> Result<Option<Snapshot>> {
    let path = paths::snapshot(id);
    match try_snapshot_file(io, &path).await? {
        Some(other) if other.id != id => Err(error!(Corrupt, "it holds snapshot {}", other.id).in_file(&path)),
        found => Ok(found),
    }
}

pub(crate) async fn try_snapshot_file(io: &Io, path: &str) -> Result<Option<Snapshot>> {
    let parse = |bytes: &[u8]| match bytes {
        [] => Err(error!(Corrupt, "it is empty").with_hint(
            "A commit was cut off, as by closing a browser tab. If this is the newest snapshot and nothing is \
             writing to the table, delete the file: the table is then as it was before that commit.",
        )),
        _ => Snapshot::parse(bytes),
    };
    io.try_get(path).await?.map(|bytes| parse(&bytes).map_err(|cause| cause.in_file(path))).transpose()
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
pub(crate) async fn load_delta(io: &Io, snapshot: &Snapshot) -> Result<impl Iterator<Item = ManifestEntry> + use<>> {
    let list = load_manifest_list(io, &snapshot.delta_manifest_list, snapshot.delta_manifest_list_size).await?;
    let mut entries = Vec::new();
    for (meta, bytes) in list.iter().zip(fetch_manifests(io, &list).await?) {
        entries
            .extend(ManifestEntry::read_all(&bytes).map_err(|cause| cause.in_file(&paths::manifest(&meta.file_name)))?);
    }
    Ok(entries.into_iter())
}

pub(crate) async fn load_indexes(io: &Io, snapshot: &Snapshot) -> Result<Vec<IndexEntry>> {
    let Some(name) = &snapshot.index_manifest else { return Ok(Vec::new()) };
    let mut indexes = read(io, &paths::manifest(name), None, IndexEntry::read_all).await?;
    indexes.sort_by(|a, b| (&a.partition, a.bucket).cmp(&(&b.partition, b.bucket)));
    Ok(indexes)
}

pub(crate) async fn load_files(io: &Io, schema: TableSchema, snapshot: Option<Snapshot>) -> Result<TableState> {
    load_state(io, schema, snapshot, Detail::Whole).await
}

async fn load_state(io: &Io, schema: TableSchema, snapshot: Option<Snapshot>, detail: Detail) -> Result<TableState> {
    ensure_options_supported(&schema, Access::Inspect)?;
    let (mut manifests, mut indexes) = (Vec::new(), Vec::new());
    if let Some(snapshot) = &snapshot {
        let lists = [
            (&snapshot.base_manifest_list, snapshot.base_manifest_list_size),
            (&snapshot.delta_manifest_list, snapshot.delta_manifest_list_size),
        ];
        let reads = lists.map(|(name, size)| load_manifest_list(io, name, size));
        manifests = try_join(reads).await?.concat();
        indexes = load_indexes(io, snapshot).await?;
    }
    // They wait compressed, and each entry then goes straight to its bucket.
    let mut live = LiveFiles::new(&schema, &manifests, detail);
    for (number, bytes) in fetch_manifests(io, &manifests).await?.into_iter().enumerate() {
        live.add(number, &bytes)?;
    }
    let mut buckets = live.into_buckets(&indexes)?;
    let folders = PartitionFolders::locate(io, &schema, &mut buckets).await?;
    let mut table = TableState {
        schema,
        other_schemas: Map::default(),
        snapshot,
        manifests,
        indexes,
        buckets,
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
        table.files().map(|file| file.schema_id).filter(|id| *id != table.schema.id).sorted().dedup().collect_vec();
    let schemas = try_join(ids.into_iter().map(|id| read_schema(io, id))).await?;
    table.other_schemas.extend(schemas.into_iter().map(|schema| (schema.id, schema)));
    Ok(table)
}
