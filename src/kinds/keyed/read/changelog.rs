//! Words the difference between each key's old record and its new one.

use crate::collections::Map;
use crate::column::{Records, RowKind, RowRef, datum_at};
use crate::error::Result;
use crate::spec::datum::Datum;
use crate::spec::types::{Field, Kind};
use crate::table::TableSchema;
use crate::table::config::merge::Engine;

pub(super) struct Changelog<'a> {
    fields: &'a [Field],
    /// An update that changes none of these columns is left out. `None` if every update is reported.
    compared: Option<Vec<usize>>,
    /// A row is never replaced, and is reported with the kind that it was written with.
    is_first_row: bool,
}

/// What a compaction did to one key.
pub(super) struct KeyChange {
    pub(super) before: Option<RowRef>,
    pub(super) after: RowRef,
}

impl<'a> Changelog<'a> {
    pub(super) fn new(schema: &'a TableSchema) -> Result<Self> {
        let rules = &schema.config().rows;
        Ok(Self {
            fields: &schema.fields,
            compared: rules.compared_columns.as_ref()?.clone(),
            is_first_row: rules.merge.as_ref()?.engine == Engine::FirstRow,
        })
    }

    /// Each record keeps its sequence number. `None` if nothing changed.
    pub(super) fn of(&self, sources: &[&Records], changes: impl Iterator<Item = KeyChange>) -> Result<Option<Records>> {
        let is_row = |&(source, row): &RowRef| !sources[source].kinds[row].is_retraction();
        let mut log: Vec<(RowRef, RowKind)> = Vec::new();
        for KeyChange { before, after } in changes {
            match (before.filter(is_row), Some(after).filter(is_row)) {
                (None, None) => {}
                (Some(_), _) if self.is_first_row => {}
                (None, Some(after)) if self.is_first_row => log.push((after, sources[after.0].kinds[after.1])),
                (None, Some(after)) => log.push((after, RowKind::Insert)),
                (Some(before), None) => log.push((before, RowKind::Delete)),
                (Some(before), Some(after)) if self.are_alike(sources, before, after) => {}
                (Some(before), Some(after)) => {
                    log.extend([(before, RowKind::UpdateBefore), (after, RowKind::UpdateAfter)]);
                }
            }
        }
        let (rows, kinds): (Vec<RowRef>, Vec<RowKind>) = log.into_iter().unzip();
        if rows.is_empty() { Ok(None) } else { Ok(Some(Records { kinds, ..Records::gather(sources, &rows)? })) }
    }

    fn are_alike(&self, sources: &[&Records], before: RowRef, after: RowRef) -> bool {
        let is_same = |&position: &usize| {
            let kind = self.fields[position].kind();
            let value = |(source, row): RowRef| datum_at(kind, &sources[source].columns[position], row);
            are_equal(kind, &value(before), &value(after))
        };
        self.compared.as_ref().is_some_and(|columns| columns.iter().all(is_same))
    }
}

/// As Java compares them: a map's entries in any order, and a null inside an array or a map equal to nothing.
fn are_equal(kind: &Kind, left: &Datum, right: &Datum) -> bool {
    let (Datum::List(left), Datum::List(right)) = (left, right) else { return left == right };
    let items_equal = |kind: &Kind, a: &Datum, b: &Datum| !a.is_null() && are_equal(kind, a, b);
    left.len() == right.len()
        && match (kind, kind.entry_types()) {
            (_, Some([_, values])) => {
                let mut by_key = Map::default();
                by_key.extend(right.iter().map(|entry| (entry.item(0), entry.item(1))));
                left.iter()
                    .all(|entry| by_key.get(entry.item(0)).is_some_and(|b| items_equal(&values.kind, entry.item(1), b)))
            }
            (Kind::Array(element) | Kind::Vector(element, _), _) => {
                left.iter().zip(right).all(|(a, b)| items_equal(&element.kind, a, b))
            }
            (Kind::Row(fields), _) => {
                fields.iter().zip(left.iter().zip(right)).all(|(field, (a, b))| are_equal(field.kind(), a, b))
            }
            _ => left == right,
        }
}
