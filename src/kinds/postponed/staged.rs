//! Holds together the messages of a task that assigned postponed rows. Committing only some would lose or repeat rows.

use crate::collections::{Map, Set};
use crate::commit::Delta;
use crate::error::{Result, ensure};
use crate::message::CommitMessage;
use crate::spec::binary_row::BinaryRow;
use crate::spec::manifest::DataFileMeta;
use crate::table::config::POSTPONE_BUCKET;
use crate::table::{Bucket, LiveFile, TableState};

/// Gives the partitions that such tasks are for.
pub(crate) fn ensure_complete<'a>(planned: &TableState, delta: Delta<'a>) -> Result<Set<&'a BinaryRow>> {
    let mut by_partition: Map<&BinaryRow, Vec<&CommitMessage>> = Map::default();
    delta.parts().for_each(|(message, _)| by_partition.entry(&message.partition).or_default().push(message));
    by_partition.retain(|_, messages| {
        messages.iter().any(|message| message.together.is_some() || message.bucket == POSTPONE_BUCKET)
    });
    let buckets = planned.buckets_by_id();
    for (partition, messages) in &by_partition {
        let by_bucket: Map<i32, &CommitMessage> = messages.iter().map(|message| (message.bucket, *message)).collect();
        let count = Some(by_bucket.len() as u64).filter(|_| by_bucket.len() == messages.len());
        let removal = by_bucket
            .get(&POSTPONE_BUCKET)
            .filter(|_| count.is_some() && messages.iter().all(|one| one.together == count));
        let removed = removal.map_or(&[][..], |message| &message.compact_increment.removed);
        let may_replay = |bucket: &&Bucket| {
            let by_name: Map<_, _> = bucket.files.iter().map(|file| (&file.meta.file_name, file)).collect();
            let find = |meta: &DataFileMeta| by_name.get(&meta.file_name).copied().filter(|file| file.meta == *meta);
            let live: Vec<&LiveFile> = removed.iter().filter_map(find).collect();
            live.len() == removed.len() && bucket.may_replay(&live)
        };
        ensure!(
            !removed.is_empty() && buckets.get(&(*partition, POSTPONE_BUCKET)).is_some_and(may_replay),
            InvalidInput,
            "all the messages of the task for {} must be committed together, as it gave them",
            planned.directory_of(partition, POSTPONE_BUCKET)?
        );
    }
    Ok(by_partition.into_keys().collect())
}
