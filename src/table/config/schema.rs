//! A schema together with its parsed options.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::Config;
use crate::spec::schema::Schema;

/// It cannot be edited, so its [`Config`] always agrees with it. Cloning it is cheap.
#[derive(Debug, Clone)]
pub(crate) struct TableSchema(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    schema: Schema,
    /// Most schemas of a table's history are loaded only for their columns.
    config: OnceLock<Config>,
}

impl TableSchema {
    pub(crate) fn new(schema: Schema) -> Self {
        Self(Arc::new(Parsed { schema, config: OnceLock::new() }))
    }

    /// The same columns and files, but nothing that changes a row on its way in: no merge engine, default or lookup.
    #[cfg(feature = "data")]
    pub(crate) fn storing_rows_as_given(schema: &Schema) -> Self {
        const ON_ROWS: [&str; 10] = [
            "aggregation.",
            "changelog-producer",
            "deletion-vectors.",
            "fields.",
            "force-lookup",
            "merge-engine",
            "partial-update.",
            "record-level.",
            "rowkind.field",
            "sequence.field",
        ];
        let mut schema = schema.clone();
        schema
            .options
            .retain(|key, _| key.ends_with(".stats-mode") || !ON_ROWS.iter().any(|start| key.starts_with(start)));
        schema.fields.iter_mut().for_each(|field| field.default_value = None);
        Self::new(schema)
    }

    pub(crate) fn config(&self) -> &Config {
        self.0.config.get_or_init(|| Config::of(&self.0.schema))
    }
}

impl Deref for TableSchema {
    type Target = Schema;

    fn deref(&self) -> &Schema {
        &self.0.schema
    }
}
