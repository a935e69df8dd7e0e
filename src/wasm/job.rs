//! An operation that JavaScript steps.

use std::cell::Cell;
use std::future::Future;
use std::rc::Rc;

use js_sys::Array;
use wasm_bindgen::prelude::*;

use super::wire::{error_to_js, object, request_to_js, response_from_js, to_js};
use crate::error::Result;
use crate::growth::keep_ahead;
use crate::io::{Io, Operation, Outlet, RequestId, Response, Step};

/// Where the host leaves what the last item asked for.
pub(super) type Inlet = Rc<Cell<JsValue>>;

/// A running operation. `js/core/protocol.ts` describes what goes in and out.
#[wasm_bindgen]
pub struct Job {
    operation: Operation<JsValue, JsValue>,
    responses: Vec<(RequestId, Response)>,
    inlet: Inlet,
}

impl Job {
    pub(super) fn new<F>(seed: [u8; 16], inlet: Inlet, work: impl FnOnce(Io, Outlet<JsValue>) -> F + 'static) -> Self
    where
        F: Future<Output = Result<JsValue>> + 'static,
    {
        Self { operation: Operation::new(seed, work), responses: Vec::new(), inlet }
    }
}

#[wasm_bindgen]
impl Job {
    /// Keeps an answer for the next step.
    pub fn respond(&mut self, id: u32, response: JsValue) {
        keep_ahead();
        self.responses.push((id, response_from_js(response)));
    }

    /// Leaves the chunk of input that the last step's item asked for.
    pub fn feed(&self, chunk: JsValue) {
        self.inlet.set(chunk);
    }

    /// Does a bounded amount of work.
    pub fn step(&mut self, now_millis: f64) -> JsValue {
        keep_ahead();
        match self.operation.step(now_millis as i64, std::mem::take(&mut self.responses)) {
            Step::Done(Ok(value)) => object(&[("state", "done".into()), ("value", value)]),
            Step::Done(Err(error)) => object(&[("state", "failed".into()), ("error", error_to_js(&error))]),
            Step::Running { requests, item, progress, blocked } => object(&[
                ("state", if blocked { "blocked" } else { "ready" }.into()),
                ("requests", requests.into_iter().map(request_to_js).collect::<Array>().into()),
                ("item", item.unwrap_or(JsValue::UNDEFINED)),
                ("progress", to_js(&progress).unwrap_or(JsValue::NULL)),
            ]),
        }
    }

    /// Asks it to stop. Step on until it has cleaned up.
    pub fn cancel(&self) {
        self.operation.cancel();
    }
}
