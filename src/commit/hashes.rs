//! Two writers to dynamic buckets can put one key into two buckets, which Java does not notice.

use std::collections::BTreeSet;

use super::conflict::conflict;
use super::delta::Delta;
use crate::error::Result;
use crate::format::binary_row::BinaryRow;
use crate::format::index_manifest::HASH_INDEX;
use crate::io::Io;
use crate::message::{Change, CommitMessage};
use crate::table::TableState;
use crate::table::load::state_at;

/// The hash indexes of each partition that is written to must be those that its buckets were chosen by.
pub(super) async fn ensure_unchanged(io: &Io, latest: &TableState, delta: Delta<'_>) -> Result<()> {
    if delta.change != Change::Append || latest.is_append() {
        return Ok(());
    }
    let is_dynamic = |message: &&CommitMessage| !message.from_java && message.total_buckets == Some(-1);
    let messages: Vec<&CommitMessage> = delta.parts().map(|(message, _)| message).filter(is_dynamic).collect();
    let mut indexed = BTreeSet::new();
    if !messages.iter().all(|message| message.data_increment.added_indexes.is_empty() || indexed.insert(message.id())) {
        return conflict("the messages are of two writes that added keys to one dynamic bucket".into());
    }
    for snapshot in messages.iter().map(|message| message.check_from_snapshot).collect::<BTreeSet<_>>() {
        if snapshot == latest.snapshot_id() {
            continue;
        }
        let then = state_at(io, snapshot, latest.schema.id).await?;
        for message in messages.iter().filter(|message| message.check_from_snapshot == snapshot) {
            if hash_files(&then, &message.partition) != hash_files(latest, &message.partition) {
                let directory = latest.directory_of(&message.partition, message.bucket)?;
                return conflict(format!("another writer has changed the keys of the dynamic buckets at {directory}"));
            }
        }
    }
    Ok(())
}

fn hash_files<'a>(table: &'a TableState, partition: &BinaryRow) -> BTreeSet<&'a String> {
    let entries = table.indexes.iter().filter(|entry| entry.partition == *partition);
    entries.filter(|entry| entry.file.index_type == HASH_INDEX).map(|entry| &entry.file.file_name).collect()
}
