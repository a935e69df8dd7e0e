//! Runs a plan's tasks. It writes new data files and commits nothing.

#[cfg(test)]
mod tests;
mod verify;

use std::cell::RefCell;

use crate::datafile::{Destination, MemoryBudget, RollingWriter, WriteSettings};
use crate::error::{ErrorKind, Result};
use crate::format::manifest::{DataFileMeta, SOURCE_COMPACT};
use crate::io::{Io, Phase};
use crate::message::CommitMessage;
use crate::plan::{CheckedTask, ExecutionOptions, total_buckets};
use crate::read::BucketReader;
use crate::table::append_order::{number_within, sequence_range};
use crate::table::{LiveFile, TableState};

pub(crate) struct Executor<'a> {
    io: &'a Io,
    table: &'a TableState,
    options: ExecutionOptions,
    memory: MemoryBudget,
    /// The path of every file that was begun, finished or not.
    pub(crate) begun: RefCell<Vec<String>>,
}

/// One group of files, and what replaces it.
struct Rewrite<'a> {
    task: &'a CheckedTask<'a>,
    old: &'a [&'a LiveFile],
    new: Vec<DataFileMeta>,
}

impl<'a> Executor<'a> {
    pub(crate) fn new(io: &'a Io, table: &'a TableState, options: ExecutionOptions) -> Result<Self> {
        Ok(Self { io, table, options, memory: options.memory()?, begun: RefCell::default() })
    }

    /// The messages, and how many tasks they are of: fewer than all only if the requests ran out.
    pub(crate) async fn execute(
        &self,
        tasks: &[CheckedTask<'_>],
        verify: bool,
        most_requests: Option<u64>,
    ) -> Result<(Vec<CommitMessage>, usize)> {
        let Some(most) = most_requests else { return Ok((self.execute_all(tasks, verify).await?, tasks.len())) };
        let mut messages = Vec::new();
        for (index, task) in tasks.chunks(1).enumerate() {
            let begun_before = self.begun.borrow().len();
            self.io.limit_requests(Some(most));
            let outcome = self.execute_all(task, verify).await;
            self.io.limit_requests(None);
            match outcome {
                Err(cause) if cause.kind() == ErrorKind::Aborted && self.io.requests() > most => {
                    let unfinished = self.begun.borrow_mut().split_off(begun_before);
                    self.io.discard(&unfinished).await;
                    return Ok((messages, index));
                }
                outcome => messages.extend(outcome?),
            }
        }
        Ok((messages, tasks.len()))
    }

    async fn execute_all(&self, tasks: &[CheckedTask<'_>], verify: bool) -> Result<Vec<CommitMessage>> {
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        let ExecutionOptions { target_file_bytes, target_file_rows, row_group_bytes, .. } = self.options;
        let settings = tasks.iter().map(|task| {
            let settings = WriteSettings::new(&self.table.schema, task.output_level, &self.memory)?;
            Ok(settings.with_sizes(target_file_bytes, target_file_rows, row_group_bytes, &self.memory))
        });
        let settings: Vec<WriteSettings> = settings.collect::<Result<_>>()?;
        let inputs = tasks.iter().flat_map(|task| task.rewrites.iter().flatten());
        self.io.begin(Phase::Rewrite, inputs.map(|file| file.meta.row_count).sum());
        let (mut messages, mut rewrites) = (Vec::new(), Vec::new());
        for (task, settings) in tasks.iter().zip(&settings) {
            let mut message = removal_of(self.table, task)?;
            let after = &mut message.compact_increment.added;
            after.extend(task.moves.iter().map(|file| DataFileMeta { level: task.output_level, ..file.meta.clone() }));
            for old in &task.rewrites {
                let new = self.rewrite(task, old, settings).await?;
                after.extend_from_slice(&new);
                rewrites.push(Rewrite { task, old, new });
            }
            messages.push(message);
        }
        if verify {
            self.verify(&rewrites).await?;
        }
        Ok(messages)
    }

    async fn rewrite(
        &self,
        task: &CheckedTask<'_>,
        files: &[&LiveFile],
        settings: &WriteSettings<'_>,
    ) -> Result<Vec<DataFileMeta>> {
        let mut reader =
            BucketReader::new(self.io, &self.memory, self.table, task.bucket, files.to_vec(), task.keeps_deletes)?;
        let destination =
            Destination { directory: &task.bucket.directory, file_source: SOURCE_COMPACT, begun: &self.begun };
        let mut writer = RollingWriter::new(self.io, settings, destination);
        while let Some(records) = reader.next().await? {
            writer.write(&records).await?;
        }
        let mut new = writer.finish().await?;
        if self.table.is_append() && !self.table.options().tracks_rows() {
            number_within(sequence_range(files.iter().map(|file| &file.meta)), &mut new);
        }
        Ok(new)
    }
}

/// The half of a task's message that is known before it runs.
pub(crate) fn removal_of(table: &TableState, task: &CheckedTask) -> Result<CommitMessage> {
    let bucket = task.bucket;
    let mut message = CommitMessage::new(table, bucket.partition.clone(), bucket.number, total_buckets(bucket)?)?;
    message.schema_id = Some(table.schema.id);
    message.compact_increment.removed = task.inputs().map(|file| file.meta.clone()).collect();
    Ok(message)
}

/// The files that running a task made. One that only moves is live data.
pub(crate) fn new_paths(table: &TableState, message: &CommitMessage) -> Result<Vec<String>> {
    let (directory, increment) = (table.directory_of(&message.partition, message.bucket)?, &message.compact_increment);
    let files = increment.written().chain(&increment.changelog);
    let names = files.flat_map(|file| file.extra_files.iter().chain([&file.file_name]));
    let indexes = increment.added_indexes.iter().map(|index| table.index_path(&directory, &index.file_name));
    Ok(names.map(|name| format!("{directory}/{name}")).chain(indexes).collect())
}
