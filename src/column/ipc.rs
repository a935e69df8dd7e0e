//! Writes the batches that `export` gives as the messages of an Arrow IPC stream.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType as ArrowType, Field};

use crate::error::{Result, error};
use crate::spec::flatbuffer::Item::{self, Absent, Number, Pairs, Table, Tables, Text};

pub(crate) const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];

const VERSION_5: i64 = 4;
const SCHEMA: i64 = 1;
const BATCH: i64 = 3;

pub(crate) fn schema_message(batch: &RecordBatch) -> Result<Vec<u8>> {
    let fields = batch.schema_ref().fields().iter().map(|own| field(own)).collect::<Result<_>>()?;
    Ok(message(SCHEMA, vec![Absent, Tables(fields)], &[]))
}

pub(crate) fn batch_message(batch: &RecordBatch) -> Vec<u8> {
    let mut body = Body::default();
    batch.columns().iter().for_each(|column| body.add(column));
    message(BATCH, vec![Number(batch.num_rows() as i64), Pairs(body.nodes), Pairs(body.buffers)], &body.bytes)
}

fn message(kind: i64, content: Vec<Item>, body: &[u8]) -> Vec<u8> {
    let header = Table(vec![Number(VERSION_5), Number(kind), Table(content), Number(body.len() as i64)]).into_buffer();
    [&[0xff; 4][..], &(header.len() as u32).to_le_bytes(), &header, body].concat()
}

fn field(own: &Field) -> Result<Item<'_>> {
    use ArrowType::*;
    let bits = Number(8 * own.data_type().primitive_width().unwrap_or(0) as i64);
    let (code, details, children) = match own.data_type() {
        Int8 | Int16 | Int32 | Int64 => (2, vec![bits, Number(1)], &[][..]),
        Float32 => (3, vec![Number(1)], &[][..]),
        Float64 => (3, vec![Number(2)], &[][..]),
        Binary => (4, vec![], &[][..]),
        Utf8 => (5, vec![], &[][..]),
        Boolean => (6, vec![], &[][..]),
        Decimal128(precision, scale) => (7, vec![Number((*precision).into()), Number((*scale).into()), bits], &[][..]),
        Date32 => (8, vec![Number(0)], &[][..]),
        Time32(unit) => (9, vec![Number(*unit as i64), bits], &[][..]),
        Timestamp(unit, zone) => (10, vec![Number(*unit as i64), zone.as_deref().map_or(Absent, Text)], &[][..]),
        List(element) => (12, vec![], std::slice::from_ref(element)),
        Struct(parts) => (13, vec![], &parts[..]),
        Map(entries, _) => (17, vec![], std::slice::from_ref(entries)),
        other => return Err(error!(Internal, "cannot write {other} as Arrow IPC")),
    };
    let children = Tables(children.iter().map(|child| field(child)).collect::<Result<_>>()?);
    Ok(Table(vec![Text(own.name()), Number(own.is_nullable().into()), Number(code), Table(details), Absent, children]))
}

#[derive(Default)]
struct Body {
    /// For each array, its length and its nulls.
    nodes: Vec<[u64; 2]>,
    /// Where each begins, and its length.
    buffers: Vec<[u64; 2]>,
    bytes: Vec<u8>,
}

impl Body {
    fn add(&mut self, array: &dyn Array) {
        self.nodes.push([array.len() as u64, array.null_count() as u64]);
        self.push(array.nulls().map(|nulls| nulls.inner().sliced()).as_deref().unwrap_or_default());
        match array.data_type() {
            ArrowType::Boolean => self.push(&array.as_boolean().values().sliced()),
            ArrowType::Struct(_) => array.as_struct().columns().iter().for_each(|part| self.add(part)),
            ArrowType::List(_) => {
                let items = self.push_offsets(array.as_list::<i32>().value_offsets());
                self.add(&array.as_list::<i32>().values().slice(items.start, items.len()));
            }
            ArrowType::Map(..) => {
                let entries = self.push_offsets(array.as_map().value_offsets());
                self.add(&array.as_map().entries().slice(entries.start, entries.len()));
            }
            _ => match array.to_data().buffers() {
                [offsets, values] => {
                    let bytes = self.push_offsets(offsets.typed_data());
                    self.push(&values[bytes]);
                }
                values => values.iter().for_each(|values| self.push(values)),
            },
        }
    }

    /// Counts them from zero, since the array may be a slice. Gives what they span.
    fn push_offsets(&mut self, offsets: &[i32]) -> Range<usize> {
        let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
        self.push(offsets.iter().map(|offset| (offset - first).to_le_bytes()).collect::<Vec<_>>().as_flattened());
        first as usize..last as usize
    }

    fn push(&mut self, buffer: &[u8]) {
        self.buffers.push([self.bytes.len() as u64, buffer.len() as u64]);
        self.bytes.extend_from_slice(buffer);
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
    }
}
