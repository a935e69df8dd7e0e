//! Runs the task of a table whose compactions look up older records or write a changelog.

use crate::datafile::{RollingWriter, WriteSettings};
use crate::error::Result;
use crate::execute::{Executor, Outcome};
use crate::plan::CheckedTask;
use crate::read::{ChangeReader, Deeper, change_reader};
use crate::spec::manifest::{SOURCE_APPEND, SOURCE_COMPACT};
use crate::table::change_rules::changelog_schema;
use crate::table::{LiveFile, TableState};

/// Files that are read together: a group that is rewritten, or a file that moves.
pub(crate) struct Unit<'a> {
    files: Vec<&'a LiveFile>,
    /// Its place among the task's rewrites.
    pub(crate) rewrite: Option<usize>,
}

impl<'a> Executor<'a> {
    pub(crate) async fn run_with_changes(&self, task: &CheckedTask<'a>) -> Result<Outcome> {
        let log_schema = changelog_schema(&self.table.schema);
        let reports = task.reports(self.table);
        let settings = self.settings(&self.table.schema, task, reports)?;
        let log_settings: Option<WriteSettings> =
            reports.then(|| self.settings(&log_schema, task, true)).transpose()?;
        let mut log = log_settings
            .as_ref()
            .map(|settings| RollingWriter::new(self.io, settings, self.destination(task, SOURCE_APPEND)));
        let key_view = task.only_marks(self.table).then(|| self.table.key_view());
        let (mut reader, mut outcome) = (self.change_reader(task, key_view.as_ref())?, Outcome::default());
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

    pub(crate) fn change_reader<'r>(
        &self,
        task: &CheckedTask<'r>,
        key_view: Option<&'r TableState>,
    ) -> Result<ChangeReader<'r>>
    where
        'a: 'r,
    {
        let (files, deeper) = (task.inputs().collect(), Deeper { files: task.looked_up(self.table), key_view });
        change_reader(self.io, &self.memory, self.table, task.bucket, files, deeper, task.keeps_deletes)
    }

    /// In the order of their keys.
    pub(crate) fn units(&self, task: &CheckedTask<'a>) -> Vec<Unit<'a>> {
        let rewritten =
            task.rewrites.iter().zip(0..).map(|(files, index)| Unit { files: files.clone(), rewrite: Some(index) });
        let moved = task.moves_to_read(self.table).into_iter().map(|file| Unit { files: vec![file], rewrite: None });
        let mut units: Vec<Unit> = rewritten.chain(moved).collect();
        units.sort_by_key(|unit| &unit.files[0].min_key);
        units
    }

    /// Nothing expires in a file that only moves.
    pub(crate) fn begin<'r>(&self, reader: &mut ChangeReader<'r>, task: &CheckedTask, unit: &Unit<'r>) {
        reader.begin(&unit.files, Some(task.output_level), self.expiry.filter(|_| unit.rewrite.is_some()));
    }
}
