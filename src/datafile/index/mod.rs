//! Builds a data file's indexes, by which Java skips files and rows. Numbers in them are big-endian.

mod bitmap;
mod bloom;
mod lookup;

use arrow_array::ArrayRef;

use self::bitmap::Bitmaps;
use self::bloom::BloomFilter;
pub(crate) use self::lookup::may_hold;
use super::{MemoryBudget, Reservation};
use crate::column::{datum_at, nanos_per_unit};
use crate::error::{Result, ensure};
use crate::spec::datum::Datum;
use crate::spec::java_text::put_utf;
use crate::spec::types::{Field, Kind};
use crate::table::config::file_index::{FileIndex, IndexForm};

const MAGIC: u64 = 1_493_475_289_347_502;
const VERSION: usize = 1;

pub(super) struct IndexWriter<'a> {
    indexes: &'a [FileIndex],
    builders: Vec<Builder>,
    memory: Reservation,
}

enum Builder {
    BloomFilter(BloomFilter),
    Bitmaps(Bitmaps),
}

impl<'a> IndexWriter<'a> {
    pub(super) fn new(indexes: &'a [FileIndex], memory: &MemoryBudget) -> Result<Self> {
        let mut memory = memory.reservation();
        let builder = |index: &FileIndex| match index.form {
            IndexForm::BloomFilter { bits, hashes } => {
                memory.grow(bits as usize / 8).map(|()| Builder::BloomFilter(BloomFilter::new(bits, hashes)))
            }
            IndexForm::Bitmap { version, block_bytes } => Ok(Builder::Bitmaps(Bitmaps::new(version, block_bytes))),
        };
        Ok(Self { indexes, builders: indexes.iter().map(builder).collect::<Result<_>>()?, memory })
    }

    /// `columns` are those of the table's `fields`.
    pub(super) fn add(&mut self, fields: &[Field], columns: &[ArrayRef]) -> Result<()> {
        for (index, builder) in self.indexes.iter().zip(&mut self.builders) {
            let kind = fields[index.position].kind();
            let column = &columns[index.position];
            let values = (0..column.len()).map(|row| indexed_value(index, datum_at(kind, column, row)));
            match builder {
                Builder::BloomFilter(filter) => values.for_each(|value| filter.add(&value)),
                Builder::Bitmaps(bitmaps) => {
                    let grown = self.memory.grow(values.map(|value| bitmaps.add(value)).sum());
                    grown.map_err(|cause| cause.at(format_args!("the bitmap index of {:?}", index.name)))?;
                }
            }
        }
        Ok(())
    }

    /// `None` if the table has no indexes.
    pub(super) fn finish(self) -> Result<Option<Vec<u8>>> {
        let body = |(builder, index): (Builder, &FileIndex)| match builder {
            Builder::BloomFilter(filter) => filter.finish(),
            Builder::Bitmaps(bitmaps) => bitmaps.finish(&index.kind),
        };
        let bodies: Vec<Vec<u8>> = self.builders.into_iter().zip(self.indexes).map(body).collect();
        if bodies.is_empty() {
            return Ok(None);
        }
        // The head holds offsets that depend on its own length.
        let mut file = head(self.indexes, &bodies, head(self.indexes, &bodies, 0).len());
        bodies.into_iter().for_each(|body| file.extend(body));
        ensure!(i32::try_from(file.len()).is_ok(), MemoryLimit, "a file index of more than 2 GiB cannot be written");
        Ok(Some(file))
    }
}

fn indexed_value(index: &FileIndex, mut value: Datum) -> Datum {
    if let Some(key) = &index.map_key {
        let entry =
            value.items().iter().rfind(|entry| !entry.item(0).is_null() && entry.item(0).bytes() == key.as_bytes());
        value = entry.map_or(Datum::Null, |entry| entry.item(1).clone());
    }
    in_indexed_unit(&index.kind, value)
}

/// Timestamps are indexed as milliseconds or, above precision 3, as microseconds.
fn in_indexed_unit(kind: &Kind, value: Datum) -> Datum {
    match (value, kind) {
        (Datum::Timestamp(nanos), Kind::Timestamp { precision, .. }) => {
            Datum::Int(nanos.div_euclid(nanos_per_unit(6.min(*precision))) as i64)
        }
        (value, _) => value,
    }
}

/// A number or boolean as Java sees its bits, with one form of NaN.
fn java_bits(value: &Datum) -> i64 {
    match *value {
        Datum::Boolean(value) => value.into(),
        Datum::Int(value) => value,
        Datum::Float(value) => (if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() as i32 }).into(),
        Datum::Double(value) => (if value.is_nan() { 0x7ff8 << 48 } else { value.to_bits() }) as i64,
        _ => 0,
    }
}

fn head(indexes: &[FileIndex], bodies: &[Vec<u8>], length: usize) -> Vec<u8> {
    let columns = || indexes.chunk_by(|a, b| a.name == b.name);
    let mut out = MAGIC.to_be_bytes().to_vec();
    let mut start = length;
    let mut lengths = bodies.iter().map(Vec::len);
    put_sizes(&mut out, &[VERSION, length, columns().count()]);
    for column in columns() {
        put_utf(&mut out, &column[0].name);
        put_sizes(&mut out, &[column.len()]);
        for (index, length) in column.iter().zip(&mut lengths) {
            put_utf(&mut out, &index.type_name);
            put_sizes(&mut out, &[start, length]);
            start += length;
        }
    }
    // The length of a part that is reserved for later versions.
    put_sizes(&mut out, &[0]);
    out
}

fn put_sizes(out: &mut Vec<u8>, sizes: &[usize]) {
    out.extend(sizes.iter().flat_map(|size| (*size as u32).to_be_bytes()));
}
