//! Copies the rows of each group into new files, which take the group's place in the order of reading.

use super::order::{number_within, sequence_range};
use crate::datafile::{CopySource, RollingWriter, WriteSettings};
use crate::error::Result;
use crate::execute::{Executor, Outcome};
use crate::io::out_of_line;
use crate::plan::BucketTask;
use crate::spec::manifest::SOURCE_COMPACT;
use crate::table::LiveFile;

impl<'a> Executor<'a> {
    pub(crate) async fn concatenate(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        let mut outcome = match &task.order {
            Some(order) => out_of_line(self.sort(task, order)).await?,
            None => self.join_files(task).await?,
        };
        // With row tracking, each row brings its own sequence number.
        if !self.table.config().rows.tracks_rows {
            for (old, new) in task.rewrites.iter().zip(&mut outcome.new) {
                number_within(sequence_range(old.iter().map(|file| &file.meta)), new);
            }
        }
        Ok(outcome)
    }

    /// It decodes only the rows that cannot be copied.
    async fn join_files(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        let settings = self.settings(&self.table.config().data_files, task, self.sizes())?;
        let mut outcome = Outcome::default();
        for files in &task.rewrites {
            let mut writer = RollingWriter::new(self.io, &settings, self.destination(task, SOURCE_COMPACT));
            let is_small = |file: &LiveFile| file.meta.file_size < settings.least_copied_bytes();
            for neighbours in files.chunk_by(|a, b| is_small(a) && is_small(b)) {
                let copied_rows = match neighbours {
                    // A file that is rewritten by itself is meant to change its form.
                    [file] if files.len() > 1 => self.copy_into(&mut writer, &settings, task, file).await?,
                    _ => 0,
                };
                self.io.advance(copied_rows as usize);
                let rest = copied_rows..neighbours[0].meta.row_count;
                if copied_rows == 0 {
                    self.decode_into(&mut writer, task, neighbours).await?;
                } else if !rest.is_empty() {
                    self.decode_into(&mut writer, task, &[&neighbours[0].part(rest)]).await?;
                }
            }
            outcome.new.push(writer.finish().await?);
        }
        Ok(outcome)
    }

    /// Copies row groups from the start of the file for as long as it can, and gives the number of their rows.
    async fn copy_into(
        &self,
        writer: &mut RollingWriter<'_>,
        settings: &WriteSettings<'_>,
        task: &BucketTask<'a>,
        file: &LiveFile,
    ) -> Result<u64> {
        if !writer.has_room_for(file.meta.row_count, file.meta.file_size) {
            return Ok(0);
        }
        let Some(source) = CopySource::open(self.io, settings, self.table, task.bucket, file).await? else {
            return Ok(0);
        };
        let are_small = file.meta.file_size < settings.least_copied_bytes().saturating_mul(source.groups.len() as u64);
        if are_small || source.groups.iter().any(|(_, bytes)| *bytes > settings.most_copied_bytes()) {
            return Ok(0);
        }
        let mut copied_rows = 0;
        for (number, &(rows, _)) in source.groups.iter().enumerate() {
            self.io.checkpoint().await?;
            let Some(index) = source.index(number).await? else { break };
            let Some(fetched) = source.fetch(&index, 0..rows).await? else { break };
            writer.copy(fetched).await?;
            copied_rows += rows;
        }
        writer.end_copies().await.map(|()| copied_rows)
    }
}
