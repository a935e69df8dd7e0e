//! `nested_update` and `nested_partial_update`, which keep a small table in an array of rows.

use super::accumulated::Accumulated;
use super::collections::member_kind;
use super::hash_order::HashOrderMap;
use super::item_list::ItemList;
use crate::error::{Result, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::datum::Datum;
use crate::spec::java_hash::row_hash;
use crate::spec::types::Kind;
use crate::table::config::aggregate::{Nested, NullKeys};

pub(super) fn update(options: &Nested, kind: &Kind, accumulated: Accumulated, new: Datum) -> Result<Accumulated> {
    if options.key.is_empty() {
        return Ok(append(options, accumulated, new));
    }
    let (mut table, stored) = reopen(accumulated, HashOrderMap::copy_by_insert);
    let sequence_of = |row: &Datum| options.sequence.iter().map(|at| row.item(*at).clone()).collect::<Vec<_>>();
    for (row, is_new) in rows(stored).map(|row| (row, false)).chain(rows(new).map(|row| (row, true))) {
        let Some((key, hash)) = key_of(options, kind, &row)? else { continue };
        let has_room = !is_new || table.len() < options.count_limit;
        if table.get_mut(&key).map_or(has_room, |stored| sequence_of(&row) >= sequence_of(stored)) {
            table.insert(key, hash, row);
        }
    }
    Ok(Accumulated::Rows(table))
}

pub(super) fn retract(options: &Nested, kind: &Kind, accumulated: Accumulated, gone: Datum) -> Result<Accumulated> {
    if options.key.is_empty() {
        let mut list = list_of(accumulated);
        rows(gone).for_each(|row| while list.remove_first(&row) {});
        return Ok(Accumulated::List(list));
    }
    let (mut table, stored) = reopen(accumulated, HashOrderMap::copy_by_insert);
    for row in rows(stored) {
        if let Some((key, hash)) = key_of(options, kind, &row)? {
            table.insert(key, hash, row);
        }
    }
    for row in rows(gone) {
        if let Some((key, _)) = key_of(options, kind, &row)? {
            table.remove(&key);
        }
    }
    Ok(Accumulated::Rows(table))
}

pub(super) fn partial_update(
    options: &Nested,
    kind: &Kind,
    accumulated: Accumulated,
    new: Datum,
) -> Result<Accumulated> {
    let (mut table, stored) = reopen(accumulated, HashOrderMap::copy_by_compute);
    for row in rows(stored).chain(rows(new)) {
        let Some((key, hash)) = key_of(options, kind, &row)? else { continue };
        if let Some(Datum::List(stored)) = table.compute_if_absent(key, hash, || row.clone()) {
            stored.iter_mut().zip(row.into_items()).filter(|(_, new)| !new.is_null()).for_each(|(old, new)| *old = new);
        }
    }
    Ok(Accumulated::Rows(table))
}

/// Fails for an array that no merge would take.
pub(in crate::merge) fn ensure_nested_keys(options: &Nested, kind: &Kind, array: Datum) -> Result<()> {
    rows(array).try_for_each(|row| key_of(options, kind, &row).map(drop))
}

/// `nested_update` without a key.
fn append(options: &Nested, accumulated: Accumulated, new: Datum) -> Accumulated {
    let length = match &accumulated {
        Accumulated::List(list) => list.len(),
        Accumulated::Value(array) => array.items().len(),
        _ => 0,
    };
    let room = options.count_limit.saturating_sub(length);
    if room == 0 && !accumulated.is_null() {
        return accumulated;
    }
    let mut list = list_of(accumulated);
    rows(new).take(room).for_each(|row| list.push(row));
    Accumulated::List(list)
}

fn list_of(accumulated: Accumulated) -> ItemList {
    match accumulated {
        Accumulated::List(list) => list,
        other => ItemList::of(rows(other.into_value())),
    }
}

/// The table so far, and the array whose rows are yet to go into it.
fn reopen(accumulated: Accumulated, copy: fn(&mut HashOrderMap)) -> (HashOrderMap, Datum) {
    let Accumulated::Rows(mut table) = accumulated else { return (HashOrderMap::new(false), accumulated.into_value()) };
    copy(&mut table);
    (table, Datum::Null)
}

fn rows(array: Datum) -> impl Iterator<Item = Datum> {
    array.into_items().into_iter().filter(|row| !row.is_null())
}

/// A nested row's key and the key's hash; `None` for a row that is to be ignored.
fn key_of(options: &Nested, kind: &Kind, row: &Datum) -> Result<Option<(Datum, i32)>> {
    let key: Vec<Datum> = options.key.iter().map(|at| row.item(*at).clone()).collect();
    match options.null_keys {
        NullKeys::Ignore if key.iter().any(Datum::is_null) => Ok(None),
        NullKeys::Error if key.iter().any(Datum::is_null) => {
            Err(error!(Corrupt, "a nested key is null, which its options forbid"))
        }
        _ => {
            let fields = member_kind(kind).row_fields().unwrap_or_default();
            let hash = row_hash(&BinaryRow::encode(options.key.iter().filter_map(|at| fields.get(*at)), &key));
            Ok(Some((Datum::List(key), hash)))
        }
    }
}
