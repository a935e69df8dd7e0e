//! A column of Arrow data as it lies in its buffers, whether Rust's arrays or IPC brought it. Nothing about it is
//! trusted: each access is checked.

use std::ops::Range;
use std::rc::Rc;

use arrow_array::ArrowPrimitiveType;
use arrow_array::types::Float16Type;
use arrow_buffer::{BooleanBuffer, Buffer};

use super::coerce::Given;
use crate::error::{Error, Result, error};
use crate::spec::calendar::NANOS_PER_DAY;

/// A longer value of a view lies in a further buffer.
const MOST_INLINE_BYTES: usize = 12;
/// What a number, or the offset of a longer value, is counted as.
const BYTES_PER_VALUE: u64 = 8;

/// What the columns of one batch are called, and hold.
pub(crate) struct Rows {
    pub(super) length: usize,
    pub(super) columns: Vec<Column>,
}

pub(super) struct Column {
    pub(super) name: Rc<str>,
    pub(super) form: Form,
    /// Where its rows lie within the buffers.
    pub(super) rows: Range<usize>,
    /// By row, from 0.
    pub(super) validity: Option<BooleanBuffer>,
    pub(super) buffers: Vec<Buffer>,
    /// Of a dictionary, the pieces of its values, each with the key of its first.
    pub(super) children: Rc<[(usize, Rc<Column>)]>,
}

/// An Arrow type, reduced to what decides its bytes and their meaning. Sizes are in bytes.
#[derive(Clone, PartialEq)]
pub(super) enum Form {
    Null,
    Boolean,
    Integer {
        size: usize,
        signed: bool,
        unit: Unit,
    },
    Float(usize),
    /// With the size of an offset.
    Bytes {
        size: usize,
        is_text: bool,
    },
    View {
        is_text: bool,
    },
    FixedBytes(usize),
    /// With the size of an offset.
    List(usize),
    FixedList(usize),
    Map,
    Struct,
    Dictionary {
        size: usize,
        signed: bool,
    },
    /// With its name.
    Unsupported(Rc<str>),
}

/// What an integer counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    /// With a decimal's scale.
    Number(i8),
    Days,
    /// With the nanoseconds in a count.
    Moment(u32),
    Clock(u32),
}

/// By Arrow's code of a unit of time.
pub(super) const NANOS: [u32; 4] = [1_000_000_000, 1_000_000, 1000, 1];

impl Form {
    pub(super) fn signed(size: usize, unit: Unit) -> Self {
        Self::Integer { size, signed: true, unit }
    }
}

impl Column {
    pub(super) fn is_valid(&self, row: usize) -> bool {
        self.validity.as_ref().is_none_or(|bits| row < bits.len() && bits.value(row))
    }

    pub(super) fn given(&self, row: usize) -> Result<Given<'_>> {
        if row >= self.rows.len() {
            return Err(out_of_bounds());
        }
        let at = self.rows.start + row;
        Ok(match self.form {
            _ if !self.is_valid(row) => Given::Null,
            Form::Null => Given::Null,
            Form::Boolean => Given::Boolean(self.slots(0, at / 8, 1, 1)?[0] >> (at % 8) & 1 == 1),
            Form::Integer { size, signed, unit } => match (self.integer(at, size, signed)?, unit) {
                (number, Unit::Number(scale)) => Given::Exact(number, scale),
                (days, Unit::Days) => Given::Moment(days * NANOS_PER_DAY),
                (count, Unit::Moment(nanos)) => Given::Moment(count * i128::from(nanos)),
                (count, Unit::Clock(nanos)) => Given::Clock(count * i128::from(nanos)),
            },
            Form::Float(size) => Given::Float(match (self.integer(at, size, false)?, size) {
                (bits, 2) => <Float16Type as ArrowPrimitiveType>::Native::from_bits(bits as u16).to_f64(),
                (bits, 4) => f32::from_bits(bits as u32).into(),
                (bits, _) => f64::from_bits(bits as u64),
            }),
            Form::Bytes { size, is_text } => text_or_bytes(self.span(1, self.between_offsets(at, size)?)?, is_text)?,
            Form::View { is_text } => text_or_bytes(self.viewed(at)?, is_text)?,
            Form::FixedBytes(size) => Given::Bytes(self.slots(0, at, 1, size)?),
            Form::List(size) => self.list(self.between_offsets(at, size)?, &Self::given)?,
            Form::FixedList(length) => self.list(stretch(at, 1, length)?, &Self::given)?,
            Form::Map => self.list(self.between_offsets(at, 4)?, &Self::entry)?,
            Form::Struct => {
                let parts = self.children.iter().map(|(_, part)| Ok(((*part.name).into(), part.given(at)?)));
                Given::Object(parts.collect::<Result<_>>()?)
            }
            Form::Dictionary { size, signed } => {
                let (values, row) = self.looked_up(at, size, signed)?;
                values.given(row)?
            }
            Form::Unsupported(ref name) => return Err(unsupported(name)),
        })
    }

    /// Takes about what the rows hold once decoded from `room`, and says whether that was enough. It stops as soon as
    /// it was not. What is damaged counts for nothing here, and is reported when it is read.
    pub(super) fn fits_decoded(&self, rows: Range<usize>, room: &mut u64) -> bool {
        let rows = rows.start.min(self.rows.len())..rows.end.min(self.rows.len());
        let slots = self.rows.start + rows.start..self.rows.start + rows.end;
        if !take(room, rows.len() as u64 * BYTES_PER_VALUE) {
            return false;
        }
        let between = |size| self.offset(slots.start, size).unwrap_or(0)..self.offset(slots.end, size).unwrap_or(0);
        let children_fit = |items: Range<usize>, room: &mut u64| {
            self.children.iter().all(|(_, child)| child.fits_decoded(items.clone(), room))
        };
        let mut valid_slots = rows.clone().filter(|row| self.is_valid(*row)).map(|row| self.rows.start + row);
        match self.form {
            Form::Bytes { size, .. } => take(room, self.span(1, between(size)).map_or(0, <[u8]>::len) as u64),
            Form::FixedBytes(size) => {
                take(room, self.slots(0, slots.start, slots.len(), size).map_or(0, <[u8]>::len) as u64)
            }
            Form::View { .. } => valid_slots.all(|at| take(room, self.viewed(at).map_or(0, <[u8]>::len) as u64)),
            Form::List(size) => children_fit(between(size), room),
            Form::Map => children_fit(between(4), room),
            Form::FixedList(length) => {
                children_fit(stretch(slots.start, slots.len(), length).unwrap_or_default(), room)
            }
            Form::Struct => children_fit(slots, room),
            Form::Dictionary { size, signed } => valid_slots
                .filter_map(|at| self.looked_up(at, size, signed).ok())
                .all(|(values, row)| values.fits_decoded(row..row.saturating_add(1), room)),
            Form::Null | Form::Boolean | Form::Integer { .. } | Form::Float(_) | Form::Unsupported(_) => true,
        }
    }

    /// The bytes of `count` values of a buffer, each of `size`.
    pub(super) fn slots(&self, buffer: usize, first: usize, count: usize, size: usize) -> Result<&[u8]> {
        self.span(buffer, stretch(first, count, size)?)
    }

    fn span(&self, buffer: usize, range: Range<usize>) -> Result<&[u8]> {
        self.buffers.get(buffer).and_then(|bytes| bytes.get(range)).ok_or_else(out_of_bounds)
    }

    fn integer(&self, at: usize, size: usize, signed: bool) -> Result<i128> {
        let stored = self.slots(0, at, 1, size)?;
        let mut wide = [if signed && stored.last() >= Some(&0x80) { 0xff } else { 0 }; 16];
        wide[..size].copy_from_slice(stored);
        Ok(i128::from_le_bytes(wide))
    }

    /// The piece of a dictionary's values that a key points into, and the row within it.
    fn looked_up(&self, at: usize, size: usize, signed: bool) -> Result<(&Self, usize)> {
        let key = usize::try_from(self.integer(at, size, signed)?).map_err(|_| out_of_bounds())?;
        let earlier = &self.children[..self.children.partition_point(|(first, _)| *first <= key)];
        let (first, values) = earlier.last().ok_or_else(out_of_bounds)?;
        Ok((values, key - first))
    }

    fn offset(&self, at: usize, size: usize) -> Result<usize> {
        usize::try_from(self.integer(at, size, true)?).map_err(|_| out_of_bounds())
    }

    fn between_offsets(&self, at: usize, size: usize) -> Result<Range<usize>> {
        let offset = |at| self.offset(at, size);
        Some(offset(at)?..offset(at + 1)?).filter(|range| range.start <= range.end).ok_or_else(out_of_bounds)
    }

    fn viewed(&self, at: usize) -> Result<&[u8]> {
        let view = self.slots(0, at, 1, 16)?;
        let word = |index: usize| u32::from_le_bytes(view.as_chunks().0[index]) as usize;
        if word(0) <= MOST_INLINE_BYTES {
            return Ok(&view[4..4 + word(0)]);
        }
        self.slots(word(2).saturating_add(1), word(3), word(0), 1)
    }

    fn list(&self, items: Range<usize>, read: &dyn Fn(&Self, usize) -> Result<Given<'_>>) -> Result<Given<'_>> {
        let [(_, values)] = &*self.children else { return Err(out_of_bounds()) };
        items.map(|item| read(values, item)).collect::<Result<_>>().map(Given::List)
    }

    /// A map's key and value, whatever they are called.
    fn entry(&self, row: usize) -> Result<Given<'_>> {
        let Given::Object(parts) = self.given(row)? else { return Err(out_of_bounds()) };
        Ok(Given::List(parts.into_iter().map(|(_, part)| part).collect()))
    }
}

fn take(room: &mut u64, bytes: u64) -> bool {
    room.checked_sub(bytes).map(|left| *room = left).is_some()
}

fn stretch(first: usize, count: usize, size: usize) -> Result<Range<usize>> {
    let end = first.checked_add(count).and_then(|end| end.checked_mul(size)).ok_or_else(out_of_bounds)?;
    Ok(first * size..end)
}

fn text_or_bytes(bytes: &[u8], is_text: bool) -> Result<Given<'_>> {
    if !is_text {
        return Ok(Given::Bytes(bytes));
    }
    let text = str::from_utf8(bytes).map_err(|_| error!(InvalidInput, "the text is not valid UTF-8"))?;
    Ok(Given::Text(text.into()))
}

pub(super) fn unsupported(type_name: &str) -> Error {
    error!(Unsupported, "the Arrow type {type_name} is not supported")
}

#[cold]
fn out_of_bounds() -> Error {
    error!(InvalidInput, "damaged Arrow data: a value lies outside its buffers")
}
