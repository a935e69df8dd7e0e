//! Streams the records of some files in merge order, without folding them; and reads such a stream back.

use super::run::{RunReader, Scan};
use crate::column::{Records, RowRef};
use crate::datafile::MemoryBudget;
use crate::error::Result;
use crate::format::schema::Schema;
use crate::io::{Io, try_join};
use crate::merge::Input;
use crate::table::sections::runs;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct UnfoldedReader<'a> {
    scan: Scan<'a>,
    runs: Vec<RunReader<'a>>,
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
        Ok(Self { runs: runs.into_iter().map(|files| RunReader::new(&scan, files)).collect(), scan })
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        self.scan.context.io.checkpoint().await?;
        try_join(self.runs.iter_mut().filter(|run| run.needs_batch()).map(|run| run.advance(&self.scan))).await?;
        self.runs.retain(|run| run.input.is_some());
        let mut inputs: Vec<&mut Input> = self.runs.iter_mut().filter_map(|run| run.input.as_mut()).collect();
        if inputs.is_empty() {
            return Ok(None);
        }
        let groups = self.scan.merge.next_groups(&mut inputs);
        Records::gather(&inputs.iter().map(|input| &input.records).collect::<Vec<_>>(), &groups.rows).map(Some)
    }
}

/// Cuts a spill's batches anew, since a merge needs all of a key's records in one.
#[derive(Default)]
pub(super) struct WholeKeys {
    /// The records of a key that the next batch may go on with.
    held: Option<Records>,
}

impl WholeKeys {
    /// `None` while everything so far has one key.
    pub(super) fn cut(&mut self, schema: &Schema, records: Option<Records>, is_last: bool) -> Result<Option<Records>> {
        let Some(mut records) = records else { return Ok(self.held.take()) };
        if let Some(held) = self.held.take() {
            let all = |source: usize, rows: usize| (0..rows).map(move |row| (source, row));
            let rows: Vec<RowRef> = all(0, held.len()).chain(all(1, records.len())).collect();
            records = Records::gather(&[&held, &records], &rows)?;
        }
        if is_last {
            return Ok(Some(records));
        }
        let positions = schema.key_positions();
        let key = |row: usize| records.values_at(&schema.fields, &positions, row);
        let last_key = key(records.len() - 1);
        let end = (0..records.len()).rfind(|row| key(*row) != last_key).map_or(0, |row| row + 1);
        self.held = Some(records.slice(end, records.len() - end));
        Ok((end > 0).then(|| records.slice(0, end)))
    }
}
