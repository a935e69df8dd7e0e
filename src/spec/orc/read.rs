//! Reads a manifest in ORC, a row at a time, as the values that one in Avro would give.

use std::cell::Cell;
use std::ops::Range;

use super::compression::{Compression, HEADER_BYTES};
use super::runs::Coding;
use super::structure::category::*;
use super::structure::stream::*;
use super::structure::{EPOCH_SECONDS, Footer, Postscript, StripeFooter, before, nanos_of};
use crate::collections::Map;
use crate::error::{Result, ensure, error};
use crate::spec::avro::Value;
use crate::spec::codec::unzstd;
use crate::spec::cursor::{Cursor, cut_short, to_size};
use crate::spec::limits;
use crate::spec::zone::Zone;

/// `own_field` is a column that only this kind of file has.
pub(crate) fn for_each_value(file: &[u8], own_field: &str, take: &mut dyn FnMut(Value) -> Result<()>) -> Result<()> {
    let range = before((file.len() as u64).saturating_sub(1), file.last().copied().unwrap_or(0).into())?;
    let Postscript { compression, footer_bytes } = Postscript::parse(slice(file, &range)?)?;
    let expanded = Cell::new(0);
    let plain = |range: &Range<u64>| expand(slice(file, range)?, compression, &expanded);
    let footer = Footer::parse(&plain(&before(range.start, footer_bytes)?)?, compression)?;
    ensure!(footer.has_column(own_field), Corrupt, "it is another kind of ORC file: its rows lack {own_field}");
    let rows = footer.stripes.iter().fold(0, |sum, stripe| stripe.rows.max(1).saturating_add(sum));
    limits::MANIFEST_ENTRIES.check(rows.try_into().unwrap_or(usize::MAX))?;

    let mut work = Work::default();
    for info in &footer.stripes {
        let own = StripeFooter::parse(&plain(&info.footer)?, info)?;
        let mut stripe = Stripe { file: &footer, own: &own, streams: Map::default(), next_column: Cell::new(0) };
        for (id, range) in &own.streams {
            stripe.streams.insert(*id, plain(range)?);
        }
        let mut root = stripe.column(0, 0)?;
        for _ in 0..info.rows {
            work.values = 0;
            take(root.next(&mut work)?)?;
        }
    }
    Ok(())
}

fn slice<'a>(file: &'a [u8], range: &Range<u64>) -> Result<&'a [u8]> {
    file.get(to_size(range.start)?..to_size(range.end)?).ok_or_else(cut_short)
}

/// `total` counts the plain bytes of all the file's streams.
fn expand(stored: &[u8], compression: Compression, total: &Cell<usize>) -> Result<Vec<u8>> {
    let mut cursor = Cursor(stored);
    let mut plain = Vec::new();
    while !cursor.0.is_empty() {
        let chunk = if compression.has_chunks() {
            let header = cursor.take(HEADER_BYTES)?;
            compression.expand(header, cursor.take(compression.stored_length(header)?)?, &unzstd)?
        } else {
            cursor.take(stored.len())?.into()
        };
        total.set(total.get() + chunk.len());
        limits::EXPANDED_BYTES.check(total.get())?;
        plain.extend_from_slice(&chunk);
    }
    Ok(plain)
}

struct Stripe<'a> {
    file: &'a Footer,
    own: &'a StripeFooter,
    streams: Map<(u64, u64), Vec<u8>>,
    /// Columns are numbered in the order of a walk through the types, so none can be reached twice.
    next_column: Cell<u64>,
}

/// Runs and dictionaries let a few bytes stand for very many, so what they stand for is limited too.
#[derive(Default)]
struct Work {
    /// Those of the current row.
    values: usize,
    bytes: usize,
}

struct Column<'a> {
    present: Option<Runs<'a>>,
    values: Values<'a>,
}

enum Values<'a> {
    Integers(Runs<'a>),
    Times {
        seconds: Runs<'a>,
        nanos: Runs<'a>,
        zone: Zone,
    },
    Bytes {
        lengths: Runs<'a>,
        data: Cursor<'a>,
    },
    Indexed {
        indices: Runs<'a>,
        entries: Vec<&'a [u8]>,
    },
    List {
        lengths: Runs<'a>,
        items: Box<Column<'a>>,
    },
    Struct(Vec<(&'a str, Column<'a>)>),
    /// A type that no known field of a manifest has.
    Other,
}

struct Runs<'a> {
    rest: Cursor<'a>,
    coding: Coding,
    /// What is left of the current run, the last value first.
    pending: Vec<i64>,
}

impl Stripe<'_> {
    fn column(&self, number: u64, depth: usize) -> Result<Column<'_>> {
        limits::FILE_SCHEMA_DEPTH.check(depth)?;
        ensure!(number >= self.next_column.replace(number.saturating_add(1)), Corrupt, "its columns are out of order");
        let (stored, encoding) = self.own.column(self.file, number)?;
        let stream = |kind| Cursor(self.streams.get(&(number, kind)).map_or(&[], Vec::as_slice));
        let runs = |kind, coding| Runs { rest: stream(kind), coding, pending: Vec::new() };
        let integers = |kind, signed| runs(kind, encoding.of_integers(signed));
        let values = match (stored.category, &stored.children[..], encoding.dictionary_entries) {
            (BYTE, ..) => Values::Integers(runs(DATA, Coding::Bytes)),
            (SHORT | INT | LONG, ..) => Values::Integers(integers(DATA, true)),
            (TIMESTAMP, ..) => {
                // The only such field is a file's creation time, which is no reason to refuse a table.
                let zone = Zone::named(&self.own.writer_zone)?.unwrap_or_else(Zone::utc);
                Values::Times { seconds: integers(DATA, true), nanos: integers(SECONDARY, false), zone }
            }
            (STRING | BINARY | VARCHAR, _, None) => {
                Values::Bytes { lengths: integers(LENGTH, false), data: stream(DATA) }
            }
            (STRING | BINARY | VARCHAR, _, Some(count)) => {
                let mut lengths = integers(LENGTH, false);
                let mut data = stream(DICTIONARY_DATA);
                let mut entries = Vec::new();
                ensure!(count <= data.0.len() + 1, Corrupt, "a dictionary has more entries than bytes");
                limits::ENTRY_VALUES.check(count)?;
                for _ in 0..count {
                    entries.push(data.take(lengths.next_size()?)?);
                }
                Values::Indexed { indices: integers(DATA, false), entries }
            }
            (LIST, [items], _) => {
                Values::List { lengths: integers(LENGTH, false), items: self.column(*items, depth + 1)?.into() }
            }
            (STRUCT, children, _) => {
                let mut fields = Vec::new();
                for (name, child) in stored.names.iter().zip(children) {
                    fields.push((str::from_utf8(name).unwrap_or_default(), self.column(*child, depth + 1)?));
                }
                Values::Struct(fields)
            }
            _ => Values::Other,
        };
        Ok(Column {
            present: self.streams.contains_key(&(number, PRESENT)).then(|| runs(PRESENT, Coding::Bits)),
            values,
        })
    }
}

impl<'a> Column<'a> {
    fn next(&mut self, work: &mut Work) -> Result<Value<'a>> {
        work.values += 1;
        work.bytes += 1;
        limits::ENTRY_VALUES.check(work.values)?;
        limits::EXPANDED_BYTES.check(work.bytes)?;
        if let Some(present) = &mut self.present
            && present.next()? == 0
        {
            return Ok(Value::Null);
        }
        Ok(match &mut self.values {
            Values::Integers(runs) => Value::Integer(runs.next()?),
            Values::Times { seconds, nanos, zone } => {
                let millis = local_millis(seconds.next()?, nanos.next()?, zone);
                Value::Integer(millis.ok_or_else(|| error!(Corrupt, "a time is out of range"))?)
            }
            Values::Bytes { lengths, data } => Value::Bytes(data.take(lengths.next_size()?)?),
            Values::Indexed { indices, entries } => {
                let entry = entries
                    .get(indices.next_size()?)
                    .ok_or_else(|| error!(Corrupt, "it points past the end of its dictionary"))?;
                work.bytes += entry.len();
                Value::Bytes(entry)
            }
            Values::List { lengths, items } => {
                let mut values = Vec::new();
                for _ in 0..lengths.next_size()? {
                    values.push(items.next(work)?);
                }
                Value::Array(values)
            }
            Values::Struct(fields) => {
                let mut values = Vec::with_capacity(fields.len());
                for (name, column) in fields {
                    values.push((*name, column.next(work)?));
                }
                Value::Record(values)
            }
            Values::Other => Value::Other,
        })
    }
}

/// What the writer's clock showed, as Avro holds it.
fn local_millis(seconds: i64, stored_nanos: i64, zone: &Zone) -> Option<i64> {
    let instant = seconds
        .checked_add(EPOCH_SECONDS - zone.sql_offset_at(EPOCH_SECONDS))
        .filter(|instant| instant.checked_mul(2000).is_some())?;
    Some((instant + zone.sql_offset_at(instant)) * 1000 + nanos_of(stored_nanos)? / 1_000_000)
}

impl Runs<'_> {
    fn next(&mut self) -> Result<i64> {
        if self.pending.is_empty() {
            self.coding.decode_run(&mut self.rest, &mut self.pending)?;
            self.pending.reverse();
        }
        self.pending.pop().ok_or_else(cut_short)
    }

    fn next_size(&mut self) -> Result<usize> {
        to_size(self.next()?)
    }
}
