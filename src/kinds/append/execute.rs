//! Copies the rows of each group into new files, which take the group's place in the order of reading.

use super::order::{number_within, sequence_range};
use crate::error::Result;
use crate::execute::{Executor, Outcome};
use crate::io::out_of_line;
use crate::plan::BucketTask;

impl<'a> Executor<'a> {
    pub(crate) async fn concatenate(&self, task: &BucketTask<'a>) -> Result<Outcome> {
        let mut outcome = match &task.order {
            Some(order) => out_of_line(self.sort(task, order)).await?,
            None => self.rewrite(task, self.sizes()).await?,
        };
        // With row tracking, each row brings its own sequence number.
        if !self.table.config().rows.tracks_rows {
            for (old, new) in task.rewrites.iter().zip(&mut outcome.new) {
                number_within(sequence_range(old.iter().map(|file| &file.meta)), new);
            }
        }
        Ok(outcome)
    }
}
