//! Whether a bucket's newer files may be merged without its older ones.

use crate::error::Result;
use crate::format::types::{Field, Kind};
use crate::table::aggregate_options::{Aggregate, Function};
use crate::table::merge_options::{Engine, MergeOptions};
use crate::table::{LiveFile, TableState};

/// Why merging only `newer` could change the rows, if it could. A reader folds from the oldest record on.
pub(super) fn obstacle(table: &TableState, newer: &[&LiveFile], older: &[&LiveFile]) -> Result<Option<String>> {
    let options = MergeOptions::of(&table.schema)?;
    let aggregates: Vec<&Aggregate> = match &options.engine {
        Engine::Deduplicate => return Ok(None),
        Engine::FirstRow => return Ok(Some("Java reads a first-row table's levels without merging them".into())),
        Engine::PartialUpdate(engine) if !engine.groups.is_empty() => {
            return Ok(Some("the table has sequence groups".into()));
        }
        Engine::PartialUpdate(_) => Vec::new(),
        Engine::Aggregation { columns, .. } => columns.iter().collect(),
    };
    let first_new = newer.iter().map(|file| file.meta.min_sequence_number).min();
    let fragile =
        table.schema.fields.iter().zip(aggregates).find(|(field, aggregate)| !is_associative(field, aggregate));
    Ok(match fragile {
        Some((field, _)) => Some(format!("the function of column {:?} depends on grouping", field.name)),
        None if !options.sequence.is_empty() => Some("the table has a sequence.field".into()),
        None if newer.iter().any(|file| file.meta.delete_row_count != Some(0)) => {
            Some("the newer files may hold retractions".into())
        }
        None if older.iter().any(|file| Some(file.meta.max_sequence_number) >= first_new) => {
            Some("newer and older files overlap in their sequence numbers".into())
        }
        None => None,
    })
}

/// Over records that retract nothing. An integer sum that overflows fails; it never gives another value.
fn is_associative(field: &Field, aggregate: &Aggregate) -> bool {
    use Function::*;
    match aggregate.function {
        Key | Last | LastNonNull | First | FirstNonNull | Min | Max | Collect { distinct: false } => true,
        Sum => matches!(field.kind(), Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt),
        _ => false,
    }
}
