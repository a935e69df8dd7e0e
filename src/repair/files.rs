//! Mends a newest snapshot that has lost files: by going back to a whole one, or by doing without them.

use super::{Action, Damage, Repair};
use crate::catalog::Catalog;
use crate::collections::{Map, Set, in_key_order};
use crate::commit::Transaction;
use crate::edit::Editor;
use crate::error::{ErrorKind, Result, ensure};
use crate::history::Branch;
use crate::io::{Io, out_of_line};
use crate::kinds::dynamic::write::rebuilt_index;
use crate::kinds::evolution::row_ranges::row_ranges;
use crate::message::{CommitMessage, Increment};
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::{DELETION_VECTORS, HASH_INDEX, IndexEntry, IndexFileMeta};
use crate::spec::manifest::DataFileMeta;
use crate::spec::snapshot::Snapshot;
use crate::table::config::{NOT_FIXED, TableKind};
use crate::table::load::{Version, find, latest_schema, load, load_files};
use crate::table::state::{Bucket, LiveFile, TableState};
use crate::validate::Finding;

/// The newest snapshot without the files at these paths.
pub(super) struct Mending {
    snapshot: Option<Snapshot>,
    lost: Set<String>,
}

/// What doing without some files changes.
#[derive(Default)]
struct Changes<'a> {
    increments: Map<(&'a BinaryRow, i32, i32), Increment>,
    /// The hash indexes to make again.
    rebuilt: Vec<&'a IndexEntry>,
    data_files: u64,
    records: u64,
    /// The rows that lost deletion vectors had deleted.
    returning_rows: u64,
}

pub(super) async fn repairs(damage: &Damage<'_>, editor: &Editor<'_>) -> Result<Vec<Repair>> {
    let findings = damage.in_newest();
    let branch = damage.branch;
    let lost: Vec<&Finding> = findings.iter().copied().filter(|finding| finding.kind.is_loss()).collect();
    let is_spoilt = findings.iter().any(|finding| finding.kind.spoils_commit());
    if lost.is_empty() && !is_spoilt {
        let wrong: Vec<&Finding> = findings.into_iter().filter(|finding| finding.kind.spoils_summary()).collect();
        let text = "Commit a snapshot with the same files in new manifests.".into();
        return Ok(Vec::from_iter(
            (!wrong.is_empty()).then(|| Repair::lossless("manifests", text, &wrong, Action::RewriteManifests)),
        ));
    }
    let going_back = damage.validation.newest_whole_snapshot.map(|whole| {
        let later = || branch.current_snapshots().map(|root| &root.snapshot).filter(move |later| later.id > whole);
        let is_unbroken =
            later().map(|later| later.id).eq(whole + 1..=branch.snapshot_ids.last().copied().unwrap_or(0));
        let writes = || later().filter(|later| !later.is_compaction());
        let restore = |cost: &str| {
            Repair::lossless(
                "restore",
                format!("Go back to the files of snapshot {whole}. {cost}"),
                &findings,
                Action::Restore { id: whole, is_spoilt },
            )
        };
        if is_unbroken && writes().count() == 0 {
            return restore("Only compactions came after it.");
        }
        let records: Option<u64> = writes().map(|later| later.delta_record_count.map(i64::unsigned_abs)).sum();
        restore("The commits after it are undone.").losing(records.filter(|_| is_unbroken))
    });
    let Some(table) = readable_latest(editor.io).await?.filter(|_| !is_spoilt) else {
        return Ok(Vec::from_iter(going_back));
    };
    let mending =
        Mending { snapshot: table.snapshot.clone(), lost: lost.iter().map(|finding| finding.file.clone()).collect() };
    let Changes { data_files, records, returning_rows, .. } = mending.changes(&table)?;
    if data_files + returning_rows == 0 {
        let text = "Commit a snapshot that does without the lost indexes, statistics or changelogs.".into();
        return Ok(vec![Repair::lossless("derived-files", text, &lost, Action::Mend(mending.into()))]);
    }
    // After a compaction, the lost file holds far more than the commits since.
    let at_stake = records + returning_rows;
    if let Some(repair) = going_back.filter(|repair| {
        !repair.step.loses || returning_rows > 0 || repair.step.records_at_stake.is_some_and(|own| own < at_stake)
    }) {
        return Ok(vec![repair]);
    }
    let mut text = format!("Give up {data_files} lost data files, with {records} records.");
    if table.has_primary_key() {
        text += " Older versions of their keys may show again.";
    }
    if returning_rows > 0 {
        text += &format!(" {returning_rows} rows that lost deletion vectors had deleted come back.");
    }
    Ok(vec![Repair::lossless("lost-files", text, &lost, Action::Mend(mending.into())).losing(Some(at_stake))])
}

/// `None` if its manifests are damaged.
async fn readable_latest(io: &Io) -> Result<Option<TableState>> {
    match out_of_line(load(io, &Version::Latest)).await {
        Err(cause) if cause.kind() == ErrorKind::Corrupt => Ok(None),
        table => table.map(Some),
    }
}

pub(super) async fn restore(editor: &Editor<'_>, branch: &Branch, id: i64, is_spoilt: bool) -> Result<()> {
    let io = editor.io;
    let schema = latest_schema(io).await?;
    let snapshot = find(io, &Version::Snapshot(id)).await?.1;
    let target = out_of_line(load_files(io, schema, snapshot)).await?;
    let latest = match readable_latest(io).await?.filter(|_| !is_spoilt) {
        Some(latest) => latest,
        // What cannot be read or trusted is not built on, so every file comes back as a copy.
        None => TableState { snapshot: Catalog::of(io).latest_snapshot().await?, ..target.emptied() },
    };
    ensure!(
        latest.snapshot_id() == branch.snapshot_ids.last().copied(),
        Conflict,
        "another writer has committed meanwhile"
    );
    let restored = match editor.restore(&latest, &target).await {
        // Only what describes the rows was lost.
        Ok(edited) if !edited.committed => editor.publish(&latest, &[], Transaction::ReplaceAll).await.map(drop),
        restored => restored.map(drop),
    };
    editor.discard_from(0).await;
    restored
}

impl Mending {
    pub(super) async fn commit(&self, editor: &Editor<'_>) -> Result<()> {
        let committing = editor.attempt(async |table| {
            ensure!(table.snapshot == self.snapshot, Conflict, "another writer has committed meanwhile");
            let Changes { mut increments, rebuilt, .. } = self.changes(table)?;
            for IndexEntry { partition, bucket: number, .. } in rebuilt {
                let Some(bucket) =
                    table.buckets.iter().find(|bucket| (&bucket.partition, bucket.number) == (partition, *number))
                else {
                    continue;
                };
                let files =
                    bucket.files.iter().filter(|file| !self.lost.contains(&bucket.path_of(&file.meta))).collect();
                let index =
                    out_of_line(rebuilt_index(editor.io, &editor.memory, table, bucket, files, &editor.begun)).await?;
                increments.entry((partition, *number, NOT_FIXED)).or_default().added_indexes.push(index);
            }
            let mut messages = Vec::new();
            for ((partition, bucket, total), data_increment) in in_key_order(increments) {
                messages.push(CommitMessage {
                    data_increment,
                    ..CommitMessage::new(table, partition.clone(), bucket, total)?
                });
            }
            editor.publish(table, &messages, Transaction::ReplaceAll).await.map(|_| Some(()))
        });
        committing.await
    }

    fn changes<'a>(&self, table: &'a TableState) -> Result<Changes<'a>> {
        let mut changes = Changes::default();
        let mut gone = Set::default();
        for bucket in &table.buckets {
            let going = self.files_to_give_up(table, bucket)?;
            for file in &bucket.files {
                let meta = &file.meta;
                let place = (&bucket.partition, bucket.number, file.total_buckets);
                if going.contains(&meta.file_name) {
                    gone.insert(&meta.file_name);
                    changes.data_files += 1;
                    changes.records += meta.row_count;
                } else if meta.extra_paths_in(&bucket.directory).any(|path| self.lost.contains(&path)) {
                    changes
                        .increments
                        .entry(place)
                        .or_default()
                        .added
                        .push(DataFileMeta { extra_files: Vec::new(), ..meta.clone() });
                } else {
                    continue;
                }
                changes.increments.entry(place).or_default().removed.push(meta.clone());
            }
        }
        for entry @ IndexEntry { partition, bucket, file } in &table.indexes {
            let is_lost = self.lost.contains(&table.layout().index_path(entry)?);
            let kept: Vec<_> = file.ranges().iter().filter(|range| !gone.contains(&range.data_file)).cloned().collect();
            if !is_lost && kept.len() == file.ranges().len() {
                continue;
            }
            let increment = changes.increments.entry((partition, *bucket, NOT_FIXED)).or_default();
            increment.removed_indexes.push(file.clone());
            match &*file.index_type {
                HASH_INDEX => changes.rebuilt.push(entry),
                DELETION_VECTORS if is_lost => {
                    changes.returning_rows += kept.iter().map(|range| range.cardinality.unwrap_or(1)).sum::<u64>()
                }
                DELETION_VECTORS if !kept.is_empty() => {
                    increment.added_indexes.push(IndexFileMeta {
                        row_count: kept.len() as u64,
                        vectors: Some(kept),
                        ..file.clone()
                    });
                }
                _ => {}
            }
        }
        Ok(changes)
    }

    /// With data evolution, the later files of a range of rows are of no use without its first.
    fn files_to_give_up<'a>(&self, table: &TableState, bucket: &'a Bucket) -> Result<Set<&'a String>> {
        let is_lost = |file: &&LiveFile| self.lost.contains(&bucket.path_of(&file.meta));
        let mut files: Vec<&LiveFile> = bucket.files.iter().filter(is_lost).collect();
        if table.kind() == TableKind::Evolution {
            for range in row_ranges(&bucket.files)? {
                // Java reads a column's blobs or vectors only if their files cover the whole range.
                let lost = Vec::from_iter(
                    range.dedicated.iter().filter(|file| is_lost(file)).map(|file| &file.meta.write_cols),
                );
                files.extend(range.dedicated.iter().filter(|file| lost.contains(&&file.meta.write_cols)));
                if is_lost(&range.anchor()) {
                    files.extend(range.into_all_files());
                }
            }
        }
        Ok(files.into_iter().map(|file| &file.meta.file_name).collect())
    }
}
