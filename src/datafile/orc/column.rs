//! Decodes one column of a stripe from its streams.

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;

use super::footer::Stripe;
use super::runs::Runs;
use super::stream::Stream;
use super::strings::Strings;
use super::times::{Times, ensure_gregorian};
use crate::column::{Layout, build};
use crate::datafile::Reservation;
use crate::datafile::orc_text::TextForm;
use crate::datafile::stored::{self, mismatch, too_large};
use crate::error::{Result, ensure, error};
use crate::spec::cursor::Cursor;
use crate::spec::datum::Datum;
use crate::spec::orc::runs::Coding;
use crate::spec::orc::structure::category::*;
use crate::spec::orc::structure::stream::*;
use crate::spec::types::{Field, Kind};

/// The estimated bytes of a row in a column of a fixed width.
const SLOT_BYTES: usize = 8;
/// The longest varint of 128 bits.
const MAX_DECIMAL_BYTES: usize = 19;

pub(super) struct Column {
    kind: Kind,
    present: Option<Runs>,
    values: Values,
}

enum Values {
    /// The file lacks the column.
    Missing,
    Integers(Runs),
    ProlepticDays(Runs),
    /// The width of a value in bytes, and the values.
    Floats(usize, Stream),
    Decimals {
        digits: Stream,
        scales: Runs,
        scale: u8,
    },
    Times(Times),
    Strings(Strings),
    /// The lengths of the lists, and a column of items or a map's two columns of keys and values.
    List(Runs, Vec<Column>),
    Struct(Vec<Column>),
}

impl Column {
    /// The fields are found by name, as Java finds them.
    pub(super) fn of_struct(stripe: &Stripe, number: u64, fields: &[Field]) -> Result<Vec<Self>> {
        let (stored, _) = stripe.column(number)?;
        ensure!(stored.category == STRUCT, Corrupt, "it does not hold rows");
        let column = |field: &Field| {
            let names = stored.names.iter().map(|name| String::from_utf8_lossy(name));
            match stripe.source.context.names.position(&field.name, names)?.and_then(|at| stored.children.get(at)) {
                Some(child) => Self::new(stripe, *child, field.kind()),
                None if field.data_type.nullable => {
                    Ok(Self { kind: field.kind().clone(), present: None, values: Values::Missing })
                }
                None => Err(error!(Corrupt, "the file lacks it")),
            }
        };
        fields.iter().map(|field| column(field).map_err(|cause| cause.in_column(&field.name))).collect()
    }

    fn new(stripe: &Stripe, number: u64, kind: &Kind) -> Result<Self> {
        let (stored, encoding) = stripe.column(number)?;
        let stream = |which| stripe.stream(number, which);
        let runs = |which, coding| stream(which).map(|stream| Runs::new(stream, coding));
        let integers = |which, signed| runs(which, encoding.of_integers(signed));
        let child = |number: &u64, kind| Self::new(stripe, *number, kind);
        let values = match (stored.category, kind, Layout::of(kind), &stored.children[..]) {
            (BOOLEAN, Kind::Boolean, ..) => Values::Integers(runs(DATA, Coding::Bits)?),
            (BYTE, _, Layout::Int32, _) => Values::Integers(runs(DATA, Coding::Bytes)?),
            (DATE, Kind::Date, ..) if stripe.file.is_proleptic => Values::ProlepticDays(integers(DATA, true)?),
            (SHORT..=LONG | DATE, _, Layout::Int32, _) | (SHORT..=LONG, Kind::BigInt, ..) => {
                Values::Integers(integers(DATA, true)?)
            }
            (FLOAT, Kind::Float, ..) => Values::Floats(4, stream(DATA)?),
            (DOUBLE, Kind::Double, ..) => Values::Floats(8, stream(DATA)?),
            (DECIMAL, Kind::Decimal { scale, .. }, ..) => {
                Values::Decimals { digits: stream(DATA)?, scales: integers(SECONDARY, true)?, scale: *scale }
            }
            (TIMESTAMP | INSTANT, Kind::Timestamp { zoned, .. }, ..) => {
                let seconds = integers(DATA, true)?;
                let nanos = integers(SECONDARY, false)?;
                Values::Times(Times::new(stripe, seconds, nanos, stored.category == INSTANT, *zoned)?)
            }
            (STRING | BINARY | VARCHAR | CHAR, _, Layout::Bytes, _) => {
                let lengths = integers(LENGTH, false)?;
                let form = TextForm::of(kind).padded_if(stored.category == CHAR);
                Values::Strings(match encoding.dictionary_entries {
                    None => Strings::direct(lengths, stream(DATA)?, form),
                    Some(entries) => {
                        let stored = Strings::direct(lengths, stream(DICTIONARY_DATA)?, form);
                        Strings::indexed(
                            stored,
                            entries,
                            integers(DATA, false)?,
                            stripe.source.context.memory.reservation(),
                        )
                    }
                })
            }
            (LIST, _, Layout::List(element), [item]) => {
                Values::List(integers(LENGTH, false)?, vec![child(item, &element.kind)?])
            }
            (MAP, _, Layout::Entries([key, value]), [keys, values]) => {
                Values::List(integers(LENGTH, false)?, vec![child(keys, &key.kind)?, child(values, &value.kind)?])
            }
            (STRUCT, Kind::Row(fields), ..) => Values::Struct(Self::of_struct(stripe, number, fields)?),
            _ => return Err(mismatch(kind)),
        };
        let present = stripe.has_stream(number, PRESENT).then(|| runs(PRESENT, Coding::Bits)).transpose()?;
        Ok(Self { kind: kind.clone(), present, values })
    }

    /// How many of the next `rows` can be read without any leaf exceeding about `bytes`. It is at least one.
    pub(super) async fn rows_within(&mut self, rows: usize, bytes: usize) -> Result<usize> {
        match &mut self.values {
            Values::Strings(strings) => strings.count_within(rows, bytes).await,
            Values::Struct(parts) => Self::all_within(parts, rows, bytes).await,
            Values::List(lengths, parts) => {
                let lengths = lengths.peek(rows).await?;
                let ends = || {
                    lengths.iter().scan(0u64, |end, length| {
                        *end = end.saturating_add(*length as u64);
                        Some(*end)
                    })
                };
                let wanted = ends().last().unwrap_or(0).min((bytes / SLOT_BYTES) as u64) as usize;
                let items = Self::all_within(parts, wanted, bytes).await?;
                Ok(ends().position(|end| end > items as u64).map_or(rows, |within| within.max(1)))
            }
            _ => Ok(rows),
        }
    }

    async fn all_within(columns: &mut [Self], mut rows: usize, bytes: usize) -> Result<usize> {
        for column in columns {
            rows = Box::pin(column.rows_within(rows, bytes)).await?;
        }
        Ok(rows)
    }

    /// A column stores nothing for the rows in which the struct `around` it is null.
    pub(super) async fn read(
        &mut self,
        rows: usize,
        around: Option<&NullBuffer>,
        memory: &mut Reservation,
    ) -> Result<ArrayRef> {
        memory.grow(rows.saturating_mul(SLOT_BYTES))?;
        let kind = &self.kind;
        let mut nulls = around.cloned();
        let stored_count = |nulls: &Option<NullBuffer>| rows - nulls.as_ref().map_or(0, NullBuffer::null_count);
        if let Some(present) = &mut self.present {
            let bits = stored::spread(present.take(stored_count(&nulls)).await?, &nulls);
            nulls = build::validity(rows, |row| bits[row] != 0);
        }
        let count = stored_count(&nulls);
        match &mut self.values {
            Values::Missing => build::repeated(kind, &Datum::Null, rows),
            Values::Integers(runs) => stored::integers(kind, runs.take(count).await?, nulls),
            Values::ProlepticDays(runs) => {
                let days = runs.take(count).await?;
                days.iter().try_for_each(|day| ensure_gregorian(*day))?;
                stored::integers(kind, days, nulls)
            }
            Values::Floats(width, data) => Ok(stored::floats(kind, &data.take(*width * count, memory).await?, nulls)),
            Values::Decimals { digits, scales, scale } => {
                let scales = scales.take(count).await?;
                let read = |cursor: &mut Cursor| scales.iter().map(|stored| decimal(cursor, *stored, *scale)).collect();
                Ok(stored::column::<i128>(digits.read(count.saturating_mul(MAX_DECIMAL_BYTES), read).await?, nulls))
            }
            Values::Times(times) => stored::timestamps(kind, times.take(count).await?, nulls),
            Values::Strings(strings) => {
                let (ends, data) = strings.take(count, memory).await?;
                build::bytes(&stored::spread_ends(ends, &nulls), data, nulls)
            }
            Values::List(lengths, parts) => {
                let ends = lengths.take_ends(count).await?;
                let total = ends.last().copied().unwrap_or(0);
                let mut parts = Self::read_all(parts, total, None, memory).await?;
                let items = if parts.len() == 1 { parts.remove(0) } else { build::structs(total, parts, None)? };
                build::lists(&stored::spread_ends(ends, &nulls), items, nulls)
            }
            Values::Struct(parts) => {
                build::structs(rows, Self::read_all(parts, rows, nulls.as_ref(), memory).await?, nulls)
            }
        }
    }

    async fn read_all(
        columns: &mut [Self],
        rows: usize,
        around: Option<&NullBuffer>,
        memory: &mut Reservation,
    ) -> Result<Vec<ArrayRef>> {
        let mut arrays = Vec::with_capacity(columns.len());
        for column in columns {
            arrays.push(Box::pin(column.read(rows, around, memory)).await?);
        }
        Ok(arrays)
    }
}

/// Java leaves off trailing zeros, so each value has a scale of its own.
fn decimal(cursor: &mut Cursor, stored_scale: i64, scale: u8) -> Result<i128> {
    let mut zigzag = 0u128;
    for shift in (0..128).step_by(7) {
        let byte = cursor.byte()?;
        zigzag |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            let missing = i64::from(scale).checked_sub(stored_scale).and_then(|digits| u32::try_from(digits).ok());
            let missing = missing.ok_or_else(|| error!(Corrupt, "a decimal is finer than the column"))?;
            let value = (zigzag >> 1) as i128 ^ -((zigzag & 1) as i128);
            return 10i128.checked_pow(missing).and_then(|factor| value.checked_mul(factor)).ok_or_else(too_large);
        }
    }
    Err(too_large())
}
