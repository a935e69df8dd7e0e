//! The functions whose result is one of the values, or null. They move row numbers and gather once.

use arrow_array::ArrayRef;

use super::{Adds, Folding};
use crate::column::{RowRef, build, gather};
use crate::merge::program::{Action, Fault};
use crate::spec::datum::Datum;
use crate::table::aggregate_options::Function;

/// `None` is null.
type Choice = Option<RowRef>;

pub(super) fn fold(folding: &Folding) -> Result<ArrayRef, Fault> {
    use Function::*;
    let column = &folding.column;
    let null_row = (column.arrays.len(), 0);
    let rows = match (&folding.aggregate.function, folding.adds) {
        (Key, _) | (Last, Some(_)) => folding.groups.last_records(),
        (LastNonNull, Some(adds)) => among_present(folding, adds, null_row, |_, _| true),
        (FirstNonNull, Some(adds)) => among_present(folding, adds, null_row, |held, _| held == null_row),
        (function @ (Min | Max), Some(adds)) => among_present(folding, adds, null_row, |held, new| {
            held == null_row || column.compare_values(held, new).is_lt() == matches!(function, Max)
        }),
        _ => step_by_step(folding, null_row)?,
    };
    let gathered = build::repeated(column.kind, &Datum::Null, 1)
        .and_then(|null| gather(&[&column.arrays[..], &[&*null]].concat(), &rows));
    gathered.map_err(|cause| (usize::MAX, cause))
}

/// `replaces` gets the row chosen so far and the next that is not null.
fn among_present(
    folding: &Folding,
    adds: &Adds,
    null_row: RowRef,
    replaces: impl Fn(RowRef, RowRef) -> bool,
) -> Vec<RowRef> {
    let mut chosen = vec![null_row; folding.groups.len()];
    for (key, record) in adds.present(&folding.column) {
        let held = &mut chosen[key as usize];
        if replaces(*held, record) {
            *held = record;
        }
    }
    chosen
}

fn step_by_step(folding: &Folding, null_row: RowRef) -> Result<Vec<RowRef>, Fault> {
    let (column, function) = (&folding.column, &folding.aggregate.function);
    let add = |held: Choice, new: Choice, has_first: &mut bool| match (function, held, new) {
        (Function::First, ..) | (Function::FirstNonNull, _, Some(_)) if !std::mem::replace(has_first, true) => new,
        (Function::First | Function::FirstNonNull, ..) => held,
        (Function::Min, Some(a), Some(b)) => {
            if column.compare_values(a, b).is_lt() {
                held
            } else {
                new
            }
        }
        (Function::Max, Some(a), Some(b)) => {
            if column.compare_values(a, b).is_lt() {
                new
            } else {
                held
            }
        }
        (Function::Min | Function::Max | Function::LastNonNull, ..) => new.or(held),
        _ => new,
    };
    folding.each_key(|records, steps| {
        let (mut held, mut has_first): (Choice, bool) = (None, false);
        for (&record, &step) in records.iter().zip(steps) {
            let new = (!column.is_null(record)).then_some(record);
            if step.replaces {
                held = new;
            }
            held = match (folding.action(step)?, function) {
                (Action::Skip, _)
                | (Action::AddOlder | Action::RetractOlder, Function::GroupSequence | Function::GroupMember) => held,
                (Action::Add, _) => add(held, new, &mut has_first),
                (Action::AddOlder, _) => add(new, held, &mut has_first),
                (_, Function::GroupSequence) => new,
                (_, Function::LastNonNull) if new.is_none() => held,
                (Action::Retract | Action::RetractOlder, _) => None,
            };
        }
        Ok(held.unwrap_or(null_row))
    })
}
