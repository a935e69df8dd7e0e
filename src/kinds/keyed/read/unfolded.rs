//! Streams the records of some files in merge order, without folding them.

use super::run::{MergeContext, Runs};
use crate::column::Records;
use crate::datafile::MemoryBudget;
use crate::datafile::Pushdown;
use crate::error::Result;
use crate::io::Io;
use crate::table::sections::runs;
use crate::table::ties::may_tie;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct UnfoldedReader<'a> {
    merging: MergeContext<'a>,
    runs: Runs<'a>,
    /// Ties are broken by the files that records came from, so each record is marked with its own.
    marks_origins: bool,
}

impl<'a> UnfoldedReader<'a> {
    pub(crate) fn new(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: &[&'a LiveFile],
    ) -> Result<Self> {
        let runs = runs(files.iter().copied());
        let merging = MergeContext::new(io, memory, table, bucket, runs.len())?;
        Ok(Self { runs: Runs::new(&merging, runs), merging, marks_origins: may_tie(table, &bucket.files) })
    }

    /// Gives what the pushdown asks for, with the sequence numbers that the files hold.
    pub(crate) fn as_stored(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: &[&'a LiveFile],
        pushdown: Pushdown,
    ) -> Result<Self> {
        let mut reader = Self { marks_origins: false, ..Self::new(io, memory, table, bucket, files)? };
        reader.merging.context.pushdown = Some(pushdown.into());
        Ok(reader)
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        self.merging.context.io.checkpoint().await?;
        let Some(groups) = self.runs.next_groups(&self.merging).await? else { return Ok(None) };
        let mut records = Records::gather(&self.runs.records(), &groups.rows)?;
        if self.marks_origins {
            let inputs: Vec<_> = self.runs.inputs().collect();
            for (number, &(source, row)) in records.sequence_numbers.iter_mut().zip(&groups.rows) {
                *number = inputs[source].origin.mark(self.merging.bucket, row, *number)?;
            }
        }
        Ok(Some(records))
    }
}
