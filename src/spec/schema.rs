//! A schema file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::types::Field;
use super::versioned;
use crate::collections::Set;
use crate::error::{Result, ensure};

pub(crate) const NEWEST_VERSION: u32 = 3;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Schema {
    /// The version of the file's format.
    pub(crate) version: u32,
    pub(crate) id: i64,
    pub(crate) fields: Vec<Field>,
    pub(crate) partition_keys: Vec<String>,
    pub(crate) primary_keys: Vec<String>,
    pub(crate) options: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    version: Option<u32>,
    id: i64,
    fields: Value,
    partition_keys: Vec<String>,
    primary_keys: Vec<String>,
    options: BTreeMap<String, Value>,
}

impl Schema {
    /// The schema of a new table.
    pub(crate) fn first(
        fields: Vec<Field>,
        partition_keys: Vec<String>,
        primary_keys: Vec<String>,
        options: BTreeMap<String, String>,
    ) -> Self {
        Self { version: NEWEST_VERSION, id: 0, fields, partition_keys, primary_keys, options }
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let stored: Stored = versioned::parse(bytes, "schema", NEWEST_VERSION)?;
        let version = stored.version.unwrap_or(1);
        // pypaimon stores numbers and booleans as they were given; Java reads them as text.
        let as_text =
            |(key, value): (String, Value)| (key, value.as_str().map_or_else(|| value.to_string(), Into::into));
        let mut options = BTreeMap::new();
        options.extend(stored.options.into_iter().map(as_text));
        for (last_version, key, old_default) in [(1, "bucket", "1"), (2, "file.format", "orc")] {
            if version <= last_version {
                options.entry(key.into()).or_insert_with(|| old_default.into());
            }
        }
        let Stored { id, partition_keys, primary_keys, .. } = stored;
        let fields = Field::list_from_json(&stored.fields)?;
        let schema = Self { version, id, fields, partition_keys, primary_keys, options };
        schema.ensure_valid_keys().map(|()| schema)
    }

    pub(crate) fn ensure_valid_keys(&self) -> Result<()> {
        let columns: Set<&String> = self.fields.iter().map(|field| &field.name).collect();
        for keys in [&self.primary_keys, &self.partition_keys] {
            let mut named = Set::default();
            for key in keys {
                ensure!(columns.contains(key), Corrupt, "the key {key:?} is not a column");
                ensure!(named.insert(key), Corrupt, "a key column is named twice");
            }
        }
        let has_key = self.primary_keys.is_empty() || !self.key_positions().is_empty();
        ensure!(has_key, Corrupt, "the primary key holds nothing but partition columns");
        Ok(())
    }

    /// Serves only new tables: once a column is dropped, `highestFieldId` no longer follows from the fields.
    pub(crate) fn to_json(&self, time_millis: i64) -> String {
        let json = json!({
            "version": NEWEST_VERSION,
            "id": self.id,
            "fields": Field::list_to_json(&self.fields),
            "highestFieldId": Field::all_ids(&self.fields).into_iter().max(),
            "partitionKeys": self.partition_keys,
            "primaryKeys": self.primary_keys,
            "options": self.options,
            "timeMillis": time_millis,
        });
        format!("{json:#}")
    }

    pub(crate) fn is_append(&self) -> bool {
        self.primary_keys.is_empty()
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    /// The primary key without its partition columns, which is what files are sorted by.
    pub(crate) fn key_positions(&self) -> Vec<usize> {
        let trimmed = self.primary_keys.iter().filter(|key| !self.partition_keys.contains(key));
        trimmed.filter_map(|key| self.position(key)).collect()
    }

    pub(crate) fn partition_positions(&self) -> Vec<usize> {
        self.partition_keys.iter().filter_map(|key| self.position(key)).collect()
    }

    pub(crate) fn fields_at(&self, positions: &[usize]) -> Vec<Field> {
        positions.iter().map(|&position| self.fields[position].clone()).collect()
    }
}
