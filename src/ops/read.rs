//! Reads the merged rows, as Arrow batches or encoded.

use arrow_array::{ArrayRef, RecordBatch};
use bytes::Bytes;
use serde::Deserialize;

use super::enter;
use crate::column::export::record_batch;
use crate::column::json::JsonWriter;
use crate::datafile::{MemoryBudget, ParquetWriter, WriterOptions};
use crate::error::Result;
use crate::io::Io;
use crate::output::arrow::ArrowStream;
use crate::output::shapes::shapes;
use crate::spec::types::Field;
use crate::table::gate::{Access, ensure_supported};
use crate::table::load::{Version, load};

/// What to read.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct ReadOptions {
    /// Reads this snapshot, under the schema that it was committed with, instead of the newest.
    snapshot: Option<i64>,
    /// Reads this tag, under the schema that its snapshot was committed with.
    tag: Option<String>,
    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    memory_bytes: Option<u64>,
}

impl ReadOptions {
    /// Reads this snapshot, under the schema that it was committed with, instead of the newest.
    pub fn snapshot(self, id: i64) -> Self {
        Self { snapshot: Some(id), tag: None, ..self }
    }

    /// Reads this tag, under the schema that its snapshot was committed with.
    pub fn tag(self, name: impl Into<String>) -> Self {
        Self { snapshot: None, tag: Some(name.into()), ..self }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }
}

/// The form of exported rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Encoding {
    /// JSON Lines.
    Json,
    /// For `JSON.parse`: a first piece with the columns' shapes, then JSON Lines with BIGINT quoted.
    QuotedJson,
    /// A whole IPC stream for each batch.
    ArrowBatches,
    /// The pieces of one IPC stream.
    ArrowStream,
    /// The pieces of one Parquet file.
    Parquet,
}

/// Hands the merged rows to `send`: bucket after bucket, and in key order within each.
pub async fn read(io: &Io, options: ReadOptions, mut send: impl AsyncFnMut(RecordBatch) -> Result<()>) -> Result<()> {
    let memory = MemoryBudget::new(options.memory_bytes)?;
    let io = &enter::to_read(io).await?;
    let table = load(io, &Version::of(options.snapshot, options.tag)?).await?;
    crate::read::read(io, &table, &memory, async |columns| send(record_batch(&table.schema.fields, &columns)?).await)
        .await
}

/// As [`read`], but hands out the rows encoded.
pub async fn export(
    io: &Io,
    options: ReadOptions,
    form: Encoding,
    mut send_bytes: impl AsyncFnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let memory = MemoryBudget::new(options.memory_bytes)?;
    let io = &enter::to_read(io).await?;
    let table = load(io, &Version::of(options.snapshot, options.tag)?).await?;
    ensure_supported(&table, Access::Read)?;
    table.ensure_zone_known(Access::Read)?;
    let mut encoder = Encoder::new(&table.schema.fields, form, &memory)?;
    if form == Encoding::QuotedJson {
        send_bytes(shapes(&table.schema.fields).to_string().as_bytes()).await?;
    }
    let mut send_all = async |pieces: Vec<Bytes>| {
        for piece in pieces {
            send_bytes(&piece).await?;
        }
        Ok(())
    };
    crate::read::read(io, &table, &memory, async |columns| send_all(encoder.encode(&columns)?).await).await?;
    send_all(encoder.finish()?).await
}

enum Encoder<'a> {
    Json { fields: &'a [Field], quotes_bigints: bool },
    ArrowBatches { fields: &'a [Field], has_rows: bool },
    ArrowStream(Box<ArrowStream<'a>>),
    Parquet(Box<ParquetWriter>),
}

impl<'a> Encoder<'a> {
    fn new(fields: &'a [Field], form: Encoding, memory: &MemoryBudget) -> Result<Self> {
        Ok(match form {
            Encoding::Json | Encoding::QuotedJson => {
                Self::Json { fields, quotes_bigints: form == Encoding::QuotedJson }
            }
            Encoding::ArrowBatches => Self::ArrowBatches { fields, has_rows: false },
            Encoding::ArrowStream => Self::ArrowStream(ArrowStream::new(fields)?.into()),
            Encoding::Parquet => Self::Parquet(ParquetWriter::new(fields, &[], &WriterOptions::plain(memory))?.into()),
        })
    }

    fn encode(&mut self, columns: &[ArrayRef]) -> Result<Vec<Bytes>> {
        let bytes = match self {
            Self::Json { fields, quotes_bigints } => JsonWriter::lines(fields, columns, *quotes_bigints).into_bytes(),
            Self::ArrowBatches { fields, has_rows } => {
                *has_rows = true;
                ArrowStream::of_batch(fields, columns)?
            }
            Self::ArrowStream(stream) => stream.encode(columns)?,
            Self::Parquet(writer) => return writer.write(columns),
        };
        Ok(vec![bytes.into()])
    }

    fn finish(self) -> Result<Vec<Bytes>> {
        Ok(match self {
            Self::Json { .. } | Self::ArrowBatches { has_rows: true, .. } => Vec::new(),
            // Even a table without rows has columns.
            Self::ArrowBatches { fields, has_rows: false } => vec![ArrowStream::new(fields)?.finish()?.into()],
            Self::ArrowStream(stream) => vec![stream.finish()?.into()],
            Self::Parquet(writer) => writer.finish()?.0,
        })
    }
}
