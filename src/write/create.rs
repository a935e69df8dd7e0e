//! Creates a table.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Rules;
use crate::catalog::ids::mark_as_new;
use crate::commit::{Claim, claim, id_in_temporary_name};
use crate::datafile::MemoryBudget;
use crate::error::{ErrorKind, Result, ensure, error};
use crate::io::{Entry, Io, try_join};
use crate::spec::column_list;
use crate::spec::jvm::Jvm;
use crate::spec::paths::{self, SCHEMA_FOLDER, SNAPSHOT_FOLDER};
use crate::spec::schema::Schema;
use crate::table::TableSchema;
use crate::table::config::BucketMode;
use crate::table::gate::{Access, ensure_schema_supported};
use crate::table::validation::ensure_creatable;

/// The columns, keys and options of a new table.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[must_use]
pub struct TableDefinition {
    /// The columns in SQL, as in `id BIGINT NOT NULL, tags ARRAY<STRING>`.
    #[serde(default)]
    schema: String,
    /// These columns become NOT NULL. Unless the `bucket` option is set, the table gets one bucket.
    #[serde(default)]
    primary_keys: Vec<String>,
    /// If the primary key lacks one of these, a key may move between partitions, and the buckets are dynamic.
    #[serde(default)]
    partition_keys: Vec<String>,
    /// Paimon's table options.
    #[serde(default)]
    options: BTreeMap<String, String>,
}

impl TableDefinition {
    /// `schema` lists the columns in SQL, as in `id BIGINT NOT NULL, tags ARRAY<STRING>`.
    pub fn new(schema: impl Into<String>) -> Self {
        Self { schema: schema.into(), primary_keys: Vec::new(), partition_keys: Vec::new(), options: BTreeMap::new() }
    }

    /// These columns become NOT NULL. Unless the `bucket` option is set, the table gets one bucket.
    pub fn primary_keys(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { primary_keys: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// If the primary key lacks one of these, a key may move between partitions, and the buckets are dynamic.
    pub fn partition_keys(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { partition_keys: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets one of Paimon's table options.
    pub fn option(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.insert(key.into(), value.into());
        self
    }

    /// Only a table that Java can open and lithify can write to is created.
    pub(crate) fn into_schema(self) -> Result<TableSchema> {
        checked_schema(self).map_err(|cause| cause.blaming_input().with_file(None))
    }
}

pub(crate) async fn create(io: &Io, definition: TableDefinition) -> Result<()> {
    let schema = definition.into_schema()?;
    let exists = || error!(InvalidInput, "there is a table here already");
    if holds_table(io).await? {
        return Err(exists());
    }
    // First, so that nothing can fail once the table exists.
    mark_as_new(io).await?;
    let claimed = claim(io, SCHEMA_FOLDER, 0, &schema.to_json(io.now_millis()).into()).await;
    match claimed.map_err(|cause| cause.with_hint("The table may or may not have been created."))? {
        Claim::Won { .. } => Ok(()),
        Claim::Lost | Claim::Replaced | Claim::Vanished => Err(exists()),
    }
}

async fn holds_table(io: &Io) -> Result<bool> {
    let is_content =
        |entry: &Entry| !entry.name.starts_with('.') && id_in_temporary_name(SCHEMA_FOLDER, &entry.name).is_none();
    match try_join([SCHEMA_FOLDER, SNAPSHOT_FOLDER].map(|folder| io.list(folder))).await {
        Err(cause) if cause.kind() == ErrorKind::Unsupported => {
            let signs = [paths::schema(0), paths::snapshot(1), paths::LATEST_HINT.into()];
            Ok(try_join(signs.iter().map(|path| io.size(path))).await?.iter().any(Option::is_some))
        }
        listed => Ok(listed?.iter().flatten().any(is_content)),
    }
}

fn checked_schema(
    TableDefinition { schema, primary_keys, partition_keys, mut options }: TableDefinition,
) -> Result<TableSchema> {
    let mut fields = column_list::parse(&schema)?;
    for field in &mut fields {
        field.data_type.nullable &= !primary_keys.contains(&field.name);
    }
    if !primary_keys.is_empty() {
        // Java's default, dynamic buckets, allows only one writer at a time. But only they follow a key to another partition.
        let crosses_partitions = partition_keys.iter().any(|key| !primary_keys.contains(key));
        options.entry("bucket".into()).or_insert_with(|| if crosses_partitions { "-1" } else { "1" }.into());
    }
    let schema = TableSchema::new(Schema::first(fields, partition_keys, primary_keys, options));
    schema.ensure_valid_keys()?;
    if let Some(key) =
        schema.partition_keys.iter().find(|key| !schema.primary_keys.is_empty() && !schema.primary_keys.contains(key))
        && schema.config().buckets.get()? != BucketMode::CrossPartition
    {
        return Err(error!(InvalidInput, "a partition column outside the primary key needs bucket=-1").in_column(key));
    }
    schema.options.keys().try_for_each(|key| ensure_option_applies(&schema, key))?;
    ensure_schema_supported(&schema, Access::Write)?;
    Rules::new(&schema, schema.config().buckets.get()?, &Jvm::default().or_usual(), &MemoryBudget::new(None)?)?;
    ensure_creatable(&schema)?;
    Ok(schema)
}

/// Catches the options that would be ignored without a word.
pub(crate) fn ensure_option_applies(schema: &Schema, key: &str) -> Result<()> {
    let value = |key: &str| schema.options.get(key).map(|value| value.to_ascii_lowercase());
    ensure!(!matches!(key, "primary-key" | "partition" | "path"), InvalidInput, "{key} cannot be given as an option");
    let needs_key = matches!(key, "merge-engine" | "sequence.field");
    ensure!(!needs_key || !schema.primary_keys.is_empty(), InvalidInput, "{key} needs a primary key");
    let is_function = key.starts_with("fields.") && key.ends_with("aggregate-function");
    let folds = matches!(value("merge-engine").as_deref(), Some("aggregation" | "partial-update"));
    ensure!(!is_function || folds, InvalidInput, "{key} needs merge-engine=aggregation or partial-update");
    Ok(())
}
