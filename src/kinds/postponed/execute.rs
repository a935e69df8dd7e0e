//! Replays postponed rows through an ordinary write, then compacts the buckets as if that had been committed.

use crate::collections::{Map, Set};
use crate::error::{Result, ensure};
use crate::execute::verify::digest;
use crate::execute::{Executor, new_paths, removal_of};
use crate::input::{Batch, Origin};
use crate::io::Phase;
use crate::message::{CommitMessage, Increment};
use crate::plan::{CheckedTask, CompactionPlanner, FullPlanner, check};
use crate::read::BucketReader;
use crate::spec::manifest::DataFileMeta;
use crate::table::{Bucket, LiveFile, TableState};
use crate::write::write_into;

impl<'a> Executor<'a> {
    /// One message removes the postponed files, and one is for each real bucket that changes.
    pub(crate) async fn place(&self, task: &CheckedTask<'a>, verify: bool) -> Result<Vec<CommitMessage>> {
        let mut fixed = self.table.with_fixed_buckets(task.bucket)?;
        let mut messages = self.replay(task, &fixed, Phase::Rewrite).await?;
        if verify {
            self.verify_replay(task, &fixed, &messages).await?;
        }
        if task.output_level > 0 {
            add_files(&mut fixed, task.bucket, &messages)?;
            fixed.target_file_bytes = self.options.target_file_bytes;
            let tasks = check(&FullPlanner::new().plan(&fixed)?, &fixed)?;
            let merger = Executor::new(self.io, &fixed, self.options)?;
            let merged = merger.merge_all(&tasks, verify).await;
            self.begun.borrow_mut().extend(merger.begun.take());
            messages = self.joined(messages, merged?).await?;
        }
        messages.retain(|message| !message.compact_increment.is_empty());
        let removal = removal_of(self.table, task)?;
        // The others were made under options that the table does not have.
        messages.iter_mut().for_each(|message| message.origin.clone_from(&removal.origin));
        messages.push(removal);
        let together = Some(messages.len() as u64);
        Ok(messages.into_iter().map(|message| CommitMessage { together, ..message }).collect())
    }

    async fn replay(&self, task: &CheckedTask<'a>, fixed: &TableState, phase: Phase) -> Result<Vec<CommitMessage>> {
        // Reading and writing each count a record.
        self.io.begin(phase, 2 * task.inputs().map(|file| file.meta.row_count).sum::<u64>());
        let mut reader =
            BucketReader::unmerged(self.io, &self.memory, self.table, task.bucket, task.inputs().collect());
        let origin = Origin { file: Some(task.bucket.directory.clone()), ..Origin::default() };
        let next = async |_: &[_]| Ok(reader.next().await?.map(|records| Batch { records, origin: origin.clone() }));
        let mut messages = write_into(self.io, fixed, &self.memory, &self.begun, next).await?;
        for message in &mut messages {
            message.compact_increment = std::mem::take(&mut message.data_increment);
            message.schema_id = Some(self.table.schema.id);
        }
        Ok(messages)
    }

    /// A second replay must store the same records.
    async fn verify_replay(&self, task: &CheckedTask<'a>, fixed: &TableState, first: &[CommitMessage]) -> Result<()> {
        let (second, mut digests) = (self.replay(task, fixed, Phase::Verify).await?, [Vec::new(), Vec::new()]);
        for (messages, digests) in [first, &second].into_iter().zip(&mut digests) {
            let mut placed = self.table.with_fixed_buckets(task.bucket)?;
            placed.buckets.clear();
            add_files(&mut placed, task.bucket, messages)?;
            for bucket in &placed.buckets {
                let reader =
                    BucketReader::unmerged(self.io, &self.memory, &placed, bucket, bucket.files.iter().collect());
                digests.push(digest(reader).await?.finish());
            }
        }
        let paths = second.iter().map(|message| new_paths(fixed, message));
        self.io.discard(&paths.collect::<Result<Vec<_>>>()?.concat()).await;
        ensure!(
            digests[0] == digests[1],
            Corrupt,
            "verification failed: placing {} twice gave different rows",
            task.bucket.directory
        );
        Ok(())
    }

    /// No snapshot will know the placed files that the merge replaced, so they go at once.
    async fn joined(&self, placed: Vec<CommitMessage>, mut merged: Vec<CommitMessage>) -> Result<Vec<CommitMessage>> {
        let mut placed: Map<i32, CommitMessage> = placed.into_iter().map(|message| (message.bucket, message)).collect();
        for message in &mut merged {
            let Some(mut first) = placed.remove(&message.bucket) else { continue };
            let (own, merge) = (&mut first.compact_increment, &mut message.compact_increment);
            let (was_placed, stays) = (names(&own.added), names(&merge.added));
            merge.removed.retain(|file| !was_placed.contains(&file.file_name));
            merge.changelog.splice(..0, own.changelog.drain(..));
            own.added.retain(|file| !stays.contains(&file.file_name));
            self.io.discard(&new_paths(self.table, &first)?).await;
        }
        ensure!(placed.is_empty(), Internal, "a bucket with placed rows was not merged");
        Ok(merged)
    }
}

fn names(files: &[DataFileMeta]) -> Set<String> {
    files.iter().map(|file| file.file_name.clone()).collect()
}

fn add_files(fixed: &mut TableState, postponed: &Bucket, messages: &[CommitMessage]) -> Result<()> {
    let (key, total) = (fixed.schema.fields_at(&fixed.schema.key_positions()), fixed.options().bucket_count()?);
    for CommitMessage { partition, bucket: number, compact_increment: Increment { added, .. }, .. } in messages {
        let at = fixed.buckets.partition_point(|bucket| bucket.number < *number);
        if fixed.buckets.get(at).is_none_or(|bucket| bucket.number != *number) {
            let (directory, partition_values) =
                (fixed.directory_of(partition, *number)?, postponed.partition_values.clone());
            let bucket = Bucket {
                partition: partition.clone(),
                partition_values,
                number: *number,
                directory,
                files: Vec::new(),
            };
            fixed.buckets.insert(at, bucket);
        }
        let files = &mut fixed.buckets[at].files;
        for meta in added {
            files.push(LiveFile::new(meta.clone(), total, files.len(), &key)?);
        }
    }
    Ok(())
}
