//! What a writer may store: no record that would make reads of its key fail, and no delete that does nothing.

use super::aggregate::{cannot_retract, ensure_nested_keys};
use super::engine::Merge;
use super::program::retraction_refused;
use crate::column::{Records, RowKind, datum_at};
use crate::error::{Result, error};
use crate::spec::datum::Datum;
use crate::spec::types::{Field, Kind};
use crate::table::config::aggregate::{Aggregate, Function, NullKeys};
use crate::table::config::merge::Engine;

/// What a retraction does to the row of its key.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Removal {
    /// It only changes columns.
    Never,
    /// It removes the row unless the row's sequence group is newer.
    IfCurrent,
    Always,
}

impl Merge<'_> {
    pub(crate) fn ensure_accepts(&self, records: &Records, row: usize) -> Result<()> {
        if records.kinds[row].is_retraction() {
            self.ensure_takes_retractions()?;
        }
        for (position, aggregate) in self.reached_columns(records, row) {
            let field = &self.fields[position];
            ensure_mergeable(field, aggregate, records, position, row).map_err(|cause| cause.in_column(&field.name))?;
        }
        if records.kinds[row] == RowKind::Delete { self.ensure_has_effect(records, row) } else { Ok(()) }
    }

    /// Whether a retraction can leave a NOT NULL column without a value.
    pub(crate) fn may_empty_columns(&self) -> bool {
        (0..self.fields.len()).any(|position| self.is_emptied_by_retractions(position))
    }

    /// A NOT NULL column that this record sets to null. Java cannot read the row until another record fills it.
    pub(crate) fn emptied_column(&self, records: &Records, row: usize) -> Option<&Field> {
        let retracts = records.kinds[row].is_retraction() && self.removal(records, row) == Removal::Never;
        let mut emptied = self.reached_columns(records, row).map(|(position, _)| position);
        emptied.find(|position| retracts && self.is_emptied_by_retractions(*position)).map(|at| &self.fields[at])
    }

    pub(super) fn removal(&self, records: &Records, row: usize) -> Removal {
        match &self.options.engine {
            _ if records.kinds[row] != RowKind::Delete => Removal::Never,
            Engine::Deduplicate | Engine::Aggregation { remove_on_delete: true, .. } => Removal::Always,
            Engine::PartialUpdate(engine) if engine.remove_on_delete => Removal::Always,
            Engine::PartialUpdate(engine)
                if engine.groups.iter().any(|group| group.removes_row && has_any(records, &group.sequence, row)) =>
            {
                Removal::IfCurrent
            }
            _ => Removal::Never,
        }
    }

    /// The columns whose functions the record goes through, with those functions.
    pub(super) fn reached_columns(&self, records: &Records, row: usize) -> impl Iterator<Item = (usize, &Aggregate)> {
        let is_reached = move |position: &usize| match &self.options.engine {
            Engine::PartialUpdate(engine) => {
                engine.columns[*position].0.is_some_and(|group| has_any(records, &engine.groups[group].sequence, row))
            }
            _ => true,
        };
        let count = if self.removal(records, row) == Removal::Always { 0 } else { self.fields.len() };
        (0..count).filter(is_reached).filter_map(|position| Some((position, self.aggregate_of(position)?)))
    }

    pub(super) fn aggregate_of(&self, position: usize) -> Option<&Aggregate> {
        match &self.options.engine {
            Engine::Deduplicate | Engine::FirstRow => None,
            Engine::PartialUpdate(engine) => Some(&engine.columns[position].1),
            Engine::Aggregation { columns, .. } => Some(&columns[position]),
        }
    }

    /// Whether an added row can be invalid for an aggregate function. If not, a write need not check each one.
    pub(crate) fn checks_added_rows(&self) -> bool {
        (0..self.fields.len()).filter_map(|position| self.aggregate_of(position)).any(|aggregate| {
            matches!(&aggregate.function,
                Function::NestedUpdate(nested) | Function::NestedPartialUpdate(nested) if nested.null_keys == NullKeys::Error)
        })
    }

    fn is_emptied_by_retractions(&self, position: usize) -> bool {
        let is_outside_groups =
            matches!(&self.options.engine, Engine::PartialUpdate(engine) if engine.columns[position].0.is_none());
        let empties = |aggregate: &Aggregate| {
            !aggregate.ignores_retractions
                && matches!(aggregate.function, Function::Last | Function::LastNonNull | Function::GroupMember)
        };
        !self.fields[position].data_type.nullable
            && !is_outside_groups
            && self.aggregate_of(position).is_some_and(empties)
    }

    fn ensure_takes_retractions(&self) -> Result<()> {
        match &self.options.engine {
            Engine::FirstRow => Err(retraction_refused("first-row")),
            Engine::PartialUpdate(engine) if engine.groups.is_empty() && !engine.remove_on_delete => {
                Err(retraction_refused("partial-update"))
            }
            _ => Ok(()),
        }
    }

    fn ensure_has_effect(&self, records: &Records, row: usize) -> Result<()> {
        let refuse = |cause: &str, remedy: &str| {
            Err(error!(InvalidInput, "this -D would have no effect: {cause}")
                .with_hint(format!("{remedy}, or set ignore-delete=true to drop deletes.")))
        };
        let sequence = &self.options.sequence;
        let removes = self.removal(records, row) != Removal::Never;
        if removes && !sequence.is_empty() && !has_any(records, sequence, row) {
            return refuse(
                "its sequence.field is null, so every row with a value there outranks it",
                "Give that field",
            );
        }
        let mut reached = self.reached_columns(records, row);
        match &self.options.engine {
            _ if removes => Ok(()),
            Engine::PartialUpdate(_) if reached.next().is_none() => {
                refuse("it has no value in the sequence field of any group", "Give one")
            }
            Engine::Aggregation { columns, .. } => {
                let values = columns.iter().filter(|aggregate| aggregate.function != Function::Key);
                let is_told_to_ignore = values.clone().count() > 0 && values.clone().all(|own| own.ignores_retractions);
                let acts = |(position, aggregate): (usize, &Aggregate)| match aggregate.function {
                    Function::Key => false,
                    Function::Last if !aggregate.ignores_retractions && !sequence.contains(&position) => true,
                    _ => records.columns[position].is_valid(row) && !sequence.contains(&position),
                };
                if is_told_to_ignore || reached.any(acts) {
                    return Ok(());
                }
                refuse(
                    "under aggregation it retracts its values, and it has none",
                    "Give the values, set aggregation.remove-record-on-delete=true to remove the row",
                )
            }
            _ => Ok(()),
        }
    }
}

fn has_any(records: &Records, positions: &[usize], row: usize) -> bool {
    positions.iter().any(|position| records.columns[*position].is_valid(row))
}

/// A delete that may remove the whole row is checked too: it can turn out to be late, and Java retracts its values
/// before it decides that.
fn ensure_mergeable(
    field: &Field,
    aggregate: &Aggregate,
    records: &Records,
    position: usize,
    row: usize,
) -> Result<()> {
    let retracts = records.kinds[row].is_retraction();
    let value = || datum_at(field.kind(), &records.columns[position], row);
    match &aggregate.function {
        _ if retracts && aggregate.ignores_retractions => Ok(()),
        _ if retracts && !aggregate.accepts_retractions() => Err(cannot_retract(field)),
        Function::Product if retracts && !matches!(field.kind(), Kind::Float | Kind::Double) => match value() {
            Datum::Int(0) | Datum::Decimal(0) => Err(error!(InvalidInput, "a zero cannot be retracted from a product")),
            _ => Ok(()),
        },
        Function::NestedUpdate(nested) | Function::NestedPartialUpdate(nested)
            if nested.null_keys == NullKeys::Error =>
        {
            ensure_nested_keys(nested, field.kind(), value())
        }
        _ => Ok(()),
    }
}
