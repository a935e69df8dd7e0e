//! `collect`, `merge_map` and `merge_map_with_keytime`.

use super::accumulated::Accumulated;
use super::hash_order::HashOrderMap;
use super::item_list::ItemList;
use crate::collections::Set;
use crate::spec::datum::Datum;
use crate::spec::java_hash::object_hash;
use crate::spec::types::Kind;

pub(super) fn concatenate(accumulated: Accumulated, new: Datum) -> Accumulated {
    let mut list = list_of(accumulated);
    new.into_items().into_iter().for_each(|item| list.push(item));
    Accumulated::List(list)
}

pub(super) fn collect_distinct(kind: &Kind, accumulated: Accumulated, new: Datum) -> Accumulated {
    if member_kind(kind).is_nested() {
        let mut list = list_of(accumulated);
        for item in new.into_items() {
            if !list.contains(&item) {
                list.push(item);
            }
        }
        return Accumulated::List(list);
    }
    let without_value = |item| (item, Datum::Null);
    let mut set = match accumulated {
        Accumulated::Set(mut set) => {
            set.copy_by_insert();
            set
        }
        other => map_of(kind, other.into_items().into_iter().map(without_value)),
    };
    insert_all(kind, &mut set, new.into_items().into_iter().map(without_value));
    Accumulated::Set(set)
}

/// Removes one match for each element of `gone`.
pub(super) fn remove_elements(kind: &Kind, accumulated: Accumulated, gone: &Datum) -> Accumulated {
    let gone = gone.items().iter().filter(|item| can_match(kind, item));
    if let Accumulated::Set(mut set) = accumulated {
        gone.for_each(|item| set.remove(item));
        return Accumulated::Set(set);
    }
    let mut list = list_of(accumulated);
    for item in gone {
        list.remove_first(item);
    }
    Accumulated::List(list)
}

pub(super) fn merge_maps(kind: &Kind, accumulated: Accumulated, new: Datum) -> Accumulated {
    let mut map = copy_of(kind, accumulated);
    insert_all(kind, &mut map, entries(new));
    Accumulated::Map(map)
}

pub(super) fn remove_keys(kind: &Kind, accumulated: Accumulated, gone: &Datum) -> Accumulated {
    if gone.items().is_empty() {
        return accumulated;
    }
    let keys = gone.items().iter().map(|entry| entry.item(0)).filter(|key| can_match(kind, key));
    if let Accumulated::Map(mut map) = accumulated {
        keys.for_each(|key| map.remove(key));
        map.copy_by_insert();
        return Accumulated::Map(map);
    }
    let keys: Set<&Datum> = keys.collect();
    Accumulated::Map(map_of(kind, entries(accumulated.into_value()).filter(|(key, _)| !keys.contains(key))))
}

/// For each key the value with the greatest time wins, and a null value removes the key.
pub(super) fn merge_maps_by_time(kind: &Kind, time_field: usize, accumulated: Accumulated, new: Datum) -> Accumulated {
    // Java compares the times as its own strings, which are UTF-16.
    let time_of = |value: &Datum| {
        let time = Some(value.item(time_field)).filter(|time| !time.is_null());
        time.map(|time| String::from_utf8_lossy(time.bytes()).encode_utf16().collect::<Vec<u16>>())
    };
    let mut map = copy_of(kind, accumulated);
    for (key, value) in entries(new) {
        if value.is_null() {
            map.remove(&key);
        } else if time_of(&value) > map.get_mut(&key).and_then(|stored| time_of(stored)) {
            insert_all(kind, &mut map, [(key, value)]);
        }
    }
    Accumulated::Map(map)
}

/// An array's elements, or a map's keys.
pub(super) fn member_kind(kind: &Kind) -> &Kind {
    match kind {
        Kind::Array(member) | Kind::Map(member, _) => &member.kind,
        other => other,
    }
}

/// Java's byte arrays equal nothing but themselves.
fn can_match(kind: &Kind, member: &Datum) -> bool {
    member.is_null() || !member_kind(kind).is_binary()
}

fn list_of(accumulated: Accumulated) -> ItemList {
    match accumulated {
        Accumulated::List(list) => list,
        other => ItemList::of(other.into_items()),
    }
}

/// Java copies the result so far into a new map before it adds a record, which can change the order of its entries.
fn copy_of(kind: &Kind, accumulated: Accumulated) -> HashOrderMap {
    let Accumulated::Map(mut map) = accumulated else { return map_of(kind, entries(accumulated.into_value())) };
    map.copy_by_insert();
    map
}

fn entries(map: Datum) -> impl Iterator<Item = (Datum, Datum)> {
    let pairs = map.into_items().into_iter().filter_map(|entry| <[Datum; 2]>::try_from(entry.into_items()).ok());
    pairs.map(|[key, value]| (key, value))
}

fn map_of(kind: &Kind, entries: impl Iterator<Item = (Datum, Datum)>) -> HashOrderMap {
    let mut map = HashOrderMap::new(member_kind(kind).is_binary());
    insert_all(kind, &mut map, entries);
    map
}

fn insert_all(kind: &Kind, map: &mut HashOrderMap, entries: impl IntoIterator<Item = (Datum, Datum)>) {
    for (key, value) in entries {
        let hash = object_hash(member_kind(kind), &key);
        map.insert(key, hash, value);
    }
}
