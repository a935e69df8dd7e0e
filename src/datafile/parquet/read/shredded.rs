//! Rebuilds VARIANT values that a file has split into typed columns. Each file may have done so in its own way.

use arrow_array::ArrayRef;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::schema::types::Type;

use crate::column::{build, datum_at};
use crate::error::{Result, ensure, error};
use crate::spec::datum::Datum;
use crate::spec::types::{DataType, Field, Kind, UNBOUNDED};
use crate::spec::variant::{Names, Variant, types};

const METADATA: &str = "metadata";
const VALUE: &str = "value";
const TYPED_VALUE: &str = "typed_value";

/// The type that the group of a VARIANT is to be read as, if it is shredded.
pub(super) fn stored_kind(group: &Type) -> Result<Option<Kind>> {
    let is_shredded = group.is_group() && group.get_fields().iter().any(|part| part.name() == TYPED_VALUE);
    is_shredded.then(|| halves_of(group)).transpose()
}

/// A value's group has the half that is typed, the rest, or both.
fn halves_of(group: &Type) -> Result<Kind> {
    row_of(group, |part| match part.name() {
        TYPED_VALUE => typed_kind(part),
        METADATA | VALUE => Ok(Kind::VarBinary(UNBOUNDED)),
        other => Err(error!(Unsupported, "the part {other:?} of a shredded VARIANT is not supported")),
    })
}

fn row_of(group: &Type, kind_of: fn(&Type) -> Result<Kind>) -> Result<Kind> {
    ensure!(group.is_group(), Corrupt, "a field of a shredded VARIANT is not a group");
    let mut fields = Vec::new();
    for part in group.get_fields() {
        fields.push(Field::new(0, part.name(), DataType { kind: kind_of(part)?, nullable: true }));
    }
    Ok(Kind::Row(fields))
}

fn typed_kind(node: &Type) -> Result<Kind> {
    let info = node.get_basic_info();
    let unsupported = || error!(Unsupported, "a VARIANT is shredded into a type that is not supported");
    let &Type::PrimitiveType { physical_type, precision, scale, .. } = node else {
        if info.converted_type() != ConvertedType::LIST {
            return row_of(node, halves_of);
        }
        let repeated = node.get_fields().first().filter(|repeated| repeated.is_group());
        let element = repeated.and_then(|repeated| repeated.get_fields().first()).ok_or_else(unsupported)?;
        return Ok(Kind::Array(DataType { kind: halves_of(element)?, nullable: true }.into()));
    };
    Ok(match (physical_type, info.converted_type(), info.logical_type_ref()) {
        (_, ConvertedType::DECIMAL, _) if (0..=precision).contains(&scale) && precision <= 38 => {
            Kind::Decimal { precision: precision as u8, scale: scale as u8 }
        }
        (Physical::INT64, _, Some(LogicalType::Timestamp(timestamp))) if timestamp.unit != TimeUnit::NANOS => {
            Kind::Timestamp { precision: 6, zoned: timestamp.is_adjusted_to_u_t_c }
        }
        (Physical::INT32, ConvertedType::DATE, _) => Kind::Date,
        (Physical::INT32, ConvertedType::INT_8 | ConvertedType::INT_16 | ConvertedType::INT_32, _)
        | (Physical::INT32, ConvertedType::NONE, None) => Kind::Int,
        (Physical::INT64, ConvertedType::INT_64, _) | (Physical::INT64, ConvertedType::NONE, None) => Kind::BigInt,
        (Physical::BOOLEAN, ..) => Kind::Boolean,
        (Physical::FLOAT, ..) => Kind::Float,
        (Physical::DOUBLE, ..) => Kind::Double,
        (Physical::BYTE_ARRAY, ConvertedType::UTF8, _) => Kind::VarChar(UNBOUNDED),
        (Physical::BYTE_ARRAY, ConvertedType::NONE, None) => Kind::VarBinary(UNBOUNDED),
        _ => return Err(unsupported()),
    })
}

/// `column` is of the type that [`stored_kind`] gave.
pub(super) fn rebuilt(stored: &Kind, column: &ArrayRef) -> Result<ArrayRef> {
    let mut values = Vec::with_capacity(column.len());
    for row in 0..column.len() {
        let halves = datum_at(stored, column, row);
        values.push(match part_of(stored, &halves, METADATA) {
            _ if halves.is_null() => Datum::Null,
            Some((_, metadata)) => {
                Variant::required(joined(stored, &halves, Names::parse(metadata.bytes())?)?)?.encode()?
            }
            None => return Err(error!(Corrupt, "a VARIANT lacks its metadata")),
        });
    }
    build::from_datums(&Kind::Variant, &Vec::from_iter(&values))
}

/// `None` if it is null, or the file lacks it.
fn part_of<'a>(row: &'a Kind, values: &'a Datum, name: &str) -> Option<(&'a Kind, &'a Datum)> {
    let (field, value) = row.row_fields()?.iter().zip(values.items()).find(|(field, _)| field.name == name)?;
    (!value.is_null()).then(|| (field.kind(), value))
}

fn joined<'a>(kind: &'a Kind, halves: &'a Datum, names: Names<'a>) -> Result<Option<Variant<'a>>> {
    let typed = part_of(kind, halves, TYPED_VALUE).map(|(kind, value)| typed_value(kind, value, names)).transpose()?;
    Variant::unshredded(typed, part_of(kind, halves, VALUE).map(|(_, rest)| rest.bytes()), names)
}

fn typed_value<'a>(kind: &'a Kind, value: &'a Datum, names: Names<'a>) -> Result<Variant<'a>> {
    Ok(match (kind, value) {
        (Kind::Row(fields), _) => {
            let mut present = Vec::new();
            for (field, halves) in fields.iter().zip(value.items()) {
                present.extend(joined(field.kind(), halves, names)?.map(|value| (field.name.as_str().into(), value)));
            }
            Variant::Object(present)
        }
        (Kind::Array(element), _) => {
            let mut items = Vec::new();
            for halves in value.items() {
                items.push(Variant::required(joined(&element.kind, halves, names)?)?);
            }
            Variant::Array(items)
        }
        (Kind::Decimal { scale, .. }, Datum::Decimal(unscaled)) => Variant::decimal(*unscaled, *scale),
        (Kind::Date, Datum::Int(days)) => Variant::primitive(types::DATE, &(*days as i32).to_le_bytes()),
        (Kind::Timestamp { zoned, .. }, Datum::Timestamp(nanos)) => {
            let of_type = if *zoned { types::INSTANT_MICROS } else { types::TIMESTAMP_MICROS };
            Variant::primitive(of_type, &((nanos / 1000) as i64).to_le_bytes())
        }
        (_, Datum::Int(number)) => Variant::integer(*number),
        (_, Datum::Boolean(flag)) => Variant::boolean(*flag),
        (_, Datum::Float(number)) => Variant::primitive(types::FLOAT, &number.to_le_bytes()),
        (_, Datum::Double(number)) => Variant::primitive(types::DOUBLE, &number.to_le_bytes()),
        _ => Variant::Primitive(if kind.is_text() { types::TEXT } else { types::BINARY }, value.bytes().into()),
    })
}
