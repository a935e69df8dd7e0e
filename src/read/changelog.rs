//! Words the difference between each key's old record and its new one.

use crate::column::{Records, RowKind, RowRef, datum_at};
use crate::error::Result;
use crate::format::datum::Datum;
use crate::format::schema::Schema;
use crate::format::types::{Field, Kind};
use crate::table::change_rules::compared_columns;
use crate::table::options::Options;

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
    pub(super) fn new(schema: &'a Schema) -> Result<Self> {
        Ok(Self {
            fields: &schema.fields,
            compared: compared_columns(schema)?,
            is_first_row: Options(schema).is("merge-engine", "first-row"),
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
            let value =
                |(source, row): RowRef| canonical(kind, datum_at(kind, &sources[source].columns[position], row));
            value(before) == value(after)
        };
        self.compared.as_ref().is_some_and(|columns| columns.iter().all(is_same))
    }
}

/// The order of a map's entries is no part of its value.
fn canonical(kind: &Kind, value: Datum) -> Datum {
    let Datum::List(items) = value else { return value };
    Datum::List(match (kind, kind.entry_types()) {
        (_, Some([_, values])) => {
            let entry =
                |entry: Datum| Datum::List(vec![entry.item(0).clone(), canonical(&values.kind, entry.item(1).clone())]);
            let mut entries: Vec<Datum> = items.into_iter().map(entry).collect();
            entries.sort();
            entries
        }
        (Kind::Array(element), _) => items.into_iter().map(|item| canonical(&element.kind, item)).collect(),
        (Kind::Row(fields), _) => fields.iter().zip(items).map(|(field, item)| canonical(field.kind(), item)).collect(),
        _ => items,
    })
}
