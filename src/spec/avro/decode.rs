//! Decodes values by the schema that their file carries.

use serde_json::Value as Json;

use crate::collections::Map;
use crate::error::{Result, ensure, error};
use crate::spec::cursor::{Cursor, to_size};
use crate::spec::limits;

/// An Avro type, reduced to what decides its bytes and their meaning.
#[derive(Clone)]
pub(crate) enum Shape {
    Null,
    Boolean,
    Integer,
    /// Holds the number of nanoseconds in its unit.
    Timestamp(u32),
    /// Holds the scale.
    Decimal(u64),
    /// Holds the width in bytes.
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
    Boolean(bool),
    Integer(i64),
    Bytes(&'a [u8]),
    Array(Vec<Value<'a>>),
    Record(Vec<(&'a str, Value<'a>)>),
    /// A value of a type that no known field of a manifest has.
    Other,
}

/// A shape, and how deep it nests.
type Parsed = (Shape, usize);

impl Shape {
    pub(crate) fn parse(schema: &[u8]) -> Result<Self> {
        limits::JSON_BYTES.check(schema.len())?;
        let json = serde_json::from_slice(schema).map_err(|cause| error!(Corrupt, "a damaged Avro schema: {cause}"))?;
        Self::part(&json, &mut Map::default()).map(|(shape, _)| shape)
    }

    pub(crate) fn skip(&self, cursor: &mut Cursor) -> Result<()> {
        match self {
            Self::Array(item) => blocks(cursor, &mut |cursor| item.skip(cursor)),
            Self::Map(value) => blocks(cursor, &mut |cursor| sized_bytes(cursor).and_then(|_| value.skip(cursor))),
            Self::Union(branches) => branch(branches, cursor)?.skip(cursor),
            Self::Record(fields) => fields.iter().try_for_each(|(_, shape)| shape.skip(cursor)),
            Self::Null => Ok(()),
            Self::Boolean => cursor.byte().map(drop),
            Self::Integer | Self::Timestamp(_) => cursor.varint().map(drop),
            Self::Fixed(size) | Self::Float(size) => cursor.take(*size).map(drop),
            Self::Bytes | Self::Decimal(_) => sized_bytes(cursor).map(drop),
        }
    }

    /// The type of a field or item. It must take at least a byte, or a short file could hold any number of values.
    fn part<'a>(json: &'a Json, named: &mut Map<&'a str, Parsed>) -> Result<Parsed> {
        let (shape, depth) = Self::from_json(json, named)?;
        ensure!(shape.has_bytes(), Unsupported, "an Avro field or item that takes no bytes is not supported");
        Ok((shape, depth))
    }

    fn has_bytes(&self) -> bool {
        !matches!(self, Self::Record(fields) if fields.is_empty()) && !matches!(self, Self::Null | Self::Fixed(0))
    }

    fn from_json<'a>(json: &'a Json, named: &mut Map<&'a str, Parsed>) -> Result<Parsed> {
        let damaged = || error!(Corrupt, "a damaged Avro schema");
        let short = |name: &'a str| name.rsplit('.').next().unwrap_or(name);
        // Names let a flat schema nest deeper than JSON's own limit.
        let mut deepest = 0;
        let mut within = |(shape, depth): Parsed| {
            deepest = deepest.max(depth + 1);
            limits::FILE_SCHEMA_DEPTH.check(deepest).map(|()| shape)
        };
        if let Some(branches) = json.as_array() {
            let branches: Result<_> = branches.iter().map(|branch| within(Self::from_json(branch, named)?)).collect();
            return Ok((Self::Union(branches?), deepest));
        }
        let logical = json["logicalType"].as_str().unwrap_or_default();
        let shape = match json.as_str().or(json["type"].as_str()).ok_or_else(damaged)? {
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
            "array" => Self::Array(Box::new(within(Self::part(&json["items"], named)?)?)),
            "map" => Self::Map(Box::new(within(Self::from_json(&json["values"], named)?)?)),
            "record" => {
                let mut fields = Vec::new();
                for field in json["fields"].as_array().ok_or_else(damaged)? {
                    let name = field["name"].as_str().ok_or_else(damaged)?;
                    // Iceberg's partition has no fields if the table has none. One such beside others multiplies nothing.
                    let may_be_empty =
                        name == "partition" && !fields.is_empty() && fields.iter().all(|(other, _)| other != name);
                    let parse = if may_be_empty { Self::from_json } else { Self::part };
                    fields.push((name.to_owned(), within(parse(&field["type"], named)?)?));
                }
                let record = Self::Record(fields.into());
                named.entry(short(json["name"].as_str().ok_or_else(damaged)?)).or_insert((record.clone(), deepest));
                record
            }
            name => return named.get(short(name)).cloned().ok_or_else(damaged),
        };
        Ok((shape, deepest))
    }
}

impl<'a> Value<'a> {
    /// `count` counts the entry's values, which are limited because each takes more memory than its stored bytes.
    pub(super) fn decode(shape: &'a Shape, cursor: &mut Cursor<'a>, count: &mut usize) -> Result<Self> {
        if let Shape::Union(branches) = shape {
            return Self::decode(branch(branches, cursor)?, cursor, count);
        }
        *count += 1;
        limits::ENTRY_VALUES.check(*count)?;
        Ok(match shape {
            Shape::Null => Self::Null,
            Shape::Boolean => Self::Boolean(cursor.byte()? != 0),
            Shape::Integer | Shape::Timestamp(_) => Self::Integer(cursor.zigzag()?),
            Shape::Bytes | Shape::Decimal(_) => Self::Bytes(sized_bytes(cursor)?),
            Shape::Array(item) => {
                let mut items = Vec::new();
                blocks(cursor, &mut |cursor| Self::decode(item, cursor, count).map(|value| items.push(value)))?;
                Self::Array(items)
            }
            Shape::Record(fields) => {
                let mut values = Vec::with_capacity(fields.len().min(cursor.0.len()));
                for (name, shape) in fields.iter() {
                    values.push((name.as_str(), Self::decode(shape, cursor, count)?));
                }
                Self::Record(values)
            }
            other => other.skip(cursor).map(|()| Self::Other)?,
        })
    }
}

fn branch<'a>(branches: &'a [Shape], cursor: &mut Cursor) -> Result<&'a Shape> {
    branches.get(to_size(cursor.zigzag()?)?).ok_or_else(|| error!(Corrupt, "an Avro union has no such branch"))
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
