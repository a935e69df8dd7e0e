//! Reads the merged rows, as Arrow batches or encoded.

use arrow_array::RecordBatch;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::column::Layout;
use crate::column::export::record_batch;
use crate::column::json::JsonWriter;
use crate::datafile::MemoryBudget;
use crate::error::Result;
use crate::io::Io;
use crate::output::arrow::ArrowStream;
use crate::spec::types::{Field, Kind};
use crate::table::gate::{Access, ensure_supported};
use crate::table::load::{Version, load};

/// What to read.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct ReadOptions {
    /// Reads this snapshot, under the schema that it was committed with, instead of the newest.
    snapshot: Option<i64>,
    /// Reads this tag, under the schema that its snapshot was committed with.
    tag: Option<String>,
    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    memory_bytes: Option<u64>,
}

impl ReadOptions {
    /// Reads this snapshot, under the schema that it was committed with, instead of the newest.
    pub fn snapshot(self, id: i64) -> Self {
        Self { snapshot: Some(id), tag: None, ..self }
    }

    /// Reads this tag, under the schema that its snapshot was committed with.
    pub fn tag(self, name: impl Into<String>) -> Self {
        Self { snapshot: None, tag: Some(name.into()), ..self }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }
}

/// The form of exported rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Encoding {
    /// JSON Lines.
    Json,
    /// For `JSON.parse`: a first piece with the columns' shapes, then JSON Lines with BIGINT quoted.
    QuotedJson,
    /// A whole IPC stream for each batch.
    ArrowBatches,
    /// The pieces of one IPC stream.
    ArrowStream,
}

/// Hands the merged rows to `send`: bucket after bucket, and in key order within each.
pub async fn read(io: &Io, options: ReadOptions, mut send: impl AsyncFnMut(RecordBatch) -> Result<()>) -> Result<()> {
    let memory = MemoryBudget::new(options.memory_bytes)?;
    let table = load(io, &Version::of(options.snapshot, options.tag)?).await?;
    crate::read::read(io, &table, &memory, async |columns| send(record_batch(&table.schema.fields, &columns)?).await)
        .await
}

/// As [`read`], but hands out the rows encoded.
pub async fn export(
    io: &Io,
    options: ReadOptions,
    form: Encoding,
    mut send_bytes: impl AsyncFnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let memory = MemoryBudget::new(options.memory_bytes)?;
    let table = load(io, &Version::of(options.snapshot, options.tag)?).await?;
    ensure_supported(&table, Access::Read)?;
    table.ensure_zone_known(Access::Read)?;
    let fields = &table.schema.fields;
    if form == Encoding::QuotedJson {
        send_bytes(shapes(fields).to_string().as_bytes()).await?;
    }
    let mut stream = ArrowStream::new(fields)?;
    let mut has_rows = false;
    crate::read::read(io, &table, &memory, async |columns| {
        has_rows = true;
        let bytes = match form {
            Encoding::Json | Encoding::QuotedJson => {
                JsonWriter::lines(fields, &columns, form == Encoding::QuotedJson).into_bytes()
            }
            Encoding::ArrowBatches => ArrowStream::of_batch(fields, &columns)?,
            Encoding::ArrowStream => stream.encode(&columns)?,
        };
        send_bytes(&bytes).await
    })
    .await?;
    match form {
        Encoding::ArrowBatches if has_rows => Ok(()),
        Encoding::ArrowBatches | Encoding::ArrowStream => send_bytes(&stream.finish()?).await,
        Encoding::Json | Encoding::QuotedJson => Ok(()),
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
