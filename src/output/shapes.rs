//! Tells JavaScript which JSON values stand for something that JSON lacks.

use serde_json::{Value, json};

use crate::column::Layout;
use crate::spec::types::{Field, Kind};

pub(crate) fn shapes(fields: &[Field]) -> Value {
    fields.iter().map(|field| json!([field.name, shape(field.kind())])).collect()
}

fn shape(kind: &Kind) -> Value {
    match (kind, Layout::of(kind)) {
        (Kind::BigInt, _) => json!("bigint"),
        (Kind::Float | Kind::Double, _) => json!("float"),
        (Kind::Variant, _) => json!("variant"),
        (Kind::Blob, _) => json!("bytes"),
        (_, Layout::List(element)) => json!({ "items": shape(&element.kind) }),
        (_, Layout::Entries([key, value])) => {
            json!({ "items": { "parts": [[0, shape(&key.kind)], [1, shape(&value.kind)]] } })
        }
        (_, Layout::Struct(fields)) => json!({ "parts": shapes(fields) }),
        _ if kind.is_binary() => json!("bytes"),
        _ => json!("plain"),
    }
}
