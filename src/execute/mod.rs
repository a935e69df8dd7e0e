//! Runs a plan's tasks. It writes new data files and commits nothing.

#[cfg(test)]
mod tests;
mod verify;

use std::cell::RefCell;

use crate::datafile::{Destination, MemoryBudget, RollingWriter, WriteSettings};
use crate::error::Result;
use crate::format::manifest::{DataFileMeta, SOURCE_COMPACT};
use crate::io::{Io, Phase};
use crate::message::{CommitMessage, CompactIncrement, DataIncrement};
use crate::plan::CheckedTask;
use crate::read::BucketReader;
use crate::table::append_order::{number_within, sequence_range};
use crate::table::{LiveFile, TableState};

pub(crate) struct Executor<'a> {
    pub(crate) io: &'a Io,
    pub(crate) table: &'a TableState,
    pub(crate) memory: MemoryBudget,
    /// The path of every file that was begun, finished or not.
    pub(crate) begun: RefCell<Vec<String>>,
}

/// One group of files, and what replaces it.
struct Rewrite<'a> {
    task: &'a CheckedTask<'a>,
    old: &'a [&'a LiveFile],
    new: Vec<DataFileMeta>,
}

impl Executor<'_> {
    /// One message for each task.
    pub(crate) async fn execute(&self, tasks: &[CheckedTask<'_>], verify: bool) -> Result<Vec<CommitMessage>> {
        let settings = tasks.iter().map(|task| WriteSettings::new(&self.table.schema, task.output_level, &self.memory));
        let settings: Vec<WriteSettings> = settings.collect::<Result<_>>()?;
        let inputs = tasks.iter().flat_map(|task| task.rewrites.iter().flatten());
        self.io.begin(Phase::Rewrite, inputs.map(|file| file.meta.row_count).sum());
        let (mut messages, mut rewrites) = (Vec::new(), Vec::new());
        for (task, settings) in tasks.iter().zip(&settings) {
            let mut message = removal_of(self.table, task);
            let after = &mut message.compact_increment.compact_after;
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
            BucketReader::new(self.io, &self.memory, self.table, task.bucket, files.to_vec(), task.keeps_deletes())?;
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
pub(crate) fn removal_of(table: &TableState, task: &CheckedTask) -> CommitMessage {
    let inputs = task.rewrites.iter().flatten().chain(&task.moves);
    CommitMessage {
        partition: task.bucket.partition.clone(),
        bucket: task.bucket.number,
        total_buckets: task.total_buckets,
        check_from_snapshot: table.snapshot_id(),
        schema_id: Some(table.schema.id),
        data_increment: DataIncrement::default(),
        compact_increment: CompactIncrement {
            compact_before: inputs.map(|file| file.meta.clone()).collect(),
            compact_after: Vec::new(),
        },
    }
}
