//! Rows on their way to JavaScript, as JSON Lines or Arrow IPC.

use arrow_array::ArrayRef;
use js_sys::Uint8Array;
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

use super::planning::version;
use super::wire::to_js;
use crate::column::Layout;
use crate::column::build::from_datums;
use crate::column::export::record_batch;
use crate::column::ipc::{END_OF_STREAM, batch_message, schema_message};
use crate::column::json::JsonWriter;
use crate::datafile::MemoryBudget;
use crate::error::Result;
use crate::io::{Io, Outlet};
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
    let mut schema = Vec::new();
    if let Form::Json | Form::QuotedJson = form {
        outlet.send(to_js(&shapes(fields))?).await?;
    } else {
        let no_rows = fields.iter().map(|field| from_datums(field.kind(), &[])).collect::<Result<Vec<_>>>()?;
        schema = schema_message(&record_batch(fields, &no_rows)?)?;
    }
    let mut is_first = true;
    let encode = |columns: &[ArrayRef], is_first: bool| {
        let batch = || record_batch(fields, columns).map(|batch| batch_message(&batch));
        Ok(match form {
            Form::Json | Form::QuotedJson => JsonWriter::lines(fields, columns, form == Form::QuotedJson).into_bytes(),
            Form::ArrowBatches => [&schema[..], &batch()?, &END_OF_STREAM].concat(),
            Form::ArrowStream if is_first => [schema.clone(), batch()?].concat(),
            Form::ArrowStream => batch()?,
        })
    };
    read(io, &table, &memory, async |columns| {
        let bytes: Result<_> = encode(&columns, std::mem::take(&mut is_first));
        send_bytes(&bytes?).await
    })
    .await?;
    match form {
        Form::ArrowBatches | Form::ArrowStream if is_first => send_bytes(&[&schema[..], &END_OF_STREAM].concat()).await,
        Form::ArrowStream => send_bytes(&END_OF_STREAM).await,
        _ => Ok(()),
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
