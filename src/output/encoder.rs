//! Turns batches of rows into the pieces of a file.

use arrow_array::ArrayRef;
use bytes::Bytes;
use serde::Deserialize;

use super::arrow::ArrowStream;
use crate::column::json::JsonWriter;
use crate::datafile::{MemoryBudget, ParquetWriter, WriterOptions};
use crate::error::Result;
use crate::spec::types::Field;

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

pub(crate) enum Encoder<'a> {
    Json { fields: &'a [Field], quotes_bigints: bool },
    ArrowBatches { fields: &'a [Field], has_rows: bool },
    ArrowStream(Box<ArrowStream<'a>>),
    Parquet(Box<ParquetWriter>),
}

impl<'a> Encoder<'a> {
    pub(crate) fn new(fields: &'a [Field], form: Encoding, memory: &MemoryBudget) -> Result<Self> {
        Ok(match form {
            Encoding::Json | Encoding::QuotedJson => {
                Self::Json { fields, quotes_bigints: form == Encoding::QuotedJson }
            }
            Encoding::ArrowBatches => Self::ArrowBatches { fields, has_rows: false },
            Encoding::ArrowStream => Self::ArrowStream(ArrowStream::new(fields)?.into()),
            Encoding::Parquet => Self::Parquet(ParquetWriter::new(fields, &[], &WriterOptions::plain(memory))?.into()),
        })
    }

    pub(crate) fn encode(&mut self, columns: &[ArrayRef]) -> Result<Vec<Bytes>> {
        let bytes = match self {
            Self::Json { fields, quotes_bigints } => JsonWriter::lines(fields, columns, *quotes_bigints)?.into_bytes(),
            Self::ArrowBatches { fields, has_rows } => {
                *has_rows = true;
                ArrowStream::of_batch(fields, columns)?
            }
            Self::ArrowStream(stream) => stream.encode(columns)?,
            Self::Parquet(writer) => return writer.write(columns),
        };
        Ok(vec![bytes.into()])
    }

    pub(crate) fn finish(self) -> Result<Vec<Bytes>> {
        Ok(match self {
            Self::Json { .. } | Self::ArrowBatches { has_rows: true, .. } => Vec::new(),
            // Even a table without rows has columns.
            Self::ArrowBatches { fields, has_rows: false } => vec![ArrowStream::new(fields)?.finish()?.into()],
            Self::ArrowStream(stream) => vec![stream.finish()?.into()],
            Self::Parquet(writer) => writer.finish()?.0,
        })
    }
}
