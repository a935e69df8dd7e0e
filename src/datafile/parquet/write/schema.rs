//! The Parquet schema that Java gives Paimon's types, field ids included.

use crate::column::Layout;
use crate::datafile::parquet::schema::{Meaning, Node, Physical, Repetition, Unit};
use crate::spec::types::{DataType, Field, Kind};

/// The ids of list elements, map keys and map values are counted from here.
const NESTED_ID_BASE: i32 = i32::MAX / 4;
const NESTED_IDS_PER_FIELD: i32 = 1024;

/// A leaf of a column, and the way down to it.
#[derive(Clone)]
pub(super) struct Leaf {
    pub(super) kind: Kind,
    /// For each array on the way, the leaf's own last: whether it may hold nulls, and which part of a struct is next.
    pub(super) path: Vec<(bool, usize)>,
    pub(super) most_definition: u8,
    pub(super) most_repetition: u8,
}

pub(super) fn leaves(field: &Field) -> Vec<Leaf> {
    leaves_of(&field.data_type.kind, field.data_type.nullable)
}

fn leaves_of(kind: &Kind, nullable: bool) -> Vec<Leaf> {
    let beneath = |leaves: Vec<Leaf>, nullable: bool, part: usize, is_list: bool| {
        leaves.into_iter().map(move |mut leaf| {
            leaf.path.insert(0, (nullable, part));
            leaf.most_definition += u8::from(nullable) + u8::from(is_list);
            leaf.most_repetition += u8::from(is_list);
            leaf
        })
    };
    let of = |data_type: &DataType| leaves_of(&data_type.kind, data_type.nullable);
    match Layout::of(kind) {
        Layout::List(element) => beneath(of(element), nullable, 0, true).collect(),
        Layout::Entries([key, value]) => {
            let entry =
                beneath(leaves_of(&key.kind, false), false, 0, false).chain(beneath(of(value), false, 1, false));
            beneath(entry.collect(), nullable, 0, true).collect()
        }
        Layout::Struct(fields) => {
            fields.iter().enumerate().flat_map(|(part, f)| beneath(of(&f.data_type), nullable, part, false)).collect()
        }
        _ => vec![Leaf {
            kind: kind.clone(),
            path: vec![(nullable, 0)],
            most_definition: nullable.into(),
            most_repetition: 0,
        }],
    }
}

pub(super) fn message(fields: &[&Field]) -> Node {
    group("paimon_schema", Repetition::Required, fields.iter().map(|field| column(field)).collect())
}

/// The fewest bytes whose two's complement holds every decimal of this precision.
pub(super) fn decimal_bytes(precision: u8) -> usize {
    (u128::BITS - 10u128.pow(precision.into()).leading_zeros() + 1).div_ceil(8) as usize
}

fn column(field: &Field) -> Node {
    node(&field.name, &field.data_type, field.id, (field.id, 1))
}

fn group(name: &str, repetition: Repetition, children: Vec<Node>) -> Node {
    Node { name: name.into(), repetition, physical: None, meaning: Meaning::Plain, id: None, children }
}

/// `inner` is the enclosing field's id and the depth of this node's children within it.
fn node(name: &str, data_type: &DataType, id: i32, inner: (i32, i32)) -> Node {
    let repetition = if data_type.nullable { Repetition::Optional } else { Repetition::Required };
    let (field_id, depth) = inner;
    let distance = field_id.wrapping_mul(NESTED_IDS_PER_FIELD).wrapping_add(depth);
    let (value_id, key_id) = (NESTED_ID_BASE.wrapping_add(distance), NESTED_ID_BASE.wrapping_sub(distance));
    let child = |name, data_type: &DataType, id| node(name, data_type, id, (field_id, depth + 1));
    let repeated = |name, children| vec![group(name, Repetition::Repeated, children)];
    let (physical, meaning, children) = match Layout::of(&data_type.kind) {
        Layout::List(element) => (None, Meaning::List, repeated("list", vec![child("element", element, value_id)])),
        Layout::Entries([key, value]) => {
            let parts = vec![child("key", &key.kind.clone().not_null(), key_id), child("value", value, value_id)];
            (None, Meaning::Map, repeated("key_value", parts))
        }
        Layout::Struct(fields) => (None, Meaning::Plain, fields.iter().map(column).collect()),
        _ => {
            let (physical, meaning) = primitive(&data_type.kind);
            (Some(physical), meaning, Vec::new())
        }
    };
    Node { name: name.into(), repetition, physical, meaning, id: Some(id), children }
}

fn primitive(kind: &Kind) -> (Physical, Meaning) {
    match *kind {
        Kind::Boolean => (Physical::Boolean, Meaning::Plain),
        Kind::TinyInt => (Physical::Int32, Meaning::Integer { bits: 8, signed: true }),
        Kind::SmallInt => (Physical::Int32, Meaning::Integer { bits: 16, signed: true }),
        Kind::Int => (Physical::Int32, Meaning::Plain),
        Kind::BigInt => (Physical::Int64, Meaning::Plain),
        Kind::Float => (Physical::Float, Meaning::Plain),
        Kind::Double => (Physical::Double, Meaning::Plain),
        Kind::Date => (Physical::Int32, Meaning::Date),
        Kind::Time(_) => (Physical::Int32, Meaning::Time(Unit::Millis)),
        Kind::Timestamp { precision: 7.., .. } => (Physical::Int96, Meaning::Plain),
        Kind::Timestamp { precision, zoned } => {
            let unit = if precision <= 3 { Unit::Millis } else { Unit::Micros };
            (Physical::Int64, Meaning::Timestamp { unit, zoned })
        }
        Kind::Decimal { precision, scale } => {
            let physical = match precision {
                ..=9 => Physical::Int32,
                10..=18 => Physical::Int64,
                _ => Physical::FixedBytes(decimal_bytes(precision) as i64),
            };
            (physical, Meaning::Decimal { precision: precision.into(), scale: scale.into() })
        }
        _ => (Physical::Bytes, if kind.is_text() { Meaning::Text } else { Meaning::Plain }),
    }
}
