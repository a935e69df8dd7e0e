//! Types as SQL text, both ways.

use std::fmt;

use super::types::{DataType, Kind, UNBOUNDED};
use crate::error::{Result, ensure, error};

/// A type that this does not know becomes [`Kind::Other`], so that the table can still be inspected.
pub(crate) fn parse(text: &str) -> Result<DataType> {
    let upper = text.to_ascii_uppercase();
    let (before, parameters, after) = match upper.split_once('(') {
        Some((before, rest)) => {
            let (inside, after) = rest.split_once(')').ok_or_else(|| error!(Corrupt, "{text:?} lacks a \")\""))?;
            (before, inside, after)
        }
        None => (upper.as_str(), "", ""),
    };
    let mut words: Vec<&str> = before.split_whitespace().chain(after.split_whitespace()).collect();
    let nullable = !words.ends_with(&["NOT", "NULL"]);
    if words.last() == Some(&"NULL") {
        words.truncate(words.len() - if nullable { 1 } else { 2 });
    }
    let kind = named(&words.join(" "), parameters).map_err(|cause| cause.at(text))?;
    Ok(DataType { kind: kind.unwrap_or_else(|| Kind::Other(text.trim_end_matches(" NOT NULL").into())), nullable })
}

fn named(name: &str, parameters: &str) -> Result<Option<Kind>> {
    let parameter = |index: usize, default: u32, least: u32, most: u32| -> Result<u32> {
        let given = parameters.split(',').nth(index).filter(|_| !parameters.is_empty());
        let value = given.map_or(Some(default), |text| text.trim().parse().ok());
        let value = value.filter(|value| (least..=most).contains(value));
        value.ok_or_else(|| error!(Corrupt, "expected a number from {least} to {most}"))
    };
    let length = || parameter(0, 1, 1, UNBOUNDED);
    let timestamp = |zoned| parameter(0, 6, 0, 9).map(|digits| Kind::Timestamp { precision: digits as u8, zoned });
    let (kind, most_parameters) = match name {
        "BOOLEAN" => (Kind::Boolean, 0),
        "TINYINT" => (Kind::TinyInt, 0),
        "SMALLINT" => (Kind::SmallInt, 0),
        "INT" | "INTEGER" => (Kind::Int, 0),
        "BIGINT" => (Kind::BigInt, 0),
        "FLOAT" => (Kind::Float, 0),
        "DOUBLE" | "DOUBLE PRECISION" => (Kind::Double, 0),
        "DECIMAL" | "NUMERIC" | "DEC" => {
            let precision = parameter(0, 10, 1, 38)?;
            (Kind::Decimal { precision: precision as u8, scale: parameter(1, 0, 0, precision)? as u8 }, 2)
        }
        "CHAR" => (Kind::Char(length()?), 1),
        "VARCHAR" => (Kind::VarChar(length()?), 1),
        "STRING" => (Kind::VarChar(UNBOUNDED), 0),
        "BINARY" => (Kind::Binary(length()?), 1),
        "VARBINARY" => (Kind::VarBinary(length()?), 1),
        "BYTES" => (Kind::VarBinary(UNBOUNDED), 0),
        "VARIANT" => (Kind::Variant, 0),
        "BLOB" => (Kind::Blob, 0),
        "DATE" => (Kind::Date, 0),
        "TIME" | "TIME WITHOUT TIME ZONE" => (Kind::Time(parameter(0, 0, 0, 9)? as u8), 1),
        "TIMESTAMP" | "TIMESTAMP WITHOUT TIME ZONE" => (timestamp(false)?, 1),
        "TIMESTAMP_LTZ" | "TIMESTAMP WITH LOCAL TIME ZONE" => (timestamp(true)?, 1),
        _ => return Ok(None),
    };
    ensure!(parameters.is_empty() || parameters.split(',').count() <= most_parameters, Corrupt, "too many parameters");
    Ok(Some(kind))
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.kind, if self.nullable { "" } else { " NOT NULL" })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean => f.write_str("BOOLEAN"),
            Self::TinyInt => f.write_str("TINYINT"),
            Self::SmallInt => f.write_str("SMALLINT"),
            Self::Int => f.write_str("INT"),
            Self::BigInt => f.write_str("BIGINT"),
            Self::Float => f.write_str("FLOAT"),
            Self::Double => f.write_str("DOUBLE"),
            Self::Decimal { precision, scale } => write!(f, "DECIMAL({precision}, {scale})"),
            Self::Char(length) => write!(f, "CHAR({length})"),
            Self::VarChar(UNBOUNDED) => f.write_str("STRING"),
            Self::VarChar(length) => write!(f, "VARCHAR({length})"),
            Self::Binary(length) => write!(f, "BINARY({length})"),
            Self::VarBinary(UNBOUNDED) => f.write_str("BYTES"),
            Self::VarBinary(length) => write!(f, "VARBINARY({length})"),
            Self::Date => f.write_str("DATE"),
            Self::Time(precision) => write!(f, "TIME({precision})"),
            Self::Timestamp { precision, zoned: false } => write!(f, "TIMESTAMP({precision})"),
            Self::Timestamp { precision, zoned: true } => write!(f, "TIMESTAMP({precision}) WITH LOCAL TIME ZONE"),
            Self::Array(element) => write!(f, "ARRAY<{element}>"),
            Self::Multiset(element) => write!(f, "MULTISET<{element}>"),
            Self::Map(key, value) => write!(f, "MAP<{key}, {value}>"),
            Self::Row(fields) => {
                let fields: Vec<String> = fields
                    .iter()
                    .map(|field| format!("`{}` {}", field.name.replace('`', "``"), field.data_type))
                    .collect();
                write!(f, "ROW<{}>", fields.join(", "))
            }
            Self::Vector(element, length) => write!(f, "VECTOR<{element}, {length}>"),
            Self::Variant => f.write_str("VARIANT"),
            Self::Blob => f.write_str("BLOB"),
            Self::Other(name) => f.write_str(name),
        }
    }
}
