//! The operations that read or write data files, which the metadata build lacks.

use serde::Deserialize;
use wasm_bindgen::JsValue;

use super::input::Source;
use super::job::Inlet;
use super::rows;
use super::wire::{from_js, to_js};
use crate::compact::{CompactRequest, compact, execute, state_at};
use crate::datafile::MemoryBudget;
use crate::error::{Result, error};
use crate::io::{Io, Outlet};
use crate::message::CommitMessage;
use crate::message::json::Json;
use crate::plan::{CompactionPlan, check};
use crate::staged::commit_messages;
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

pub(super) async fn dispatch(
    io: &Io,
    outlet: &Outlet<JsValue>,
    inlet: &Inlet,
    operation: &str,
    arguments: JsValue,
) -> Result<JsValue> {
    match operation {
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
