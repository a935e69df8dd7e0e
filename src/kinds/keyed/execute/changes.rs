//! Merges a task's sorted runs. Where the table asks for it, that looks up older records and writes a changelog.

use crate::collections::Arrange;
use crate::datafile::RollingWriter;
use crate::error::Result;
use crate::execute::{Executor, Outcome};
use crate::plan::BucketTask;
use crate::read::{ChangeReader, Deeper, change_reader};
use crate::spec::manifest::{SOURCE_APPEND, SOURCE_COMPACT};
use crate::table::LiveFile;

/// Files that are read together: a group that is rewritten, or a file that moves.
pub(crate) struct Unit<'a> {
    files: Vec<&'a LiveFile>,
    /// Its place among the task's rewrites.
    pub(crate) rewrite: Option<usize>,
}

impl<'a> Executor<'a> {
    pub(crate) async fn merge_runs(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        if task.tracks_changes(self.table) {
            self.merge_with_changes(task).await
        } else {
            self.merge_or_copy(task).await
        }
    }

    async fn merge_with_changes(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        let config = self.table.config();
        let reports = task.reports(self.table);
        let mut sizes = self.sizes();
        if reports {
            // Two writers share the memory.
            let wanted = sizes.row_group_bytes.map_or_else(|| config.data_files.row_group_bytes.get(), Ok)?;
            sizes.row_group_bytes = Some(wanted.min(self.memory.row_group_bytes() as u64 / 2));
        }
        let settings = self.settings(&config.data_files, task, sizes)?;
        let log_settings = reports.then(|| self.settings(&config.changelog_files, task, sizes)).transpose()?;
        let mut log = log_settings
            .as_ref()
            .map(|settings| RollingWriter::new(self.io, settings, self.destination(task, SOURCE_APPEND)));
        let mut reader = self.change_reader(task)?;
        let mut outcome = Outcome::default();
        outcome.new.resize_with(task.rewrites.len(), Vec::new);
        for unit in self.units(task) {
            self.begin(&mut reader, task, &unit);
            let mut writer = RollingWriter::new(self.io, &settings, self.destination(task, SOURCE_COMPACT));
            while let Some(changes) = reader.next().await? {
                if unit.rewrite.is_some() {
                    writer.write(&changes.records).await?;
                }
                if let (Some(log), Some(records)) = (&mut log, &changes.changelog) {
                    log.write(records).await?;
                }
            }
            if let Some(index) = unit.rewrite {
                outcome.new[index] = writer.finish().await?;
            }
        }
        if let Some(log) = log {
            outcome.changelog = log.finish().await?;
        }
        Ok(Outcome { marks: reader.finish()?, ..outcome })
    }

    pub(crate) fn change_reader(&self, task: &BucketTask<'a>) -> Result<ChangeReader<'a>> {
        let files = task.inputs().collect();
        let deeper = Deeper { files: task.looked_up(self.table), only_marks: task.only_marks(self.table) };
        change_reader(self.io, &self.memory, self.table, task.bucket, files, deeper, task.keeps_deletes)
    }

    /// In the order of their keys.
    pub(crate) fn units(&self, task: &BucketTask<'a>) -> Vec<Unit<'a>> {
        let rewritten =
            task.rewrites.iter().zip(0..).map(|(files, index)| Unit { files: files.clone(), rewrite: Some(index) });
        let moved = task.moves_to_read(self.table).into_iter().map(|file| Unit { files: vec![file], rewrite: None });
        let mut units: Vec<Unit> = rewritten.chain(moved).collect();
        units.arrange_by_key(|unit| &unit.files[0].min_key);
        units
    }

    /// Nothing expires in a file that only moves.
    pub(crate) fn begin<'r>(&self, reader: &mut ChangeReader<'r>, task: &BucketTask, unit: &Unit<'r>) {
        reader.begin(&unit.files, Some(task.output_level), self.expiry.filter(|_| unit.rewrite.is_some()));
    }
}
