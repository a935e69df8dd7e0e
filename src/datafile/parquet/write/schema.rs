//! The Parquet schema that Java gives Paimon's types, field ids included.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::Result as ParquetResult;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};

use crate::column::Layout;
use crate::error::{Result, error};
use crate::format::types::{DataType, Field, Kind};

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

pub(super) fn message<'a>(fields: impl Iterator<Item = &'a Field>) -> Result<SchemaDescPtr> {
    let root = columns(fields).and_then(|all| Type::group_type_builder("paimon_schema").with_fields(all).build());
    let root = root.map_err(|cause| error!(Unsupported, "Parquet cannot hold this schema: {cause}"))?;
    Ok(Arc::new(SchemaDescriptor::new(Arc::new(root))))
}

/// The fewest bytes whose two's complement holds every decimal of this precision.
pub(super) fn decimal_bytes(precision: u8) -> usize {
    (u128::BITS - 10u128.pow(precision.into()).leading_zeros() + 1).div_ceil(8) as usize
}

fn columns<'a>(fields: impl Iterator<Item = &'a Field>) -> ParquetResult<Vec<TypePtr>> {
    fields.map(|field| node(&field.name, &field.data_type, field.id, (field.id, 1))).collect()
}

/// `inner` is the enclosing field's id and the depth of this node's children within it.
fn node(name: &str, data_type: &DataType, id: i32, inner: (i32, i32)) -> ParquetResult<TypePtr> {
    let repetition = if data_type.nullable { Repetition::OPTIONAL } else { Repetition::REQUIRED };
    let (field_id, depth) = inner;
    let distance = field_id.wrapping_mul(NESTED_IDS_PER_FIELD).wrapping_add(depth);
    let (value_id, key_id) = (NESTED_ID_BASE.wrapping_add(distance), NESTED_ID_BASE.wrapping_sub(distance));
    let child = |name, data_type: &DataType, id| node(name, data_type, id, (field_id, depth + 1));
    let repeated = |name, fields| {
        let group = Type::group_type_builder(name).with_repetition(Repetition::REPEATED).with_fields(fields);
        group.build().map(|group| vec![Arc::new(group)])
    };
    let (annotation, fields) = match Layout::of(&data_type.kind) {
        Layout::List(element) => {
            (Some(LogicalType::List), repeated("list", vec![child("element", element, value_id)?])?)
        }
        Layout::Entries([key, value]) => {
            let parts = vec![child("key", &key.kind.clone().not_null(), key_id)?, child("value", value, value_id)?];
            (Some(LogicalType::Map), repeated("key_value", parts)?)
        }
        Layout::Struct(fields) => (None, columns(fields.iter())?),
        _ => return primitive(name, &data_type.kind, repetition, id).map(Arc::new),
    };
    let group = Type::group_type_builder(name).with_repetition(repetition).with_logical_type(annotation);
    group.with_fields(fields).with_id(Some(id)).build().map(Arc::new)
}

fn primitive(name: &str, kind: &Kind, repetition: Repetition, id: i32) -> ParquetResult<Type> {
    let of = |physical, annotation| Type::primitive_type_builder(name, physical).with_logical_type(annotation);
    let builder = match *kind {
        Kind::Boolean => of(Physical::BOOLEAN, None),
        Kind::TinyInt => of(Physical::INT32, Some(LogicalType::integer(8, true))),
        Kind::SmallInt => of(Physical::INT32, Some(LogicalType::integer(16, true))),
        Kind::Int => of(Physical::INT32, None),
        Kind::BigInt => of(Physical::INT64, None),
        Kind::Float => of(Physical::FLOAT, None),
        Kind::Double => of(Physical::DOUBLE, None),
        Kind::Date => of(Physical::INT32, Some(LogicalType::Date)),
        Kind::Time(_) => of(Physical::INT32, Some(LogicalType::time(true, TimeUnit::MILLIS))),
        Kind::Timestamp { precision: 7.., .. } => of(Physical::INT96, None),
        Kind::Timestamp { precision, zoned } => {
            let unit = if precision <= 3 { TimeUnit::MILLIS } else { TimeUnit::MICROS };
            of(Physical::INT64, Some(LogicalType::timestamp(zoned, unit)))
        }
        Kind::Decimal { precision, scale } => {
            let annotation = Some(LogicalType::decimal(scale.into(), precision.into()));
            let builder = match precision {
                ..=9 => of(Physical::INT32, annotation),
                10..=18 => of(Physical::INT64, annotation),
                _ => of(Physical::FIXED_LEN_BYTE_ARRAY, annotation).with_length(decimal_bytes(precision) as i32),
            };
            builder.with_precision(precision.into()).with_scale(scale.into())
        }
        _ => of(Physical::BYTE_ARRAY, kind.is_text().then_some(LogicalType::String)),
    };
    builder.with_repetition(repetition).with_id(Some(id)).build()
}
