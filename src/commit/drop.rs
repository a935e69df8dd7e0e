//! Drops whole partitions, as one OVERWRITE snapshot.

use super::changes::changed_partitions;
use super::latest::settled_state;
use super::{Committer, Delta, Transaction};
use crate::collections::{Map, Set, in_key_order};
use crate::error::{ErrorKind, Result};
use crate::io::Io;
use crate::message::{Change, CommitMessage, Increment};
use crate::spec::binary_row::BinaryRow;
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

/// A deletion repeats the number of buckets that its file was written for, so a bucket may need several messages.
pub(crate) fn removals(table: &TableState, partitions: &[&BinaryRow]) -> Result<Vec<CommitMessage>> {
    let dropped: Set<&BinaryRow> = partitions.iter().copied().collect();
    let mut increments = Map::<_, Increment>::default();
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
    in_key_order(increments).map(message).collect()
}
