//! Drops whole partitions, as one OVERWRITE snapshot.

use std::collections::BTreeMap;

use super::latest::settled_state;
use super::{Committer, Delta, Transaction};
use crate::collections::{Map, Set};
use crate::error::{ErrorKind, Result};
use crate::io::Io;
use crate::message::{Change, CommitMessage, Increment};
use crate::spec::binary_row::BinaryRow;
use crate::spec::manifest::FileIdentity;
use crate::table::TableState;
use crate::table::config::NOT_FIXED;

/// Drops those of the partitions that no commit has changed since `decided`, and gives them.
pub(crate) async fn drop_partitions<'a>(
    io: &Io,
    decided: &TableState,
    mut partitions: Vec<&'a BinaryRow>,
) -> Result<Vec<&'a BinaryRow>> {
    while !partitions.is_empty() {
        let messages = removals(decided, &partitions)?;
        let delta = Delta { messages: &messages, change: Change::Append };
        let mut committer = Committer::new(io, decided, delta).intending(Transaction::DropPartitions);
        let conflict = match committer.commit().await {
            Ok(_) => break,
            Err(cause) if cause.kind() == ErrorKind::Conflict && !committer.needs_files() => cause,
            Err(cause) => return Err(cause),
        };
        let latest = settled_state(io).await?;
        let changed = changed_partitions(decided, &latest);
        if partitions.extract_if(.., |partition| changed.contains(partition)).count() == 0 {
            return Err(conflict);
        }
    }
    Ok(partitions)
}

/// The partitions of `then` whose data files or index files are other ones `now`.
pub(super) fn changed_partitions<'a>(then: &'a TableState, now: &TableState) -> Set<&'a BinaryRow> {
    let (contents_now, changed) = (contents(now), contents(then).into_iter());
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

/// A deletion repeats the number of buckets that its file was written for, so a bucket may need several messages.
fn removals(table: &TableState, partitions: &[&BinaryRow]) -> Result<Vec<CommitMessage>> {
    let dropped: Set<&BinaryRow> = partitions.iter().copied().collect();
    let mut increments = BTreeMap::<_, Increment>::new();
    for bucket in table.buckets.iter().filter(|bucket| dropped.contains(&bucket.partition)) {
        for file in &bucket.files {
            let increment = increments.entry((&bucket.partition, bucket.number, file.total_buckets)).or_default();
            increment.removed.push(file.meta.clone());
        }
    }
    for index in table.indexes.iter().filter(|index| dropped.contains(&index.partition)) {
        increments
            .entry((&index.partition, index.bucket, NOT_FIXED))
            .or_default()
            .removed_indexes
            .push(index.file.clone());
    }
    let message = |((partition, bucket, total), data_increment): ((&BinaryRow, _, _), _)| {
        Ok(CommitMessage { data_increment, ..CommitMessage::new(table, partition.clone(), bucket, total)? })
    };
    increments.into_iter().map(message).collect()
}
