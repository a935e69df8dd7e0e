//! The operations that read or write data files, which the metadata build lacks.

use js_sys::Uint8Array;
use serde::Deserialize;
use wasm_bindgen::JsValue;

use super::compaction::{CompactArguments, Staged};
use super::input::Source;
use super::job::Inlet;
use super::maintenance::RemovalArguments;
use super::rows;
use super::wire::{from_js, to_js};
use crate::datafile::MemoryBudget;
use crate::error::{Result, error};
use crate::io::{Io, Outlet};
use crate::message::CommitMessage;
use crate::staged::commit_messages;
use crate::write::create::create;
use crate::write::write;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WriteArguments {
    memory_bytes: Option<u64>,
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
            from_js::<CompactArguments>(arguments)?.run(io, outlet, inlet, operation == "compact").await
        }
        "commitPlan" | "discard" => from_js::<Staged>(arguments)?.finish(io, operation == "commitPlan").await,
        "toJava" => from_js::<Staged>(arguments)?.java_bytes(),
        "fromJava" => to_js(&CommitMessage::from_java(&Uint8Array::new(&arguments).to_vec())?),
        "create" => create(io, from_js(arguments)?).await.map(|()| JsValue::UNDEFINED),
        "write" => {
            let memory = MemoryBudget::new(from_js::<WriteArguments>(arguments)?.memory_bytes)?;
            let mut source = Source::new(io, outlet, inlet, &memory);
            to_js(&write(io, &memory, async |fields| source.next(fields).await).await?)
        }
        "commit" => to_js(&commit_messages(io, &from_js::<Staged>(arguments)?.messages()?).await?),
        "expire" | "clean" => from_js::<RemovalArguments>(arguments)?.run(io, operation == "expire").await,
        "read" => rows::send(io, outlet, from_js(arguments)?).await.map(|()| JsValue::UNDEFINED),
        other => Err(error!(Internal, "there is no operation {other:?}")),
    }
}
