//! Changes a table's columns and options by Java's rules. It makes a schema, and no snapshot.

mod carried;
mod columns;
mod options;
mod request;
mod types;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use self::columns::{ColumnChange, Columns};
pub use self::request::AlterOptions;
use crate::catalog::Catalog;
use crate::catalog::rest::RestTable;
use crate::commit::{Claim, claim};
use crate::error::{Error, Result, ensure, error};
use crate::io::compiled_once;
use crate::io::{Io, out_of_line};
use crate::note::{Note, NoteCode, messages_of};
use crate::spec::paths::{self, SCHEMA_FOLDER};
use crate::spec::schema::{NEWEST_VERSION, Schema};
use crate::table::config::TableSchema;
use crate::table::config::iceberg::ensure_describable;
use crate::table::gate::{Access, ensure_options_supported};
use crate::table::info::ColumnInfo;
use crate::table::load::{Detail, Version, load_as};
use crate::table::state::TableState;
use crate::table::{evolution, validation};

const MOST_ATTEMPTS: u32 = 10;

/// The schema that was made or, in a dry run, would be.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Altered {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// False if the table was as asked for already.
    pub changed: bool,
    /// The schema's id.
    pub schema_id: i64,
    /// The columns of the new schema.
    pub columns: Vec<ColumnInfo>,
    /// What to know about the result.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

/// The next schema, and the ways to publish it.
struct Draft {
    schema: TableSchema,
    /// The file's content. It keeps what lithify does not parse, such as comments.
    json: Value,
    changes: Vec<ColumnChange>,
    notes: Vec<Note>,
}

#[compiled_once(?Send)]
pub(crate) async fn alter(io: &Io, request: AlterOptions) -> Result<Altered> {
    ensure!(!request.is_empty(), InvalidInput, "name a change to make");
    for _ in 0..MOST_ATTEMPTS {
        let table = out_of_line(load_as(io, &Version::Latest, Detail::Outline)).await?;
        ensure_options_supported(&table.schema, Access::Commit)?;
        let stored = match Catalog::of(io) {
            Catalog::Files(_) => io.get(&paths::schema(table.schema.id)).await?,
            Catalog::Rest(_) => table.schema.to_json(0).into(),
        };
        let draft = Draft::of(&table, &stored, &request, io.now_millis()).map_err(Error::blaming_input)?;
        let changed = Schema { id: table.schema.id, version: table.schema.version, ..Schema::clone(&draft.schema) }
            != *table.schema;
        let is_published = match Catalog::of(io) {
            _ if !changed => true,
            Catalog::Rest(served) => draft.ask(served, &table.schema, request.dry_run).await.map(|()| true)?,
            Catalog::Files(_) => request.dry_run || draft.publish(io).await?,
        };
        if is_published {
            return Ok(Altered {
                dry_run: request.dry_run,
                changed,
                schema_id: table.schema.id + i64::from(changed),
                columns: draft.schema.fields.iter().map(ColumnInfo::of).collect(),
                notes: messages_of(&draft.notes),
                note_details: draft.notes,
            });
        }
    }
    Err(error!(Conflict, "other jobs took the next schema {MOST_ATTEMPTS} times in a row")
        .with_hint("Nothing was changed. Run again."))
}

impl Draft {
    fn of(table: &TableState, stored: &[u8], request: &AlterOptions, now_millis: i64) -> Result<Self> {
        let old = &table.schema;
        let json = serde_json::from_slice(stored).map_err(|cause| error!(Internal, "a schema has changed: {cause}"))?;
        let mut columns = Columns::new(old, json);
        columns.apply(request)?;
        let Columns { mut json, changes, mut notes, .. } = columns;
        let mut all_options = old.options.clone();
        changes.iter().for_each(|change| carried::carry(change, &mut all_options));
        options::apply(request, old, table.snapshot.is_some(), &mut all_options)?;

        json["options"] = json!(all_options);
        json["version"] = NEWEST_VERSION.into();
        json["id"] = (old.id + 1).into();
        json["timeMillis"] = now_millis.into();
        let schema = TableSchema::new(Schema::parse(json.to_string().as_bytes())?);
        // Its other options may be for Java alone.
        if schema.config().iceberg.ok().is_some() {
            ensure_describable(&schema).map_err(|refusal| refusal.with_file(None))?;
        }
        validation::ensure_no_worse(old, &schema)?;
        // Java checks each change of type alone, although a file is cast in one step from the type that it has.
        for stored in table.files().filter_map(|file| table.schema_of(file).ok()).dedup_by(|a, b| a.id == b.id) {
            evolution::sources(stored, &schema)
                .map(drop)
                .or_else(|cause| evolution::sources(stored, old).map_or(Ok(()), |_| Err(cause)))?;
        }
        if table.snapshot.is_some()
            && old.config().buckets.ok() != schema.config().buckets.ok()
            && schema.config().buckets.get()?.fixed_count().is_some()
        {
            notes.push(Note::new(
                NoteCode::RescaleAwaited,
                "Partitions keep their buckets, and take no writes, until they are rescaled.",
            ));
        }
        Ok(Self { schema, json, changes, notes })
    }

    /// False if another job's schema has the number.
    async fn publish(&self, io: &Io) -> Result<bool> {
        io.checkpoint().await?;
        let claimed = claim(io, SCHEMA_FOLDER, self.schema.id, &format!("{:#}", self.json).into()).await;
        let claimed =
            claimed.map_err(|cause| cause.with_hint("The schema may or may not have been changed. info shows it."))?;
        Ok(matches!(claimed, Claim::Won { .. }))
    }

    /// A server takes the changes, and makes the schema itself.
    async fn ask(&self, served: RestTable<'_>, old: &Schema, dry_run: bool) -> Result<()> {
        let mut actions: Vec<Value> = self.changes.iter().map(ColumnChange::to_action).collect();
        carried::ensure_server_carries(&self.changes, &old.options)?;
        actions.extend(options::actions(&old.options, &self.schema.options, &self.changes));
        if dry_run {
            return Ok(());
        }
        served.io.checkpoint().await?;
        served.alter(actions).await
    }
}
