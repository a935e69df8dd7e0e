//! Puts the questions of planning and compacting to JavaScript. `js/core/planning.ts` answers them.

use lithify::ops::{Hooks, Planner, options_from_json};
use lithify::{FileList, Result, Selection};
use serde::Deserialize;
use wasm_bindgen::JsValue;
#[cfg(feature = "data")]
use {
    lithify::ops::{Report, Share},
    lithify::{Error, ErrorKind, Note},
};

use crate::host::Host;
use crate::json::to_js;
use crate::wire::{field, object};

#[derive(Deserialize)]
struct Selected {
    selections: Vec<Selection>,
}

impl Hooks for Host {
    fn planner(&self) -> Planner<'_> {
        if field(&self.arguments, "hasPlanner").is_truthy() { Planner::Host } else { Planner::Strategy }
    }

    async fn select(&self, files: FileList) -> Result<Vec<Selection>> {
        let answer = self.ask(question("select", to_js(&files)?)).await?;
        options_from_json(&answer.as_string().unwrap_or_default()).map(|Selected { selections }| selections)
    }

    #[cfg(feature = "data")]
    async fn announce(&self, notes: &[Note]) -> Result<()> {
        self.ask(question("announce", to_js(&notes)?)).await.map(drop)
    }

    #[cfg(feature = "data")]
    async fn cores(&self) -> Result<Option<usize>> {
        Ok(self.ask(question("cores", JsValue::NULL)).await?.as_f64().map(|cores| cores as usize))
    }

    #[cfg(feature = "data")]
    async fn start_threads(&self, shares: Vec<Share>) -> Result<()> {
        self.outlet.send_even_if_cancelled(question("startThreads", to_js(&shares)?)).await;
        Ok(())
    }

    #[cfg(feature = "data")]
    async fn next_report(&self) -> Result<(usize, Report)> {
        self.outlet.send_even_if_cancelled(question("nextReport", JsValue::NULL)).await;
        let answer = self.inbox.answer.take();
        let report = match (field(&answer, "progress").as_string(), field(&answer, "messages").as_string()) {
            (Some(progress), _) => Report::Progress(options_from_json(&progress)?),
            (_, Some(messages)) => Report::Finished(lithify::CommitMessage::from_json(&messages)),
            // JavaScript keeps the thread's error, and throws that in place of this one.
            (None, None) => Report::Finished(Err(Error::new(ErrorKind::Internal, "a thread failed"))),
        };
        Ok((field(&answer, "share").as_f64().unwrap_or_default() as usize, report))
    }

    #[cfg(feature = "data")]
    async fn stop_threads(&self) {
        self.outlet.send_even_if_cancelled(question("stopThreads", JsValue::NULL)).await;
    }
}

fn question(kind: &str, value: JsValue) -> JsValue {
    object(&[("kind", kind.into()), ("value", value)])
}
