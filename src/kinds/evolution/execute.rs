//! Joins the files of each group into one, whose rows keep their ids.

use super::row_ranges::{row_ranges, take_over_rows};
use crate::datafile::FileSizes;
use crate::error::Result;
use crate::execute::{Executor, Outcome};
use crate::plan::BucketTask;
use crate::read::{Marks, read_vector};
use crate::spec::deletion_vector::DeletionVector;
use crate::spec::manifest::DataFileMeta;

impl<'a> Executor<'a> {
    pub(crate) async fn join_columns(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        // Cutting a range of rows in two would fail the updates that are under way for it.
        let sizes = FileSizes { file_bytes: Some(u64::MAX), file_rows: None, ..self.sizes() };
        let mut outcome = self.rewrite(task, sizes).await?;
        for (old, new) in task.rewrites.iter().zip(&mut outcome.new) {
            take_over_rows(old, new)?;
        }
        outcome.marks = self.joined_vectors(task, &outcome.new).await?;
        Ok(outcome)
    }

    /// Deleted rows stay, so each joined file takes over the vectors of its ranges.
    async fn joined_vectors(&self, task: &BucketTask<'_>, new: &[Vec<DataFileMeta>]) -> Result<Marks> {
        let (mut marks, mut held) = (Marks::default(), self.memory.reservation());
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
