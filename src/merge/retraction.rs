//! Makes one retraction that stands for several.

use super::Merge;
use super::compare::RowOrder;
use crate::collections::Arrange;
use crate::collections::Map;
use crate::column::{Records, RowKind, RowRef, build, datum_at};
use crate::error::{Result, error};
use crate::spec::datum::Datum;
use crate::spec::types::Kind;
use crate::table::config::aggregate::Function;
use crate::table::config::merge::Engine;

const BATCH_ROWS: usize = 1024;

pub(super) struct Retractions<'a> {
    merge: &'a Merge<'a>,
    sources: &'a [&'a Records],
    /// For each sequence group, its sequence fields and their order.
    groups: Vec<(&'a [usize], RowOrder<'a>)>,
    batches: Vec<Records>,
    /// The sequence numbers and values of the batch that is being filled.
    rows: Vec<(i64, Vec<Datum>)>,
}

impl<'a> Retractions<'a> {
    pub(super) fn new(merge: &'a Merge<'a>, sources: &'a [&'a Records]) -> Self {
        let groups = if let Engine::PartialUpdate(engine) = &merge.options.engine { &engine.groups[..] } else { &[] };
        let order = |sequence: &'a [usize]| (sequence, RowOrder::new(merge.fields, sources, sequence, false));
        let groups = groups.iter().map(|group| order(&group.sequence)).collect();
        Self { merge, sources, groups, batches: Vec::new(), rows: Vec::new() }
    }

    /// The retraction that must precede the fold of these records, if they take something from older rows.
    pub(super) fn leading_retraction(&mut self, records: &[RowRef]) -> Result<Option<RowRef>> {
        if !records.iter().any(|record| self.retracts(*record)) {
            return Ok(None);
        }
        // The fold itself subtracts from sums.
        let retracted = self.retracted_values(records, false)?;
        if retracted.iter().all(Datum::is_null) {
            Ok(None)
        } else {
            self.make(records[0], records, retracted).map(Some)
        }
    }

    /// One retraction with the effect of all these records, which must be retractions.
    pub(super) fn total_of(&mut self, records: &[RowRef]) -> Result<RowRef> {
        let total = self.retracted_values(records, true)?;
        self.make(records[records.len() - 1], records, total)
    }

    pub(super) fn finish(mut self) -> Result<Vec<Records>> {
        self.end_batch()?;
        Ok(self.batches)
    }

    /// For each column, what the records retract beyond what they add; null for nothing.
    fn retracted_values(&self, records: &[RowRef], includes_sums: bool) -> Result<Vec<Datum>> {
        let mut changes: Vec<Vec<(bool, Datum)>> = vec![Vec::new(); self.merge.fields.len()];
        for &(source, row) in records {
            for (position, aggregate) in self.merge.reached_columns(self.sources[source], row) {
                let is_wanted = match aggregate.function {
                    Function::Sum => includes_sums,
                    Function::LastNonNull
                    | Function::Collect { .. }
                    | Function::MergeMap
                    | Function::NestedUpdate(_) => true,
                    _ => false,
                };
                if is_wanted && !aggregate.ignores_retractions && self.sources[source].columns[position].is_valid(row) {
                    changes[position].push((self.retracts((source, row)), self.value((source, row), position)));
                }
            }
        }
        let of_column = |(position, changes)| {
            let field = &self.merge.fields[position];
            let Some(aggregate) = self.merge.aggregate_of(position) else { return Ok(Datum::Null) };
            retracted_value(&aggregate.function, field.kind(), changes).map_err(|cause| cause.in_column(&field.name))
        };
        changes.into_iter().enumerate().map(of_column).collect()
    }

    /// Makes a retraction of `values`, with the key, the sequence number and the `sequence.field` values of `model`.
    fn make(&mut self, model: RowRef, records: &[RowRef], mut values: Vec<Datum>) -> Result<RowRef> {
        for (position, field) in self.merge.fields.iter().enumerate() {
            let function = self.merge.aggregate_of(position).map(|aggregate| &aggregate.function);
            if function == Some(&Function::Key) || self.merge.options.sequence.contains(&position) {
                values[position] = self.value(model, position);
            } else if values[position].is_null() && !field.data_type.nullable {
                let neutral = function.and_then(|function| neutral_value(function, field.kind()));
                values[position] = neutral.unwrap_or_else(|| self.value(model, position));
            }
        }
        for (sequence, order) in &self.groups {
            let retractions = records.iter().filter(|record| self.retracts(**record));
            if let Some(&newest) = retractions.max_by(|a, b| order.compare(**a, **b)) {
                sequence.iter().for_each(|position| values[*position] = self.value(newest, *position));
            }
        }
        let made = (self.sources.len() + self.batches.len(), self.rows.len());
        self.rows.push((self.sources[model.0].sequence_numbers[model.1], values));
        if self.rows.len() == BATCH_ROWS {
            self.end_batch()?;
        }
        Ok(made)
    }

    fn end_batch(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        let columns = self.merge.fields.iter().enumerate().map(|(position, field)| {
            build::from_datums(field.kind(), &rows.iter().map(|(_, values)| &values[position]).collect::<Vec<_>>())
        });
        self.batches.push(Records {
            columns: columns.collect::<Result<_>>()?,
            sequence_numbers: rows.iter().map(|(number, _)| *number).collect(),
            kinds: vec![RowKind::UpdateBefore; rows.len()],
        });
        Ok(())
    }

    fn retracts(&self, (source, row): RowRef) -> bool {
        self.sources[source].kinds[row].is_retraction()
    }

    fn value(&self, (source, row): RowRef, position: usize) -> Datum {
        datum_at(self.merge.fields[position].kind(), &self.sources[source].columns[position], row)
    }
}

/// `changes` are a column's values that are not null, each with whether it is retracted.
fn retracted_value(function: &Function, kind: &Kind, mut changes: Vec<(bool, Datum)>) -> Result<Datum> {
    let items = match function {
        Function::Sum => {
            return changes.into_iter().try_fold(Datum::Null, |total, (_, value)| plus(kind, total, value));
        }
        Function::LastNonNull => {
            return Ok(changes.pop().filter(|(retracts, _)| *retracts).map_or(Datum::Null, |(_, value)| value));
        }
        Function::Collect { distinct: false } => unmatched_items(changes),
        _ => {
            let retracted = changes.into_iter().filter(|(retracts, _)| *retracts);
            let mut items: Vec<Datum> = retracted.flat_map(|(_, value)| value.into_items()).collect();
            if *function == Function::MergeMap {
                items.arrange_by(Ord::cmp);
                items.dedup_by(|a, b| a.item(0) == b.item(0));
            }
            items
        }
    };
    Ok(if items.is_empty() { Datum::Null } else { Datum::List(items) })
}

/// The retracted items that no earlier one of these values added.
fn unmatched_items(changes: Vec<(bool, Datum)>) -> Vec<Datum> {
    let mut added: Map<Datum, usize> = Map::default();
    let mut unmatched = Vec::new();
    for (retracts, value) in changes {
        for item in value.into_items() {
            match added.get_mut(&item) {
                Some(count) if retracts && *count > 0 => *count -= 1,
                _ if retracts => unmatched.push(item),
                _ => *added.entry(item).or_default() += 1,
            }
        }
    }
    unmatched
}

fn plus(kind: &Kind, total: Datum, value: Datum) -> Result<Datum> {
    let sum = match (total, value, kind) {
        (Datum::Int(a), Datum::Int(b), _) => {
            a.checked_add(b).filter(|sum| kind.holds_integer((*sum).into())).map(Datum::Int)
        }
        (Datum::Decimal(a), Datum::Decimal(b), Kind::Decimal { precision, .. }) => {
            a.checked_add(b).filter(|sum| sum.unsigned_abs() < 10u128.pow((*precision).into())).map(Datum::Decimal)
        }
        (Datum::Float(a), Datum::Float(b), _) => Some(Datum::Float(a + b)),
        (Datum::Double(a), Datum::Double(b), _) => Some(Datum::Double(a + b)),
        (_, value, _) => Some(value),
    };
    sum.ok_or_else(|| error!(InvalidInput, "{kind} overflow in the total of its retractions"))
}

/// A value that changes nothing, for a column that may not be null. `None` if the function keeps just one value.
fn neutral_value(function: &Function, kind: &Kind) -> Option<Datum> {
    let number = |value: i8| match kind {
        Kind::Float => Datum::Float(value.into()),
        Kind::Double => Datum::Double(value.into()),
        Kind::Decimal { scale, .. } => Datum::Decimal(i128::from(value) * 10i128.pow((*scale).into())),
        _ => Datum::Int(value.into()),
    };
    match function {
        Function::Sum => Some(number(0)),
        Function::Product => Some(number(1)),
        Function::ListAgg { .. } => Some(Datum::Bytes(Vec::new())),
        Function::Collect { .. } | Function::MergeMap | Function::NestedUpdate(_) => Some(Datum::List(Vec::new())),
        _ => None,
    }
}
