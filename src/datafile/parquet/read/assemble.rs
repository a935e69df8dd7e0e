//! Rebuilds a column, nested or not, from its leaves' levels and values.

use arrow_array::ArrayRef;
use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::leaf::LeafBatch;
use super::shape::{Leaf, Levels, Node, Shape};
use super::shredded;
use crate::column::build;
use crate::datafile::parquet::hybrid;
use crate::error::{Result, ensure};
use crate::spec::datum::Datum;
use crate::spec::types::Kind;

/// A column that the file lacks is all null.
pub(super) fn column(
    kind: &Kind,
    shape: Option<&Shape>,
    leaves: &[Leaf],
    batches: &mut [LeafBatch],
    rows: usize,
) -> Result<ArrayRef> {
    match shape {
        Some(shape) => array(shape, leaves, batches),
        None => build::repeated(kind, &Datum::Null, rows),
    }
}

fn array(shape: &Shape, leaves: &[Leaf], batches: &mut [LeafBatch]) -> Result<ArrayRef> {
    let batch = &mut batches[shape.first_leaf];
    let nulls = nulls(shape.levels, batch);
    match &shape.node {
        Node::Leaf => {
            let ordered = shape.levels.repetition == 0 || is_well_formed(shape.levels, batch);
            ensure!(ordered, Corrupt, "its levels contradict each other");
            leaves[shape.first_leaf].conversion.apply(std::mem::take(&mut batch.values), nulls)
        }
        Node::List(item) => {
            let ends = list_ends(shape.levels, item.levels, batch);
            build::lists(&ends, array(item, leaves, batches)?, nulls)
        }
        Node::Shredded(stored, inner) => shredded::rebuilt(stored, &array(inner, leaves, batches)?),
        Node::Struct(parts) => {
            let parts = parts.iter().map(|part| array(part, leaves, batches)).collect::<Result<Vec<_>>>()?;
            build::structs(parts[0].len(), parts, nulls)
        }
    }
}

/// A level that continues the innermost list must have an item in it.
fn is_well_formed(leaf: Levels, batch: &LeafBatch) -> bool {
    pairs(batch).all(|(repetition, definition)| repetition < leaf.repetition || definition >= leaf.slot)
}

fn pairs(batch: &LeafBatch) -> impl Iterator<Item = (u8, u8)> {
    batch.repetitions.iter().copied().zip(batch.definitions.iter().copied())
}

fn takes_slot(levels: Levels, (repetition, definition): (u8, u8)) -> bool {
    repetition <= levels.repetition && definition >= levels.slot
}

fn nulls(levels: Levels, batch: &LeafBatch) -> Option<NullBuffer> {
    let validity = |definitions: &[u8]| validity(definitions, levels.present);
    if levels.present == levels.slot {
        None
    } else if batch.repetitions.is_empty() {
        validity(&batch.definitions)
    } else {
        validity(&pairs(batch).filter(|pair| takes_slot(levels, *pair)).map(|pair| pair.1).collect::<Vec<_>>())
    }
}

/// `None` if every level reaches `present`.
pub(super) fn validity(definitions: &[u8], present: u8) -> Option<NullBuffer> {
    if present > 1 {
        return build::validity(definitions.len(), |slot| definitions[slot] >= present);
    }
    let bits = BooleanBuffer::new(hybrid::nonzero_bits(definitions).into(), 0, definitions.len());
    Some(NullBuffer::new(bits)).filter(|nulls| nulls.null_count() > 0)
}

fn list_ends(list: Levels, item: Levels, batch: &LeafBatch) -> Vec<usize> {
    let mut ends = Vec::new();
    let mut items = 0;
    for pair in pairs(batch) {
        if takes_slot(list, pair) {
            ends.push(items);
        }
        items += usize::from(takes_slot(item, pair));
        if let Some(end) = ends.last_mut() {
            *end = items;
        }
    }
    ends
}
