//! Runs a plan's tasks. It writes new data files and commits nothing.

mod ahead;
#[cfg(test)]
mod tests;
mod vectors;
pub(crate) mod verify;

use std::cell::RefCell;

use crate::datafile::{Destination, FileSizes, MemoryBudget, RollingWriter, WriteSettings};
use crate::error::{ErrorKind, Result};
use crate::io::compiled_once;
use crate::io::{Allowance, Io, Phase};
use crate::message::CommitMessage;
use crate::plan::{BucketTask, CheckedTask, ExecutionOptions, total_buckets};
use crate::read::{BucketReader, Deletes, Marks};
use crate::spec::manifest::DataFileMeta;
use crate::table::config::files::FileOptions;
use crate::table::config::{BucketKind, TableKind};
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
        let expiry = RecordExpiry::of(table)?;
        Ok(Self { io, table, options, memory: options.memory()?, expiry, begun: RefCell::default() })
    }

    /// The messages, and how many tasks they are of: fewer than all only if the allowance ran out.
    #[compiled_once(?Send)]
    pub(crate) async fn execute(
        &self,
        tasks: &[CheckedTask<'a>],
        verify: bool,
        allowance: Allowance,
    ) -> Result<(Vec<CommitMessage>, usize)> {
        if allowance == Allowance::default() {
            return Ok((self.execute_all(tasks, verify).await?, tasks.len()));
        }
        let mut messages = Vec::new();
        for (index, task) in tasks.chunks(1).enumerate() {
            let begun_before = self.begun.borrow().len();
            let outer = self.io.allow(allowance);
            let outcome = self.execute_all(task, verify).await;
            self.io.allow(outer);
            match outcome {
                Err(cause) if cause.kind() == ErrorKind::Aborted && self.io.has_used_up(allowance) => {
                    self.discard_since(begun_before).await;
                    return Ok((messages, index));
                }
                outcome => messages.extend(outcome?),
            }
        }
        Ok((messages, tasks.len()))
    }

    #[compiled_once(?Send)]
    async fn execute_all(&self, tasks: &[CheckedTask<'a>], verify: bool) -> Result<Vec<CommitMessage>> {
        let mut merging = Vec::new();
        let mut assigning = Vec::new();
        for task in tasks {
            match self.table.kind_of(task.bucket) {
                BucketKind::Keyed | BucketKind::Append | BucketKind::Evolution => merging.push(task.clone()),
                BucketKind::Postponed => assigning.push(task),
            }
        }
        let mut messages = self.merge_all(&merging, verify).await?;
        for task in assigning {
            messages.extend(self.assign(task, verify).await.map_err(|cause| cause.damage_in(&task.bucket.directory))?);
        }
        Ok(messages)
    }

    #[compiled_once(?Send)]
    pub(crate) async fn merge_all(&self, tasks: &[CheckedTask<'a>], verify: bool) -> Result<Vec<CommitMessage>> {
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        // Options that are of no use fail here, before any file is begun.
        let data_files = &self.table.config().data_files;
        tasks.iter().try_for_each(|task| self.settings(data_files, task, self.sizes()).map(drop))?;
        tasks.iter().try_for_each(|task| self.ensure_changed_keys_meet(task))?;
        self.io.begin(Phase::Rewrite, self.records_to_read(tasks));
        let mut messages = Vec::new();
        let mut outcomes = Vec::new();
        let overlap = self.read_ahead(tasks);
        for task in tasks {
            let outcome = self.with_room(task, async |task| self.run(task).await).await;
            let mut outcome = outcome.map_err(|cause| cause.damage_in(&task.bucket.directory))?;
            self.ensure_changed_keys_still_meet(task, &outcome.new.concat())?;
            let mut message = message_of(self.table, task, outcome.new.concat())?;
            let increment = &mut message.compact_increment;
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

    async fn run(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        match self.table.kind() {
            TableKind::Keyed => self.merge_runs(task).await,
            TableKind::Append => self.concatenate(task).await,
            TableKind::Evolution => self.join_columns(task).await,
        }
    }

    #[compiled_once(?Send)]
    pub(crate) async fn decode_into(
        &self,
        writer: &mut RollingWriter<'_>,
        task: &BucketTask<'a>,
        files: &[&'a LiveFile],
    ) -> Result<()> {
        let mut reader = self.reader(task, files)?;
        while let Some(records) = reader.next().await? {
            writer.write(&records).await?;
        }
        Ok(())
    }

    pub(crate) fn reader(&self, task: &BucketTask<'a>, files: &[&'a LiveFile]) -> Result<BucketReader<'a>> {
        let deletes = match self.table.kind() {
            TableKind::Keyed if task.keeps_deletes => Deletes::Kept,
            TableKind::Keyed | TableKind::Append => Deletes::Dropped,
            // A row's id follows from its place in the file.
            TableKind::Evolution => Deletes::Kept,
        };
        let mut reader = BucketReader::new(self.io, &self.memory, self.table, task.bucket, files.to_vec(), deletes)?;
        if let BucketReader::Merged(merged) = &mut reader {
            merged.require_rising_keys();
        }
        Ok(reader.expiring(self.expiry))
    }

    /// The sizes that the plan asks for.
    pub(crate) fn sizes(&self) -> FileSizes {
        let ExecutionOptions { target_file_bytes, target_file_rows, row_group_bytes, .. } = self.options;
        FileSizes { file_bytes: target_file_bytes, file_rows: target_file_rows, row_group_bytes }
    }

    pub(crate) fn settings(
        &self,
        options: &'a FileOptions,
        task: &BucketTask,
        sizes: FileSizes,
    ) -> Result<WriteSettings<'a>> {
        let settings = WriteSettings::new(&self.table.schema, options, task.output_level, &self.memory)?;
        Ok(settings.for_readers_of(self.table, task.inputs()).with_sizes(sizes))
    }

    pub(crate) fn destination(&self, task: &BucketTask<'a>, file_source: i32) -> Destination<'_> {
        Destination { directory: &task.bucket.directory, file_source, clock: &self.table.clock, begun: &self.begun }
    }

    fn records_to_read(&self, tasks: &[CheckedTask]) -> u64 {
        let files = tasks.iter().flat_map(|task| [task.rewrites.concat(), task.moves_to_read(self.table)].concat());
        files.map(|file| file.rows().end - file.rows().start).sum()
    }
}

/// The half of a task's message that is known before it runs.
pub(crate) fn removal_of(table: &TableState, task: &BucketTask) -> Result<CommitMessage> {
    let bucket = task.bucket;
    let mut message = CommitMessage::new(table, bucket.partition.clone(), bucket.number, total_buckets(bucket)?)?;
    message.compact_increment.removed = task.inputs().map(|file| file.meta.clone()).collect();
    Ok(message)
}

/// The same, with the files that the task moves and those that it has written.
pub(crate) fn message_of(table: &TableState, task: &BucketTask, written: Vec<DataFileMeta>) -> Result<CommitMessage> {
    let mut message = removal_of(table, task)?;
    let moved = task.moves.iter().map(|file| DataFileMeta { level: task.output_level, ..file.meta.clone() });
    message.compact_increment.added = moved.chain(written).collect();
    Ok(message)
}

/// The files that running a task made. One that only moves is live data.
pub(crate) fn new_paths(table: &TableState, message: &CommitMessage) -> Result<Vec<String>> {
    let directory = table.directory_of(&message.partition, message.bucket)?;
    let increment = &message.compact_increment;
    let files = increment.written().chain(&increment.changelog);
    let data = files.flat_map(|file| file.extra_paths_in(&directory).chain([file.path_in(&directory)]));
    let indexes = increment.added_indexes.iter().map(|index| table.path_of_index(&directory, index));
    Ok(data.chain(indexes).collect())
}
