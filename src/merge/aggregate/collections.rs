//! `collect`, `merge_map` and `merge_map_with_keytime`.

use std::collections::BTreeSet;

use super::hash_order::HashOrderMap;
use crate::format::datum::Datum;
use crate::format::java_hash::object_hash;
use crate::format::types::Kind;

pub(super) fn concatenate(held: Datum, new: Datum) -> Datum {
    let mut items = held.into_items();
    items.extend(new.into_items());
    Datum::List(items)
}

pub(super) fn collect_distinct(kind: &Kind, held: Datum, new: Datum) -> Datum {
    let element = member_kind(kind);
    if element.is_nested() {
        let mut seen = set_of(held.items().iter());
        let unseen = new.items().iter().filter(|item| seen.insert(item)).cloned().collect();
        return concatenate(held, Datum::List(unseen));
    }
    let mut set = HashOrderMap::new(element.is_binary());
    for item in held.into_items().into_iter().chain(new.into_items()) {
        let hash = object_hash(element, &item);
        set.insert(item, hash, Datum::Null);
    }
    Datum::List(set.into_entries().map(|(item, _)| item).collect())
}

/// Removes one match for each element of `gone`.
pub(super) fn remove_elements(kind: &Kind, held: Datum, gone: &Datum) -> Datum {
    let mut unmatched: Vec<&Datum> = gone.items().iter().filter(|item| can_match(kind, item)).collect();
    let mut items = held.into_items();
    items
        .retain(|item| unmatched.iter().position(|other| *other == item).map(|at| unmatched.swap_remove(at)).is_none());
    Datum::List(items)
}

pub(super) fn merge_maps(kind: &Kind, held: Datum, new: Datum) -> Datum {
    to_datum(map_of(kind, entries(held).chain(entries(new))))
}

pub(super) fn remove_keys(kind: &Kind, held: Datum, gone: &Datum) -> Datum {
    if gone.items().is_empty() {
        return held;
    }
    let keys = set_of(gone.items().iter().map(|entry| entry.item(0)).filter(|key| can_match(kind, key)));
    to_datum(map_of(kind, entries(held).filter(|(key, _)| !keys.contains(key))))
}

/// For each key the value with the greatest time wins, and a null value removes the key.
pub(super) fn merge_maps_by_time(kind: &Kind, time_field: usize, held: Datum, new: Datum) -> Datum {
    // Java compares the times as its own strings, which are UTF-16.
    let time_of = |value: &Datum| {
        let time = Some(value.item(time_field)).filter(|time| !time.is_null());
        time.map(|time| String::from_utf8_lossy(time.bytes()).encode_utf16().collect::<Vec<u16>>())
    };
    let mut map = map_of(kind, entries(held));
    for (key, value) in entries(new) {
        if value.is_null() {
            map.remove(&key);
        } else if time_of(&value) > map.get_mut(&key).and_then(|stored| time_of(stored)) {
            let hash = object_hash(member_kind(kind), &key);
            map.insert(key, hash, value);
        }
    }
    to_datum(map)
}

/// Collecting would sort first, which takes kilobytes of code.
fn set_of<'a>(items: impl Iterator<Item = &'a Datum>) -> BTreeSet<&'a Datum> {
    let mut set = BTreeSet::new();
    set.extend(items);
    set
}

/// An array's elements, or a map's keys.
fn member_kind(kind: &Kind) -> &Kind {
    match kind {
        Kind::Array(member) | Kind::Map(member, _) => &member.kind,
        other => other,
    }
}

/// Java's byte arrays equal nothing but themselves.
fn can_match(kind: &Kind, member: &Datum) -> bool {
    member.is_null() || !member_kind(kind).is_binary()
}

fn entries(map: Datum) -> impl Iterator<Item = (Datum, Datum)> {
    let pairs = map.into_items().into_iter().filter_map(|entry| <[Datum; 2]>::try_from(entry.into_items()).ok());
    pairs.map(|[key, value]| (key, value))
}

fn map_of(kind: &Kind, entries: impl Iterator<Item = (Datum, Datum)>) -> HashOrderMap {
    let mut map = HashOrderMap::new(member_kind(kind).is_binary());
    for (key, value) in entries {
        let hash = object_hash(member_kind(kind), &key);
        map.insert(key, hash, value);
    }
    map
}

fn to_datum(map: HashOrderMap) -> Datum {
    Datum::List(map.into_entries().map(|(key, value)| Datum::List(vec![key, value])).collect())
}
