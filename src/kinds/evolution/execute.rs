//! Joins the files of each group into one, whose rows keep their ids.

use super::row_ranges::{joined_columns, joined_names, row_ranges, take_over_rows};
use crate::column::Records;
use crate::datafile::{FileSizes, RollingWriter, WriteSettings};
use crate::error::Result;
use crate::execute::{Executor, Outcome};
use crate::plan::BucketTask;
use crate::read::{Marks, read_vector};
use crate::spec::deletion_vector::DeletionVector;
use crate::spec::manifest::{DataFileMeta, SOURCE_COMPACT};
use crate::spec::schema::Schema;
use crate::table::{LiveFile, TableSchema};

impl<'a> Executor<'a> {
    pub(crate) async fn join_columns(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        for files in &task.rewrites {
            outcome.new.push(self.join(task, files).await?);
        }
        outcome.marks = self.joined_vectors(task, &outcome.new).await?;
        Ok(outcome)
    }

    async fn join(&self, task: &BucketTask<'a>, files: &[&'a LiveFile]) -> Result<Vec<DataFileMeta>> {
        let table = self.table;
        let positions = joined_columns(self.table, files);
        let stored =
            &TableSchema::new(Schema { fields: table.schema.fields_at(&positions), ..Schema::clone(&table.schema) });
        // Cutting a range of rows in two would fail the updates that are under way for it.
        let sizes = FileSizes { file_bytes: Some(u64::MAX), file_rows: None, ..self.sizes() };
        let settings = WriteSettings::new(stored, &stored.config().data_files, 0, &self.memory)?;
        let settings = settings.for_readers_of(table, task.inputs()).with_sizes(sizes);
        let mut reader = self.reader(task, files)?;
        let mut writer = RollingWriter::new(self.io, &settings, self.destination(task, SOURCE_COMPACT));
        while let Some(records) = reader.next().await? {
            let columns = positions.iter().map(|position| records.columns[*position].clone()).collect();
            writer.write(&Records { columns, ..records }).await?;
        }
        let mut new = writer.finish().await?;
        take_over_rows(files, &mut new)?;
        new[0].write_cols = joined_names(table, &positions);
        Ok(new)
    }

    /// Deleted rows stay, so each joined file takes over the vectors of its ranges.
    async fn joined_vectors(&self, task: &BucketTask<'_>, new: &[Vec<DataFileMeta>]) -> Result<Marks> {
        let mut marks = Marks::default();
        let mut held = self.memory.reservation();
        for (old, file) in task.rewrites.iter().zip(new.iter().flatten()) {
            let mut joined = DeletionVector::empty(self.table.config().compaction.has_64_bit_vectors.get()?);
            let mut offset = 0;
            for range in row_ranges(old.iter().copied())? {
                if let Some(vector) =
                    read_vector(self.io, &self.memory, self.table, task.bucket, range.anchor()).await?
                {
                    joined.delete_shifted(&vector, offset)?;
                }
                offset += range.anchor().meta.row_count;
            }
            if joined.cardinality() > 0 {
                held.grow(joined.memory_size())?;
                marks.insert(file.file_name.clone(), joined);
            }
        }
        Ok(marks)
    }
}
