//! Rows from Arrow. A column need not have the type that `read` gives, as long as each value fits.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};

use super::coerce::{Given, coerce};
use super::column::{Column, Form, Rows, Unit};
use super::names::{self, KIND};
use super::{Batch, KIND_COLUMN, Origin, row_kind};
use crate::column::build::Primitive;
use crate::column::{Records, build, datum_at};
use crate::error::{Error, Result, ensure};
use crate::spec::datum::Datum;
use crate::spec::types::{Field, Kind, UNBOUNDED};

/// Bounds how far one batch can overshoot the write buffer.
const MOST_ROWS: usize = 8192;
/// Bounds the same where values are large. A dictionary or a view can repeat one far beyond the input's own size.
const MOST_SLICE_BYTES: u64 = 4 << 20;
const MOST_ROW_BYTES: u64 = 1 << 30;

/// With the row that it is about.
type Fault = (usize, Error);

/// Takes batches of any length a slice at a time.
#[derive(Default)]
pub(crate) struct Slices {
    /// Of the next slice.
    pub(crate) origin: Origin,
    /// With how many of them have been taken.
    rest: Option<(Rows, usize)>,
}

impl Slices {
    pub(crate) fn offer(&mut self, rows: impl Into<Rows>) {
        self.rest = Some((rows.into(), 0));
    }

    /// `None` until another batch is offered.
    pub(crate) fn next(&mut self, fields: &[Field]) -> Result<Option<Batch>> {
        let Some((whole, start)) = self.rest.take() else { return Ok(None) };
        let origin = self.origin.clone();
        let end = start + slice_length(&whole, start).map_err(|cause| origin.blame_row(0, cause))?;
        self.origin.rows_before += (end - start) as u64;
        let batch = batch(fields, &whole.columns, start..end, origin)?;
        self.rest = (end < whole.length).then_some((whole, end));
        Ok(Some(batch))
    }
}

/// How many rows from `start` make the next slice: at least one, if there is one.
fn slice_length(whole: &Rows, start: usize) -> Result<usize> {
    let fits = |length: usize, mut room: u64| {
        whole.columns.iter().all(|column| column.fits_decoded(start..start + length, &mut room))
    };
    let mut length = MOST_ROWS.min(whole.length - start);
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

fn batch(fields: &[Field], given: &[Column], rows: Range<usize>, origin: Origin) -> Result<Batch> {
    let names = given.iter().map(|column| &*column.name);
    let positions = names::positions(fields, names, true).map_err(|cause| origin.blame(cause))?;
    let import = |position: usize, name: &str, kind: &Kind| match positions.iter().position(|found| *found == position)
    {
        Some(at) => column(kind, &given[at], rows.clone())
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

fn column(kind: &Kind, given: &Column, rows: Range<usize>) -> Result<ArrayRef, Fault> {
    let is_integer = |size| given.form == Form::signed(size, Unit::Number(0));
    match (kind, &given.form) {
        (Kind::Int, _) if is_integer(4) => copied(given, rows, i32::from_le_bytes),
        (Kind::BigInt, _) if is_integer(8) => copied(given, rows, i64::from_le_bytes),
        (Kind::Float, Form::Float(4)) => copied(given, rows, f32::from_le_bytes),
        (Kind::Double, Form::Float(8)) => copied(given, rows, f64::from_le_bytes),
        (Kind::VarChar(UNBOUNDED), Form::Bytes { is_text: true, .. } | Form::View { is_text: true })
        | (Kind::VarBinary(UNBOUNDED), Form::Bytes { is_text: false, .. }) => copied_bytes(given, rows),
        _ => {
            let value = |row| given.given(row).and_then(|given| coerce(kind, given)).map_err(|cause| (row, cause));
            let values: Vec<Datum> = rows.clone().map(value).collect::<Result<_, _>>()?;
            build::from_datums(kind, &values.iter().collect::<Vec<_>>()).map_err(|cause| (rows.start, cause))
        }
    }
}

fn copied<T: Primitive, const N: usize>(
    given: &Column,
    rows: Range<usize>,
    read: impl Fn([u8; N]) -> T,
) -> Result<ArrayRef, Fault> {
    let stored = given.slots(0, given.rows.start + rows.start, rows.len(), N).map_err(|cause| (rows.start, cause))?;
    Ok(build::primitives(stored.as_chunks().0.iter().map(|bytes| read(*bytes)).collect(), validity(given, rows)))
}

fn copied_bytes(given: &Column, rows: Range<usize>) -> Result<ArrayRef, Fault> {
    let (mut data, mut ends) = (Vec::new(), Vec::with_capacity(rows.len()));
    for row in rows.clone() {
        match given.given(row).map_err(|cause| (row, cause))? {
            Given::Text(text) => data.extend_from_slice(text.as_bytes()),
            Given::Bytes(bytes) => data.extend_from_slice(bytes),
            _ => {}
        }
        ends.push(build::batch_bytes(data.len() as u64).map_err(|cause| (row, cause))?);
    }
    build::bytes(&ends, data, validity(given, rows.clone())).map_err(|cause| (rows.start, cause))
}

fn validity(given: &Column, rows: Range<usize>) -> Option<arrow_buffer::NullBuffer> {
    given.validity.as_ref().and_then(|_| build::validity(rows.len(), |row| given.is_valid(rows.start + row)))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::types::Int32Type;
    use arrow_array::{DictionaryArray, Int32Array, ListArray, RecordBatch, StringArray, StringViewArray, StructArray};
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
    fn a_large_row_goes_alone_unless_it_is_past_the_limit() {
        assert_eq!(slice_lengths("ARRAY<STRING>", lists_of(5, repeated(10))).unwrap(), [1, 1]);
        let refusal = slice_lengths("ARRAY<STRING>", lists_of(5000, repeated(5000))).unwrap_err();
        assert!(refusal.to_string().contains("row 1: it is past the limit of 1073741824 bytes"), "{refusal}");
    }
}
