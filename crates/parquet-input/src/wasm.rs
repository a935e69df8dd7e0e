//! The decoder for JavaScript, which takes the rows as one Arrow IPC stream. `js/core/input/parquet.ts` is the other side.

use std::cell::OnceCell;
use std::io;
use std::ops::Range;

use arrow_array::RecordBatch;
use arrow_ipc::writer::StreamWriter;
use bytes::Bytes;
use js_sys::{Array, Function, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::{Decoder, Error, ReadAt, Step, damaged};

/// JavaScript's `read(start, end)`.
struct JsFile(Function);

impl ReadAt for JsFile {
    fn read_at(&self, range: Range<u64>) -> io::Result<Bytes> {
        let bytes = self.0.call2(&JsValue::NULL, &(range.start as f64).into(), &(range.end as f64).into());
        // JavaScript keeps its own error, and throws that in place of this one.
        Ok(Uint8Array::from(bytes.map_err(|_| io::ErrorKind::Other)?).to_vec().into())
    }
}

/// Decodes one file.
#[wasm_bindgen]
pub struct ParquetDecoder {
    decoder: Decoder,
    stream: Option<StreamWriter<Vec<u8>>>,
}

#[wasm_bindgen]
impl ParquetDecoder {
    #[wasm_bindgen(constructor)]
    pub fn new(read: Function, file_bytes: f64) -> Self {
        Self { decoder: Decoder::new(JsFile(read), file_bytes as u64), stream: None }
    }

    /// The start and end of the bytes that will be read, or the stream's next bytes, or `undefined` after the last.
    pub fn step(&mut self) -> Result<JsValue, JsValue> {
        Ok(match self.decoder.step()? {
            Step::WillRead(range) => Array::of2(&(range.start as f64).into(), &(range.end as f64).into()).into(),
            Step::Batch(batch) => Uint8Array::from(&self.encode(&batch).map_err(damaged)?[..]).into(),
            Step::Done => JsValue::UNDEFINED,
        })
    }

    fn encode(&mut self, batch: &RecordBatch) -> Result<Vec<u8>, arrow_schema::ArrowError> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => self.stream.insert(StreamWriter::try_new(Vec::new(), batch.schema_ref())?),
        };
        stream.write(batch)?;
        Ok(std::mem::take(stream.get_mut()))
    }
}

/// Tells `report` why the module is about to trap.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(report: Function) {
    thread_local!(static REPORT: OnceCell<Function> = const { OnceCell::new() });
    drop(REPORT.with(|slot| slot.set(report)));
    std::panic::set_hook(Box::new(|panic| {
        let reason = panic.payload_as_str().unwrap_or_default();
        drop(REPORT.with(|slot| slot.get().map(|report| report.call1(&JsValue::NULL, &reason.into()))));
    }));
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid(_) | Error::Unreadable(_) => "invalid-input",
            Error::Unsupported(_) => "unsupported",
        };
        let thrown = js_sys::Error::new(&error.to_string());
        drop(Reflect::set(&thrown, &"code".into(), &code.into()));
        thrown.into()
    }
}
