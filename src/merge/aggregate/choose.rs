//! The functions whose result is one of the values, or null. They choose a row for each key, and then gather the column
//! once.

use arrow_array::ArrayRef;

use super::{Adds, Folding};
use crate::column::{RowRef, build, gather};
use crate::merge::program::{Action, KeyError};
use crate::spec::datum::Datum;
use crate::table::config::aggregate::Function;

/// The chosen row, or `None` for a null result.
type Choice = Option<RowRef>;

pub(super) fn fold(folding: &Folding) -> Result<ArrayRef, KeyError> {
    use Function::*;
    let column = &folding.column;
    let null_row = (column.arrays.len(), 0);
    let rows = match (&folding.aggregate.function, folding.adds) {
        (Key, _) | (Last, Some(_)) => folding.groups.last_records(),
        (LastNonNull, Some(adds)) => among_present(folding, adds, null_row, |_, _| true),
        (FirstNonNull, Some(adds)) => among_present(folding, adds, null_row, |accumulated, _| accumulated == null_row),
        (function @ (Min | Max), Some(adds)) => among_present(folding, adds, null_row, |accumulated, new| {
            accumulated == null_row || column.compare_values(accumulated, new).is_lt() == matches!(function, Max)
        }),
        _ => step_by_step(folding, null_row)?,
    };
    let gathered = build::repeated(column.kind, &Datum::Null, 1)
        .and_then(|null| gather(&[&column.arrays[..], &[&*null]].concat(), &rows));
    gathered.map_err(|cause| (usize::MAX, cause))
}

/// Chooses among the non-null values. `replaces` gets the row chosen so far and the next, and says whether to switch.
fn among_present(
    folding: &Folding,
    adds: &Adds,
    null_row: RowRef,
    replaces: impl Fn(RowRef, RowRef) -> bool,
) -> Vec<RowRef> {
    let mut chosen = vec![null_row; folding.groups.len()];
    for (key, record) in adds.present(&folding.column) {
        let accumulated = &mut chosen[key as usize];
        if replaces(*accumulated, record) {
            *accumulated = record;
        }
    }
    chosen
}

fn step_by_step(folding: &Folding, null_row: RowRef) -> Result<Vec<RowRef>, KeyError> {
    let column = &folding.column;
    let function = &folding.aggregate.function;
    let add = |accumulated: Choice, new: Choice, has_first: &mut bool| match (function, accumulated, new) {
        (Function::First, ..) | (Function::FirstNonNull, _, Some(_)) if !std::mem::replace(has_first, true) => new,
        (Function::First | Function::FirstNonNull, ..) => accumulated,
        (Function::Min, Some(a), Some(b)) => {
            if column.compare_values(a, b).is_lt() {
                accumulated
            } else {
                new
            }
        }
        (Function::Max, Some(a), Some(b)) => {
            if column.compare_values(a, b).is_lt() {
                new
            } else {
                accumulated
            }
        }
        (Function::Min | Function::Max | Function::LastNonNull, ..) => new.or(accumulated),
        _ => new,
    };
    folding.each_key(|records, steps| {
        let (mut accumulated, mut has_first): (Choice, bool) = (None, false);
        for (&record, &step) in records.iter().zip(steps) {
            let new = (!column.is_null(record)).then_some(record);
            if step.replaces {
                accumulated = new;
            }
            accumulated = match (folding.action(step)?, function) {
                (Action::Skip, _)
                | (Action::AddOlder | Action::RetractOlder, Function::GroupSequence | Function::GroupMember) => {
                    accumulated
                }
                (Action::Add, _) => add(accumulated, new, &mut has_first),
                (Action::AddOlder, _) => add(new, accumulated, &mut has_first),
                (_, Function::GroupSequence) => new,
                (_, Function::LastNonNull) if new.is_none() => accumulated,
                (Action::Retract | Action::RetractOlder, _) => None,
            };
        }
        Ok(accumulated.unwrap_or(null_row))
    })
}
