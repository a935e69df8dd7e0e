//! Two writers to dynamic buckets can put one key into two buckets, which Java does not notice.

use itertools::Itertools;

use crate::catalog::try_snapshot;
use crate::collections::Arranged;
use crate::collections::{Map, Set};
use crate::commit::ensure_only_compacted;
use crate::commit::{Delta, conflict};
use crate::error::Result;
use crate::io::Io;
use crate::message::{Change, CommitMessage};
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::{HASH_INDEX, IndexEntry};
use crate::table::TableState;
use crate::table::config::BucketMode;
use crate::table::config::NOT_FIXED;
use crate::table::load::load_indexes;

/// The hash indexes of each partition that is written to must be those that its buckets were chosen by.
pub(crate) async fn ensure_unchanged(io: &Io, latest: &TableState, delta: Delta<'_>) -> Result<()> {
    let mut messages = dynamic_messages(latest, delta);
    let mut indexed = Set::default();
    let has_index = |message: &CommitMessage| {
        message.data_increment.added_indexes.iter().any(|index| index.index_type == HASH_INDEX)
    };
    if !messages.iter().all(|message| !has_index(message) || indexed.insert(message.id())) {
        return conflict("the messages are of two writes that added keys to one dynamic bucket".into());
    }
    // Java's writers share a partition's buckets among them, so theirs are judged by their keys alone.
    messages.retain(|message| !message.from_java);
    if let (Some(first), Some(BucketMode::CrossPartition)) = (messages.first(), latest.config().buckets.ok()) {
        // Such a table has no index, and another write may have put one of these keys anywhere.
        if messages.iter().any(|message| message.together != Some(messages.len() as u64)) {
            return conflict("where keys may change partition, a commit takes all the messages of one write".into());
        }
        return ensure_only_compacted(io, first.check_from_snapshot, latest, &|_| true).await;
    }
    for snapshot in messages.iter().map(|message| message.check_from_snapshot).arranged().dedup().collect_vec() {
        if snapshot == latest.snapshot_id() {
            continue;
        }
        let then = indexes_at(io, snapshot).await?;
        let then = hash_files(&then);
        let now = hash_files(&latest.indexes);
        for message in messages.iter().filter(|message| message.check_from_snapshot == snapshot) {
            if then.get(&message.partition) != now.get(&message.partition) {
                let directory = latest.directory_of(&message.partition, message.bucket)?;
                return conflict(format!("another writer has changed the keys of the dynamic buckets at {directory}"));
            }
        }
    }
    Ok(())
}

/// Those that write to dynamic buckets.
pub(crate) fn dynamic_messages<'a>(latest: &TableState, delta: Delta<'a>) -> Vec<&'a CommitMessage> {
    let writes_keys = delta.change == Change::Append && latest.has_primary_key();
    delta
        .parts()
        .map(|(message, _)| message)
        .filter(|message| writes_keys && message.total_buckets == Some(NOT_FIXED))
        .collect()
}

async fn indexes_at(io: &Io, snapshot: Option<i64>) -> Result<Vec<IndexEntry>> {
    let Some(id) = snapshot else { return Ok(Vec::new()) };
    match try_snapshot(io, id).await? {
        Some(snapshot) => load_indexes(io, &snapshot).await,
        None => conflict(format!("snapshot {id}, which the write began from, has expired")).map(|()| Vec::new()),
    }
}

fn hash_files(indexes: &[IndexEntry]) -> Map<&BinaryRow, Set<&String>> {
    let mut by_partition: Map<_, Set<_>> = Map::default();
    for entry in indexes.iter().filter(|entry| entry.file.index_type == HASH_INDEX) {
        by_partition.entry(&entry.partition).or_default().insert(&entry.file.file_name);
    }
    by_partition
}
