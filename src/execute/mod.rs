//! Runs a plan's tasks. It writes new data files and commits nothing.

mod ahead;
#[cfg(test)]
mod tests;
mod vectors;
pub(crate) mod verify;

use std::cell::RefCell;

use crate::datafile::{Destination, MemoryBudget, RollingWriter, WriteSettings};
use crate::error::{ErrorKind, Result};
use crate::io::{Io, Phase};
use crate::kinds::append::order::{number_within, sequence_range};
use crate::kinds::evolution::row_ranges::{stored_schema, take_over_rows};
use crate::message::CommitMessage;
use crate::plan::{CheckedTask, ExecutionOptions, total_buckets};
use crate::read::{BucketReader, Marks};
use crate::spec::manifest::{DataFileMeta, SOURCE_COMPACT};
use crate::spec::schema::Schema;
use crate::table::record_expiry::RecordExpiry;
use crate::table::{LiveFile, TableState};

pub(crate) struct Executor<'a> {
    pub(crate) io: &'a Io,
    pub(crate) table: &'a TableState,
    pub(crate) options: ExecutionOptions,
    pub(crate) memory: MemoryBudget,
    pub(crate) expiry: Option<RecordExpiry>,
    /// The path of every file that was begun, finished or not.
    pub(crate) begun: RefCell<Vec<String>>,
}

/// What one task wrote.
#[derive(Default)]
pub(crate) struct Outcome {
    /// What replaces each of its groups.
    pub(crate) new: Vec<Vec<DataFileMeta>>,
    pub(crate) changelog: Vec<DataFileMeta>,
    pub(crate) marks: Marks,
}

impl<'a> Executor<'a> {
    pub(crate) fn new(io: &'a Io, table: &'a TableState, options: ExecutionOptions) -> Result<Self> {
        let expiry = RecordExpiry::of(&table.schema, table.now_millis)?;
        Ok(Self { io, table, options, memory: options.memory()?, expiry, begun: RefCell::default() })
    }

    /// The messages, and how many tasks they are of: fewer than all only if the requests ran out.
    pub(crate) async fn execute(
        &self,
        tasks: &[CheckedTask<'a>],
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
                Err(cause) if cause.kind() == ErrorKind::Aborted && self.io.requests() >= most => {
                    self.discard_since(begun_before).await;
                    return Ok((messages, index));
                }
                outcome => messages.extend(outcome?),
            }
        }
        Ok((messages, tasks.len()))
    }

    async fn execute_all(&self, tasks: &[CheckedTask<'a>], verify: bool) -> Result<Vec<CommitMessage>> {
        let (placing, merging): (Vec<_>, Vec<_>) = tasks.iter().cloned().partition(|task| task.bucket.is_postponed());
        let mut messages = self.merge_all(&merging, verify).await?;
        for task in &placing {
            messages.extend(self.place(task, verify).await?);
        }
        Ok(messages)
    }

    pub(crate) async fn merge_all(&self, tasks: &[CheckedTask<'a>], verify: bool) -> Result<Vec<CommitMessage>> {
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        // Options that are of no use fail here, before any file is begun.
        tasks.iter().try_for_each(|task| self.settings(&self.table.schema, task, false).map(drop))?;
        tasks.iter().try_for_each(|task| self.ensure_changed_keys_meet(task))?;
        self.io.begin(Phase::Rewrite, self.records_to_read(tasks));
        let (mut messages, mut outcomes) = (Vec::new(), Vec::new());
        let overlap = self.read_ahead(tasks);
        for task in tasks {
            let mut outcome = self.with_room(task, async |task| self.run(task).await).await?;
            self.ensure_changed_keys_still_meet(task, &outcome.new.concat())?;
            let mut message = removal_of(self.table, task)?;
            let increment = &mut message.compact_increment;
            let moved = task.moves.iter().map(|file| DataFileMeta { level: task.output_level, ..file.meta.clone() });
            increment.added = moved.chain(outcome.new.concat()).collect();
            increment.changelog = outcome.changelog.clone();
            self.update_vectors(task, &std::mem::take(&mut outcome.marks), increment).await?;
            messages.push(message);
            outcomes.push(outcome);
        }
        overlap.finish().await?;
        if verify {
            self.verify(tasks, &outcomes, &messages).await?;
        }
        Ok(messages)
    }

    async fn run(&self, task: &CheckedTask<'a>) -> Result<Outcome> {
        if task.minds_levels(self.table) {
            return self.run_with_changes(task).await;
        }
        let schema = stored_schema(self.table);
        let (settings, mut outcome) = (self.settings(&schema, task, false)?, Outcome::default());
        for files in &task.rewrites {
            outcome.new.push(self.rewrite(task, files, &settings).await?);
        }
        if self.table.joins_columns() {
            outcome.marks = self.joined_vectors(task, &outcome.new).await?;
        }
        Ok(outcome)
    }

    async fn rewrite(
        &self,
        task: &CheckedTask<'a>,
        files: &[&'a LiveFile],
        settings: &WriteSettings<'_>,
    ) -> Result<Vec<DataFileMeta>> {
        let mut reader = self.reader(task, files)?;
        let mut writer = RollingWriter::new(self.io, settings, self.destination(task, SOURCE_COMPACT));
        while let Some(records) = reader.next().await? {
            writer.write(&records).await?;
        }
        let mut new = writer.finish().await?;
        if self.table.joins_columns() {
            take_over_rows(files, &mut new)?;
        } else if self.table.is_append() && !self.table.options().tracks_rows() {
            number_within(sequence_range(files.iter().map(|file| &file.meta)), &mut new);
        }
        Ok(new)
    }

    fn reader(&self, task: &CheckedTask<'a>, files: &[&'a LiveFile]) -> Result<BucketReader<'a>> {
        let keeps_deletes = task.keeps_deletes || self.table.joins_columns();
        let mut reader =
            BucketReader::new(self.io, &self.memory, self.table, task.bucket, files.to_vec(), keeps_deletes)?;
        if let BucketReader::Merged(merged) = &mut reader {
            merged.require_rising_keys();
        }
        Ok(reader.expiring(self.expiry))
    }

    /// A writer that `shares` its memory with a second one gets half.
    pub(crate) fn settings<'s>(
        &self,
        schema: &'s Schema,
        task: &CheckedTask,
        shares: bool,
    ) -> Result<WriteSettings<'s>> {
        let ExecutionOptions { mut target_file_bytes, mut target_file_rows, mut row_group_bytes, .. } = self.options;
        if self.table.joins_columns() {
            // Cutting a range of rows in two would fail the updates that are under way for it.
            (target_file_bytes, target_file_rows) = (Some(u64::MAX), None);
        }
        if shares {
            let wanted = row_group_bytes.map_or_else(|| self.table.options().row_group_size(), Ok)?;
            row_group_bytes = Some(wanted.min(self.memory.row_group_bytes() as u64 / 2));
        }
        let settings =
            WriteSettings::new(schema, task.output_level, &self.memory)?.for_readers_of(self.table, task.inputs());
        Ok(settings.with_sizes(target_file_bytes, target_file_rows, row_group_bytes, &self.memory))
    }

    pub(crate) fn destination(&self, task: &CheckedTask<'a>, file_source: i32) -> Destination<'_> {
        Destination { directory: &task.bucket.directory, file_source, clock: &self.table.clock, begun: &self.begun }
    }

    fn records_to_read(&self, tasks: &[CheckedTask]) -> u64 {
        let files = tasks.iter().flat_map(|task| [task.rewrites.concat(), task.moves_to_read(self.table)].concat());
        files.map(|file| file.meta.row_count).sum()
    }
}

/// The half of a task's message that is known before it runs.
pub(crate) fn removal_of(table: &TableState, task: &CheckedTask) -> Result<CommitMessage> {
    let bucket = task.bucket;
    let mut message = CommitMessage::new(table, bucket.partition.clone(), bucket.number, total_buckets(bucket)?)?;
    message.compact_increment.removed = task.inputs().map(|file| file.meta.clone()).collect();
    Ok(message)
}

/// The files that running a task made. One that only moves is live data.
pub(crate) fn new_paths(table: &TableState, message: &CommitMessage) -> Result<Vec<String>> {
    let (directory, increment) = (table.directory_of(&message.partition, message.bucket)?, &message.compact_increment);
    let files = increment.written().chain(&increment.changelog);
    let data = files.flat_map(|file| file.extra_paths_in(&directory).chain([file.path_in(&directory)]));
    let indexes = increment.added_indexes.iter().map(|index| table.path_of_index(&directory, index));
    Ok(data.chain(indexes).collect())
}
