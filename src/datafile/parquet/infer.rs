//! The Paimon types that hold the columns of a Parquet file from elsewhere.

use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::schema::types::Type;

use crate::error::{Result, ensure, error};
use crate::format::types::{DataType, Field, Kind, UNBOUNDED};

const MOST_DEPTH: usize = 64;

pub(crate) fn infer_fields(root: &Type) -> Result<Vec<Field>> {
    fields(root, 0)
}

fn fields(group: &Type, depth: usize) -> Result<Vec<Field>> {
    let children = if group.is_group() { group.get_fields() } else { &[] };
    let field = |child: &Type| Ok(Field::new(0, child.name(), data_type(child, depth + 1)?));
    children.iter().map(|child| field(child).map_err(|cause: crate::Error| cause.in_column(child.name()))).collect()
}

fn data_type(node: &Type, depth: usize) -> Result<DataType> {
    ensure!(depth < MOST_DEPTH, Unsupported, "nesting this deep is not supported");
    let kind = if node.is_group() { group(node, depth)? } else { primitive(node) };
    Ok(DataType { kind: kind.ok_or_else(|| error!(Unsupported, "its Parquet type is not supported"))?, nullable: true })
}

fn group(node: &Type, depth: usize) -> Result<Option<Kind>> {
    let annotation = node.get_basic_info().converted_type();
    if annotation == ConvertedType::NONE {
        return fields(node, depth).map(|fields| Some(Kind::Row(fields)));
    }
    let [repeated] = node.get_fields() else { return Ok(None) };
    let info = repeated.get_basic_info();
    if !info.has_repetition() || info.repetition() != Repetition::REPEATED {
        return Ok(None);
    }
    let mut parts: Vec<DataType> = fields(repeated, depth)?.into_iter().map(|field| field.data_type).collect();
    if repeated.is_primitive() {
        parts.push(data_type(repeated, depth)?);
    }
    Ok(match (annotation, &parts[..]) {
        (ConvertedType::LIST, [element]) => Some(Kind::Array(Box::new(element.clone()))),
        (ConvertedType::MAP, [key, value]) => Some(Kind::Map(Box::new(key.clone()), Box::new(value.clone()))),
        _ => None,
    })
}

fn primitive(node: &Type) -> Option<Kind> {
    let info = node.get_basic_info();
    let timestamp = |precision| Kind::Timestamp { precision, zoned: false };
    Some(match (info.converted_type(), info.logical_type_ref(), node.get_physical_type()) {
        (_, Some(LogicalType::Timestamp(stored)), _) if stored.unit == TimeUnit::NANOS => timestamp(9),
        (.., Physical::INT96) => timestamp(9),
        (ConvertedType::TIMESTAMP_MILLIS, ..) => timestamp(3),
        (ConvertedType::TIMESTAMP_MICROS, ..) => timestamp(6),
        (ConvertedType::DECIMAL, ..) => {
            let (precision, scale) = (u8::try_from(node.get_precision()).ok()?, u8::try_from(node.get_scale()).ok()?);
            (precision <= 38).then_some(Kind::Decimal { precision, scale })?
        }
        (ConvertedType::UINT_32 | ConvertedType::UINT_64, ..) => Kind::Decimal { precision: 20, scale: 0 },
        (ConvertedType::DATE, ..) => Kind::Date,
        (ConvertedType::TIME_MILLIS | ConvertedType::TIME_MICROS, ..) | (_, Some(LogicalType::Time(_)), _) => {
            Kind::Time(3)
        }
        (ConvertedType::UTF8 | ConvertedType::ENUM | ConvertedType::JSON, ..) => Kind::VarChar(UNBOUNDED),
        (ConvertedType::INTERVAL, ..) | (_, Some(LogicalType::Float16), _) => return None,
        (.., Physical::BOOLEAN) => Kind::Boolean,
        (.., Physical::INT32) => Kind::Int,
        (.., Physical::INT64) => Kind::BigInt,
        (.., Physical::FLOAT) => Kind::Float,
        (.., Physical::DOUBLE) => Kind::Double,
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Kind::VarBinary(UNBOUNDED),
    })
}
