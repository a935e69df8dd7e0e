//! The Paimon types that hold the columns of a Parquet file from elsewhere.

use parquet::basic::{ConvertedType as Converted, LogicalType, Repetition, Type as Physical};
use parquet::schema::types::{Type as Node, TypePtr};

use crate::error::{Result, ensure, error};
use crate::spec::types::{DataType, Field, Kind, UNBOUNDED};

const MOST_DEPTH: usize = 64;

pub(crate) fn infer_fields(root: &Node) -> Result<Vec<Field>> {
    fields(root, 0)
}

fn fields(group: &Node, depth: usize) -> Result<Vec<Field>> {
    let field = |child: &TypePtr| match data_type(child, depth + 1) {
        Ok(data_type) => Ok(Field::new(0, child.name(), data_type)),
        Err(cause) => Err(cause.in_column(child.name())),
    };
    group.get_fields().iter().map(field).collect()
}

fn data_type(node: &Node, depth: usize) -> Result<DataType> {
    ensure!(depth < MOST_DEPTH, Unsupported, "nesting this deep is not supported");
    let kind = if node.is_group() { group(node, depth)? } else { primitive(node) };
    Ok(DataType { kind: kind.ok_or_else(|| error!(Unsupported, "its Parquet type is not supported"))?, nullable: true })
}

fn group(node: &Node, depth: usize) -> Result<Option<Kind>> {
    let converted = node.get_basic_info().converted_type();
    if converted == Converted::NONE {
        return fields(node, depth).map(|fields| Some(Kind::Row(fields)));
    }
    let [repeated] = node.get_fields() else { return Ok(None) };
    if repeated.get_basic_info().repetition() != Repetition::REPEATED {
        return Ok(None);
    }
    let parts: Vec<DataType> = match repeated.is_group() {
        true => fields(repeated, depth)?.into_iter().map(|field| field.data_type).collect(),
        false => vec![data_type(repeated, depth)?],
    };
    Ok(match (converted, &parts[..]) {
        (Converted::LIST, [element]) => Some(Kind::Array(Box::new(element.clone()))),
        (Converted::MAP, [key, value]) => Some(Kind::Map(Box::new(key.clone()), Box::new(value.clone()))),
        _ => None,
    })
}

fn primitive(node: &Node) -> Option<Kind> {
    let timestamp = |precision| Kind::Timestamp { precision, zoned: false };
    let info = node.get_basic_info();
    Some(match (info.converted_type(), info.logical_type_ref(), node.get_physical_type()) {
        (Converted::TIMESTAMP_MILLIS, ..) => timestamp(3),
        (Converted::TIMESTAMP_MICROS, ..) => timestamp(6),
        (_, Some(LogicalType::Timestamp(_)), _) | (.., Physical::INT96) => timestamp(9),
        (Converted::DECIMAL, ..) if node.get_precision() <= 38 => {
            Kind::Decimal { precision: node.get_precision() as u8, scale: node.get_scale() as u8 }
        }
        (Converted::DECIMAL | Converted::INTERVAL, ..) | (_, Some(LogicalType::Float16), _) => return None,
        (Converted::UINT_32 | Converted::UINT_64, ..) => Kind::Decimal { precision: 20, scale: 0 },
        (Converted::DATE, ..) => Kind::Date,
        (Converted::TIME_MILLIS | Converted::TIME_MICROS, ..) | (_, Some(LogicalType::Time(_)), _) => Kind::Time(3),
        (Converted::UTF8 | Converted::ENUM | Converted::JSON, ..) => Kind::VarChar(UNBOUNDED),
        (.., Physical::BOOLEAN) => Kind::Boolean,
        (.., Physical::INT32) => Kind::Int,
        (.., Physical::INT64) => Kind::BigInt,
        (.., Physical::FLOAT) => Kind::Float,
        (.., Physical::DOUBLE) => Kind::Double,
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Kind::VarBinary(UNBOUNDED),
    })
}
