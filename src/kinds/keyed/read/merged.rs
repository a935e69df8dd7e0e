//! Streams the merge of some of a bucket's files.

use super::run::{MergeContext, Runs};
use crate::column::Records;
use crate::datafile::MemoryBudget;
use crate::datafile::orc_text::changed_range;
use crate::error::Result;
use crate::io::Io;
use crate::table::sections::{runs, sections};
use crate::table::{Bucket, LiveFile, TableState};

const RECORDS_PER_STEP: usize = 32 << 10;
/// A round of few records may hold long ones.
const LEAST_ROUND_RECORDS: usize = 4 << 10;

pub(crate) struct MergedReader<'a> {
    pub(crate) merging: MergeContext<'a>,
    runs: Runs<'a>,
    /// Files that are merged only with one another, after `runs`.
    later_sections: std::vec::IntoIter<Vec<&'a LiveFile>>,
    keeps_deletes: bool,
    /// Records that may still be merged in this step, and the number of requests when it began.
    step: (usize, u64),
}

impl<'a> MergedReader<'a> {
    /// Without `keeps_deletes`, `files` must hold every record of each key that they hold.
    pub(crate) fn new(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: Vec<&'a LiveFile>,
        keeps_deletes: bool,
    ) -> Result<Self> {
        let all_runs = runs(files.iter().copied());
        let mut merging = MergeContext::new(io, memory, table, bucket, all_runs.len())?;
        merging.takes_changed_keys = true;
        // Java merges no two sections, which shows only where keys lie outside the range that their manifest gives.
        let (runs, later_sections) = if files.iter().any(|file| changed_range(table, file).is_some()) {
            (Runs::default(), sections(files))
        } else {
            (Runs::new(&merging, all_runs), Vec::new())
        };
        Ok(Self { runs, later_sections: later_sections.into_iter(), merging, keeps_deletes, step: (0, 0) })
    }

    /// For records that are to be stored: it is an error if ORC has put their keys out of order.
    pub(crate) fn require_rising_keys(&mut self) {
        self.merging.takes_changed_keys = false;
    }

    /// The next records in key order; never an empty batch.
    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        let io = &self.merging.context.io;
        loop {
            // A request leaves only when the step ends.
            if self.step.0 == 0 || self.step.1 != io.requests() {
                io.checkpoint().await?;
                self.step = (RECORDS_PER_STEP, io.requests());
            }
            let Some(groups) = self.runs.next_groups(&self.merging).await? else {
                let Some(files) = self.later_sections.next() else { return Ok(None) };
                self.runs = Runs::new(&self.merging, runs(files));
                continue;
            };
            io.advance(groups.rows.len());
            self.step.0 = self.step.0.saturating_sub(groups.rows.len().max(LEAST_ROUND_RECORDS));
            let merged = self.merging.merge.fold(&self.runs.records(), &groups, self.keeps_deletes);
            let merged = merged.map_err(|cause| cause.in_file(&self.merging.bucket.directory))?;
            if merged.len() > 0 {
                return Ok(Some(merged));
            }
        }
    }
}
