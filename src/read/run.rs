//! Reads a sorted run's files one after another.

use std::collections::VecDeque;

use super::filtered::FilteredReader;
use super::unfolded::WholeKeys;
use crate::column::Records;
use crate::datafile::{MemoryBudget, ReadContext, Reservation};
use crate::error::Result;
use crate::io::Io;
use crate::merge::{Input, Merge};
use crate::table::record_expiry::RecordExpiry;
use crate::table::{Bucket, LiveFile, TableState};

/// What all the runs of one merge read from.
pub(super) struct Scan<'a> {
    pub(super) context: ReadContext,
    pub(super) table: &'a TableState,
    pub(super) bucket: &'a Bucket,
    pub(super) merge: Merge<'a>,
    pub(super) expiry: Option<RecordExpiry>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        open_files: usize,
    ) -> Result<Self> {
        let context = ReadContext::new(io, memory, open_files);
        Ok(Self { context, table, bucket, merge: Merge::new(&table.schema)?, expiry: None })
    }

    pub(super) fn input(&self, file: &LiveFile, records: Records) -> Result<Input> {
        self.merge.input(records, (-file.meta.level, file.commit_order))
    }
}

pub(super) struct RunReader<'a> {
    /// `None` before the first batch and after the last.
    pub(super) input: Option<Input>,
    /// Of the file that `input` came from.
    pub(super) level: i32,
    waiting: VecDeque<&'a LiveFile>,
    open: Option<FilteredReader<'a>>,
    whole_keys: WholeKeys,
    memory: Reservation,
}

impl<'a> RunReader<'a> {
    pub(super) fn new(scan: &Scan, files: Vec<&'a LiveFile>) -> Self {
        Self {
            input: None,
            level: 0,
            waiting: files.into(),
            open: None,
            whole_keys: WholeKeys::default(),
            memory: scan.context.memory.reservation(),
        }
    }

    pub(super) fn needs_batch(&self) -> bool {
        self.input.as_ref().is_none_or(Input::is_used_up)
    }

    pub(super) async fn advance(&mut self, scan: &Scan<'a>) -> Result<()> {
        let previous_key = self.input.take().map(|input| input.last_key().to_owned());
        self.memory.resize(0)?;
        while self.input.is_none() {
            let mut reader = match self.open.take() {
                Some(reader) => reader,
                None => match self.waiting.pop_front() {
                    Some(file) => {
                        FilteredReader::open(&scan.context, scan.table, scan.bucket, file, scan.expiry).await?
                    }
                    None => break,
                },
            };
            let mut records = reader.next().await?;
            let stored = &reader.stored;
            if stored.file.is_spill {
                records = self.whole_keys.cut(&scan.table.schema, records, stored.rows_left == 0)?;
            }
            let Some(records) = records else {
                self.open = (stored.rows_left > 0).then_some(reader);
                continue;
            };
            self.level = stored.file.meta.level;
            let accept = || {
                let mut input = scan.input(stored.file, records)?;
                if !stored.file.is_spill {
                    input.ensure_rises_from(previous_key.as_ref())?;
                }
                input.is_last = stored.rows_left == 0 && self.waiting.is_empty();
                self.memory.resize(input.memory_size()).map(|()| input)
            };
            self.input = Some(accept().map_err(|cause| cause.in_file(&stored.path))?);
            self.open = (stored.rows_left > 0).then_some(reader);
        }
        Ok(())
    }
}
