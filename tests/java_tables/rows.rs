//! Compares Arrow batches with the row JSON that Java printed, by turning both into one canonical form. Values are
//! spelled by Arrow and the standard library, so that none of lithify's own formatting takes part.

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::timestamp_ms_to_datetime;
use arrow_array::types::*;
use arrow_array::{Array, RecordBatch, StructArray};
use arrow_schema::{DataType, Fields, TimeUnit};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lithify::{ReadOptions, Table};
use serde_json::value::RawValue;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Canonical {
    Null,
    Text(String),
    List(Vec<Canonical>),
}

/// The order of rows and of a map's entries does not count.
pub(crate) fn assert_same_rows(table: &Table, options: ReadOptions, expected: &str) {
    let batches: Vec<RecordBatch> = table.batches(options).unwrap().map(Result::unwrap).collect();
    assert_eq!(batches.iter().map(RecordBatch::num_rows).sum::<usize>(), expected.lines().count(), "the row count");
    let Some(fields) = batches.first().map(|batch| batch.schema().fields().clone()) else { return };

    // One Roaring bitmap has many byte forms. The sketches' unit tests compare their members with Java's.
    let table_options = table.info().unwrap().options;
    let is_bitmap = |column: &str| {
        table_options.get(&format!("fields.{column}.aggregate-function")).is_some_and(|name| name.starts_with("rbm"))
    };
    let without_bitmaps = |mut row: Vec<Canonical>| {
        for (value, field) in row.iter_mut().zip(&fields) {
            if is_bitmap(field.name()) && *value != Canonical::Null {
                *value = Canonical::Text("a bitmap".into());
            }
        }
        row
    };

    let rows_of = |batch: StructArray| (0..batch.len()).map(move |row| fields_from_arrow(&batch, row));
    let mut actual: Vec<_> =
        batches.into_iter().map(StructArray::from).flat_map(rows_of).map(without_bitmaps).collect();
    let mut expected: Vec<_> = expected.lines().map(|line| without_bitmaps(fields_from_json(line, &fields))).collect();
    actual.sort();
    expected.sort();
    for (actual, expected) in actual.iter().zip(&expected) {
        assert_eq!(actual, expected);
    }
}

fn fields_from_arrow(array: &StructArray, row: usize) -> Vec<Canonical> {
    array.columns().iter().map(|column| from_arrow(column, row)).collect()
}

fn from_arrow(array: &dyn Array, row: usize) -> Canonical {
    if array.is_null(row) {
        return Canonical::Null;
    }
    let items = |items: &dyn Array| (0..items.len()).map(|item| from_arrow(items, item)).collect();
    Canonical::Text(match array.data_type() {
        DataType::Boolean => array.as_boolean().value(row).to_string(),
        DataType::Int8 => array.as_primitive::<Int8Type>().value(row).to_string(),
        DataType::Int16 => array.as_primitive::<Int16Type>().value(row).to_string(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(row).to_string(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).to_string(),
        DataType::Float32 => array.as_primitive::<Float32Type>().value(row).to_string(),
        DataType::Float64 => array.as_primitive::<Float64Type>().value(row).to_string(),
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().value_as_string(row),
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::Binary => STANDARD.encode(array.as_binary::<i32>().value(row)),
        DataType::Date32 => array.as_primitive::<Date32Type>().value_as_date(row).unwrap().to_string(),
        DataType::Time32(_) => time_text(array.as_primitive::<Time32MillisecondType>().value_as_time(row).unwrap()),
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            time_text(array.as_primitive::<TimestampMillisecondType>().value_as_datetime(row).unwrap())
        }
        DataType::Timestamp(..) => {
            time_text(array.as_primitive::<TimestampMicrosecondType>().value_as_datetime(row).unwrap())
        }
        DataType::Struct(fields) if is_nanosecond_timestamp(fields) => {
            let millis = array.as_struct().column(0).as_primitive::<TimestampMillisecondType>().value(row);
            let nanos = array.as_struct().column(1).as_primitive::<Int32Type>().value(row);
            time_text(timestamp_ms_to_datetime(millis).unwrap() + std::time::Duration::from_nanos(nanos as u64))
        }
        DataType::Struct(_) => return Canonical::List(fields_from_arrow(array.as_struct(), row)),
        DataType::List(_) => return Canonical::List(items(&array.as_list::<i32>().value(row))),
        DataType::Map(..) => return unordered(items(&array.as_map().value(row))),
        other => panic!("no column is documented to have the type {other}"),
    })
}

fn fields_from_json(json: &str, fields: &Fields) -> Vec<Canonical> {
    let values: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap();
    assert_eq!(values.len(), fields.len(), "the columns of {json}");
    fields.iter().map(|field| from_json(values[field.name()].get(), field.data_type())).collect()
}

/// Takes the JSON as text, so that no number is rounded on its way.
fn from_json(json: &str, data_type: &DataType) -> Canonical {
    if json == "null" {
        return Canonical::Null;
    }
    let text = serde_json::from_str::<String>(json).unwrap_or_else(|_| json.into());
    let items = || serde_json::from_str::<Vec<&RawValue>>(json).unwrap().into_iter().map(RawValue::get);
    match data_type {
        DataType::Float32 => Canonical::Text(text.parse::<f32>().unwrap().to_string()),
        DataType::Float64 => Canonical::Text(text.parse::<f64>().unwrap().to_string()),
        DataType::Time32(_) | DataType::Timestamp(..) => Canonical::Text(time_text(text)),
        DataType::Struct(fields) if is_nanosecond_timestamp(fields) => Canonical::Text(time_text(text)),
        DataType::Struct(fields) => Canonical::List(fields_from_json(json, fields)),
        DataType::List(item) => Canonical::List(items().map(|json| from_json(json, item.data_type())).collect()),
        DataType::Map(entry, _) => {
            let DataType::Struct(parts) = entry.data_type() else { panic!("a map's entry is a struct") };
            let entry = |json: &str| {
                let pair: [&RawValue; 2] = serde_json::from_str(json).unwrap();
                Canonical::List(
                    pair.iter().zip(parts).map(|(json, part)| from_json(json.get(), part.data_type())).collect(),
                )
            };
            unordered(items().map(entry).collect())
        }
        _ => Canonical::Text(text),
    }
}

fn unordered(mut entries: Vec<Canonical>) -> Canonical {
    entries.sort();
    Canonical::List(entries)
}

/// `docs/types.md` gives this form to timestamps above precision 6.
fn is_nanosecond_timestamp(fields: &Fields) -> bool {
    fields.iter().map(|field| field.name()).eq(["millis", "nanos"])
}

/// A time or timestamp without its `T`, its `Z`, and the zeros that end its fraction.
fn time_text(time: impl ToString) -> String {
    let text = time.to_string().replace('T', " ").replace('Z', "");
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}
