//! Removes files that nothing refers to.

use std::time::Duration;

use serde::Serialize;

use super::branches::with_branches;
use super::needs::{NeededFiles, Reach};
use super::remove;
use crate::collections::Arrange;
use crate::error::Result;
use crate::history::{Branch, Root, RootKind, branch_names};
use crate::io::compiled_once;
use crate::io::{Entry, Io, Phase, try_join};
use crate::note::{Note, NoteCode, messages_of};
use crate::spec::blob::PACK_SUFFIX;
use crate::spec::paths::{self, CHANGELOG_FOLDER, MAIN_BRANCH, SHARED_FOLDERS, SNAPSHOT_FOLDER};
use crate::spec::snapshot::Snapshot;
use crate::table::TableSchema;
use crate::table::layout::is_bucket_folder;
use crate::table::load::latest_schema;

/// A younger orphan may be a file that a running writer has yet to commit.
pub(crate) const ORPHAN_AGE: Duration = Duration::from_secs(86_400);
/// A younger temporary snapshot may still be published. This is longer than a commit waits for such a file, since the
/// store's clock may be behind.
const PUBLISHING_MILLIS: i64 = 60_000;

/// Which orphans to remove.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct CleanOptions {
    /// Spares younger files. Nothing else protects those that a writer has yet to commit. The default is a day.
    #[serde(rename = "olderThanMillis", deserialize_with = "super::age_in_millis")]
    #[cfg_attr(test, ts(rename = "olderThanMillis", as = "Option<u64>"))]
    pub(crate) older_than: Option<Duration>,
    /// Only reports what would be removed.
    pub(crate) dry_run: bool,
}

impl CleanOptions {
    /// Spares younger files. Nothing else protects those that a writer has yet to commit. The default is a day.
    pub fn older_than(self, age: Duration) -> Self {
        Self { older_than: Some(age), ..self }
    }

    /// Only reports what would be removed.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

/// The orphans that were removed or, in a dry run, would be.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CleanResult {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// How many there were.
    pub files: u64,
    /// The size of those files.
    pub bytes: u64,
    /// Their paths, relative to the table.
    pub paths: Vec<String>,
    /// Why no more was removed.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

#[compiled_once(?Send)]
pub(crate) async fn clean(io: &Io, options: CleanOptions) -> Result<CleanResult> {
    let io = &io.on_branch(MAIN_BRANCH)?;
    let age = i64::try_from(options.older_than.unwrap_or(ORPHAN_AGE).as_millis()).unwrap_or(i64::MAX);
    let cutoff = io.now_millis().saturating_sub(age);
    // Listed first, so that whatever is committed meanwhile is seen to be needed.
    let mut files = candidates(io, &latest_schema(io).await?).await?;
    let is_pending = |file: &mut Entry| is_being_published(file, io.now_millis());
    let pending = pending_snapshots(io, &files.extract_if(.., is_pending).collect::<Vec<_>>()).await?;
    let (branches, needed) = with_branches(io, options.dry_run, async |branches: &[Branch]| {
        let mut needs = NeededFiles::default();
        for branch in branches {
            needs.add(branch, &branch.roots.iter().collect::<Vec<_>>(), Reach::Named).await?;
        }
        needs.add(&branches[0], &pending.iter().collect::<Vec<_>>(), Reach::Named).await?;
        Ok(needs.names())
    })
    .await?;
    files.retain(|file| {
        let name = paths::file_name(&file.name);
        let checksummed = name.strip_prefix('.').and_then(|rest| rest.strip_suffix(".crc"));
        // Packs of blobs are named only inside other files.
        !needed.contains(checksummed.unwrap_or(name)) && !name.ends_with(PACK_SUFFIX)
    });
    let mut notes = Vec::new();
    let mut spare = |why: &str, is_spared: &dyn Fn(&Entry) -> bool| {
        let count = files.extract_if(.., |file| is_spared(file)).count();
        notes.extend(
            (count > 0)
                .then(|| Note::new(NoteCode::OrphansKept, format!("Kept {count} that nothing refers to: {why}."))),
        );
    };
    let has_snapshots = !branches[0].snapshot_ids.is_empty();
    spare("the table has no snapshot, so they may be all that is left of it", &|_| !has_snapshots);
    spare("the store does not tell their age", &|file| file.modified_millis.is_none());
    spare("a running writer may yet commit them", &|file| file.modified_millis > Some(cutoff));
    let unsized_files = files.iter().filter(|file| file.bytes.is_none());
    let asked = try_join(unsized_files.map(|file| io.size(&file.name))).await?;
    let bytes = files.iter().map(|file| file.bytes).chain(asked).flatten().sum();
    let mut paths: Vec<String> = files.into_iter().map(|file| file.name).collect();
    paths.arrange_by(Ord::cmp);
    if !options.dry_run {
        io.begin(Phase::Remove, paths.len() as u64);
        remove(io, &paths).await?;
    }
    Ok(CleanResult {
        dry_run: options.dry_run,
        files: paths.len() as u64,
        bytes,
        paths,
        notes: messages_of(&notes),
        note_details: notes,
    })
}

/// Whether it is the temporary file of a snapshot or hint, and too young for its writer to be taken for dead.
fn is_being_published(file: &Entry, now_millis: i64) -> bool {
    let is_temporary = file.name.ends_with(".tmp") && file.name.rsplit('/').nth(1) == Some(SNAPSHOT_FOLDER);
    is_temporary && file.modified_millis.is_some_and(|written| written > now_millis - PUBLISHING_MILLIS)
}

/// The snapshots among these temporary files. One that has gone since has been published, or has lost its race.
async fn pending_snapshots(io: &Io, files: &[Entry]) -> Result<Vec<Root>> {
    let reads = files.iter().map(|file| async {
        let snapshot = io.try_get(&file.name).await?.and_then(|bytes| Snapshot::parse(&bytes).ok());
        Ok(snapshot.map(|snapshot| Root {
            kind: RootKind::Stray,
            path: file.name.clone(),
            snapshot,
            may_be_forked: false,
        }))
    });
    Ok(try_join(reads).await?.into_iter().flatten().collect())
}

/// The files in the folders of data, manifests, indexes and statistics. `top` is what the table's own folder holds.
/// Their names are whole paths.
pub(crate) async fn shared_files(io: &Io, schema: &TableSchema, top: &[Entry]) -> Result<Vec<Entry>> {
    let data_folder = schema.config().paths.data_folder.as_ref()?.trim_end_matches('/');
    let mut entries = if data_folder.is_empty() { top.to_vec() } else { entries_in(io, &[data_folder.into()]).await? };
    for depth in (0..=schema.partition_keys.len()).rev() {
        let is_data = |name: &str| if depth == 0 { is_bucket_folder(name) } else { name.contains('=') };
        let inner = entries.into_iter().filter(|entry| entry.is_directory).map(|entry| entry.name);
        let mut folders: Vec<String> = inner.filter(|path| is_data(paths::file_name(path))).collect();
        let shared =
            top.iter().map(|entry| &entry.name).filter(|name| depth == 0 && SHARED_FOLDERS.contains(&&***name));
        folders.extend(shared.cloned());
        entries = entries_in(io, &folders).await?;
    }
    Ok(entries)
}

/// The files in the folders that Paimon owns, but for snapshots and hints.
async fn candidates(io: &Io, schema: &TableSchema) -> Result<Vec<Entry>> {
    let mut files = shared_files(io, schema, &io.list("").await?).await?;
    for name in branch_names(io).await?.iter().map(String::as_str).chain([MAIN_BRANCH]) {
        let branch = io.on_branch(name)?;
        let folders = [SNAPSHOT_FOLDER, CHANGELOG_FOLDER].map(|folder| branch.locate(folder));
        let is_leftover =
            |entry: &Entry| entry.name.ends_with(".tmp") || !paths::is_version_or_hint(paths::file_name(&entry.name));
        files.extend(entries_in(io, &folders).await?.into_iter().filter(is_leftover));
    }
    files.retain(|entry| !entry.is_directory);
    Ok(files)
}

async fn entries_in(io: &Io, folders: &[String]) -> Result<Vec<Entry>> {
    let listings = try_join(folders.iter().map(|folder| async move {
        let within = |entry: Entry| Entry { name: paths::join(folder, &entry.name), ..entry };
        Ok(io.list(folder).await?.into_iter().map(within).collect::<Vec<_>>())
    }));
    Ok(listings.await?.concat())
}
