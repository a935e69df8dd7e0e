//! Rows on their way to JavaScript, as JSON Lines or Arrow IPC.

use js_sys::Uint8Array;
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

use super::planning::version;
use super::wire::to_js;
use crate::column::Layout;
use crate::column::json::JsonWriter;
use crate::datafile::MemoryBudget;
use crate::error::Result;
use crate::io::{Io, Outlet};
use crate::output::arrow::ArrowStream;
use crate::read::read;
use crate::spec::types::{Field, Kind};
use crate::table::gate::{Access, ensure_supported};
use crate::table::load::load;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReadArguments {
    form: Form,
    snapshot: Option<i64>,
    tag: Option<String>,
    memory_bytes: Option<u64>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Form {
    /// The columns' shapes, then row JSON.
    Json,
    /// The same with BIGINT quoted, for `JSON.parse`.
    QuotedJson,
    /// A whole IPC stream for each batch.
    ArrowBatches,
    /// The pieces of one IPC stream.
    ArrowStream,
}

pub(super) async fn send(io: &Io, outlet: &Outlet<JsValue>, arguments: ReadArguments) -> Result<()> {
    let memory = MemoryBudget::new(arguments.memory_bytes)?;
    let table = load(io, &version(arguments.snapshot, arguments.tag)?).await?;
    ensure_supported(&table, Access::Read)?;
    table.ensure_zone_known(Access::Read)?;
    let (fields, form) = (&table.schema.fields, arguments.form);
    let send_bytes = async |bytes: &[u8]| outlet.send(Uint8Array::from(bytes).into()).await;
    if let Form::Json | Form::QuotedJson = form {
        outlet.send(to_js(&shapes(fields))?).await?;
    }
    let mut stream = ArrowStream::new(fields)?;
    let mut has_rows = false;
    read(io, &table, &memory, async |columns| {
        has_rows = true;
        let bytes = match form {
            Form::Json | Form::QuotedJson => JsonWriter::lines(fields, &columns, form == Form::QuotedJson).into_bytes(),
            Form::ArrowBatches => ArrowStream::of_batch(fields, &columns)?,
            Form::ArrowStream => stream.encode(&columns)?,
        };
        send_bytes(&bytes).await
    })
    .await?;
    match form {
        Form::ArrowBatches if has_rows => Ok(()),
        Form::ArrowBatches | Form::ArrowStream => send_bytes(&stream.finish()?).await,
        Form::Json | Form::QuotedJson => Ok(()),
    }
}

/// Tells JavaScript which JSON values stand for something that JSON lacks.
fn shapes(fields: &[Field]) -> Value {
    fields.iter().map(|field| json!([field.name, shape(field.kind())])).collect()
}

fn shape(kind: &Kind) -> Value {
    match (kind, Layout::of(kind)) {
        (Kind::BigInt, _) => json!("bigint"),
        (Kind::Float | Kind::Double, _) => json!("float"),
        (_, Layout::List(element)) => json!({ "items": shape(&element.kind) }),
        (_, Layout::Entries([key, value])) => {
            json!({ "items": { "parts": [[0, shape(&key.kind)], [1, shape(&value.kind)]] } })
        }
        (_, Layout::Struct(fields)) => json!({ "parts": shapes(fields) }),
        _ if kind.is_binary() => json!("bytes"),
        _ => json!("plain"),
    }
}
