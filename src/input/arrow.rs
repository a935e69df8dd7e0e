//! Rows from Arrow. A column need not have the type that `read` gives, as long as each value fits.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, BinaryArray, RecordBatch};
use arrow_schema::{DataType as ArrowType, TimeUnit};

use super::coerce::{Given, coerce};
use super::names::{self, KIND};
use super::{Batch, KIND_COLUMN, Origin, row_kind};
use crate::column::{Records, build, datum_at};
use crate::error::{Result, error};
use crate::format::calendar::NANOS_PER_DAY;
use crate::format::datum::{Datum, NANOS_PER_MILLI};
use crate::format::types::{Field, Kind, UNBOUNDED};

/// Bounds how far one batch can overshoot the write buffer.
const MOST_ROWS: usize = 8192;

/// Takes batches of any length a slice at a time.
#[derive(Default)]
pub(crate) struct Slices {
    /// Of the next slice.
    pub(crate) origin: Origin,
    rest: Option<RecordBatch>,
}

impl Slices {
    pub(crate) fn offer(&mut self, batch: RecordBatch) {
        self.rest = Some(batch);
    }

    /// `None` until another batch is offered.
    pub(crate) fn next(&mut self, fields: &[Field]) -> Result<Option<Batch>> {
        let Some(whole) = self.rest.take() else { return Ok(None) };
        let (rows, origin) = (whole.num_rows().min(MOST_ROWS), self.origin.clone());
        self.rest = (rows < whole.num_rows()).then(|| whole.slice(rows, whole.num_rows() - rows));
        self.origin.rows_before += rows as u64;
        batch(fields, &whole.slice(0, rows), origin).map(Some)
    }
}

fn batch(fields: &[Field], given: &RecordBatch, origin: Origin) -> Result<Batch> {
    let (rows, names) = (given.num_rows(), given.schema_ref().fields().iter().map(|field| &**field.name()));
    let positions = names::positions(fields, names, true).map_err(|cause| origin.blame(cause))?;
    let import = |position: usize, name: &str, kind: &Kind| match positions.iter().position(|found| *found == position)
    {
        Some(at) => column(kind, given.column(at)).map_err(|(row, cause)| origin.blame_row(row, cause.in_column(name))),
        None => build::repeated(kind, &Datum::Null, rows),
    };
    let columns = fields.iter().enumerate().map(|(position, field)| import(position, &field.name, field.kind()));
    let mut records = Records::inserts(rows, columns.collect::<Result<_>>()?);
    let text = Kind::VarChar(UNBOUNDED);
    let kinds = import(KIND, KIND_COLUMN, &text)?;
    for row in (0..rows).filter(|row| kinds.is_valid(*row)) {
        let kind = row_kind(datum_at(&text, &kinds, row).bytes());
        records.kinds[row] = kind.map_err(|cause| origin.blame_row(row, cause.in_column(KIND_COLUMN)))?;
    }
    Ok(Batch { records, origin })
}

fn column(kind: &Kind, array: &ArrayRef) -> Result<ArrayRef, (usize, crate::Error)> {
    match (kind, array.data_type()) {
        (Kind::Boolean, ArrowType::Boolean)
        | (Kind::Int, ArrowType::Int32)
        | (Kind::BigInt, ArrowType::Int64)
        | (Kind::Float, ArrowType::Float32)
        | (Kind::Double, ArrowType::Float64)
        | (Kind::VarBinary(UNBOUNDED), ArrowType::Binary) => Ok(array.clone()),
        (Kind::VarChar(UNBOUNDED), ArrowType::Utf8) => {
            Ok(Arc::new(BinaryArray::from(array.as_string::<i32>().clone())))
        }
        _ => {
            let value = |row| given(array, row).and_then(|given| coerce(kind, given)).map_err(|cause| (row, cause));
            let values: Vec<Datum> = (0..array.len()).map(value).collect::<Result<_, _>>()?;
            build::from_datums(kind, &values.iter().collect::<Vec<_>>()).map_err(|cause| (0, cause))
        }
    }
}

fn given(array: &dyn Array, row: usize) -> Result<Given<'_>> {
    macro_rules! at {
        ($type:ty) => {
            array.as_primitive::<$type>().value(row)
        };
    }
    let list = |items, start: usize, end: usize| {
        (start..end).map(|item| given(items, item)).collect::<Result<_>>().map(Given::List)
    };
    Ok(match array.data_type() {
        ArrowType::Null => Given::Null,
        _ if array.is_null(row) => Given::Null,
        ArrowType::Boolean => Given::Boolean(array.as_boolean().value(row)),
        ArrowType::Float16 => Given::Float(at!(Float16Type).to_f64()),
        ArrowType::Float32 => Given::Float(at!(Float32Type).into()),
        ArrowType::Float64 => Given::Float(at!(Float64Type)),
        ArrowType::Decimal32(_, scale) => Given::Exact(at!(Decimal32Type).into(), *scale),
        ArrowType::Decimal64(_, scale) => Given::Exact(at!(Decimal64Type).into(), *scale),
        ArrowType::Decimal128(_, scale) => Given::Exact(at!(Decimal128Type), *scale),
        ArrowType::Utf8 => Given::Text(array.as_string::<i32>().value(row).into()),
        ArrowType::LargeUtf8 => Given::Text(array.as_string::<i64>().value(row).into()),
        ArrowType::Utf8View => Given::Text(array.as_string_view().value(row).into()),
        ArrowType::Binary => Given::Bytes(array.as_binary::<i32>().value(row)),
        ArrowType::LargeBinary => Given::Bytes(array.as_binary::<i64>().value(row)),
        ArrowType::BinaryView => Given::Bytes(array.as_binary_view().value(row)),
        ArrowType::FixedSizeBinary(_) => Given::Bytes(array.as_fixed_size_binary().value(row)),
        ArrowType::Date32 => Given::Moment(i128::from(at!(Date32Type)) * NANOS_PER_DAY),
        ArrowType::Date64 => Given::Moment(i128::from(at!(Date64Type)) * NANOS_PER_MILLI),
        ArrowType::Timestamp(unit, _) => Given::Moment(
            nanos_in(unit)
                * i128::from(match unit {
                    TimeUnit::Second => at!(TimestampSecondType),
                    TimeUnit::Millisecond => at!(TimestampMillisecondType),
                    TimeUnit::Microsecond => at!(TimestampMicrosecondType),
                    TimeUnit::Nanosecond => at!(TimestampNanosecondType),
                }),
        ),
        ArrowType::Time32(unit) | ArrowType::Time64(unit) => Given::Clock(
            nanos_in(unit)
                * i128::from(match unit {
                    TimeUnit::Second => at!(Time32SecondType).into(),
                    TimeUnit::Millisecond => at!(Time32MillisecondType).into(),
                    TimeUnit::Microsecond => at!(Time64MicrosecondType),
                    TimeUnit::Nanosecond => at!(Time64NanosecondType),
                }),
        ),
        ArrowType::List(_) => {
            let (lists, offsets) = (array.as_list::<i32>(), array.as_list::<i32>().value_offsets());
            list(lists.values(), offsets[row] as usize, offsets[row + 1] as usize)?
        }
        ArrowType::LargeList(_) => {
            let (lists, offsets) = (array.as_list::<i64>(), array.as_list::<i64>().value_offsets());
            list(lists.values(), offsets[row] as usize, offsets[row + 1] as usize)?
        }
        ArrowType::FixedSizeList(_, size) => {
            list(array.as_fixed_size_list().values(), row * *size as usize, (row + 1) * *size as usize)?
        }
        ArrowType::Map(..) => {
            let (map, offsets) = (array.as_map(), array.as_map().value_offsets());
            let pair =
                |entry| Ok(Given::List(vec![given(map.keys(), entry as usize)?, given(map.values(), entry as usize)?]));
            Given::List((offsets[row]..offsets[row + 1]).map(pair).collect::<Result<_>>()?)
        }
        ArrowType::Struct(fields) => {
            let parts = fields.iter().zip(array.as_struct().columns());
            Given::Object(
                parts.map(|(field, part)| Ok((field.name().into(), given(part, row)?))).collect::<Result<_>>()?,
            )
        }
        ArrowType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            given(dictionary.values(), integer(dictionary.keys(), row).unwrap_or(0) as usize)?
        }
        other => Given::Exact(
            integer(array, row).ok_or_else(|| error!(Unsupported, "the Arrow type {other} is not supported"))?,
            0,
        ),
    })
}

fn integer(array: &dyn Array, row: usize) -> Option<i128> {
    Some(match array.data_type() {
        ArrowType::Int8 => array.as_primitive::<Int8Type>().value(row).into(),
        ArrowType::Int16 => array.as_primitive::<Int16Type>().value(row).into(),
        ArrowType::Int32 => array.as_primitive::<Int32Type>().value(row).into(),
        ArrowType::Int64 => array.as_primitive::<Int64Type>().value(row).into(),
        ArrowType::UInt8 => array.as_primitive::<UInt8Type>().value(row).into(),
        ArrowType::UInt16 => array.as_primitive::<UInt16Type>().value(row).into(),
        ArrowType::UInt32 => array.as_primitive::<UInt32Type>().value(row).into(),
        ArrowType::UInt64 => array.as_primitive::<UInt64Type>().value(row).into(),
        _ => return None,
    })
}

fn nanos_in(unit: &TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}
