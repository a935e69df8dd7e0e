//! Streams files one after another, without merging them.

use super::filtered::FilteredReader;
use crate::column::Records;
use crate::datafile::{MemoryBudget, ReadContext};
use crate::error::Result;
use crate::io::Io;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct AppendedReader<'a> {
    pub(super) context: ReadContext,
    table: &'a TableState,
    bucket: &'a Bucket,
    waiting: std::vec::IntoIter<&'a LiveFile>,
    open: Option<FilteredReader<'a>>,
}

impl<'a> AppendedReader<'a> {
    pub(super) fn new(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: Vec<&'a LiveFile>,
    ) -> Self {
        Self { context: ReadContext::new(io, memory, 1), table, bucket, waiting: files.into_iter(), open: None }
    }

    pub(super) async fn next(&mut self) -> Result<Option<Records>> {
        loop {
            self.context.io.checkpoint().await?;
            if let Some(reader) = &mut self.open
                && let Some(records) = reader.next().await?
            {
                self.context.io.advance(records.len());
                return Ok(Some(records));
            }
            // Its memory is needed for the next file.
            self.open = None;
            let Some(file) = self.waiting.next() else { return Ok(None) };
            self.open = Some(FilteredReader::open(&self.context, self.table, self.bucket, file, None).await?);
        }
    }
}
