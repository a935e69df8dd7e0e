//! The JSON forms of the plain values that messages are made of.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::limits::IMPLAUSIBLE_COUNT;

const GREATEST_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// A value with a JSON form.
pub(crate) trait Json: Sized {
    fn to_json(&self) -> Value;
    fn from_json(json: Value) -> Result<Self>;
}

/// An object that is being taken apart.
pub(super) struct Fields(Map<String, Value>);

impl Json for Fields {
    fn to_json(&self) -> Value {
        self.0.clone().into()
    }

    fn from_json(json: Value) -> Result<Self> {
        if let Value::Object(fields) = json { Ok(Self(fields)) } else { Err(expected("an object")) }
    }
}

impl Fields {
    pub(super) fn take_list<T: Json>(&mut self, name: &str) -> Result<Vec<T>> {
        self.take(name).map(Option::unwrap_or_default)
    }

    pub(super) fn take<T: Json>(&mut self, name: &str) -> Result<T> {
        T::from_json(self.0.remove(name).unwrap_or_default()).map_err(|cause| cause.at(name))
    }

    /// A field that is left over is refused, since committing would lose it.
    pub(super) fn end<T>(self, value: T) -> Result<T> {
        self.0
            .keys()
            .next()
            .map_or(Ok(value), |name| Err(error!(Unsupported, "the message field {name:?} is not supported")))
    }
}

fn expected(what: &str) -> Error {
    error!(InvalidInput, "expected {what}")
}

/// Nulls are left out.
pub(super) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Object(
        fields.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.into(), value)).collect(),
    )
}

impl Json for bool {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn from_json(json: Value) -> Result<Self> {
        json.as_bool().ok_or_else(|| expected("true or false"))
    }
}

/// Tagged where a JavaScript number would round it.
impl Json for i64 {
    fn to_json(&self) -> Value {
        if self.unsigned_abs() <= GREATEST_SAFE_INTEGER { json!(self) } else { json!({ "long": self.to_string() }) }
    }

    fn from_json(json: Value) -> Result<Self> {
        json.as_i64().or_else(|| json["long"].as_str()?.parse().ok()).ok_or_else(|| expected("an integer"))
    }
}

impl Json for i32 {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn from_json(json: Value) -> Result<Self> {
        i64::from_json(json)?.try_into().map_err(|_| expected("a 32-bit integer"))
    }
}

impl Json for u64 {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn from_json(json: Value) -> Result<Self> {
        json.as_u64().filter(|count| *count < IMPLAUSIBLE_COUNT).ok_or_else(|| expected("a size or count"))
    }
}

impl Json for String {
    fn to_json(&self) -> Value {
        json!(self)
    }

    fn from_json(json: Value) -> Result<Self> {
        json.as_str().map(Into::into).ok_or_else(|| expected("a string"))
    }
}

impl Json for BinaryRow {
    fn to_json(&self) -> Value {
        json!({ "bytes": STANDARD.encode(&self.0) })
    }

    fn from_json(json: Value) -> Result<Self> {
        json["bytes"]
            .as_str()
            .and_then(|text| STANDARD.decode(text).ok())
            .map(Self)
            .ok_or_else(|| expected("tagged bytes"))
    }
}

impl Json for Box<[u8]> {
    fn to_json(&self) -> Value {
        BinaryRow(self.to_vec()).to_json()
    }

    fn from_json(json: Value) -> Result<Self> {
        BinaryRow::from_json(json).map(|row| row.0.into())
    }
}

impl<T: Json> Json for Option<T> {
    fn to_json(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_json)
    }

    fn from_json(json: Value) -> Result<Self> {
        if json.is_null() { Ok(None) } else { T::from_json(json).map(Some) }
    }
}

impl<T: Json> Json for Vec<T> {
    fn to_json(&self) -> Value {
        self.iter().map(T::to_json).collect()
    }

    fn from_json(json: Value) -> Result<Self> {
        if let Value::Array(items) = json {
            items.into_iter().map(T::from_json).collect()
        } else {
            Err(expected("an array"))
        }
    }
}
