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
