//! Arrow's C stream interface, in capsules. No buffer is copied either way.

use std::ffi::CStr;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};
use lithify::ops::Chunk;
use lithify::{Error, ErrorKind, Result};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::job::{Event, Listener};
use crate::process::ProcessBound;
use crate::raised;

const CAPSULE: &CStr = c"arrow_array_stream";

pub(crate) fn import(capsule: &Bound<PyCapsule>) -> PyResult<RecordBatchStreamReader> {
    let pointer = capsule.pointer_checked(Some(CAPSULE))?;
    #[expect(unsafe_code, reason = "a capsule of this name holds such a stream, which its consumer moves out")]
    let reader = unsafe { RecordBatchStreamReader::from_raw(pointer.cast().as_ptr()) };
    reader.map_err(|cause| raised(unreadable(cause)))
}

/// The interface takes its producer's word for offsets and encodings, so they are checked here.
pub(crate) fn next_chunk(reader: &mut RecordBatchStreamReader) -> Result<Option<Chunk>> {
    let Some(batch) = reader.next().transpose().map_err(unreadable)? else { return Ok(None) };
    batch.columns().iter().try_for_each(|column| column.to_data().validate_full()).map_err(unreadable)?;
    Ok(Some(Chunk::Batch(batch)))
}

fn unreadable(cause: ArrowError) -> Error {
    Error::new(ErrorKind::InvalidInput, format!("the Arrow stream cannot be read: {cause}"))
}

pub(crate) fn export(
    py: Python,
    schema: SchemaRef,
    listener: Arc<ProcessBound<Listener>>,
) -> PyResult<Bound<PyCapsule>> {
    let batches = Batches { schema, listener: Some(listener), caller: thread::current().id() };
    PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), CAPSULE)
}

struct Batches {
    schema: SchemaRef,
    /// `None` after the end.
    listener: Option<Arc<ProcessBound<Listener>>>,
    /// Another thread must not wait for the GIL, since this one may hold it while it waits for that thread.
    caller: ThreadId,
}

impl Batches {
    fn next_batch(&self, listener: &Listener) -> Result<Option<RecordBatch>> {
        loop {
            if thread::current().id() == self.caller && Python::try_attach(is_interrupted) == Some(true) {
                return Err(Error::new(ErrorKind::Aborted, "the read was interrupted"));
            }
            match listener.next()? {
                Some(Event::Batch(batch)) => return Ok(Some(batch)),
                Some(Event::Ended(result)) => return result.map(|_| None),
                _ => {}
            }
        }
    }
}

/// No exception passes through a stream, so Ctrl-C is raised anew once its consumer has returned.
fn is_interrupted(py: Python) -> bool {
    let Err(raised) = py.check_signals() else { return false };
    if raised.is_instance_of::<pyo3::exceptions::PyKeyboardInterrupt>(py) {
        drop(py.import("_thread").and_then(|module| module.call_method0("interrupt_main")));
    }
    true
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let listener = self.listener.take()?;
        let next = listener.get().and_then(|listener| self.next_batch(listener));
        match next {
            Ok(batch) => {
                self.listener = batch.is_some().then_some(listener);
                batch.map(Ok)
            }
            Err(cause) => {
                // The interface passes a message as a C string.
                let message = cause.to_string().replace('\0', " ");
                if let Ok(listener) = listener.get() {
                    listener.keep_stream_failure(cause);
                }
                Some(Err(ArrowError::ExternalError(message.into())))
            }
        }
    }
}

impl RecordBatchReader for Batches {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}
