//! The Parquet schema that Java gives Paimon's types, field ids included.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};

use crate::column::Layout;
use crate::datafile::inner_field_ids;
use crate::spec::types::{DataType, Field, Kind};

/// A leaf of a column, and the way down to it.
#[derive(Clone)]
pub(super) struct Leaf {
    pub(super) kind: Kind,
    /// For each array from the column's down to the leaf's: whether it may hold nulls, and which field of a struct is next.
    pub(super) path: Vec<(bool, usize)>,
    pub(super) max_definition: u8,
    pub(super) max_repetition: u8,
}

pub(super) fn leaves(field: &Field) -> Vec<Leaf> {
    leaves_of(&field.data_type.kind, field.data_type.nullable)
}

fn leaves_of(kind: &Kind, nullable: bool) -> Vec<Leaf> {
    let beneath = |leaves: Vec<Leaf>, nullable: bool, part: usize, is_list: bool| {
        leaves.into_iter().map(move |mut leaf| {
            leaf.path.insert(0, (nullable, part));
            leaf.max_definition += u8::from(nullable) + u8::from(is_list);
            leaf.max_repetition += u8::from(is_list);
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
            max_definition: nullable.into(),
            max_repetition: 0,
        }],
    }
}

pub(super) fn descriptor(fields: &[&Field]) -> Result<SchemaDescPtr> {
    let columns = fields.iter().map(|field| column(field)).collect::<Result<_>>()?;
    let root = Type::group_type_builder("paimon_schema").with_fields(columns).build()?;
    Ok(Arc::new(SchemaDescriptor::new(Arc::new(root))))
}

/// The fewest bytes whose two's complement holds every decimal of this precision.
pub(super) fn decimal_bytes(precision: u8) -> usize {
    (u128::BITS - 10u128.pow(precision.into()).leading_zeros() + 1).div_ceil(8) as usize
}

fn column(field: &Field) -> Result<TypePtr> {
    node(&field.name, &field.data_type, field.id, (field.id, 1))
}

/// `inner` is the enclosing field's id and the depth of this node's children within it.
fn node(name: &str, data_type: &DataType, id: i32, inner: (i32, i32)) -> Result<TypePtr> {
    let repetition = if data_type.nullable { Repetition::OPTIONAL } else { Repetition::REQUIRED };
    let (field_id, depth) = inner;
    let [key_id, value_id] = inner_field_ids(field_id, depth);
    let child = |name, data_type: &DataType, id| node(name, data_type, id, (field_id, depth + 1));
    let repeated = |name, children| {
        let group = Type::group_type_builder(name).with_repetition(Repetition::REPEATED).with_fields(children);
        group.build().map(|group| vec![Arc::new(group)])
    };
    let (logical, children) = match Layout::of(&data_type.kind) {
        Layout::List(element) => {
            (Some(LogicalType::List), repeated("list", vec![child("element", element, value_id)?])?)
        }
        Layout::Entries([key, value]) => {
            let entry = vec![child("key", &key.kind.clone().not_null(), key_id)?, child("value", value, value_id)?];
            (Some(LogicalType::Map), repeated("key_value", entry)?)
        }
        Layout::Struct(fields) => (None, fields.iter().map(column).collect::<Result<_>>()?),
        _ => return primitive(name, &data_type.kind, repetition, id).map(Arc::new),
    };
    let group = Type::group_type_builder(name).with_repetition(repetition).with_id(Some(id));
    group.with_logical_type(logical).with_fields(children).build().map(Arc::new)
}

fn primitive(name: &str, kind: &Kind, repetition: Repetition, id: i32) -> Result<Type> {
    let physical = physical_type(kind);
    let mut builder = Type::primitive_type_builder(name, physical).with_repetition(repetition).with_id(Some(id));
    if let Kind::Decimal { precision, scale } = *kind {
        builder = builder.with_precision(precision.into()).with_scale(scale.into());
        if physical == Physical::FIXED_LEN_BYTE_ARRAY {
            builder = builder.with_length(decimal_bytes(precision) as i32);
        }
    }
    builder.with_logical_type(logical_type(kind)).build()
}

pub(super) fn physical_type(kind: &Kind) -> Physical {
    match kind {
        Kind::Boolean => Physical::BOOLEAN,
        Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::Date | Kind::Time(_) => Physical::INT32,
        Kind::BigInt | Kind::Timestamp { precision: ..=6, .. } => Physical::INT64,
        Kind::Timestamp { .. } => Physical::INT96,
        Kind::Float => Physical::FLOAT,
        Kind::Double => Physical::DOUBLE,
        Kind::Decimal { precision: ..=9, .. } => Physical::INT32,
        Kind::Decimal { precision: 10..=18, .. } => Physical::INT64,
        Kind::Decimal { .. } => Physical::FIXED_LEN_BYTE_ARRAY,
        _ => Physical::BYTE_ARRAY,
    }
}

fn logical_type(kind: &Kind) -> Option<LogicalType> {
    match *kind {
        Kind::TinyInt => Some(LogicalType::integer(8, true)),
        Kind::SmallInt => Some(LogicalType::integer(16, true)),
        Kind::Date => Some(LogicalType::Date),
        Kind::Time(_) => Some(LogicalType::time(true, TimeUnit::MILLIS)),
        Kind::Timestamp { precision: ..=3, zoned } => Some(LogicalType::timestamp(zoned, TimeUnit::MILLIS)),
        Kind::Timestamp { precision: 4..=6, zoned } => Some(LogicalType::timestamp(zoned, TimeUnit::MICROS)),
        Kind::Decimal { precision, scale } => Some(LogicalType::decimal(scale.into(), precision.into())),
        _ => kind.is_text().then_some(LogicalType::String),
    }
}
