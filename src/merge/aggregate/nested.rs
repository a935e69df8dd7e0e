//! `nested_update` and `nested_partial_update`, which keep a small table in an array of rows.

use super::hash_order::HashOrderMap;
use crate::error::{Result, error};
use crate::format::binary_row::BinaryRow;
use crate::format::datum::Datum;
use crate::format::java_hash::row_hash;
use crate::format::types::{Field, Kind};
use crate::table::aggregate_options::{Nested, NullKeys};

pub(super) fn update(options: &Nested, kind: &Kind, held: Datum, new: Datum) -> Result<Datum> {
    if options.key.is_empty() {
        let room = options.count_limit.saturating_sub(held.items().len());
        return Ok(if room == 0 && !held.is_null() {
            held
        } else {
            Datum::List(rows(held).chain(rows(new).take(room)).collect())
        });
    }
    let mut table = Keyed::new(options, kind);
    let sequence_of = |row: &Datum| options.sequence.iter().map(|at| row.item(*at).clone()).collect::<Vec<_>>();
    for (row, is_new) in rows(held).map(|row| (row, false)).chain(rows(new).map(|row| (row, true))) {
        let Some((key, hash)) = table.key_of(&row)? else { continue };
        let has_room = !is_new || table.rows.len() < options.count_limit;
        if table.rows.get_mut(&key).map_or(has_room, |stored| sequence_of(&row) >= sequence_of(stored)) {
            table.rows.insert(key, hash, row);
        }
    }
    Ok(table.finish())
}

pub(super) fn retract(options: &Nested, kind: &Kind, held: Datum, gone: &Datum) -> Result<Datum> {
    if options.key.is_empty() {
        return Ok(Datum::List(rows(held).filter(|row| !gone.items().contains(row)).collect()));
    }
    let mut table = Keyed::new(options, kind);
    for row in rows(held) {
        if let Some((key, hash)) = table.key_of(&row)? {
            table.rows.insert(key, hash, row);
        }
    }
    for row in gone.items().iter().filter(|row| !row.is_null()) {
        if let Some((key, _)) = table.key_of(row)? {
            table.rows.remove(&key);
        }
    }
    Ok(table.finish())
}

pub(super) fn partial_update(options: &Nested, kind: &Kind, held: Datum, new: Datum) -> Result<Datum> {
    let mut table = Keyed::new(options, kind);
    for row in rows(held).chain(rows(new)) {
        let Some((key, hash)) = table.key_of(&row)? else { continue };
        if let Some(Datum::List(stored)) = table.rows.compute_if_absent(key, hash, || row.clone()) {
            stored.iter_mut().zip(row.into_items()).filter(|(_, new)| !new.is_null()).for_each(|(old, new)| *old = new);
        }
    }
    Ok(table.finish())
}

fn rows(array: Datum) -> impl Iterator<Item = Datum> {
    array.into_items().into_iter().filter(|row| !row.is_null())
}

struct Keyed<'a> {
    options: &'a Nested,
    key_fields: Vec<&'a Field>,
    rows: HashOrderMap,
}

impl<'a> Keyed<'a> {
    fn new(options: &'a Nested, kind: &'a Kind) -> Self {
        let fields = match kind {
            Kind::Array(element) => element.kind.row_fields().unwrap_or_default(),
            _ => &[],
        };
        Self {
            options,
            key_fields: options.key.iter().filter_map(|at| fields.get(*at)).collect(),
            rows: HashOrderMap::new(false),
        }
    }

    /// With its hash; `None` for a row that is to be ignored.
    fn key_of(&self, row: &Datum) -> Result<Option<(Datum, i32)>> {
        let key: Vec<Datum> = self.options.key.iter().map(|at| row.item(*at).clone()).collect();
        match self.options.null_keys {
            NullKeys::Ignore if key.iter().any(Datum::is_null) => Ok(None),
            NullKeys::Error if key.iter().any(Datum::is_null) => {
                Err(error!(Corrupt, "a nested key is null, which its options forbid"))
            }
            _ => {
                let hash = row_hash(&BinaryRow::encode(self.key_fields.iter().copied(), &key));
                Ok(Some((Datum::List(key), hash)))
            }
        }
    }

    fn finish(self) -> Datum {
        Datum::List(self.rows.into_entries().map(|(_, row)| row).collect())
    }
}
