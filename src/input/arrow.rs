//! Rows from Arrow. A column need not have the type that `read` gives, as long as each value fits.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};

use super::coerce::{Given, coerce};
use super::column::{Column, Form, Rows, Unit};
use super::names::{self, KIND};
use super::{Batch, KIND_COLUMN, Origin, row_kind};
use crate::column::build::Primitive;
use crate::column::{Records, build, datum_at};
use crate::error::{Error, Result};
use crate::format::datum::Datum;
use crate::format::types::{Field, Kind, UNBOUNDED};

/// Bounds how far one batch can overshoot the write buffer.
const MOST_ROWS: usize = 8192;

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
        let (end, origin) = (start + MOST_ROWS.min(whole.length - start), self.origin.clone());
        self.origin.rows_before += (end - start) as u64;
        let batch = batch(fields, &whole.columns, start..end, origin)?;
        self.rest = (end < whole.length).then_some((whole, end));
        Ok(Some(batch))
    }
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
