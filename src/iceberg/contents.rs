//! Works out which manifests show a table's files, keeping those that are still right.

use super::manifest::{self, Entry};
use super::manifest_list::{self, Listed};
use crate::collections::Map;
use crate::error::{Result, ensure};
use crate::io::{Io, compiled_once, try_join};
use crate::spec::external::is_address;
use crate::spec::paths::file_name;
use crate::table::TableState;
use crate::table::config::iceberg::IcebergOptions;

const ENTRIES_PER_MANIFEST: usize = 10_000;

/// A manifest, with the key of each live entry and the snapshot that first published it.
pub(super) type Stored = (Listed, Vec<(String, i64)>);

pub(super) struct Contents<'a> {
    kept: Vec<Listed>,
    /// All that is published, each with whether a kept manifest holds it.
    entries: Vec<(Entry<'a>, bool)>,
    pub(super) has_added: bool,
    pub(super) has_removed: bool,
}

pub(super) async fn read_list(folder: &Io, address: &str) -> Result<Vec<Listed>> {
    let name = file_name(address);
    manifest_list::read(&folder.get(name).await?).map_err(|cause| cause.in_file(name))
}

#[compiled_once(?Send)]
pub(super) async fn read_manifests(folder: &Io, list_address: &str) -> Result<Vec<Stored>> {
    let reads = read_list(folder, list_address).await?.into_iter().map(|listed| async {
        let name = file_name(&listed.path);
        let live = manifest::read_live(&folder.get(name).await?).map_err(|cause| cause.in_file(name))?;
        Ok((listed, live))
    });
    try_join(reads).await
}

impl<'a> Contents<'a> {
    /// `location` is the table's address.
    pub(super) fn of(
        table: &'a TableState,
        location: &str,
        options: IcebergOptions,
        stored: Vec<Stored>,
    ) -> Result<Self> {
        let mut candidates = candidates(table, location, options)?;
        let mut unclaimed: Map<String, usize> =
            candidates.iter().enumerate().map(|(at, (entry, _))| (entry.key(), at)).collect();
        let is_small = |live: &Vec<_>| live.len() < ENTRIES_PER_MANIFEST / 2;
        let merges = stored.iter().filter(|(_, live)| is_small(live)).count() >= options.most_manifests;
        let mut kept = Vec::new();
        let mut has_removed = false;
        let mut is_held = vec![None; candidates.len()];
        for (listed, live) in stored {
            let places = Vec::from_iter(live.iter().filter_map(|(key, since)| Some((unclaimed.remove(key)?, *since))));
            let is_kept = places.len() == live.len() && !live.is_empty() && !(merges && is_small(&live));
            has_removed |= places.len() < live.len();
            kept.extend(is_kept.then_some(listed));
            for (place, since) in places {
                (candidates[place].0.since, is_held[place]) = (since, Some(is_kept));
            }
        }
        // Java's first metadata also shows lower files that need no merge. They stay for as long as they are live.
        let shown = candidates.into_iter().zip(is_held).filter(|((_, is_due), held)| *is_due || held.is_some());
        let mut entries = Vec::new();
        let mut has_added = false;
        for ((entry, _), held) in shown {
            has_added |= held.is_none();
            entries.push((entry, held == Some(true)));
        }
        Ok(Self { kept, entries, has_added, has_removed })
    }

    /// The counts of a snapshot's summary, which Java adds to.
    pub(super) fn totals(&self) -> [(&'static str, u64); 6] {
        let mut data = [0; 2];
        let mut vectors = [0; 2];
        let mut bytes = 0;
        for (entry, _) in &self.entries {
            let sums = if entry.vector.is_some() { &mut vectors } else { &mut data };
            *sums = [sums[0] + 1, sums[1] + entry.records()];
            bytes += if entry.vector.is_some() { 0 } else { entry.file.meta.file_size };
        }
        [
            ("total-data-files", data[0]),
            ("total-records", data[1]),
            ("total-files-size", bytes),
            ("total-delete-files", vectors[0]),
            ("total-position-deletes", vectors[1]),
            ("total-equality-deletes", 0),
        ]
    }

    /// The names and bytes of the new manifests, and last of their list. `folder` is the address of where they go.
    pub(super) fn files(
        &self,
        io: &Io,
        table: &TableState,
        folder: &str,
        options: IcebergOptions,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let uuid = io.uuid();
        let snapshot = table.snapshot_id().unwrap_or(0);
        let marker = (u128::from(io.random()) << 64 | u128::from(io.random())).to_le_bytes();
        let mut list = self.kept.clone();
        let mut files = Vec::new();
        for holds_vectors in [false, true] {
            let new =
                self.entries.iter().filter(|(entry, is_held)| !is_held && entry.vector.is_some() == holds_vectors);
            for entries in Vec::from_iter(new.map(|(entry, _)| entry)).chunks(ENTRIES_PER_MANIFEST) {
                let name = format!("{uuid}-m{}.avro", files.len() + 1);
                let (bytes, listed) = manifest::write(table, snapshot, entries, options, marker)?;
                list.push(Listed { path: format!("{folder}{name}"), ..listed });
                files.push((name, bytes));
            }
        }
        files.push((format!("snap-1-{uuid}.avro"), manifest_list::write(&list, options, marker)?));
        Ok(files)
    }
}

/// Every live file and vector, with whether it must be published. Iceberg cannot merge records, so with a primary key
/// those are the files that need no merge.
fn candidates<'a>(table: &'a TableState, location: &str, options: IcebergOptions) -> Result<Vec<(Entry<'a>, bool)>> {
    let least_level = match table.has_primary_key() {
        false => 0,
        true if options.publishes_vectors => 1,
        true => table.config().compaction.top_level.get()?,
    };
    let address_of = |path: String| if is_address(&path) { path } else { format!("{location}/{path}") };
    let since = table.snapshot_id().unwrap_or(0);
    let mut candidates = Vec::new();
    for bucket in &table.buckets {
        for file in &bucket.files {
            let entry = |vector| {
                (
                    Entry { bucket, file, data_address: address_of(bucket.path_of(&file.meta)), vector, since },
                    file.meta.level >= least_level,
                )
            };
            candidates.push(entry(None));
            if let Some(place) = file.vector.as_ref().filter(|_| options.publishes_vectors) {
                ensure!(
                    place.range.cardinality.is_some(),
                    Unsupported,
                    "Iceberg needs the size of the vectors in {}",
                    place.index_file
                );
                let path = place
                    .external_path
                    .clone()
                    .unwrap_or_else(|| table.index_path(&bucket.directory, &place.index_file));
                candidates.push(entry(Some((&place.range, address_of(path), place.index_file_size))));
            }
        }
    }
    Ok(candidates)
}
