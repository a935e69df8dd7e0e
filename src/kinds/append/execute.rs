//! Copies the rows of each group into new files, which take the group's place in the order of reading.

use super::order::{number_within, sequence_range};
use crate::datafile::{LEAST_COPIED_GROUP_BYTES, RollingWriter};
use crate::error::Result;
use crate::execute::{Executor, Outcome};
use crate::io::out_of_line;
use crate::plan::BucketTask;
use crate::read::BucketReader;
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

    /// As [`rewrite`](Self::rewrite), but it decodes only the rows that cannot be copied.
    async fn join_files(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        let settings = self.settings(&self.table.config().data_files, task, self.sizes())?;
        let mut outcome = Outcome::default();
        for files in &task.rewrites {
            let mut writer = RollingWriter::new(self.io, &settings, self.destination(task, SOURCE_COMPACT));
            let is_small = |file: &LiveFile| file.meta.file_size < LEAST_COPIED_GROUP_BYTES;
            for neighbours in files.chunk_by(|a, b| is_small(a) && is_small(b)) {
                let copied_rows = match neighbours {
                    // A file that is rewritten by itself is meant to change its form.
                    [file] if files.len() > 1 => self.copy_into(&mut writer, task, file).await?,
                    _ => 0,
                };
                if copied_rows > 0 && copied_rows == neighbours[0].meta.row_count {
                    self.io.advance(copied_rows as usize);
                } else {
                    decode_into(&mut writer, self.reader(task, neighbours)?, copied_rows).await?;
                }
            }
            outcome.new.push(writer.finish().await?);
        }
        Ok(outcome)
    }

    /// Gives the number of rows that were copied, from the start of the file.
    async fn copy_into(&self, writer: &mut RollingWriter<'_>, task: &BucketTask<'a>, file: &LiveFile) -> Result<u64> {
        let has_same_columns = self.table.schema_of(&file.meta)?.fields == self.table.schema.fields;
        if file.vector.is_some() || !has_same_columns || !writer.may_copy(&file.meta) {
            return Ok(0);
        }
        writer.copy(&task.bucket.path_of(&file.meta), &file.meta).await
    }
}

async fn decode_into(
    writer: &mut RollingWriter<'_>,
    mut reader: BucketReader<'_>,
    mut rows_to_skip: u64,
) -> Result<()> {
    while let Some(records) = reader.next().await? {
        let skipped = rows_to_skip.min(records.len() as u64) as usize;
        rows_to_skip -= skipped as u64;
        writer.write(&records.slice(skipped, records.len() - skipped)).await?;
    }
    Ok(())
}
