//! Paimon's types and values as Iceberg spells them.

use serde_json::{Value, json};

use crate::datafile::inner_field_ids;
use crate::spec::cursor::shortest_big_endian;
use crate::spec::datum::Datum;
use crate::spec::schema::Schema;
use crate::spec::types::{Field, Kind};

/// Partition fields are numbered from here.
pub(super) const FIRST_PARTITION_ID: usize = 1000;

/// `None` if it has a column that Iceberg lacks the type for.
pub(super) fn schema_json(schema: &Schema) -> Option<Value> {
    let mut json = struct_json(&schema.fields)?;
    json["schema-id"] = schema.id.into();
    Some(json)
}

pub(super) fn partition_json(schema: &Schema) -> Value {
    let describe = |(field, id): (&Field, usize)| json!({ "name": field.name, "transform": "identity", "source-id": field.id, "field-id": id });
    schema.fields_at(&schema.partition_positions()).iter().zip(FIRST_PARTITION_ID..).map(describe).collect()
}

fn struct_json(fields: &[Field]) -> Option<Value> {
    let mut described = Vec::new();
    for Field { id, name, data_type, .. } in fields {
        described.push(json!({ "id": id, "name": name, "required": !data_type.nullable, "type": type_json(&data_type.kind, *id, 1)? }));
    }
    Some(json!({ "type": "struct", "fields": described }))
}

/// Readers find columns by the ids that Parquet files give them, which count on from the enclosing field's.
fn type_json(kind: &Kind, field_id: i32, depth: i32) -> Option<Value> {
    let ([key_id, value_id], inner) = (inner_field_ids(field_id, depth), |kind| type_json(kind, field_id, depth + 1));
    Some(match (kind, kind.entry_types()) {
        (Kind::Row(fields), _) => struct_json(fields)?,
        (Kind::Array(element), _) => json!({
            "type": "list", "element-id": value_id, "element-required": !element.nullable, "element": inner(&element.kind)?,
        }),
        (_, Some([key, value])) => json!({
            "type": "map", "key-id": key_id, "key": inner(&key.kind)?,
            "value-id": value_id, "value-required": !value.nullable, "value": inner(&value.kind)?,
        }),
        (Kind::Decimal { precision, scale }, _) => format!("decimal({precision}, {scale})").into(),
        (Kind::Timestamp { precision, zoned }, _) => {
            format!("timestamp{}{}", if *zoned { "tz" } else { "" }, if *precision > 6 { "_ns" } else { "" }).into()
        }
        _ => plain_name(kind)?.into(),
    })
}

fn plain_name(kind: &Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Boolean => "boolean",
        Kind::TinyInt | Kind::SmallInt | Kind::Int => "int",
        Kind::BigInt => "long",
        Kind::Float => "float",
        Kind::Double => "double",
        Kind::Date => "date",
        Kind::Time(_) => "time",
        _ if kind.is_text() => "string",
        _ if kind.is_binary() => "binary",
        _ => return None,
    })
}

/// The Avro type of a partition column.
pub(super) fn avro_type(kind: &Kind) -> String {
    match kind {
        Kind::Date => r#"{"type":"int","logicalType":"date"}"#.into(),
        Kind::Timestamp { zoned, .. } => {
            format!(r#"{{"type":"long","logicalType":"timestamp-micros","adjust-to-utc":{zoned}}}"#)
        }
        // Iceberg's specification asks for `fixed`, which Java Paimon could not read back.
        Kind::Decimal { precision, scale } => {
            format!(r#"{{"type":"bytes","logicalType":"decimal","precision":{precision},"scale":{scale}}}"#)
        }
        _ => format!("{:?}", plain_name(kind).filter(|_| !kind.is_binary()).unwrap_or("bytes")),
    }
}

/// A value as bounds hold it. `None` for null, and for what is no bound.
pub(super) fn bound(kind: &Kind, value: &Datum) -> Option<Vec<u8>> {
    Some(match (kind, value) {
        (_, Datum::Null | Datum::List(_)) | (Kind::Timestamp { precision: 7.., .. }, _) => return None,
        _ if value.is_nan() => return None,
        (_, Datum::Boolean(flag)) => vec![u8::from(*flag)],
        (Kind::BigInt, Datum::Int(number)) => number.to_le_bytes().into(),
        (Kind::Time(_), Datum::Int(millis)) => (millis * 1000).to_le_bytes().into(),
        (_, Datum::Int(number)) => (*number as i32).to_le_bytes().into(),
        (_, Datum::Float(number)) => number.to_le_bytes().into(),
        (_, Datum::Double(number)) => number.to_le_bytes().into(),
        (_, Datum::Decimal(unscaled)) => shortest_big_endian(*unscaled),
        (_, Datum::Timestamp(nanos)) => micros(*nanos).to_le_bytes().into(),
        (_, Datum::Bytes(bytes)) => bytes.clone(),
    })
}

pub(super) fn micros(nanos: i128) -> i64 {
    nanos.div_euclid(1000) as i64
}
