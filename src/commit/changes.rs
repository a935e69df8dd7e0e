//! Tells what other writers have done to a table's partitions since some work began.

use std::ops::RangeInclusive;

use super::conflict;
use super::delta::Delta;
use crate::catalog::try_snapshot;
use crate::collections::{Map, Set};
use crate::error::Result;
use crate::io::Io;
use crate::message::Change;
use crate::spec::binary_row::BinaryRow;
use crate::spec::manifest::FileIdentity;
use crate::spec::manifest::{DataFileMeta, FileKind};
use crate::spec::snapshot::OWN_USER;
use crate::spec::snapshot::Snapshot;
use crate::table::load::{load_delta, load_indexes};
use crate::table::state::TableState;

/// A conflict if a commit after `since`, other than a compaction, has touched a partition that `matters`.
pub(crate) async fn ensure_only_compacted(
    io: &Io,
    since: Option<i64>,
    latest: &TableState,
    matters: &dyn Fn(&BinaryRow) -> bool,
) -> Result<()> {
    let since = since.unwrap_or(0);
    let newest = latest.snapshot_id().unwrap_or(0);
    if since == newest {
        return Ok(());
    }
    let lost = || {
        conflict(format!("the snapshots since {since}, which the work began from, have expired or been rolled back"))
    };
    let first = if since == 0 { Some(Snapshot::default()) } else { try_snapshot(io, since).await? };
    let Some(mut previous) = first.filter(|_| since < newest) else { return lost() };
    for id in since + 1..=newest {
        let Some(snapshot) = try_snapshot(io, id).await? else { return lost() };
        if !snapshot.is_compaction() && touches(io, &previous, &snapshot, matters).await? {
            return conflict(format!("another writer has changed the rows concerned, in snapshot {id}"));
        }
        previous = snapshot;
    }
    Ok(())
}

async fn touches(
    io: &Io,
    previous: &Snapshot,
    snapshot: &Snapshot,
    matters: &dyn Fn(&BinaryRow) -> bool,
) -> Result<bool> {
    if load_delta(io, snapshot).await?.any(|entry| matters(&entry.partition)) {
        return Ok(true);
    }
    if previous.index_manifest == snapshot.index_manifest {
        return Ok(false);
    }
    let mut names = [Set::default(), Set::default()];
    for (names, snapshot) in names.iter_mut().zip([previous, snapshot]) {
        let indexes = load_indexes(io, snapshot).await?.into_iter();
        names.extend(indexes.filter(|entry| matters(&entry.partition)).map(|entry| entry.file.file_name));
    }
    Ok(names[0] != names[1])
}

/// A write numbers its records on from those that it saw. If a delete, an overwrite or a rollback has since brought in
/// records with such numbers, readers could take them for the later ones, and the write would be lost or, in an append
/// table, read too early.
pub(super) async fn ensure_not_outranked(io: &Io, latest: &TableState, delta: Delta<'_>) -> Result<()> {
    let has_order = latest.has_primary_key() || latest.config().compaction.keeps_append_order.ok() == Some(&true);
    if delta.change != Change::Append || !has_order {
        return Ok(());
    }
    let buckets = latest.buckets_by_id();
    let key = latest.schema.fields_at(&latest.schema.key_positions());
    let outranks = |other: &DataFileMeta, new: &DataFileMeta| {
        let is_in_order =
            |least: &BinaryRow, greatest: &BinaryRow| least.decode(&key).ok() <= greatest.decode(&key).ok();
        other.max_sequence_number >= new.min_sequence_number
            && is_in_order(&other.min_key, &new.max_key)
            && is_in_order(&new.min_key, &other.max_key)
    };
    let mut exposed = Map::<_, Vec<&DataFileMeta>>::default();
    let mut since = latest.snapshot_id();
    for (message, increment) in delta.parts().filter(|(message, _)| message.bucket >= 0) {
        // Java's older messages do not say what they began from.
        let start = message.check_from_snapshot.or((!message.from_java).then_some(0));
        let (Some(start), Some(bucket)) = (start, buckets.get(&message.id())) else { continue };
        for new in increment.added.iter().filter(|new| bucket.files.iter().any(|file| outranks(&file.meta, new))) {
            exposed.entry(message.id()).or_default().push(new);
            since = since.min(Some(start));
        }
    }
    for id in snapshots_after(since, latest) {
        let snapshot = try_snapshot(io, id).await?;
        let Some(edit) = snapshot.filter(is_edit) else {
            continue;
        };
        for entry in load_delta(io, &edit).await?.filter(|entry| entry.kind == FileKind::Add) {
            if exposed
                .get(&(&entry.partition, entry.bucket))
                .into_iter()
                .flatten()
                .any(|new| outranks(&entry.file, new))
            {
                return conflict(format!(
                    "snapshot {id} has deleted or replaced rows among these since they were written"
                ));
            }
        }
    }
    Ok(())
}

/// A change of rows carries on past commits that leave its files alone. It must not do so past one that has brought
/// back older rows, since those are not new, and it has not judged them.
pub(super) async fn ensure_none_restored(io: &Io, since: Option<i64>, latest: &TableState) -> Result<()> {
    for id in snapshots_after(since, latest) {
        if try_snapshot(io, id).await?.is_some_and(|snapshot| is_of_job(&snapshot, &["rollback", "repair"])) {
            return conflict(format!("snapshot {id} has brought back older rows"));
        }
    }
    Ok(())
}

/// `since` may come from a message, and so be any number.
fn snapshots_after(since: Option<i64>, latest: &TableState) -> RangeInclusive<i64> {
    since.unwrap_or(0).max(0).saturating_add(1)..=latest.snapshot_id().unwrap_or(0)
}

/// Whether the commit is of a job that adds records without numbering them on from the table's.
fn is_edit(snapshot: &Snapshot) -> bool {
    !snapshot.is_compaction() && is_of_job(snapshot, &["delete", "overwrite", "rollback", "repair"])
}

fn is_of_job(snapshot: &Snapshot, jobs: &[&str]) -> bool {
    matches!(snapshot.commit_user.split(':').collect::<Vec<_>>()[..], [OWN_USER, job, _] if jobs.contains(&job))
}

/// The partitions of `then` that have since lost a data file, or whose index files are other ones.
pub(super) fn shrunken_partitions<'a>(then: &'a TableState, now: &TableState) -> Set<&'a BinaryRow> {
    let contents_now = contents(now);
    let is_intact = |partition: &BinaryRow, (files, indexes): &Contents| {
        contents_now.get(partition).is_some_and(|now| files.is_subset(&now.0) && *indexes == now.1)
    };
    contents(then)
        .into_iter()
        .filter(|(partition, held)| !is_intact(partition, held))
        .map(|(partition, _)| partition)
        .collect()
}

/// The partitions of `then` whose data files or index files are other ones `now`.
pub(super) fn changed_partitions<'a>(then: &'a TableState, now: &TableState) -> Set<&'a BinaryRow> {
    let contents_now = contents(now);
    let changed = contents(then).into_iter();
    changed
        .filter(|(partition, held)| contents_now.get(partition) != Some(held))
        .map(|(partition, _)| partition)
        .collect()
}

type Contents<'a> = (Set<(i32, FileIdentity<'a>)>, Set<&'a String>);

fn contents(table: &TableState) -> Map<&BinaryRow, Contents<'_>> {
    let mut by_partition: Map<_, Contents> = Map::default();
    for bucket in &table.buckets {
        let files = bucket.files.iter().map(|file| (bucket.number, file.meta.identity()));
        by_partition.entry(&bucket.partition).or_default().0.extend(files);
    }
    for index in &table.indexes {
        by_partition.entry(&index.partition).or_default().1.insert(&index.file.file_name);
    }
    by_partition
}
