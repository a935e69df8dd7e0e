//! The Paimon types that hold the columns of a Parquet file from elsewhere.

use super::schema::{Meaning, Node, Physical, Repetition, Unit};
use crate::error::{Result, ensure, error};
use crate::spec::types::{DataType, Field, Kind, UNBOUNDED};

const MOST_DEPTH: usize = 64;

pub(crate) fn infer_fields(root: &Node) -> Result<Vec<Field>> {
    fields(root, 0)
}

fn fields(group: &Node, depth: usize) -> Result<Vec<Field>> {
    let field = |child: &Node| match data_type(child, depth + 1) {
        Ok(data_type) => Ok(Field::new(0, &*child.name, data_type)),
        Err(cause) => Err(cause.in_column(&child.name)),
    };
    group.children.iter().map(field).collect()
}

fn data_type(node: &Node, depth: usize) -> Result<DataType> {
    ensure!(depth < MOST_DEPTH, Unsupported, "nesting this deep is not supported");
    let kind = match node.physical {
        Some(physical) => primitive(node.meaning, physical),
        None => group(node, depth)?,
    };
    Ok(DataType { kind: kind.ok_or_else(|| error!(Unsupported, "its Parquet type is not supported"))?, nullable: true })
}

fn group(node: &Node, depth: usize) -> Result<Option<Kind>> {
    if node.meaning == Meaning::Plain {
        return fields(node, depth).map(|fields| Some(Kind::Row(fields)));
    }
    let [repeated @ Node { repetition: Repetition::Repeated, .. }] = &node.children[..] else { return Ok(None) };
    let mut parts: Vec<DataType> = fields(repeated, depth)?.into_iter().map(|field| field.data_type).collect();
    if repeated.physical.is_some() {
        parts.push(data_type(repeated, depth)?);
    }
    Ok(match (node.meaning, &parts[..]) {
        (Meaning::List, [element]) => Some(Kind::Array(Box::new(element.clone()))),
        (Meaning::Map, [key, value]) => Some(Kind::Map(Box::new(key.clone()), Box::new(value.clone()))),
        _ => None,
    })
}

fn primitive(meaning: Meaning, physical: Physical) -> Option<Kind> {
    let timestamp = |precision| Kind::Timestamp { precision, zoned: false };
    Some(match (meaning, physical) {
        (Meaning::Timestamp { unit: Unit::Nanos, .. }, _) | (_, Physical::Int96) => timestamp(9),
        (Meaning::Timestamp { unit: Unit::Millis, .. }, _) => timestamp(3),
        (Meaning::Timestamp { .. }, _) => timestamp(6),
        (Meaning::Decimal { precision: precision @ 1..=38, scale }, _) if (0..=precision).contains(&scale) => {
            Kind::Decimal { precision: precision as u8, scale: scale as u8 }
        }
        (Meaning::Decimal { .. } | Meaning::Foreign, _) => return None,
        (Meaning::Integer { bits: 32.., signed: false }, _) => Kind::Decimal { precision: 20, scale: 0 },
        (Meaning::Date, _) => Kind::Date,
        (Meaning::Time(_), _) => Kind::Time(3),
        (Meaning::Text, _) => Kind::VarChar(UNBOUNDED),
        (_, Physical::Boolean) => Kind::Boolean,
        (_, Physical::Int32) => Kind::Int,
        (_, Physical::Int64) => Kind::BigInt,
        (_, Physical::Float) => Kind::Float,
        (_, Physical::Double) => Kind::Double,
        (_, Physical::Bytes | Physical::FixedBytes(_)) => Kind::VarBinary(UNBOUNDED),
    })
}
