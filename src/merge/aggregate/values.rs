//! Drives the functions that build new values: text, collections, bitmaps and sketches.

use arrow_array::ArrayRef;

use super::accumulated::Accumulated;
use super::collections::{self, member_kind};
use super::{Folding, listagg, nested};
use crate::column::{build, datum_at, gather};
use crate::error::Result;
use crate::merge::program::{Action, KeyError, Step};
use crate::merge::sketch::Sketch;
use crate::spec::datum::Datum;
use crate::spec::types::Kind;
use crate::table::config::aggregate::Function;

pub(super) fn fold(folding: &Folding) -> Result<ArrayRef, KeyError> {
    let column = &folding.column;
    let aggregate = folding.aggregate;
    // An older record goes before the result so far. Java's `collect` appends it instead, unless it has
    // `ignore-retract`.
    let keeps_order = matches!(aggregate.function, Function::Collect { .. }) && !aggregate.ignores_retractions;
    let start = |value| Accumulator::new(&aggregate.function, column.kind, value);
    let mut computed = Vec::new();
    let rows = folding.each_key(|records, steps| {
        if let ([only], [Step { replaces: true, action: Action::Skip }]) = (records, steps) {
            return Ok(*only);
        }
        let mut accumulator = start(Datum::Null);
        for (&(source, row), &step) in records.iter().zip(steps) {
            let new = datum_at(column.kind, column.arrays[source], row);
            if step.replaces {
                accumulator = start(new.clone());
            }
            accumulator = match folding.action(step)? {
                Action::Skip => accumulator,
                Action::AddOlder if !keeps_order => accumulator.add_older(new)?,
                Action::Add | Action::AddOlder => accumulator.add(new)?,
                Action::Retract | Action::RetractOlder => accumulator.retract(new)?,
            };
        }
        computed.push(accumulator.finish()?);
        Ok((column.arrays.len(), computed.len() - 1))
    })?;
    let computed = build::from_datums(column.kind, &computed.iter().collect::<Vec<_>>());
    computed
        .and_then(|computed| gather(&[&column.arrays[..], &[&*computed]].concat(), &rows))
        .map_err(|cause| (usize::MAX, cause))
}

/// One key's value of one column.
struct Accumulator<'a> {
    function: &'a Function,
    kind: &'a Kind,
    accumulated: Accumulated,
    /// Values that are yet to be put before `accumulated`, each before the one that precedes it here.
    older: Vec<Datum>,
    /// Bitmaps that are yet to be joined with `accumulated`.
    bitmaps: Vec<Datum>,
}

impl<'a> Accumulator<'a> {
    fn new(function: &'a Function, kind: &'a Kind, value: Datum) -> Self {
        Self { function, kind, accumulated: Accumulated::Value(value), older: Vec::new(), bitmaps: Vec::new() }
    }

    fn add(mut self, new: Datum) -> Result<Self> {
        let accumulated = self.accumulated;
        let kind = self.kind;
        let union = |sketch: Sketch, accumulated: Accumulated, new: &Datum| {
            sketch
                .union(accumulated.into_value().bytes(), new.bytes())
                .map(|bytes| Accumulated::Value(Datum::Bytes(bytes)))
        };
        self.accumulated = match self.function {
            Function::ListAgg { delimiter, distinct } => listagg::join(accumulated, new, delimiter, *distinct),
            Function::Collect { distinct: true } if !(accumulated.is_null() && new.is_null()) => {
                collections::collect_distinct(kind, accumulated, new)
            }
            _ if new.is_null() => accumulated,
            Function::NestedUpdate(options) => nested::update(options, kind, accumulated, new)?,
            Function::NestedPartialUpdate(options) => nested::partial_update(options, kind, accumulated, new)?,
            _ if accumulated.is_null() => Accumulated::Value(new),
            Function::MergeMap => collections::merge_maps(kind, accumulated, new),
            Function::MergeMapWithKeyTime { time_field } => {
                collections::merge_maps_by_time(kind, *time_field, accumulated, new)
            }
            Function::Roaring32 | Function::Roaring64 => {
                self.bitmaps.push(new);
                accumulated
            }
            Function::HllSketch => union(Sketch::Hll, accumulated, &new)?,
            Function::ThetaSketch => union(Sketch::Theta, accumulated, &new)?,
            _ => collections::concatenate(accumulated, new),
        };
        Ok(self)
    }

    /// Java adds the result so far to the older value. For an associative function that is put off, and done once for
    /// all older values.
    fn add_older(mut self, older: Datum) -> Result<Self> {
        if matches!(self.function, Function::Roaring32 | Function::Roaring64) {
            return self.add(older);
        }
        if matches!(self.accumulated, Accumulated::Value(_)) || !self.is_associative() {
            return Self::new(self.function, self.kind, older).add(self.finish()?);
        }
        match (older, self.function) {
            (Datum::Null, Function::NestedUpdate(_)) => self.add(Datum::List(Vec::new())),
            (Datum::Null, _) => self.add(Datum::Null),
            (older, _) => {
                self.older.push(older);
                Ok(self)
            }
        }
    }

    fn retract(self, gone: Datum) -> Result<Self> {
        if self.accumulated.is_null() || gone.is_null() {
            return Ok(self);
        }
        let mut settled = self.with_older_values()?;
        let accumulated = settled.accumulated;
        let kind = settled.kind;
        settled.accumulated = match settled.function {
            Function::NestedUpdate(options) => nested::retract(options, kind, accumulated, gone)?,
            Function::MergeMap => collections::remove_keys(kind, accumulated, &gone),
            _ => collections::remove_elements(kind, accumulated, &gone),
        };
        Ok(settled)
    }

    fn finish(self) -> Result<Datum> {
        let Self { function, accumulated, mut bitmaps, .. } = self.with_older_values()?;
        bitmaps.push(accumulated.into_value());
        // Joining in pairs copies each member a few times, rather than once for each record.
        let sketch = if *function == Function::Roaring32 { Sketch::Roaring32 } else { Sketch::Roaring64 };
        while bitmaps.len() > 1 {
            let join = |pair: &[Datum]| match pair {
                [a, b] => sketch.union(a.bytes(), b.bytes()).map(Datum::Bytes),
                _ => Ok(pair[0].clone()),
            };
            bitmaps = bitmaps.chunks(2).map(join).collect::<Result<_>>()?;
        }
        Ok(bitmaps.swap_remove(0))
    }

    fn with_older_values(mut self) -> Result<Self> {
        let Some(oldest) = self.older.pop() else { return Ok(self) };
        let mut rest = self.older.into_iter().rev().chain([self.accumulated.into_value()]);
        rest.try_fold(Self::new(self.function, self.kind, oldest), Self::add)
    }

    fn is_associative(&self) -> bool {
        match self.function {
            Function::ListAgg { delimiter, distinct } => !distinct || listagg::splits_as_joined(delimiter),
            Function::Collect { distinct } => !distinct || !member_kind(self.kind).is_nested(),
            Function::MergeMap => true,
            Function::NestedUpdate(options) => options.count_limit == usize::MAX,
            _ => false,
        }
    }
}
