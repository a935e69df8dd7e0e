//! Decodes records straight into columns.

use std::mem::take;

use arrow_array::ArrayRef;

use crate::column::{Layout, build};
use crate::datafile::stored::{self, mismatch};
use crate::error::{Result, ensure, error};
use crate::spec::avro::{Shape, blocks, sized_bytes};
use crate::spec::cursor::{Cursor, big_endian_i128};
use crate::spec::datum::Datum;
use crate::spec::types::{DataType, Field, Kind};

/// The columns to read from a record, at the top of a file or nested.
pub(super) struct Row {
    fields: Vec<Field>,
    /// One for each of the record's fields, in the file's order.
    parts: Vec<Part>,
}

enum Part {
    /// A column that is read, and its position in `fields`.
    Wanted(usize, Column),
    Skipped(Shape),
}

struct Column {
    kind: Kind,
    /// Which branch of its union is null, if it is a union.
    null_branch: Option<i64>,
    valid: Vec<bool>,
    values: Values,
}

/// The decoded values. Nulls are left out, except that the fields of a null row hold one.
enum Values {
    Booleans(Vec<i64>),
    Integers(Vec<i64>),
    /// The nanoseconds in a stored unit, and the values.
    Timestamps(i128, Vec<i128>),
    Decimals(Vec<i128>),
    /// The width of a value in bytes, and the values.
    Floats(usize, Vec<u8>),
    Bytes(Vec<usize>, Vec<u8>),
    List(Vec<usize>, Box<Column>),
    Row(Row),
}

impl Row {
    pub(super) fn new(shape: &Shape, fields: Vec<Field>) -> Result<Self> {
        let Shape::Record(stored) = shape else { return Err(error!(Corrupt, "it does not hold Avro records")) };
        let mut parts: Vec<Part> = stored.iter().map(|(_, shape)| Part::Skipped(shape.clone())).collect();
        for (position, field) in fields.iter().enumerate() {
            match stored.iter().position(|(name, _)| *name == field.name) {
                Some(at) => {
                    let column = Column::new(&stored[at].1, field.kind()).map_err(|e| e.in_column(&field.name))?;
                    parts[at] = Part::Wanted(position, column);
                }
                None if field.data_type.nullable => {}
                None => return Err(error!(Corrupt, "the file lacks it").in_column(&field.name)),
            }
        }
        Ok(Self { fields, parts })
    }

    /// The estimated bytes that a decoded row needs beyond its stored size.
    pub(super) fn fixed_bytes(&self) -> usize {
        8 * self.fields.len()
    }

    pub(super) fn read(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.parts.iter_mut().try_for_each(|part| match part {
            Part::Wanted(position, column) => {
                column.read(cursor).map_err(|e| e.in_column(&self.fields[*position].name))
            }
            Part::Skipped(shape) => shape.skip(cursor),
        })
    }

    pub(super) fn finish(&mut self, rows: usize) -> Result<Vec<ArrayRef>> {
        let mut found = vec![None; self.fields.len()];
        for part in &mut self.parts {
            if let Part::Wanted(position, column) = part {
                found[*position] =
                    Some(column.finish().map_err(|cause| cause.in_column(&self.fields[*position].name))?);
            }
        }
        let or_nulls = |(array, field): (Option<ArrayRef>, &Field)| {
            array.map_or_else(|| build::repeated(field.kind(), &Datum::Null, rows), Ok)
        };
        found.into_iter().zip(&self.fields).map(or_nulls).collect()
    }
}

impl Column {
    fn new(shape: &Shape, kind: &Kind) -> Result<Self> {
        let (null_branch, shape) = match shape {
            Shape::Union(branches) => match &branches[..] {
                [Shape::Null, shape] => (Some(0), shape),
                [shape, Shape::Null] => (Some(1), shape),
                _ => return Err(mismatch(kind)),
            },
            _ => (None, shape),
        };
        let list = |item: &Shape, kind: &Kind| Self::new(item, kind).map(|item| Values::List(Vec::new(), item.into()));
        let entry = |types: [&DataType; 2]| {
            Kind::Row(
                ["key", "value"].iter().zip(types).map(|(name, part)| Field::new(0, *name, part.clone())).collect(),
            )
        };
        let values = match (shape, kind, Layout::of(kind)) {
            (Shape::Boolean, Kind::Boolean, _) => Values::Booleans(Vec::new()),
            (Shape::Timestamp(unit), Kind::Timestamp { .. }, _) => Values::Timestamps((*unit).into(), Vec::new()),
            (Shape::Integer, Kind::BigInt, _) | (Shape::Integer, _, Layout::Int32) => Values::Integers(Vec::new()),
            (Shape::Decimal(stored), Kind::Decimal { scale, .. }, _) if *stored == u64::from(*scale) => {
                Values::Decimals(Vec::new())
            }
            (Shape::Float(4), Kind::Float, _) => Values::Floats(4, Vec::new()),
            (Shape::Float(8), Kind::Double, _) => Values::Floats(8, Vec::new()),
            (Shape::Bytes, _, Layout::Bytes) => Values::Bytes(Vec::new(), Vec::new()),
            (Shape::Array(item), _, Layout::List(element)) => list(item, &element.kind)?,
            (Shape::Array(item), _, Layout::Entries(types)) => list(item, &entry(types))?,
            // A map's bytes are those of an array of such records.
            (Shape::Map(value), _, Layout::Entries(types)) => {
                let parts = [("key".into(), Shape::Bytes), ("value".into(), (**value).clone())];
                list(&Shape::Record(parts.into()), &entry(types))?
            }
            (Shape::Record(_), Kind::Row(fields), _) => Values::Row(Row::new(shape, fields.clone())?),
            _ => return Err(mismatch(kind)),
        };
        Ok(Self { kind: kind.clone(), null_branch, valid: Vec::new(), values })
    }

    fn read(&mut self, cursor: &mut Cursor) -> Result<()> {
        if let Some(null_branch) = self.null_branch {
            let branch = cursor.zigzag()?;
            ensure!(matches!(branch, 0 | 1), Corrupt, "an Avro union has no such branch");
            if branch == null_branch {
                self.push_null();
                return Ok(());
            }
        }
        self.valid.push(true);
        match &mut self.values {
            Values::Booleans(values) => values.push(cursor.byte()?.into()),
            Values::Integers(values) => values.push(cursor.zigzag()?),
            Values::Timestamps(unit, nanos) => nanos.push(i128::from(cursor.zigzag()?) * *unit),
            Values::Decimals(values) => values.push(big_endian_i128(sized_bytes(cursor)?)?),
            Values::Floats(width, data) => data.extend_from_slice(cursor.take(*width)?),
            Values::Bytes(ends, data) => {
                data.extend_from_slice(sized_bytes(cursor)?);
                ends.push(data.len());
            }
            Values::List(ends, item) => {
                blocks(cursor, &mut |cursor| item.read(cursor))?;
                ends.push(item.valid.len());
            }
            Values::Row(row) => row.read(cursor)?,
        }
        Ok(())
    }

    fn push_null(&mut self) {
        self.valid.push(false);
        if let Values::Row(row) = &mut self.values {
            for part in &mut row.parts {
                if let Part::Wanted(_, column) = part {
                    column.push_null();
                }
            }
        }
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let kind = &self.kind;
        let valid = take(&mut self.valid);
        let nulls = build::validity(valid.len(), |row| valid[row]);
        match &mut self.values {
            Values::Booleans(values) | Values::Integers(values) => stored::integers(kind, take(values), nulls),
            Values::Timestamps(_, nanos) => stored::timestamps(kind, take(nanos), nulls),
            Values::Decimals(values) => Ok(stored::column(take(values), nulls)),
            Values::Floats(_, data) => Ok(stored::floats(kind, &take(data), nulls)),
            Values::Bytes(ends, data) => build::bytes(&stored::spread_ends(take(ends), &nulls), take(data), nulls),
            Values::List(ends, item) => build::lists(&stored::spread_ends(take(ends), &nulls), item.finish()?, nulls),
            Values::Row(row) => build::structs(valid.len(), row.finish(valid.len())?, nulls),
        }
    }
}
