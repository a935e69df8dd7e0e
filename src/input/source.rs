//! Turns what a host hands to a write, chunk by chunk, into batches of a table's columns.

use arrow_array::RecordBatch;
use bytes::Bytes;

use super::arrow::Slices;
use super::ipc::IpcReader;
use super::spelling::Spellings;
use super::text::{TextFile, batch_of_objects};
use super::{Batch, InputOptions, Origin};
use crate::error::Result;
use crate::note::Note;
use crate::spec::types::Field;

/// The next piece of a write's input. A piece of text or Arrow IPC may end anywhere.
#[derive(Debug)]
#[non_exhaustive]
pub enum Chunk {
    /// Ends the previous file and begins another.
    File {
        /// What messages call it.
        name: Option<String>,
    },
    /// A piece of CSV or JSON, which the host has decoded.
    Text(String),
    /// A piece of Arrow IPC.
    Arrow(Bytes),
    /// Rows from a program, or from a Parquet file.
    Batch(RecordBatch),
    /// Whole rows from a program, as a JSON object on each line. Unlike a file's, their values have one spelling.
    Objects(String),
}

pub(crate) struct Source<'a> {
    options: &'a InputOptions,
    slices: Slices,
    ipc: IpcReader,
    text: Option<TextFile>,
    /// What ended the text file, kept until that file's last rows have been given.
    waiting: Option<Option<Chunk>>,
    spellings: Spellings<'a>,
    objects_before: u64,
    notes: Vec<Note>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(options: &'a InputOptions) -> Self {
        Self {
            options,
            slices: Slices::default(),
            ipc: IpcReader::default(),
            text: None,
            waiting: None,
            spellings: Spellings::new(options),
            objects_before: 0,
            notes: Vec::new(),
        }
    }

    /// `pull` gives the next chunk, or `None` after the last.
    pub(crate) async fn next(
        &mut self,
        fields: &[Field],
        pull: &mut impl AsyncFnMut() -> Result<Option<Chunk>>,
    ) -> Result<Option<Batch>> {
        loop {
            if let Some(batch) = self.ready(fields)? {
                return Ok(Some(batch));
            }
            let chunk = match self.waiting.take() {
                Some(chunk) => {
                    self.text = None;
                    chunk
                }
                None => pull().await?,
            };
            if let Some(text) = self.text.as_mut().filter(|_| !matches!(chunk, Some(Chunk::Text(_)))) {
                text.end();
                self.waiting = Some(chunk);
                continue;
            }
            let origin = &mut self.slices.origin;
            if !matches!(chunk, Some(Chunk::Arrow(_))) {
                self.ipc.finish().map_err(|cause| origin.blame(cause))?;
            }
            match chunk {
                None => return Ok(None),
                Some(Chunk::File { name }) => *origin = Origin { file: name, ..Origin::default() },
                Some(Chunk::Text(piece)) => {
                    self.text.get_or_insert_with(|| TextFile::new(origin.file.clone(), fields)).push(&piece);
                }
                Some(Chunk::Arrow(piece)) => self.ipc.push(&piece),
                Some(Chunk::Batch(batch)) => self.slices.offer(batch),
                Some(Chunk::Objects(lines)) => {
                    let batch = batch_of_objects(fields, &lines, self.objects_before)?;
                    self.objects_before += batch.records.len() as u64;
                    return Ok(Some(batch));
                }
            }
        }
    }

    /// What was skipped or assumed in the input so far.
    pub(crate) fn into_notes(mut self) -> Vec<Note> {
        self.notes.append(&mut self.slices.notes);
        self.notes.extend(self.spellings.into_notes());
        self.notes
    }

    /// The next batch of what has already arrived.
    fn ready(&mut self, fields: &[Field]) -> Result<Option<Batch>> {
        if let Some(text) = &mut self.text {
            return text.next(fields, self.options, &mut self.spellings, &mut self.notes);
        }
        loop {
            if let Some(batch) = self.slices.next(fields)? {
                return Ok(Some(batch));
            }
            let Some(decoded) = self.ipc.next().map_err(|cause| self.slices.origin.blame(cause))? else {
                return Ok(None);
            };
            self.slices.offer(decoded);
        }
    }
}
