//! Writes the rows that a host hands in, a chunk at a time.

use arrow_array::RecordBatch;
use serde::Deserialize;

use crate::column::export::record_batch;
use crate::datafile::{MemoryBudget, ParquetReader, ReadContext, infer_fields};
use crate::error::Result;
use crate::input::ipc::IpcReader;
use crate::input::{Batch, Origin, arrow, json};
use crate::io::{Intent, Io};
use crate::message::CommitMessage;
use crate::spec::types::Field;

/// How to write.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct WriteOptions {
    /// The memory budget, of which half buffers rows, up to 256 MiB. The default is 1 GiB.
    memory_bytes: Option<u64>,
}

impl WriteOptions {
    /// The memory budget, of which half buffers rows, up to 256 MiB. The default is 1 GiB.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes) }
    }
}

/// A piece of input. `file` names it in messages.
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Chunk {
    /// Rows in Arrow's arrays.
    Batch(RecordBatch),
    /// One object on each line; `lines` says where each stood in the file.
    Json { bytes: Vec<u8>, file: Option<String>, lines: Vec<u32> },
    /// A piece of Arrow IPC.
    Arrow { bytes: Vec<u8>, file: Option<String> },
    /// A Parquet file that is read through the store.
    Parquet { path: String, size: u64, file: Option<String> },
    /// The end of one file.
    Break,
}

/// Writes the rows that `pull` gives into new files, which no reader sees until the messages are
/// [committed](super::commit). After a failure no file is left.
pub async fn write(
    io: &Io,
    options: WriteOptions,
    mut pull: impl AsyncFnMut() -> Result<Option<Chunk>>,
) -> Result<Vec<CommitMessage>> {
    io.declare(Intent::Write);
    let memory = &MemoryBudget::new(options.memory_bytes)?;
    let mut source = Source { io, memory, slices: Default::default(), ipc: Default::default(), parquet: None };
    crate::write::write(io, memory, async |fields| source.next(fields, &mut pull).await).await
}

struct Source<'a> {
    io: &'a Io,
    memory: &'a MemoryBudget,
    slices: arrow::Slices,
    ipc: IpcReader,
    parquet: Option<ParquetReader>,
}

impl Source<'_> {
    async fn next(
        &mut self,
        fields: &[Field],
        pull: &mut impl AsyncFnMut() -> Result<Option<Chunk>>,
    ) -> Result<Option<Batch>> {
        loop {
            if let Some(batch) = self.slices.next(fields)? {
                return Ok(Some(batch));
            }
            if let Some(decoded) = self.decoded().await.map_err(|cause| self.slices.origin.blame(cause))? {
                self.slices.offer(decoded);
                continue;
            }
            let chunk = pull().await?;
            let origin = &mut self.slices.origin;
            if !matches!(chunk, Some(Chunk::Arrow { .. })) {
                self.ipc.finish().map_err(|cause| origin.blame(cause))?;
            }
            let Some(chunk) = chunk else { return Ok(None) };
            match chunk {
                Chunk::Batch(batch) => self.slices.offer(batch),
                Chunk::Json { bytes, file, lines } => {
                    origin.file = file;
                    let batch =
                        json::batch(fields, &String::from_utf8_lossy(&bytes), Origin { lines, ..origin.clone() })?;
                    origin.rows_before += batch.records.len() as u64;
                    return Ok(Some(batch));
                }
                Chunk::Arrow { bytes, file } => {
                    origin.file = file;
                    self.ipc.push(&bytes);
                }
                Chunk::Parquet { path, size, file } => {
                    origin.file = file;
                    let context = ReadContext::new(self.io, self.memory, 1);
                    let opened = ParquetReader::open(&context, &path, size, infer_fields).await;
                    self.parquet = Some(opened.map_err(|cause| origin.blame(cause))?);
                }
                Chunk::Break => *origin = Origin::default(),
            }
        }
    }

    /// The next batch of what has already arrived.
    async fn decoded(&mut self) -> Result<Option<RecordBatch>> {
        if let Some(reader) = &mut self.parquet {
            if let Some((_, columns)) = reader.next_batch().await? {
                return record_batch(&reader.fields(), &columns).map(Some);
            }
            self.parquet = None;
        }
        self.ipc.next()
    }
}
