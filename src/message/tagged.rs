//! Partition values in JSON. What JSON lacks, or JavaScript would round, is an object with one tag.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::error::{Error, Result, error};
use crate::spec::binary_row::BinaryRow;
use crate::spec::calendar::{push_date, push_decimal, push_time, push_timestamp};
use crate::spec::datum::Datum;
use crate::spec::java_text;
use crate::spec::schema::Schema;
use crate::spec::tagged_json::HasForm;
use crate::spec::types::Kind;

const TAGS: [&str; 8] = ["long", "float", "double", "decimal", "bytes", "date", "time", "timestamp"];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Tagged(Value);

pub(crate) fn partition(schema: &Schema, row: &BinaryRow) -> Result<Vec<Tagged>> {
    let fields = schema.fields_at(&schema.partition_positions());
    Ok(fields.iter().zip(row.decode(&fields)?).map(|(field, value)| Tagged(tag(field.kind(), &value))).collect())
}

fn tag(kind: &Kind, value: &Datum) -> Value {
    let mut text = String::new();
    let name = match (value, kind) {
        (Datum::Null | Datum::List(_), _) => return Value::Null,
        (Datum::Boolean(value), _) => return json!(value),
        (Datum::Int(days), Kind::Date) => {
            push_date(&mut text, *days);
            "date"
        }
        (Datum::Int(millis), Kind::Time(_)) => {
            push_time(&mut text, millis.unsigned_abs() * 1_000_000, 3);
            "time"
        }
        (Datum::Int(number), _) => return json!(number.to_form()),
        (Datum::Float(_) | Datum::Double(_), _) => {
            text = java_text::to_string(kind, value).unwrap_or_default();
            if *kind == Kind::Float { "float" } else { "double" }
        }
        (Datum::Decimal(unscaled), _) => {
            push_decimal(&mut text, *unscaled, if let Kind::Decimal { scale, .. } = kind { *scale } else { 0 });
            "decimal"
        }
        (Datum::Timestamp(nanos), _) => {
            let (digits, zoned) =
                if let Kind::Timestamp { precision, zoned } = kind { (*precision, *zoned) } else { (9, false) };
            push_timestamp(&mut text, *nanos, 'T', digits);
            text.extend(zoned.then_some('Z'));
            "timestamp"
        }
        (Datum::Bytes(bytes), _) => match str::from_utf8(bytes) {
            Ok(text) if kind.is_text() => return json!(text),
            _ => return json!({ "bytes": STANDARD.encode(bytes) }),
        },
    };
    json!({ name: text })
}

impl From<Tagged> for Value {
    fn from(tagged: Tagged) -> Self {
        tagged.0
    }
}

impl TryFrom<Value> for Tagged {
    type Error = Error;

    fn try_from(json: Value) -> Result<Self> {
        let refused = match &json {
            Value::Array(_) => "an ARRAY".into(),
            Value::Object(parts) => {
                match parts.iter().find(|(tag, text)| !TAGS.contains(&&***tag) || !text.is_string()) {
                    Some((tag, _)) => format!("a value tagged {tag:?}"),
                    None if parts.len() == 1 => return Ok(Self(json)),
                    None => "a value without exactly one tag".into(),
                }
            }
            _ => return Ok(Self(json)),
        };
        Err(error!(Unsupported, "{refused} in a partition is not supported"))
    }
}
