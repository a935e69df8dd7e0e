//! Rows from Arrow. A column need not have the type that `read` gives, as long as each value fits.

pub(super) mod values;

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type, TimestampMicrosecondType,
};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, RecordBatch, StringArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType as ArrowType, Field as ArrowField, TimeUnit};

use self::values::{bytes_at, fits_decoded, text_at, value_at};
use super::coerce::coerce;
use super::location::note_on;
use super::names::{KIND, Names};
use super::{Batch, KIND_COLUMN, Origin, row_kind};
use crate::column::build::Primitive;
use crate::column::{Records, build, datum_at};
use crate::error::{Error, Result, ensure};
use crate::note::{Note, NoteCode};
use crate::spec::datum::Datum;
use crate::spec::literal::is_digits;
use crate::spec::types::{Field, Kind, UNBOUNDED};

/// Bounds how far one batch can overshoot the write buffer.
const MOST_ROWS: usize = 8192;
/// Bounds the same where values are large. A dictionary or a view can repeat one far beyond the input's own size.
const MOST_SLICE_BYTES: u64 = 4 << 20;
const MOST_ROW_BYTES: u64 = 1 << 30;

/// An error, with the row that it is about.
type RowError = (usize, Error);

/// Takes batches of any length a slice at a time.
#[derive(Default)]
pub(crate) struct Slices {
    /// Where the next slice comes from.
    pub(crate) origin: Origin,
    /// The current batch, and how many of its rows have been taken.
    rest: Option<(RecordBatch, usize)>,
    pub(super) notes: Vec<Note>,
}

impl Slices {
    pub(crate) fn offer(&mut self, batch: RecordBatch) {
        self.rest = Some((batch, 0));
    }

    /// `None` until another batch is offered.
    pub(crate) fn next(&mut self, fields: &[Field]) -> Result<Option<Batch>> {
        let Some((given, start)) = self.rest.take() else { return Ok(None) };
        let given = self.without_pandas_index(given, fields);
        let origin = self.origin.clone();
        let end = start + slice_length(&given, start).map_err(|cause| origin.blame_row(0, cause))?;
        self.origin.rows_before += (end - start) as u64;
        let batch = batch(fields, &given, start..end, origin)?;
        self.rest = (end < given.num_rows()).then_some((given, end));
        Ok(Some(batch))
    }

    /// pandas stores an index that has no name, such as the row numbers left by a filter, as `__index_level_0__`.
    fn without_pandas_index(&mut self, mut given: RecordBatch, fields: &[Field]) -> RecordBatch {
        let is_index = |name: &str| {
            let level = name.strip_prefix("__index_level_").and_then(|rest| rest.strip_suffix("__"));
            level.is_some_and(is_digits) && Names::of_row(fields).find(name).is_none()
        };
        while let Some(at) = given.schema_ref().fields().iter().position(|field| is_index(field.name())) {
            given.remove_column(at);
            let note =
                note_on(self.origin.file.as_deref(), NoteCode::InputSkipped, "pandas' unnamed index was skipped.");
            if self.notes.last() != Some(&note) {
                self.notes.push(note);
            }
        }
        given
    }
}

/// How many rows from `start` make the next slice: at least one, if there is one.
fn slice_length(given: &RecordBatch, start: usize) -> Result<usize> {
    let fits = |length: usize, mut room: u64| {
        given.columns().iter().all(|column| fits_decoded(column, start..start + length, &mut room))
    };
    let mut length = MOST_ROWS.min(given.num_rows() - start);
    while length > 1 {
        if fits(length, MOST_SLICE_BYTES) {
            return Ok(length);
        }
        length /= 2;
    }
    ensure!(
        fits(length, MOST_ROW_BYTES),
        InvalidInput,
        "it is past the limit of {MOST_ROW_BYTES} bytes in a decoded row"
    );
    Ok(length)
}

fn batch(fields: &[Field], given: &RecordBatch, rows: Range<usize>, origin: Origin) -> Result<Batch> {
    let schema = given.schema_ref();
    let names = schema.fields().iter().map(|field| field.name().as_str());
    let positions = Names::of_row(fields).positions(names).map_err(|cause| origin.blame(cause))?;
    let import = |position: usize, name: &str, kind: &Kind| match positions.iter().position(|found| *found == position)
    {
        Some(at) => column(kind, schema.field(at), given.column(at).as_ref(), rows.clone())
            .map_err(|(row, cause)| origin.blame_row(row - rows.start, cause.in_column(name))),
        None => build::repeated(kind, &Datum::Null, rows.len()),
    };
    let columns = fields.iter().enumerate().map(|(position, field)| import(position, &field.name, field.kind()));
    let mut records = Records::inserts(rows.len(), columns.collect::<Result<_>>()?);
    let text = Kind::VarChar(UNBOUNDED);
    let kinds = import(KIND, KIND_COLUMN, &text)?;
    for row in (0..rows.len()).filter(|row| kinds.is_valid(*row)) {
        let kind = row_kind(datum_at(&text, &kinds, row).bytes());
        records.kinds[row] = kind.map_err(|cause| origin.blame_row(row, cause.in_column(KIND_COLUMN)))?;
    }
    Ok(Batch { records, origin })
}

/// Always a copy: a slice would keep the whole batch alive in the write buffer, which counts only what it shows.
fn column(kind: &Kind, field: &ArrowField, array: &dyn Array, rows: Range<usize>) -> Result<ArrayRef, RowError> {
    match (kind, array.data_type()) {
        (Kind::Int, ArrowType::Int32) => Ok(copied::<Int32Type>(array, rows)),
        (Kind::BigInt, ArrowType::Int64) => Ok(copied::<Int64Type>(array, rows)),
        (Kind::Float, ArrowType::Float32) => Ok(copied::<Float32Type>(array, rows)),
        (Kind::Double, ArrowType::Float64) => Ok(copied::<Float64Type>(array, rows)),
        (Kind::Date, ArrowType::Date32) => Ok(copied::<Date32Type>(array, rows)),
        (Kind::Timestamp { precision: 6, .. }, ArrowType::Timestamp(TimeUnit::Microsecond, _)) => {
            Ok(copied::<TimestampMicrosecondType>(array, rows))
        }
        (Kind::Decimal { precision, scale }, ArrowType::Decimal128(_, given_scale))
            if i16::from(*scale) == i16::from(*given_scale) && have_digits_within(array, rows.clone(), *precision) =>
        {
            Ok(copied::<Decimal128Type>(array, rows))
        }
        (Kind::VarChar(UNBOUNDED), ArrowType::Utf8) if array.null_count() == 0 => {
            copied_text(array.as_string(), rows.clone()).map_err(|cause| (rows.start, cause))
        }
        (Kind::VarChar(UNBOUNDED), ArrowType::Utf8 | ArrowType::LargeUtf8 | ArrowType::Utf8View)
        | (Kind::VarBinary(UNBOUNDED), ArrowType::Binary | ArrowType::LargeBinary | ArrowType::BinaryView) => {
            copied_bytes(array, rows)
        }
        _ => {
            let value = |row| value_at(field, array, row).and_then(|given| coerce(kind, given));
            let values = rows.clone().map(|row| value(row).map_err(|cause| (row, cause)));
            let values: Vec<Datum> = values.collect::<Result<_, _>>()?;
            build::from_datums(kind, &values.iter().collect::<Vec<_>>()).map_err(|cause| (rows.start, cause))
        }
    }
}

fn copied<T: ArrowPrimitiveType<Native: Primitive>>(array: &dyn Array, rows: Range<usize>) -> ArrayRef {
    build::primitives(array.as_primitive::<T>().values()[rows.clone()].to_vec(), validity(array, rows))
}

/// Arrow does not hold decimals to the precision of their type.
fn have_digits_within(decimals: &dyn Array, rows: Range<usize>, precision: u8) -> bool {
    let limit = 10u128.pow(precision.into());
    decimals.as_primitive::<Decimal128Type>().values()[rows].iter().all(|unscaled| unscaled.unsigned_abs() < limit)
}

/// Without nulls, which may hide any bytes, the values are one stretch.
fn copied_text(array: &StringArray, rows: Range<usize>) -> Result<ArrayRef> {
    let offsets = &array.value_offsets()[rows.start..=rows.end];
    let data = &array.value_data()[offsets[0] as usize..offsets[rows.len()] as usize];
    let ends = Vec::from_iter(offsets[1..].iter().map(|end| (end - offsets[0]) as usize));
    build::bytes(&ends, data.to_vec(), None)
}

fn copied_bytes(array: &dyn Array, rows: Range<usize>) -> Result<ArrayRef, RowError> {
    let mut data = Vec::new();
    let mut ends = Vec::with_capacity(rows.len());
    for row in rows.clone() {
        if array.is_valid(row) {
            let bytes = text_at(array, row).map(str::as_bytes).or_else(|| bytes_at(array, row));
            data.extend_from_slice(bytes.unwrap_or_default());
        }
        ends.push(build::batch_bytes(data.len() as u64).map_err(|cause| (row, cause))?);
    }
    build::bytes(&ends, data, validity(array, rows.clone())).map_err(|cause| (rows.start, cause))
}

fn validity(array: &dyn Array, rows: Range<usize>) -> Option<NullBuffer> {
    array.nulls().and_then(|nulls| build::validity(rows.len(), |row| nulls.is_valid(rows.start + row)))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::types::Int32Type;
    use arrow_array::{DictionaryArray, Int32Array, ListArray, StringViewArray, StructArray};
    use arrow_buffer::OffsetBuffer;

    use super::*;
    use crate::spec::column_list;

    const MIB: usize = 1 << 20;

    fn repeated(times: usize) -> ArrayRef {
        let values = Arc::new(StringArray::from(vec!["x".repeat(MIB)]));
        Arc::new(DictionaryArray::<Int32Type>::new(Int32Array::from(vec![0; times]), values))
    }

    fn lists_of(length: usize, items: ArrayRef) -> ArrayRef {
        let offsets = OffsetBuffer::from_lengths(vec![length; items.len() / length]);
        let item = arrow_schema::Field::new_list_field(items.data_type().clone(), true);
        Arc::new(ListArray::new(item.into(), offsets, items, None))
    }

    fn slice_lengths(sql_type: &str, array: ArrayRef) -> Result<Vec<usize>> {
        let fields = column_list::parse(&format!("v {sql_type}"))?;
        let mut slices = Slices::default();
        slices.offer(RecordBatch::try_from_iter([("v", array)]).unwrap());
        std::iter::from_fn(|| slices.next(&fields).transpose()).map(|batch| Ok(batch?.records.len())).collect()
    }

    #[test]
    fn a_slice_ends_by_its_decoded_bytes() {
        let texts = vec!["x".repeat(MIB); 12];
        for (sql_type, array) in [
            ("STRING", Arc::new(StringArray::from(texts.clone())) as ArrayRef),
            ("STRING", Arc::new(StringViewArray::from(texts))),
            ("STRING", repeated(12)),
            ("ARRAY<STRING>", lists_of(1, repeated(12))),
            ("ROW<part STRING>", Arc::new(StructArray::try_from(vec![("part", repeated(12))]).unwrap())),
        ] {
            let lengths = slice_lengths(sql_type, array).unwrap();
            assert_eq!(lengths.iter().sum::<usize>(), 12, "{sql_type}");
            assert!(lengths.iter().all(|length| (2..=4).contains(length)), "{sql_type}: {lengths:?}");
        }
        assert_eq!(slice_lengths("INT", Arc::new(Int32Array::from(vec![0; 8200]))).unwrap(), [8192, 8]);
    }

    #[test]
    fn columns_that_are_copied_whole_keep_their_values_and_their_limits() {
        let imported = |sql_type: &str, array: &dyn Array| {
            let kind = column_list::parse(&format!("v {sql_type}")).unwrap()[0].kind().clone();
            let field = ArrowField::new("v", array.data_type().clone(), true);
            let values = |copy: ArrayRef| Vec::from_iter((0..2).map(|row| datum_at(&kind, &copy, row)));
            column(&kind, &field, array, 1..3).map(values).map_err(|(row, _)| row)
        };
        let dates = arrow_array::Date32Array::from(vec![Some(9), Some(-1), None]);
        assert_eq!(imported("DATE", &dates), Ok(vec![Datum::Int(-1), Datum::Null]));
        let times = arrow_array::TimestampMicrosecondArray::from(vec![9, -1, 2]);
        assert_eq!(imported("TIMESTAMP(6)", &times), Ok(vec![Datum::Timestamp(-1000), Datum::Timestamp(2000)]));
        assert_eq!(imported("TIMESTAMP(5)", &times), Err(1));
        let texts = StringArray::from(vec!["cut", "first", "", "é", "last"]).slice(1, 4);
        assert_eq!(imported("STRING", &texts), Ok(vec![Datum::Bytes(Vec::new()), Datum::Bytes("é".into())]));
        let decimals = arrow_array::Decimal128Array::from(vec![1, 999, -1000]).with_precision_and_scale(3, 1).unwrap();
        assert_eq!(imported("DECIMAL(4, 1)", &decimals), Ok(vec![Datum::Decimal(999), Datum::Decimal(-1000)]));
        assert_eq!(imported("DECIMAL(5, 2)", &decimals), Ok(vec![Datum::Decimal(9990), Datum::Decimal(-10_000)]));
        assert_eq!(imported("DECIMAL(3, 1)", &decimals), Err(2));
    }

    #[test]
    fn a_large_row_goes_alone_unless_it_is_past_the_limit() {
        assert_eq!(slice_lengths("ARRAY<STRING>", lists_of(5, repeated(10))).unwrap(), [1, 1]);
        let refusal = slice_lengths("ARRAY<STRING>", lists_of(5000, repeated(5000))).unwrap_err();
        assert!(refusal.to_string().contains("row 1: it is past the limit of 1073741824 bytes"), "{refusal}");
    }
}
