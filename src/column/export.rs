//! Columns as the Arrow types that users get. `docs/types.md` lists them.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, Int32Array, ListArray, MapArray, PrimitiveArray, RecordBatch, StringArray, StructArray,
};
use arrow_schema::{Field as ArrowField, Schema as ArrowSchema};

use super::build::inconsistent;
use super::{Layout, View};
use crate::error::Result;
use crate::spec::datum::NANOS_PER_MILLI;
use crate::spec::types::{DataType, Field, Kind};

pub(crate) fn arrow_schema_of(fields: &[Field]) -> Result<Arc<ArrowSchema>> {
    let no_rows =
        fields.iter().map(|field| super::build::from_datums(field.kind(), &[])).collect::<Result<Vec<_>>>()?;
    Ok(record_batch(fields, &no_rows)?.schema())
}

pub(crate) fn record_batch(fields: &[Field], columns: &[ArrayRef]) -> Result<RecordBatch> {
    let (fields, columns) = named(fields.iter().map(|field| (&*field.name, field.data_type.clone())), columns)?;
    RecordBatch::try_new(Arc::new(ArrowSchema::new(fields)), columns).map_err(inconsistent)
}

fn named<'a>(
    fields: impl Iterator<Item = (&'a str, DataType)>,
    columns: &[ArrayRef],
) -> Result<(Vec<ArrowField>, Vec<ArrayRef>)> {
    let field = |((name, data_type), column): ((&str, DataType), &ArrayRef)| {
        let array = export(&data_type.kind, column).map_err(|cause| cause.in_column(name))?;
        Ok((ArrowField::new(name, array.data_type().clone(), data_type.nullable), array))
    };
    fields.zip(columns).map(field).collect()
}

fn export(kind: &Kind, array: &ArrayRef) -> Result<ArrayRef> {
    let ints = || array.as_primitive::<Int32Type>();
    let longs = || array.as_primitive::<Int64Type>();
    let nulls = array.nulls().cloned();
    Ok(match (kind, View::of(array), Layout::of(kind)) {
        (Kind::TinyInt, ..) => Arc::new(ints().unary::<_, Int8Type>(|value| value as i8)),
        (Kind::SmallInt, ..) => Arc::new(ints().unary::<_, Int16Type>(|value| value as i16)),
        (Kind::Date, ..) => Arc::new(ints().reinterpret_cast::<Date32Type>()),
        (Kind::Time(_), ..) => Arc::new(ints().reinterpret_cast::<Time32MillisecondType>()),
        (Kind::Decimal { precision, scale }, ..) => {
            let decimals = array.as_primitive::<Decimal128Type>().clone();
            Arc::new(decimals.with_precision_and_scale(*precision, *scale as i8).map_err(inconsistent)?)
        }
        (Kind::Timestamp { zoned, .. }, View::Int128(nanos), _) => {
            let millis = nanos.iter().map(|nanos| nanos.div_euclid(NANOS_PER_MILLI) as i64).collect::<Vec<_>>();
            let millis = zone(PrimitiveArray::<TimestampMillisecondType>::new(millis.into(), None), *zoned);
            let rest = Int32Array::from_iter_values(nanos.iter().map(|n| n.rem_euclid(NANOS_PER_MILLI) as i32));
            let parts: Vec<ArrayRef> = vec![millis, Arc::new(rest)];
            let fields =
                ["millis", "nanos"].iter().zip(&parts).map(|(n, a)| ArrowField::new(*n, a.data_type().clone(), false));
            Arc::new(StructArray::try_new(fields.collect(), parts.clone(), nulls).map_err(inconsistent)?)
        }
        (Kind::Timestamp { precision: ..=3, zoned }, ..) => {
            zone(longs().reinterpret_cast::<TimestampMillisecondType>(), *zoned)
        }
        (Kind::Timestamp { zoned, .. }, ..) => zone(longs().reinterpret_cast::<TimestampMicrosecondType>(), *zoned),
        (_, View::Bytes(bytes), _) if kind.is_text() => Arc::new(match StringArray::try_from_binary(bytes.clone()) {
            Ok(text) => text,
            Err(_) => bytes.iter().map(|value| value.map(String::from_utf8_lossy)).collect(),
        }),
        (_, View::List(list), Layout::List(element)) => {
            let items = export(&element.kind, list.values())?;
            let field = Arc::new(ArrowField::new("element", items.data_type().clone(), element.nullable));
            Arc::new(ListArray::try_new(field, list.offsets().clone(), items, nulls).map_err(inconsistent)?)
        }
        (_, View::List(list), Layout::Entries([key, value])) => {
            let parts = [("key", key.kind.clone().not_null()), ("value", value.clone())];
            let (fields, parts) = named(parts.into_iter(), list.values().as_struct().columns())?;
            let entries = StructArray::try_new(fields.into(), parts, None).map_err(inconsistent)?;
            let field = Arc::new(ArrowField::new("entries", entries.data_type().clone(), false));
            Arc::new(MapArray::try_new(field, list.offsets().clone(), entries, nulls, false).map_err(inconsistent)?)
        }
        (_, View::Struct(row), Layout::Struct(fields)) => {
            let (fields, parts) = named(fields.iter().map(|f| (&*f.name, f.data_type.clone())), row.columns())?;
            Arc::new(StructArray::try_new_with_length(fields.into(), parts, nulls, row.len()).map_err(inconsistent)?)
        }
        _ => array.clone(),
    })
}

fn zone<T: ArrowTimestampType>(timestamps: PrimitiveArray<T>, zoned: bool) -> ArrayRef {
    Arc::new(timestamps.with_timezone_opt(zoned.then_some("UTC")))
}
