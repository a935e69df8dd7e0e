//! An operation that JavaScript steps.

use std::rc::Rc;

use js_sys::Array;
use lithify::ops::{Intent, Operation, RequestId, Response, Setting, Step, keep_ahead, options_from_json};
use wasm_bindgen::prelude::*;

use crate::host::{Host, Inbox};
use crate::json::to_js;
use crate::operations;
use crate::wire::{call_to_js, error_to_js, object, response_from_js};

/// A running operation. `js/core/protocol.ts` describes what goes in and out.
#[wasm_bindgen]
pub struct Job {
    operation: Operation<'static, JsValue, JsValue>,
    responses: Vec<(RequestId, Response)>,
    inbox: Rc<Inbox>,
}

/// Begins the operation of that name. `setting` is JSON, and `seed` is 16 random bytes.
#[wasm_bindgen]
pub fn begin(name: String, setting: &str, arguments: JsValue, seed: &[u8]) -> Job {
    let mut fixed_seed = [0; 16];
    fixed_seed.copy_from_slice(seed);
    let setting = options_from_json::<Setting>(setting);
    let inbox = Rc::<Inbox>::default();
    let own_inbox = inbox.clone();
    let operation = Operation::new(setting.clone().unwrap_or_default(), fixed_seed, async move |io, outlet| {
        // A wrong setting fails the first step, like a wrong option.
        setting?;
        let host = Host { arguments, outlet, inbox: own_inbox };
        operations::begin(&name, io, &host)?.await
    });
    Job { operation, responses: Vec::new(), inbox }
}

#[wasm_bindgen]
impl Job {
    /// Keeps an answer for the next step.
    pub fn respond(&mut self, id: u32, response: JsValue) {
        keep_ahead();
        self.responses.push((id, response_from_js(id, &response)));
    }

    /// Leaves what the last step's item asked for.
    pub fn feed(&self, answer: JsValue) {
        self.inbox.answer.set(answer);
    }

    /// Does a bounded amount of work.
    pub fn step(&mut self, now_millis: f64) -> JsValue {
        keep_ahead();
        match self.operation.step(now_millis as i64, std::mem::take(&mut self.responses)) {
            Step::Done(Ok(value)) => object(&[("state", "done".into()), ("value", value)]),
            Step::Done(Err(error)) => object(&[("state", "failed".into()), ("error", error_to_js(&error))]),
            Step::Running { requests, item, progress, blocked } => object(&[
                ("state", if blocked { "blocked" } else { "ready" }.into()),
                ("intent", intent_name(self.operation.intent()).into()),
                ("requests", requests.into_iter().map(call_to_js).collect::<Array>().into()),
                ("item", item.unwrap_or(JsValue::UNDEFINED)),
                ("progress", to_js(&progress).unwrap_or(JsValue::NULL)),
            ]),
        }
    }

    /// Asks it to stop. Step on until it has cleaned up.
    pub fn cancel(&self) {
        self.inbox.is_cancelled.set(true);
        self.operation.cancel();
    }
}

fn intent_name(intent: Intent) -> &'static str {
    match intent {
        Intent::Read => "read",
        Intent::Write => "write",
        Intent::Commit => "commit",
    }
}
