//! An operation on its own thread, and what it tells Python.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use lithify::{Error, ErrorKind, Result, Table};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyCapsule};
use serde::Serialize;

use crate::process::ProcessBound;
use crate::{arrow, raised};

/// Python gets control back this often, so that it can run signal handlers.
const PATIENCE: Duration = Duration::from_millis(50);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

pub(crate) enum Event {
    /// A piece of encoded rows.
    Bytes(Vec<u8>),
    /// The kind of a callback, its argument as JSON, and where its answer goes.
    Asked(&'static str, Vec<u8>, Sender<String>),
    Schema(SchemaRef),
    Batch(RecordBatch),
    Ended(Result<Vec<u8>>),
}

/// The operation's end of a job. Sending waits while Python is behind, and fails once it has let go.
#[derive(Clone)]
pub(crate) struct Events(SyncSender<Event>);

impl Events {
    pub(crate) fn send(&self, event: Event) -> Result<()> {
        self.0.send(event).map_err(|_| stopped())
    }

    /// Waits until Python has run the callback of this kind.
    pub(crate) fn ask(&self, kind: &'static str, argument: &impl Serialize) -> Result<String> {
        let (reply, answer) = channel();
        self.send(Event::Asked(kind, json(argument)?, reply))?;
        answer.recv().map_err(|_| stopped())
    }
}

/// Python's end. Dropping it stops the operation.
pub(crate) struct Listener {
    events: Mutex<Receiver<Event>>,
    is_stopped: Arc<AtomicBool>,
    stream_failure: Mutex<Option<Error>>,
}

impl Listener {
    /// `None` if nothing has happened for a while.
    pub(crate) fn next(&self) -> Result<Option<Event>> {
        match self.events.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Disconnected) => Err(Error::new(ErrorKind::Internal, "the job has ended")),
            event => Ok(event.ok()),
        }
    }

    pub(crate) fn keep_stream_failure(&self, cause: Error) {
        *self.stream_failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(cause);
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_stopped.store(true, Relaxed);
    }
}

#[pyclass]
pub(crate) struct Job {
    listener: Arc<ProcessBound<Listener>>,
    reply: Option<Sender<String>>,
    schema: Option<SchemaRef>,
}

impl Job {
    pub(crate) fn start(
        table: Table,
        tells_progress: bool,
        work: impl FnOnce(&Table, &Events) -> Result<Vec<u8>> + Send + 'static,
    ) -> PyResult<Self> {
        let (sender, receiver) = sync_channel(2);
        let events = Events(sender);
        let is_stopped = Arc::new(AtomicBool::new(false));
        let mut table = table.with_stop_flag(is_stopped.clone());
        if tells_progress {
            let events = events.clone();
            table = table.with_progress(move |progress| match events.ask("progress", &progress) {
                Ok(_) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            });
        }
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            let result = catch_unwind(AssertUnwindSafe(|| work(&table, &events))).unwrap_or_else(|panic| {
                let cause =
                    panic.downcast_ref::<String>().map(|text| &**text).or(panic.downcast_ref::<&str>().copied());
                Err(Error::new(
                    ErrorKind::Internal,
                    format!("lithify panicked: {}", cause.unwrap_or("no cause is known")),
                ))
            });
            drop(events.send(Event::Ended(result)));
        })?;
        let listener =
            ProcessBound::new(Listener { events: Mutex::new(receiver), is_stopped, stream_failure: Mutex::default() });
        Ok(Self { listener: Arc::new(listener), reply: None, schema: None })
    }
}

#[pymethods]
impl Job {
    /// The kind of the next event, and what comes with it. It raises the operation's error.
    fn next<'py>(&mut self, py: Python<'py>) -> PyResult<(&'static str, Bound<'py, PyBytes>)> {
        let listener = self.listener.get().map_err(raised)?;
        let (kind, payload) = match py.detach(|| listener.next()).map_err(raised)? {
            None | Some(Event::Batch(_)) => ("waiting", Vec::new()),
            Some(Event::Bytes(piece)) => ("bytes", piece),
            Some(Event::Asked(kind, argument, reply)) => {
                self.reply = Some(reply);
                (kind, argument)
            }
            Some(Event::Schema(schema)) => {
                self.schema = Some(schema);
                ("schema", Vec::new())
            }
            Some(Event::Ended(result)) => ("result", result.map_err(raised)?),
        };
        Ok((kind, PyBytes::new(py, &payload)))
    }

    /// Lets the operation go on after a callback.
    fn answer(&mut self, answer: String) {
        if let Some(reply) = self.reply.take() {
            drop(reply.send(answer));
        }
    }

    /// The operation removes what it wrote, or finishes a commit that has begun, and still reports its end.
    fn stop(&mut self) {
        if let Ok(listener) = self.listener.get() {
            listener.is_stopped.store(true, Relaxed);
        }
        self.reply = None;
    }

    /// Raises the error that ended the Arrow stream, of which its consumer got only the text.
    fn raise_stream_failure(&self) -> PyResult<()> {
        let failure = self.listener.get().map_err(raised)?.stream_failure.lock().ok().and_then(|mut kept| kept.take());
        failure.map_or(Ok(()), |cause| Err(raised(cause)))
    }

    /// The batches that follow the event `schema`.
    fn arrow_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema =
            self.schema.clone().ok_or_else(|| raised(Error::new(ErrorKind::Internal, "there is no schema yet")))?;
        arrow::export(py, schema, self.listener.clone())
    }
}

pub(crate) fn json(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(|cause| Error::new(ErrorKind::Internal, cause.to_string()))
}

fn stopped() -> Error {
    Error::new(ErrorKind::Aborted, "the caller stopped the operation")
}
