//! Runs a task in parts, each a range of keys, and joins what they made into the task's one message.

use super::{Compaction, RunOptions, abandoned, explained};
use crate::error::Result;
use crate::execute::{Executor, message_of};
use crate::io::Io;
use crate::kinds::keyed::execute::split::{Part, files_in};
use crate::message::CommitMessage;
use crate::plan::check;

impl Compaction {
    /// For each task, into how many parts it may be split.
    pub(crate) fn most_parts(&self, io: &Io, options: RunOptions) -> Result<Vec<usize>> {
        let executor = Executor::new(io, &self.table, options.execution.or(self.plan.execution))?;
        check(&self.plan, &self.table)?.iter().map(|task| executor.most_parts(task)).collect()
    }

    /// The parts of each task, given their numbers. A task of one part gets none.
    pub(crate) async fn split(&self, io: &Io, options: RunOptions, counts: &[usize]) -> Result<Vec<Vec<Part>>> {
        let (tasks, executor) = self.prepare(io, options).await?;
        let mut all = Vec::new();
        for (task, &count) in tasks.iter().zip(counts) {
            match if count > 1 { executor.split(task, count).await } else { Ok(Vec::new()) } {
                Ok(parts) => all.push(parts),
                Err(cause) => return Err(explained(io, &self.table, &tasks, cause).await),
            }
        }
        Ok(all)
    }

    /// As [`execute`](Self::execute), with only a part of the first task. That one's message adds files and removes
    /// none, so that by itself it can lose no rows.
    pub(crate) async fn execute_part(&self, io: &Io, options: RunOptions, part: &Part) -> Result<Vec<CommitMessage>> {
        let (tasks, executor) = self.prepare(io, options).await?;
        let Some((first, others)) = tasks.split_first() else { return Ok(Vec::new()) };
        let files = files_in(first, part);
        let narrowed = [&[first.narrowed_to(&files)], others].concat();
        match executor.execute(&narrowed, options.verify, Default::default()).await {
            Ok((mut messages, _)) => {
                messages[0].compact_increment.removed.clear();
                Ok(messages)
            }
            Err(cause) => Err(abandoned(&executor, &tasks, cause).await),
        }
    }

    /// Puts one message for each task that was split in place of its parts', which must be in the order of their keys.
    pub(crate) fn join_parts(&self, counts: &[usize], messages: &[CommitMessage]) -> Result<Vec<CommitMessage>> {
        let mut messages = messages.to_vec();
        for (task, _) in check(&self.plan, &self.table)?.iter().zip(counts).filter(|(_, count)| **count > 1) {
            let is_part = |message: &mut CommitMessage| {
                message.partition == task.bucket.partition && message.bucket == task.bucket.number
            };
            let written = messages.extract_if(.., is_part).flat_map(|part| part.compact_increment.added).collect();
            messages.push(message_of(&self.table, task, written)?);
        }
        Ok(messages)
    }
}
