//! Rows on their way from JavaScript: the core asks for a chunk, and finds it at its next step.

use arrow_array::RecordBatch;
use js_sys::{Reflect, Uint8Array};
use serde::Deserialize;
use wasm_bindgen::JsValue;

use super::job::Inlet;
use super::wire::from_js;
use crate::column::export::record_batch;
use crate::datafile::{MemoryBudget, ParquetReader, ReadContext, infer_fields};
use crate::error::Result;
use crate::input::ipc::IpcReader;
use crate::input::{Batch, Origin, arrow, json};
use crate::io::{Io, Outlet};
use crate::spec::types::Field;

/// `js/core/protocol.ts` describes it. Its `bytes` are taken apart from this, without a copy through serde.
#[derive(Deserialize)]
struct Chunk {
    form: Form,
    file: Option<String>,
    #[serde(default)]
    lines: Vec<u32>,
    /// For Parquet, which is read through the store.
    path: Option<String>,
    size: Option<u64>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Form {
    Json,
    Arrow,
    Parquet,
    /// The end of one file.
    Break,
    End,
}

pub(super) struct Source<'a> {
    io: &'a Io,
    outlet: &'a Outlet<JsValue>,
    inlet: &'a Inlet,
    memory: &'a MemoryBudget,
    slices: arrow::Slices,
    ipc: IpcReader,
    parquet: Option<ParquetReader>,
}

impl<'a> Source<'a> {
    pub(super) fn new(io: &'a Io, outlet: &'a Outlet<JsValue>, inlet: &'a Inlet, memory: &'a MemoryBudget) -> Self {
        Self { io, outlet, inlet, memory, slices: Default::default(), ipc: Default::default(), parquet: None }
    }

    pub(super) async fn next(&mut self, fields: &[Field]) -> Result<Option<Batch>> {
        loop {
            if let Some(batch) = self.slices.next(fields)? {
                return Ok(Some(batch));
            }
            if let Some(decoded) = self.decoded().await.map_err(|cause| self.slices.origin.blame(cause))? {
                self.slices.offer(decoded);
                continue;
            }
            self.outlet.send(JsValue::NULL).await?;
            let value = self.inlet.take();
            let bytes = Uint8Array::new(&Reflect::get(&value, &"bytes".into()).unwrap_or_default()).to_vec();
            let (chunk, origin): (Chunk, _) = (from_js(value)?, &mut self.slices.origin);
            if chunk.form != Form::Arrow {
                self.ipc.finish().map_err(|cause| origin.blame(cause))?;
            }
            origin.file = chunk.file;
            match chunk.form {
                Form::Json => {
                    let batch = json::batch(
                        fields,
                        &String::from_utf8_lossy(&bytes),
                        Origin { lines: chunk.lines, ..origin.clone() },
                    )?;
                    origin.rows_before += batch.records.len() as u64;
                    return Ok(Some(batch));
                }
                Form::Arrow => self.ipc.push(&bytes),
                Form::Parquet => {
                    let (context, path) = (ReadContext::new(self.io, self.memory, 1), chunk.path.unwrap_or_default());
                    let opened = ParquetReader::open(&context, &path, chunk.size.unwrap_or(0), infer_fields).await;
                    self.parquet = Some(opened.map_err(|cause| origin.blame(cause))?);
                }
                Form::Break => *origin = Origin::default(),
                Form::End => return Ok(None),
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
