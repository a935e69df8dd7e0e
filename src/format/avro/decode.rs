//! Decodes values by the schema that their file carries.

use serde_json::Value as Json;

use crate::error::{Result, ensure, error};
use crate::format::cursor::{Cursor, to_size};

/// An Avro type, reduced to what decides its bytes and their meaning.
#[derive(Clone)]
pub(crate) enum Shape {
    Null,
    Boolean,
    Integer,
    /// With the nanoseconds in its unit.
    Timestamp(u32),
    /// With its scale.
    Decimal(u64),
    /// With its width.
    Float(usize),
    Fixed(usize),
    Bytes,
    Array(Box<Shape>),
    Map(Box<Shape>),
    Union(Vec<Shape>),
    Record(std::rc::Rc<[(String, Shape)]>),
}

pub(crate) enum Value<'a> {
    Null,
    Integer(i64),
    Bytes(&'a [u8]),
    Array(Vec<Value<'a>>),
    Record(Vec<(&'a str, Value<'a>)>),
    /// Of a type that no known field has.
    Other,
}

impl Shape {
    pub(crate) fn parse(schema: &[u8]) -> Result<Self> {
        let json = serde_json::from_slice(schema).map_err(|cause| error!(Corrupt, "a damaged Avro schema: {cause}"))?;
        Self::from_json(&json, &mut Vec::new())
    }

    pub(crate) fn skip(&self, cursor: &mut Cursor) -> Result<()> {
        let mut rest = *cursor;
        Value::decode(self, &mut rest)?;
        cursor.take(cursor.0.len() - rest.0.len()).map(drop)
    }

    fn from_json<'a>(json: &'a Json, named: &mut Vec<(&'a str, Self)>) -> Result<Self> {
        let damaged = || error!(Corrupt, "a damaged Avro schema");
        let short = |name: &'a str| name.rsplit('.').next().unwrap_or(name);
        if let Some(branches) = json.as_array() {
            return branches
                .iter()
                .map(|branch| Self::from_json(branch, named))
                .collect::<Result<_>>()
                .map(Self::Union);
        }
        let logical = json["logicalType"].as_str().unwrap_or_default();
        Ok(match json.as_str().or(json["type"].as_str()).ok_or_else(damaged)? {
            "null" => Self::Null,
            "boolean" => Self::Boolean,
            "long" if logical.ends_with("timestamp-millis") => Self::Timestamp(1_000_000),
            "long" if logical.ends_with("timestamp-micros") => Self::Timestamp(1000),
            "bytes" if logical == "decimal" => Self::Decimal(json["scale"].as_u64().unwrap_or(0)),
            "int" | "long" | "enum" => Self::Integer,
            "float" => Self::Float(4),
            "double" => Self::Float(8),
            "fixed" => Self::Fixed(to_size(json["size"].as_u64().ok_or_else(damaged)?)?),
            "bytes" | "string" => Self::Bytes,
            "array" => Self::Array(Box::new(Self::from_json(&json["items"], named)?)),
            "map" => Self::Map(Box::new(Self::from_json(&json["values"], named)?)),
            "record" => {
                let mut fields = Vec::new();
                for field in json["fields"].as_array().ok_or_else(damaged)? {
                    let name = field["name"].as_str().ok_or_else(damaged)?;
                    fields.push((name.to_owned(), Self::from_json(&field["type"], named)?));
                }
                let record = Self::Record(fields.into());
                named.push((short(json["name"].as_str().ok_or_else(damaged)?), record.clone()));
                record
            }
            name => named.iter().find(|(known, _)| *known == short(name)).ok_or_else(damaged)?.1.clone(),
        })
    }
}

impl<'a> Value<'a> {
    pub(super) fn decode(shape: &'a Shape, cursor: &mut Cursor<'a>) -> Result<Self> {
        Ok(match shape {
            Shape::Null => Self::Null,
            Shape::Boolean => cursor.byte().map(|_| Self::Other)?,
            Shape::Integer | Shape::Timestamp(_) => Self::Integer(cursor.zigzag()?),
            Shape::Fixed(size) | Shape::Float(size) => cursor.take(*size).map(|_| Self::Other)?,
            Shape::Bytes | Shape::Decimal(_) => Self::Bytes(sized_bytes(cursor)?),
            Shape::Array(item) => {
                let mut items = Vec::new();
                blocks(cursor, &mut |cursor| Self::decode(item, cursor).map(|value| items.push(value)))?;
                Self::Array(items)
            }
            Shape::Map(value) => {
                blocks(cursor, &mut |cursor| sized_bytes(cursor).and_then(|_| Self::decode(value, cursor)).map(drop))?;
                Self::Other
            }
            Shape::Union(branches) => {
                let branch = branches.get(to_size(cursor.zigzag()?)?);
                Self::decode(branch.ok_or_else(|| error!(Corrupt, "an Avro union has no such branch"))?, cursor)?
            }
            Shape::Record(fields) => {
                let mut values = Vec::with_capacity(fields.len());
                for (name, shape) in fields.iter() {
                    values.push((name.as_str(), Self::decode(shape, cursor)?));
                }
                Self::Record(values)
            }
        })
    }
}

pub(crate) fn sized_bytes<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let length = to_size(cursor.zigzag()?)?;
    cursor.take(length)
}

/// Calls `item` for each item of an array or map.
pub(crate) fn blocks<'a>(cursor: &mut Cursor<'a>, item: &mut dyn FnMut(&mut Cursor<'a>) -> Result<()>) -> Result<()> {
    loop {
        let count = cursor.zigzag()?;
        if count == 0 {
            return Ok(());
        }
        if count < 0 {
            cursor.zigzag()?;
        }
        ensure!(count.unsigned_abs() <= cursor.0.len() as u64, Corrupt, "an Avro array is longer than its block");
        (0..count.unsigned_abs()).try_for_each(|_| item(cursor))?;
    }
}
