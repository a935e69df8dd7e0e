//! Reads rows, or the changes between two versions, as Arrow batches or encoded.

use std::collections::BTreeMap;
use std::rc::Rc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
use serde::Deserialize;

use super::{InfoOptions, enter};
use crate::column::export::{arrow_schema_of, record_batch};
use crate::datafile::take_resolved;
use crate::diff::Diff;
use crate::error::{Result, ensure};
use crate::io::{Io, out_of_line};
use crate::memory::MemoryBudget;
use crate::output::encoder::{Encoder, Encoding};
use crate::output::shapes::shapes;
use crate::predicate::{Filter, Literal, Predicate, column_named};
use crate::scan::Scan;
use crate::spec::schema::Schema;
use crate::spec::types::Field;
use crate::table::TableSchema;
use crate::table::gate::{Access, ensure_supported};
use crate::table::load::{Detail, Version, find, load_partitions};
use crate::table::state::TableState;

/// What to read. By default, all of the newest snapshot.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct ReadOptions {
    /// Reads this snapshot, under the schema that it was committed with, instead of the newest.
    snapshot: Option<i64>,
    /// Reads this tag, under the schema that its snapshot was committed with.
    tag: Option<String>,
    /// Gives only these columns, in this order.
    columns: Option<Vec<String>>,
    #[serde(rename = "where")]
    #[cfg_attr(test, ts(skip))]
    filter: Option<Filter>,
    #[cfg_attr(test, ts(skip))]
    key: Option<BTreeMap<String, Literal>>,
    /// Gives at most this many rows.
    limit: Option<u64>,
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

    /// Gives only these columns, in this order.
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Gives only the rows for which this is true.
    pub fn filter(self, filter: impl Into<Filter>) -> Self {
        Self { filter: Some(filter.into()), ..self }
    }

    /// Gives only the row with these values in the columns of its primary key.
    pub fn key(self, values: impl IntoIterator<Item = (impl Into<String>, impl Into<Literal>)>) -> Self {
        let key = values.into_iter().map(|(column, value)| (column.into(), value.into())).collect();
        Self { key: Some(key), ..self }
    }

    /// Gives at most this many rows.
    pub fn limit(self, rows: u64) -> Self {
        Self { limit: Some(rows), ..self }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }

    fn scan_of(&self, schema: &Schema) -> Result<Scan> {
        let mut scan = Scan { limit: self.limit, ..Scan::all(schema) };
        if let Some(names) = &self.columns {
            ensure!(!names.is_empty(), InvalidInput, "name at least one column");
            scan.columns.clear();
            for name in names {
                let position = column_named(schema, name)?;
                ensure!(!scan.columns.contains(&position), InvalidInput, "the column {name:?} is named twice");
                scan.columns.push(position);
            }
        }
        if let Some(key) = &self.key {
            ensure!(self.filter.is_none(), InvalidInput, "give a key or a condition, not both");
            return Ok(Scan { predicate: Some(Rc::new(Predicate::of_key(key, schema)?)), limit: Some(1), ..scan });
        }
        scan.predicate = self.filter.as_ref().map(|filter| Predicate::of(filter, schema).map(Rc::new)).transpose()?;
        Ok(scan)
    }
}

/// The two versions to compare. Each is the newest snapshot unless it is named.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct DiffOptions {
    from: InfoOptions,
    to: InfoOptions,
    memory_bytes: Option<u64>,
}

impl DiffOptions {
    /// The changes are those that lead from `from` to `to`. Either may be the older.
    pub fn between(from: InfoOptions, to: InfoOptions) -> Self {
        Self { from, to, memory_bytes: None }
    }

    /// The memory budget. The default is 1 GiB, of which only what is needed gets used.
    pub fn memory_bytes(self, bytes: u64) -> Self {
        Self { memory_bytes: Some(bytes), ..self }
    }
}

/// Which rows to hand out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Query {
    /// The merged rows: bucket after bucket, and in key order within each.
    Rows(ReadOptions),
    /// The rows that differ between two versions. A first column `_kind` holds `+I`, `-D`, or `-U` and then `+U`.
    Diff(DiffOptions),
}

impl From<ReadOptions> for Query {
    fn from(options: ReadOptions) -> Self {
        Self::Rows(options)
    }
}

impl From<DiffOptions> for Query {
    fn from(options: DiffOptions) -> Self {
        Self::Diff(options)
    }
}

/// Hands the rows to `send`.
pub async fn read(io: &Io, query: impl Into<Query>, send: impl AsyncFnMut(RecordBatch) -> Result<()>) -> Result<()> {
    read_with_schema(io, query, async |_| Ok(()), send).await
}

/// Fails as [`read`] would for a version, a column or a condition that is wrong. It reads no manifest.
pub async fn check_read(io: &Io, options: ReadOptions) -> Result<()> {
    MemoryBudget::new(options.memory_bytes)?;
    let io = &enter::to_read(io).await?;
    let (schema, _) = find(io, &Version::of(options.snapshot, options.tag.clone())?).await?;
    options.scan_of(&schema).map(drop)
}

/// As [`read`], but first tells the schema of the batches, even if there are none.
pub async fn read_with_schema(
    io: &Io,
    query: impl Into<Query>,
    tell: impl AsyncFnOnce(SchemaRef) -> Result<()>,
    mut send: impl AsyncFnMut(RecordBatch) -> Result<()>,
) -> Result<()> {
    let query = query.into();
    let memory = &query.memory()?;
    let io = &enter::to_read(io).await?;
    let source = out_of_line(Source::open(io, memory, query)).await?;
    let fields = source.fields();
    tell(arrow_schema_of(&fields)?).await?;
    source.run(io, memory, async |columns| send(record_batch(&fields, &columns)?).await).await
}

/// As [`read`], but hands out the rows encoded.
pub async fn export(
    io: &Io,
    query: impl Into<Query>,
    form: Encoding,
    mut send_bytes: impl AsyncFnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let query = query.into();
    let memory = &query.memory()?;
    let io = &enter::to_read(io).await?;
    let source = out_of_line(Source::open(io, memory, query)).await?;
    let fields = source.fields();
    let mut encoder = Encoder::new(&fields, form, memory)?;
    if form == Encoding::QuotedJson {
        send_bytes(shapes(&fields).to_string().as_bytes()).await?;
    }
    let mut send_all = async |pieces: Vec<bytes::Bytes>| {
        for piece in pieces {
            send_bytes(&piece).await?;
        }
        Ok(())
    };
    source.run(io, memory, async |columns| send_all(encoder.encode(&columns)?).await).await?;
    send_all(encoder.finish()?).await
}

impl Query {
    fn memory(&self) -> Result<MemoryBudget> {
        let (Self::Rows(ReadOptions { memory_bytes, .. }) | Self::Diff(DiffOptions { memory_bytes, .. })) = self;
        MemoryBudget::new(*memory_bytes)
    }
}

/// A query whose metadata has been read and checked.
enum Source<'a> {
    Rows(Box<TableState>, Scan),
    Diff(Box<Diff<'a>>),
}

impl<'a> Source<'a> {
    async fn open(io: &'a Io, memory: &'a MemoryBudget, query: Query) -> Result<Self> {
        let options = match query {
            Query::Rows(options) => options,
            Query::Diff(DiffOptions { from, to, .. }) => {
                return Ok(Self::Diff(Diff::load(io, memory, &from.version()?, &to.version()?).await?.into()));
            }
        };
        let (schema, snapshot) = find(io, &Version::of(options.snapshot, options.tag.clone())?).await?;
        let scan = options.scan_of(&schema)?;
        let choice = scan.predicate.as_deref().map(|predicate| predicate as _);
        let table = load_partitions(io, schema, snapshot, Detail::Whole, choice).await?.with_shown_zone(io).await?;
        ensure_supported(&table, Access::Read)?;
        table.ensure_zone_known(Access::Read)?;
        Ok(Self::Rows(table.into(), scan))
    }

    fn schema(&self) -> &TableSchema {
        match self {
            Self::Rows(table, _) => &table.schema,
            Self::Diff(diff) => diff.schema(),
        }
    }

    fn fields(&self) -> Vec<Field> {
        match self {
            Self::Rows(table, scan) => table.schema.fields_at(&scan.columns),
            Self::Diff(diff) => diff.fields(),
        }
    }

    async fn run(
        &self,
        io: &Io,
        memory: &MemoryBudget,
        mut send: impl AsyncFnMut(Vec<ArrayRef>) -> Result<()>,
    ) -> Result<()> {
        let schema = self.schema();
        let fields = self.fields();
        let send = async |mut columns: Vec<ArrayRef>| {
            let has_packs = !schema.config().blobs.packed.is_empty();
            loop {
                let batch = match has_packs {
                    true => take_resolved(io, memory, schema, &fields, &mut columns).await?,
                    false => std::mem::take(&mut columns),
                };
                send(batch).await?;
                if columns.first().is_none_or(|rest| rest.is_empty()) {
                    return Ok(());
                }
            }
        };
        match self {
            Self::Rows(table, scan) => scan.run(io, table, memory, send).await,
            Self::Diff(diff) => diff.run(send).await,
        }
    }
}
