//! Brings the metadata up to the table's newest snapshot, and removes what only expired snapshots need.

use serde_json::Value;

use super::contents::{Contents, read_list, read_manifests};
use super::folder::{self, VERSION_HINT, version_file, version_of};
use super::metadata::{Found, id_of, list_of, snapshot_json, table_json, tag_json};
use super::types::schema_json;
use crate::catalog::ids::earliest_snapshot_id;
use crate::catalog::{Catalog, try_snapshot_file};
use crate::collections::Set;
use crate::error::{ErrorKind, Result, error};
use crate::io::{Io, compiled_once, try_join};
use crate::spec::calendar::MILLIS_PER_DAY;
use crate::spec::paths::{self, TAG_FOLDER, file_name};
use crate::table::config::iceberg::{IcebergOptions, ensure_describable};
use crate::table::load::{Version, load, read_schema};
use crate::table::{TableSchema, TableState};

const MOST_ATTEMPTS: u32 = 5;

/// What is about to go. Iceberg's readers must have lost sight of it before its files are removed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Expiring<'a> {
    pub(crate) snapshots_below: i64,
    pub(crate) tags: &'a [String],
}

/// Only `main` is published.
fn options_of(io: &Io, schema: &TableSchema) -> Result<Option<IcebergOptions>> {
    Ok(schema.config().iceberg.get()?.filter(|_| io.branch().is_none()))
}

/// Fails before a change if its metadata could not follow.
#[compiled_once(?Send)]
pub(crate) async fn ensure_publishable(io: &Io, schema: &TableSchema) -> Result<()> {
    let Some(options) = options_of(io, schema)? else { return Ok(()) };
    Found::read(io, schema, options).await.map(drop)
}

/// It does nothing for a table without such metadata, and writes nothing if that is current.
#[compiled_once(?Send)]
pub(crate) async fn publish<'a>(io: &'a Io, schema: &TableSchema, expiring: Expiring<'a>) -> Result<()> {
    let Some(options) = options_of(io, schema)? else { return Ok(()) };
    for _ in 0..MOST_ATTEMPTS {
        // The folder is read first, so that a version above the newest snapshot is known to be left from a rollback.
        let Some(found) = Found::read(io, schema, options).await? else { continue };
        let table = &load(io, &Version::Latest).await?;
        ensure_describable(&table.schema)?;
        let Some(id) = table.snapshot_id() else { return Ok(()) };
        if (Publication { io, table, id, options, found: &found, expiring }).attempt().await? {
            return Ok(());
        }
    }
    Err(error!(Conflict, "other writers replaced the Iceberg metadata {MOST_ATTEMPTS} times in a row"))
}

struct Publication<'a> {
    io: &'a Io,
    table: &'a TableState,
    /// Of the snapshot, and so of the version.
    id: i64,
    options: IcebergOptions,
    found: &'a Found,
    expiring: Expiring<'a>,
}

impl Publication<'_> {
    /// False if another writer was first.
    async fn attempt(&self) -> Result<bool> {
        let Self { io, id, found, .. } = *self;
        let (mut snapshots, written) = self.snapshots().await?;
        let tags = self.tags().await?;
        let oldest = earliest_snapshot_id(io, id).await?.max(self.expiring.snapshots_below).min(id);
        snapshots
            .retain(|snapshot| id_of(snapshot) >= oldest || tags.iter().any(|(_, tagged)| *tagged == id_of(snapshot)));

        let mut json = table_json(io, self.table, found, self.options);
        for (name, tagged) in tags.iter().filter(|(_, tagged)| snapshots.iter().any(|one| id_of(one) == *tagged)) {
            json["refs"][name] = tag_json(*tagged);
        }
        let schemas = try_join((0..self.table.schema.id).map(|id| read_schema(io, id))).await?;
        json["schemas"] = schemas.iter().chain([&self.table.schema]).filter_map(|schema| schema_json(schema)).collect();
        json["snapshots"] = snapshots.clone().into();
        json["last-updated-ms"] = io.now_millis().into();

        let is_same =
            ["snapshots", "refs", "current-schema-id", "next-row-id"].iter().all(|key| json[key] == found.json[key]);
        let name = version_file(id);
        let replaces = found.versions.contains(&id);
        if !replaces && !found.folder.create_if_absent(&name, format!("{json:#}").into()).await? {
            found.folder.discard(&written).await;
            return Ok(false);
        } else if replaces && !is_same {
            found.folder.put(&name, format!("{json:#}").into()).await?;
        }
        self.point_to_newest().await?;
        // A later commit's metadata may have been made from the version that was just replaced.
        if !is_same && Catalog::of(io).latest_snapshot().await?.is_some_and(|newest| newest.id == id) {
            self.sweep(&snapshots).await?;
        }
        Ok(true)
    }

    /// The snapshots so far, up to one that shows the table as it is; and the files that were written for that.
    #[compiled_once(?Send)]
    async fn snapshots(&self) -> Result<(Vec<Value>, Vec<String>)> {
        let Self { io, table, id, options, found, .. } = *self;
        let is_continued = found.versions.last() <= Some(&id)
            && found.json["format-version"] == options.format_version
            && found.json["location"] == found.location;
        let mut snapshots = if is_continued { found.snapshots().to_vec() } else { Vec::new() };
        let stored = match snapshots.last() {
            Some(current) => read_manifests(&found.folder, list_of(current)).await,
            None => Ok(Vec::new()),
        };
        // All of it can be made again from the table.
        let stored = match stored {
            Err(cause) if cause.kind() == ErrorKind::Corrupt => {
                snapshots.clear();
                Vec::new()
            }
            stored => stored?,
        };
        let contents = Contents::of(table, &found.location, options, stored)?;
        let is_current =
            snapshots.last().is_some_and(|last| id_of(last) == id) && !contents.has_added && !contents.has_removed;
        let Some(newest) = table.snapshot.as_ref().filter(|_| !is_current) else { return Ok((snapshots, Vec::new())) };
        snapshots.retain(|snapshot| id_of(snapshot) < id);
        let address = folder::address(&found.location, options)?;
        let (names, files): (Vec<String>, Vec<Vec<u8>>) =
            contents.files(io, table, &address, options)?.into_iter().unzip();
        try_join(names.iter().zip(files).map(|(name, bytes)| found.folder.put(name, bytes.into()))).await?;
        let list = format!("{address}{}", names[names.len() - 1]);
        snapshots.push(snapshot_json(table, newest, &contents, list, snapshots.last().map(id_of)));
        Ok((snapshots, names))
    }

    /// The name and snapshot of each tag that stays. Iceberg keeps the name `main` for its branch.
    async fn tags(&self) -> Result<Vec<(String, i64)>> {
        let listing = self.io.list(TAG_FOLDER).await?;
        let names = listing
            .iter()
            .filter(|entry| !entry.is_directory)
            .filter_map(|entry| paths::without_prefix(TAG_FOLDER, &entry.name));
        let reads = names.filter(|name| *name != "main" && !self.expiring.tags.iter().any(|going| going == name)).map(
            |name| async move {
                // A damaged tag is for `validate` to report, and holds up no commit.
                match try_snapshot_file(self.io, &paths::tag(name)).await {
                    Err(cause) if cause.kind() == ErrorKind::Corrupt => Ok(None),
                    tag => Ok(tag?.map(|tag| (name.to_owned(), tag.id))),
                }
            },
        );
        Ok(try_join(reads).await?.into_iter().flatten().collect())
    }

    /// Sets the hint, and removes the versions that are not to stay. Another writer may have added a later one.
    async fn point_to_newest(&self) -> Result<()> {
        let folder = &self.found.folder;
        let is_stale = |version: &i64| *version > self.id && self.found.versions.contains(version);
        let versions = Vec::from_iter(folder.list("").await?.iter().filter_map(|entry| version_of(&entry.name)));
        let newest = versions.iter().filter(|version| !is_stale(version)).fold(self.id, |a, b| a.max(*b));
        if folder.try_get(VERSION_HINT).await?.and_then(|hint| paths::id_in_hint(&hint)) != Some(newest) {
            folder.put(VERSION_HINT, newest.to_string().into()).await?;
        }
        let oldest = self.options.previous_versions.map_or(0, |count| newest - count);
        for version in versions.into_iter().filter(|version| *version < oldest || is_stale(version)) {
            folder.delete(&version_file(version)).await?;
        }
        Ok(())
    }

    /// Removes the manifests and lists that only the snapshots which have just gone needed, and old ones that none does.
    #[compiled_once(?Send)]
    async fn sweep(&self, kept: &[Value]) -> Result<()> {
        let Found { folder, listing, .. } = self.found;
        let lists: Set<&str> = kept.iter().map(list_of).collect();
        let gone = Vec::from_iter(self.found.snapshots().iter().map(list_of).filter(|list| !lists.contains(list)));
        if gone.is_empty() {
            return Ok(());
        }
        let released = files_of(folder, gone).await?;
        let needed = files_of(folder, lists.into_iter().collect()).await?;
        let is_old = |written: i64| written < self.io.now_millis() - MILLIS_PER_DAY;
        let unneeded = listing.iter().filter(|entry| entry.name.ends_with(".avro") && !needed.contains(&entry.name));
        let going =
            unneeded.filter(|entry| released.contains(&entry.name) || entry.modified_millis.is_some_and(is_old));
        try_join(going.map(|entry| folder.delete(&entry.name))).await.map(drop)
    }
}

/// The names of these lists and of their manifests. A list that is lost or damaged keeps none.
#[compiled_once(?Send)]
async fn files_of<'a>(folder: &'a Io, lists: Vec<&'a str>) -> Result<Set<String>> {
    let reads = lists.iter().map(|list| async {
        read_list(folder, list)
            .await
            .or_else(|cause| if cause.kind() == ErrorKind::Corrupt { Ok(Vec::new()) } else { Err(cause) })
    });
    let manifests = try_join(reads).await?;
    let addresses = lists.iter().copied().chain(manifests.iter().flatten().map(|listed| &*listed.path));
    Ok(addresses.map(|address| file_name(address).into()).collect())
}
