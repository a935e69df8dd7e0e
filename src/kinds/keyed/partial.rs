//! Whether some of a bucket's files may be merged without its older or newer ones.

use crate::error::Result;
use crate::spec::types::{Field, Kind};
use crate::table::config::aggregate::{Aggregate, Function};
use crate::table::config::merge::Engine;
use crate::table::ties::may_tie;
use crate::table::{LiveFile, TableState};

/// Why merging only `newer` could change the rows, if it could. A lookup folds the older record in.
pub(crate) fn obstacle(table: &TableState, newer: &[&LiveFile], older: &[&LiveFile]) -> Result<Option<String>> {
    let to_grouping = if table.change_rules().looks_up { None } else { obstacle_to_grouping(table, newer, older)? };
    Ok(to_grouping.or_else(|| obstacle_of_ties(table, newer, older)))
}

/// Java's reader breaks a tie by how all the files around it lie, so merging only some could change the winner.
fn obstacle_of_ties(table: &TableState, newer: &[&LiveFile], older: &[&LiveFile]) -> Option<String> {
    let is_visible = !table.hides_level_zero();
    (is_visible && may_tie(table, newer.iter().chain(older).copied()))
        .then(|| "concurrent writers drew the same sequence numbers".into())
}

/// A reader folds from the oldest record on.
fn obstacle_to_grouping(table: &TableState, newer: &[&LiveFile], older: &[&LiveFile]) -> Result<Option<String>> {
    let options = table.config().rows.merge.as_ref()?;
    let aggregates: Vec<&Aggregate> = match &options.engine {
        Engine::Deduplicate => return Ok(None),
        Engine::FirstRow => return Ok(Some("Java reads a first-row table's levels without merging them".into())),
        Engine::PartialUpdate(engine) if !engine.groups.is_empty() => {
            return Ok(Some("the table has sequence groups".into()));
        }
        Engine::PartialUpdate(_) => Vec::new(),
        Engine::Aggregation { columns, .. } => columns.iter().collect(),
    };
    let fragile =
        table.schema.fields.iter().zip(aggregates).find(|(field, aggregate)| !is_associative(field, aggregate));
    Ok(match fragile {
        Some((field, _)) => Some(format!("the function of column {:?} depends on grouping", field.name)),
        None if !options.sequence.is_empty() => Some("the table has a sequence.field".into()),
        None if newer.iter().any(|file| file.meta.delete_row_count != Some(0)) => {
            Some("the newer files may hold retractions".into())
        }
        None if !are_in_sequence(table, newer, older) => {
            Some("newer and older files overlap in their sequence numbers".into())
        }
        None => None,
    })
}

/// Why merging `older` and leaving `newer` could change the rows, if it could.
pub(crate) fn obstacle_below(table: &TableState, older: &[&LiveFile], newer: &[&LiveFile]) -> Result<Option<String>> {
    let folds = !matches!(table.config().rows.merge.as_ref()?.engine, Engine::Deduplicate);
    if folds && older.iter().any(|file| file.meta.delete_row_count != Some(0)) {
        return Ok(Some("the older files may hold retractions".into()));
    }
    Ok(obstacle_to_grouping(table, newer, older)?.or_else(|| obstacle_of_ties(table, newer, older)))
}

/// Whether each record of `newer` merges after each of `older`.
pub(crate) fn are_in_sequence(table: &TableState, newer: &[&LiveFile], older: &[&LiveFile]) -> bool {
    let first_new = newer.iter().map(|file| file.meta.min_sequence_number).min();
    table.config().rows.orders_by_sequence_number()
        && older.iter().all(|file| Some(file.meta.max_sequence_number) < first_new)
}

/// Whether folding a key's only record, which readers take as it is, can give another row.
pub(crate) fn alters_lone_records(table: &TableState, may_retract: bool) -> bool {
    use Function::*;
    let reworks = |aggregate: &Aggregate| match aggregate.function {
        Sum | Product => false,
        _ => !keeps_whole_values(aggregate),
    };
    match table.config().rows.merge.as_ref().map(|options| &options.engine) {
        Ok(Engine::PartialUpdate(engine)) => !engine.groups.is_empty(),
        Ok(Engine::Aggregation { columns, .. }) => may_retract || columns.iter().any(reworks),
        _ => false,
    }
}

fn keeps_whole_values(aggregate: &Aggregate) -> bool {
    use Function::*;
    matches!(
        aggregate.function,
        Key | Last | LastNonNull | First | FirstNonNull | Min | Max | Collect { distinct: false }
    )
}

/// Over records that retract nothing. An integer sum that overflows fails; it never gives another value.
fn is_associative(field: &Field, aggregate: &Aggregate) -> bool {
    match aggregate.function {
        Function::Sum => matches!(field.kind(), Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt),
        _ => keeps_whole_values(aggregate),
    }
}
