//! Drives the functions that build new values: text, collections, bitmaps and sketches.

use arrow_array::ArrayRef;

use super::{Folding, collections, nested};
use crate::collections::Set;
use crate::column::{build, datum_at, gather};
use crate::error::Result;
use crate::format::datum::Datum;
use crate::format::java_text::is_blank;
use crate::format::types::Kind;
use crate::merge::program::{Action, Fault, Step};
use crate::merge::sketch::Sketch;
use crate::table::aggregate_options::Function;

#[inline(never)]
pub(super) fn fold(folding: &Folding) -> Result<ArrayRef, Fault> {
    let (column, aggregate) = (&folding.column, folding.aggregate);
    // An older record goes before what is held, but for Java's `collect` when nothing wraps it.
    let keeps_order = matches!(aggregate.function, Function::Collect { .. }) && !aggregate.ignores_retractions;
    let mut computed = Vec::new();
    let rows = folding.each_key(|records, steps| {
        if let ([only], [Step { replaces: true, action: Action::Skip }]) = (records, steps) {
            return Ok(*only);
        }
        let mut held = Datum::Null;
        for (&(source, row), &step) in records.iter().zip(steps) {
            let new = datum_at(column.kind, column.arrays[source], row);
            if step.replaces {
                held = new.clone();
            }
            held = match folding.action(step)? {
                Action::Skip => held,
                Action::AddOlder if !keeps_order => add(&aggregate.function, column.kind, new, held)?,
                Action::Add | Action::AddOlder => add(&aggregate.function, column.kind, held, new)?,
                Action::Retract | Action::RetractOlder => retract(&aggregate.function, column.kind, held, &new)?,
            };
        }
        computed.push(held);
        Ok((column.arrays.len(), computed.len() - 1))
    })?;
    let computed = build::from_datums(column.kind, &computed.iter().collect::<Vec<_>>());
    computed
        .and_then(|computed| gather(&[&column.arrays[..], &[&*computed]].concat(), &rows))
        .map_err(|cause| (usize::MAX, cause))
}

fn add(function: &Function, kind: &Kind, held: Datum, new: Datum) -> Result<Datum> {
    let union = |sketch: Sketch, held: &Datum, new: &Datum| sketch.union(held.bytes(), new.bytes()).map(Datum::Bytes);
    Ok(match function {
        Function::ListAgg { delimiter, distinct } => join(held, new, delimiter, *distinct),
        Function::Collect { distinct: true } if !(held.is_null() && new.is_null()) => {
            collections::collect_distinct(kind, held, new)
        }
        _ if new.is_null() => held,
        Function::NestedUpdate(options) => nested::update(options, kind, held, new)?,
        Function::NestedPartialUpdate(options) => nested::partial_update(options, kind, held, new)?,
        _ if held.is_null() => new,
        Function::MergeMap => collections::merge_maps(kind, held, new),
        Function::MergeMapWithKeyTime { time_field } => collections::merge_maps_by_time(kind, *time_field, held, new),
        Function::Roaring32 => union(Sketch::Roaring32, &held, &new)?,
        Function::Roaring64 => union(Sketch::Roaring64, &held, &new)?,
        Function::HllSketch => union(Sketch::Hll, &held, &new)?,
        Function::ThetaSketch => union(Sketch::Theta, &held, &new)?,
        _ => collections::concatenate(held, new),
    })
}

fn retract(function: &Function, kind: &Kind, held: Datum, gone: &Datum) -> Result<Datum> {
    Ok(match function {
        _ if held.is_null() || gone.is_null() => held,
        Function::NestedUpdate(options) => nested::retract(options, kind, held, gone)?,
        Function::MergeMap => collections::remove_keys(kind, held, gone),
        _ => collections::remove_elements(kind, held, gone),
    })
}

/// `listagg`.
fn join(held: Datum, new: Datum, delimiter: &str, distinct: bool) -> Datum {
    let blank = |bytes: &[u8]| str::from_utf8(bytes).is_ok_and(is_blank);
    let mut joined = match held {
        _ if blank(new.bytes()) => return held,
        Datum::Bytes(text) if !blank(&text) => text,
        _ => return new,
    };
    let mut parts = vec![new.bytes()];
    if distinct {
        let separator = if delimiter.is_empty() { b" " } else { delimiter.as_bytes() };
        let mut seen = Set::<&[u8]>::default();
        seen.extend(split(&joined, separator));
        parts = split(new.bytes(), separator).into_iter().filter(|token| !blank(token) && seen.insert(token)).collect();
    }
    parts.iter().for_each(|part| joined.extend([delimiter.as_bytes(), part].concat()));
    Datum::Bytes(joined)
}

fn split<'a>(mut text: &'a [u8], separator: &[u8]) -> Vec<&'a [u8]> {
    let mut tokens = Vec::new();
    while let Some(end) = text.windows(separator.len()).position(|window| window == separator) {
        tokens.push(&text[..end]);
        text = &text[end + separator.len()..];
    }
    tokens.push(text);
    tokens
}
