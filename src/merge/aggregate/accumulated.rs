//! An aggregate function's result so far, in a form that takes another record without being copied.

use super::hash_order::HashOrderMap;
use super::item_list::ItemList;
use super::listagg::JoinedText;
use crate::spec::datum::Datum;

pub(super) enum Accumulated {
    /// A plain value, as a record stores it.
    Value(Datum),
    Text(JoinedText),
    List(ItemList),
    /// An array of the map's keys.
    Set(HashOrderMap),
    Map(HashOrderMap),
    /// An array of the map's values.
    Rows(HashOrderMap),
}

impl Accumulated {
    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Value(Datum::Null))
    }

    pub(super) fn into_value(self) -> Datum {
        match self {
            Self::Value(value) => value,
            Self::Text(text) => Datum::Bytes(text.into_bytes()),
            Self::List(list) => Datum::List(list.into_items()),
            Self::Set(map) => Datum::List(map.into_entries().map(|(key, _)| key).collect()),
            Self::Map(map) => {
                Datum::List(map.into_entries().map(|(key, value)| Datum::List(vec![key, value])).collect())
            }
            Self::Rows(map) => Datum::List(map.into_entries().map(|(_, row)| row).collect()),
        }
    }

    pub(super) fn into_items(self) -> Vec<Datum> {
        self.into_value().into_items()
    }
}
