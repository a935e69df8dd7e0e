//! The boundary to JavaScript. `js/` wraps it; nothing here is public API.
#![expect(unreachable_pub, reason = "wasm-bindgen exports only what is public")]

mod input;
mod job;
mod rows;
mod wire;

use serde::Deserialize;
use wasm_bindgen::prelude::*;

use self::input::{Inlet, Source};
use self::job::Job;
use self::wire::{from_js, to_js};
use crate::compact::{CompactRequest, compact, execute, state_at};
use crate::datafile::MemoryBudget;
use crate::error::{Result, error};
use crate::io::{Io, Outlet};
use crate::message::CommitMessage;
use crate::message::json::Json;
use crate::plan::{CompactionPlan, check, plan_by_name};
use crate::staged::commit_messages;
use crate::table::load::{Version, latest_schema, load};
use crate::write::create::create;
use crate::write::write;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CompactArguments {
    /// As JSON text.
    plan: Option<String>,
    strategy: Option<String>,
    verify: bool,
    memory_bytes: Option<u64>,
}

#[derive(Deserialize)]
struct StrategyArgument {
    strategy: Option<String>,
}

#[derive(Deserialize)]
struct PlanArgument {
    plan: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WriteArguments {
    memory_bytes: Option<u64>,
}

#[derive(Deserialize)]
struct CommitArguments {
    /// As JSON text.
    messages: String,
}

/// Begins the operation of that name. `seed` is 16 random bytes.
#[wasm_bindgen]
pub fn begin(operation: String, arguments: JsValue, seed: &[u8]) -> Job {
    let mut fixed = [0; 16];
    fixed.copy_from_slice(seed);
    let inlet = Inlet::default();
    Job::new(fixed, inlet.clone(), move |io, outlet| async move {
        dispatch(&io, &outlet, &inlet, &operation, arguments).await
    })
}

/// Tells `report` why the module is about to trap.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(report: js_sys::Function) {
    thread_local!(static REPORT: std::cell::OnceCell<js_sys::Function> = const { std::cell::OnceCell::new() });
    drop(REPORT.with(|slot| slot.set(report)));
    std::panic::set_hook(Box::new(|panic| {
        drop(REPORT.with(|slot| slot.get().map(|report| report.call1(&JsValue::NULL, &panic.to_string().into()))));
    }));
}

async fn dispatch(
    io: &Io,
    outlet: &Outlet<JsValue>,
    inlet: &Inlet,
    operation: &str,
    arguments: JsValue,
) -> Result<JsValue> {
    match operation {
        "open" => latest_schema(io).await.map(|_| JsValue::UNDEFINED),
        "info" => to_js(&load(io, &Version::Latest).await?.info()),
        "plan" => {
            let StrategyArgument { strategy } = from_js(arguments)?;
            to_js(&plan_by_name(strategy.as_deref(), &load(io, &Version::Latest).await?)?)
        }
        "compact" | "execute" => {
            let CompactArguments { plan, strategy, verify, memory_bytes } = from_js(arguments)?;
            let plan = plan.as_deref().map(CompactionPlan::from_json).transpose()?;
            let request = CompactRequest { plan, strategy, verify, memory_bytes };
            if operation == "compact" {
                to_js(&compact(io, request).await?)
            } else {
                to_js(&execute(io, request).await?)
            }
        }
        "checkPlan" => {
            let plan = CompactionPlan::from_json(&from_js::<PlanArgument>(arguments)?.plan)?;
            check(&plan, &state_at(io, plan.snapshot, plan.schema_id).await?).map(|_| JsValue::UNDEFINED)
        }
        "create" => create(io, from_js(arguments)?).await.map(|()| JsValue::UNDEFINED),
        "write" => {
            let memory = MemoryBudget::new(from_js::<WriteArguments>(arguments)?.memory_bytes)?;
            let mut source = Source::new(io, outlet, inlet, &memory);
            to_js(&write(io, &memory, async |fields| source.next(fields).await).await?)
        }
        "commit" => {
            let text = from_js::<CommitArguments>(arguments)?.messages;
            let json =
                serde_json::from_str(&text).map_err(|cause| error!(InvalidInput, "not valid messages: {cause}"))?;
            let messages: Vec<CommitMessage> = Json::from_json(json).map_err(|cause| cause.at("messages"))?;
            to_js(&commit_messages(io, &messages).await?)
        }
        "read" => rows::send(io, outlet, from_js(arguments)?).await.map(|()| JsValue::UNDEFINED),
        other => Err(error!(Internal, "there is no operation {other:?}")),
    }
}
