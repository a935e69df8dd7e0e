//! Aggregate functions, each folding one column for all keys at once.
//!
//! Functions that choose among the values and arithmetic run straight over the arrays. The others, whose results
//! are collections, work on one value at a time, and only for keys with several records.

mod accumulated;
mod adds;
mod arithmetic;
mod choose;
mod collections;
mod hash_order;
mod item_list;
mod listagg;
mod nested;
mod values;

use arrow_array::ArrayRef;

pub(super) use self::adds::Adds;
pub(super) use self::nested::ensure_nested_keys;
use super::KeyGroups;
use super::compare::Column;
use super::program::{Action, KeyError, Step};
use crate::column::RowRef;
use crate::error::{Error, Result, error};
use crate::spec::types::Field;
use crate::table::config::aggregate::{Aggregate, Function};

pub(super) struct Folding<'a> {
    pub(super) field: &'a Field,
    pub(super) column: Column<'a>,
    pub(super) aggregate: &'a Aggregate,
    pub(super) groups: &'a KeyGroups,
    /// One for each record of `groups`.
    pub(super) steps: &'a [Step],
    /// Set if every record is simply added. Most functions then need not see the nulls.
    pub(super) adds: Option<&'a Adds<'a>>,
}

impl Folding<'_> {
    pub(super) fn run(&self) -> Result<ArrayRef, KeyError> {
        use Function::*;
        match self.aggregate.function {
            Key | GroupSequence | GroupMember | Last | LastNonNull | First | FirstNonNull | Min | Max => {
                choose::fold(self)
            }
            Sum | Product => arithmetic::fold(self),
            _ => values::fold(self),
        }
    }

    /// Calls `fold` with each key's records and their steps.
    fn each_key<T>(&self, mut fold: impl FnMut(&[RowRef], &[Step]) -> Result<T>) -> Result<Vec<T>, KeyError> {
        let mut results = Vec::with_capacity(self.groups.len());
        for range in self.groups.ranges() {
            results.push(
                fold(&self.groups.rows[range.clone()], &self.steps[range]).map_err(|cause| (results.len(), cause))?,
            );
        }
        Ok(results)
    }

    /// The step's action, with retractions skipped if the column has `ignore-retract`.
    #[inline]
    fn action(&self, step: Step) -> Result<Action> {
        match step.action {
            Action::Retract | Action::RetractOlder if self.aggregate.ignores_retractions => Ok(Action::Skip),
            Action::Retract | Action::RetractOlder if !self.aggregate.accepts_retractions() => {
                Err(cannot_retract(self.field))
            }
            action => Ok(action),
        }
    }
}

pub(super) fn cannot_retract(field: &Field) -> Error {
    error!(Corrupt, "its aggregate function cannot take -D or -U records")
        .with_hint(format!("Set fields.{}.ignore-retract=true to leave the column alone on those.", field.name))
}
