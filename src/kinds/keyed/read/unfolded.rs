//! Streams the records of some files in merge order, without folding them.

use super::run::{Runs, Scan};
use crate::column::Records;
use crate::datafile::MemoryBudget;
use crate::error::Result;
use crate::io::Io;
use crate::table::sections::runs;
use crate::table::ties::may_tie;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct UnfoldedReader<'a> {
    scan: Scan<'a>,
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
        let scan = Scan::new(io, memory, table, bucket, runs.len())?;
        Ok(Self { runs: Runs::new(&scan, runs), scan, marks_origins: may_tie(table, &bucket.files) })
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        self.scan.context.io.checkpoint().await?;
        let Some(groups) = self.runs.next_groups(&self.scan).await? else { return Ok(None) };
        let mut records = Records::gather(&self.runs.records(), &groups.rows)?;
        if self.marks_origins {
            let inputs: Vec<_> = self.runs.inputs().collect();
            for (number, &(source, row)) in records.sequence_numbers.iter_mut().zip(&groups.rows) {
                *number = inputs[source].origin.mark(self.scan.bucket, row, *number)?;
            }
        }
        Ok(Some(records))
    }
}
