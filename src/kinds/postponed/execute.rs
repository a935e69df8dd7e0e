//! Replays postponed rows through an ordinary write, then compacts the buckets as if that had been committed.

use crate::collections::{Map, Set};
use crate::error::{Result, ensure};
use crate::execute::verify::digest;
use crate::execute::{Executor, new_paths, removal_of};
use crate::io::Phase;
use crate::io::out_of_line;
use crate::message::{CommitMessage, Increment};
use crate::plan::{BucketTask, CompactionPlanner, FullPlanner, check};
use crate::read::BucketReader;
use crate::spec::manifest::DataFileMeta;
use crate::table::config::BucketMode;
use crate::table::{LiveFile, TableState};
use crate::write::Replayed;
use crate::write::write_into;

impl<'a> Executor<'a> {
    /// One message removes the postponed files, and one is for each real bucket that changes.
    pub(crate) async fn assign(&self, task: &BucketTask<'a>, verify: bool) -> Result<Vec<CommitMessage>> {
        let mut state = self.table.narrowed_to(&task.bucket.partition);
        self.io.begin(Phase::Rewrite, records_to_replay(task));
        let mut messages = self.replay(task, &state).await?;
        if verify {
            self.verify_replay(task, &state, &messages).await?;
        }
        if task.output_level > 0 {
            add_files(&mut state, &messages)?;
            state.target_file_bytes = self.options.target_file_bytes;
            let tasks = check(&FullPlanner::new().plan(&state)?, &state)?;
            let merger = Executor::new(self.io, &state, self.options)?;
            let merged = merger.merge_all(&tasks, verify).await;
            self.begun.borrow_mut().extend(merger.begun.take());
            messages = self.joined(messages, merged?).await?;
        }
        messages.retain(|message| !message.compact_increment.is_empty());
        messages.push(removal_of(self.table, task)?);
        let together = Some(messages.len() as u64);
        Ok(messages.into_iter().map(|message| CommitMessage { together, ..message }).collect())
    }

    async fn replay(&self, task: &BucketTask<'a>, state: &TableState) -> Result<Vec<CommitMessage>> {
        let reader = BucketReader::unmerged(self.io, &self.memory, self.table, task.bucket, task.inputs().collect());
        let mut rows = Replayed::as_stored(&task.bucket.directory, reader);
        let buckets = BucketMode::Fixed(self.table.buckets_for(task.bucket)?);
        let mut messages =
            out_of_line(write_into(self.io, state, buckets, &self.memory, &self.begun, &mut rows)).await?;
        for message in &mut messages {
            message.compact_increment = std::mem::take(&mut message.data_increment);
        }
        Ok(messages)
    }

    /// A second replay must store the same records.
    async fn verify_replay(&self, task: &BucketTask<'a>, state: &TableState, first: &[CommitMessage]) -> Result<()> {
        let stored = first.iter().flat_map(|message| &message.compact_increment.added).map(|file| file.row_count);
        self.io.begin(Phase::Verify, records_to_replay(task) + 2 * stored.sum::<u64>());
        let second = self.replay(task, state).await?;
        let mut digests = [Vec::new(), Vec::new()];
        for (messages, digests) in [first, &second].into_iter().zip(&mut digests) {
            let mut assigned = self.table.narrowed_to(&task.bucket.partition);
            assigned.buckets.clear();
            add_files(&mut assigned, messages)?;
            for bucket in &assigned.buckets {
                let reader =
                    BucketReader::unmerged(self.io, &self.memory, &assigned, bucket, bucket.files.iter().collect());
                digests.push(digest(reader, true).await?.finish());
            }
        }
        let paths = second.iter().map(|message| new_paths(state, message));
        self.io.discard(&paths.collect::<Result<Vec<_>>>()?.concat()).await;
        ensure!(
            digests[0] == digests[1],
            Corrupt,
            "verification failed: placing {} twice gave different rows",
            task.bucket.directory
        );
        Ok(())
    }

    /// No snapshot will know the assigned files that the merge replaced, so they go at once.
    async fn joined(&self, assigned: Vec<CommitMessage>, mut merged: Vec<CommitMessage>) -> Result<Vec<CommitMessage>> {
        let mut assigned: Map<i32, CommitMessage> =
            assigned.into_iter().map(|message| (message.bucket, message)).collect();
        for message in &mut merged {
            let Some(mut first) = assigned.remove(&message.bucket) else { continue };
            let own = &mut first.compact_increment;
            let merge = &mut message.compact_increment;
            let was_assigned = names(&own.added);
            let stays = names(&merge.added);
            merge.removed.retain(|file| !was_assigned.contains(&file.file_name));
            merge.changelog.splice(..0, own.changelog.drain(..));
            own.added.retain(|file| !stays.contains(&file.file_name));
            self.io.discard(&new_paths(self.table, &first)?).await;
        }
        ensure!(assigned.is_empty(), Internal, "a bucket with assigned rows was not merged");
        Ok(merged)
    }
}

/// Reading and writing each count a record.
fn records_to_replay(task: &BucketTask) -> u64 {
    2 * task.inputs().map(|file| file.meta.row_count).sum::<u64>()
}

fn names(files: &[DataFileMeta]) -> Set<String> {
    files.iter().map(|file| file.file_name.clone()).collect()
}

fn add_files(state: &mut TableState, messages: &[CommitMessage]) -> Result<()> {
    let key = state.schema.fields_at(&state.schema.key_positions());
    for CommitMessage {
        partition, bucket: number, total_buckets, compact_increment: Increment { added, .. }, ..
    } in messages
    {
        let at = state.buckets.partition_point(|bucket| bucket.number < *number);
        if state.buckets.get(at).is_none_or(|bucket| bucket.number != *number) {
            let bucket = state.new_bucket(partition, *number)?;
            state.buckets.insert(at, bucket);
        }
        let files = &mut state.buckets[at].files;
        for meta in added {
            files.push(LiveFile::new(meta.clone(), total_buckets.unwrap_or_default(), files.len(), &key)?);
        }
    }
    Ok(())
}
