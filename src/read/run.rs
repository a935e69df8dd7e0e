//! Reads a sorted run's files one after another.

use std::collections::VecDeque;

use crate::datafile::{DataFileReader, ReadContext, Reservation};
use crate::error::Result;
use crate::merge::{Input, Merge};
use crate::table::{Bucket, LiveFile, TableState};

/// What all the runs of one merge read from.
pub(super) struct Scan<'a> {
    pub(super) context: ReadContext,
    pub(super) table: &'a TableState,
    pub(super) bucket: &'a Bucket,
    pub(super) merge: Merge<'a>,
}

pub(super) struct RunReader<'a> {
    /// `None` before the first batch and after the last.
    pub(super) input: Option<Input>,
    waiting: VecDeque<&'a LiveFile>,
    open: Option<DataFileReader<'a>>,
    memory: Reservation,
}

impl<'a> RunReader<'a> {
    pub(super) fn new(scan: &Scan, files: Vec<&'a LiveFile>) -> Self {
        Self { input: None, waiting: files.into(), open: None, memory: scan.context.memory.reservation() }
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
                    Some(file) => DataFileReader::open(&scan.context, scan.table, scan.bucket, file).await?,
                    None => break,
                },
            };
            let Some(records) = reader.next().await? else { continue };
            let accept = || {
                let mut input = scan.merge.input(records, (-reader.file.meta.level, reader.file.commit_order))?;
                input.ensure_rises_from(previous_key.as_ref())?;
                input.is_last = reader.rows_left == 0 && self.waiting.is_empty();
                self.memory.resize(input.memory_size()).map(|()| input)
            };
            self.input = Some(accept().map_err(|cause| cause.in_file(&reader.path))?);
            self.open = (reader.rows_left > 0).then_some(reader);
        }
        Ok(())
    }
}
