//! Writes a manifest in ORC: one stripe, with no dictionaries, statistics or row index.

use serde_json::Value as Json;

use super::protobuf::MessageWriter;
use super::structure::category::*;
use super::structure::stream::*;
use super::structure::{EPOCH_SECONDS, MAGIC};
use crate::error::{Result, error};
use crate::spec::avro::{self, Codec, blocks, sized_bytes};
use crate::spec::codec::{deflate, snappy, unencodable};
use crate::spec::cursor::{Cursor, put_varint, put_zigzag};

const CHUNK_BYTES: usize = 256 << 10;
const LONGEST_RUN: usize = 128;
/// From this version of Java's writer on, readers take timestamps by the zone that the stripe names.
const WRITER_VERSION: u64 = 6;
/// Avro has no type as narrow as these fields'.
const TINYINT_FIELDS: [&str; 2] = ["_KIND", "_FILE_SOURCE"];

/// The records of an Avro file that lithify has written, so that each kind of manifest is laid out in one place.
pub(crate) fn from_avro(avro: &[u8], codec: Codec) -> Result<Vec<u8>> {
    let container = avro::Container::open(avro)?;
    let schema = serde_json::from_slice(container.schema).map_err(unencodable)?;
    let mut root = Column::of("", &schema)?;
    let mut rows = 0;
    container.for_each_record(&mut |cursor| {
        rows += 1;
        root.append(cursor)
    })?;

    let mut file = File {
        bytes: MAGIC.to_vec(),
        codec,
        columns: 0,
        stripe: MessageWriter::default(),
        footer: MessageWriter::default(),
    };
    file.add(&root)?;
    file.finish(rows)
}

#[derive(Default)]
struct Column {
    category: u64,
    name: String,
    /// `None` if it cannot be null.
    present: Option<Vec<bool>>,
    /// Its integers, seconds or lengths.
    numbers: Vec<i64>,
    nanos: Vec<i64>,
    bytes: Vec<u8>,
    children: Vec<Column>,
}

impl Column {
    fn of(name: &str, schema: &Json) -> Result<Self> {
        if let Some([_, inner]) = schema.as_array().map(Vec::as_slice) {
            return Ok(Self { present: Some(Vec::new()), ..Self::of(name, inner)? });
        }
        let mut children = Vec::new();
        let category = match schema.as_str().or(schema["type"].as_str()) {
            Some("int") if TINYINT_FIELDS.contains(&name) => BYTE,
            Some("int") => INT,
            Some("long") if schema["logicalType"].is_string() => TIMESTAMP,
            Some("long") => LONG,
            Some("string") => STRING,
            Some("bytes") => BINARY,
            Some("array") => {
                children.push(Self::of("", &schema["items"])?);
                LIST
            }
            Some("record") => {
                for field in schema["fields"].as_array().into_iter().flatten() {
                    children.push(Self::of(field["name"].as_str().unwrap_or_default(), &field["type"])?);
                }
                STRUCT
            }
            _ => return Err(error!(Internal, "the manifest field {name:?} has no type in ORC")),
        };
        Ok(Self { category, name: name.into(), children, ..Self::default() })
    }

    /// Takes the next value of an Avro block.
    fn append(&mut self, avro: &mut Cursor) -> Result<()> {
        if let Some(present) = &mut self.present {
            let is_present = avro.zigzag()? != 0;
            present.push(is_present);
            if !is_present {
                return Ok(());
            }
        }
        let number = match self.category {
            STRUCT => return self.children.iter_mut().try_for_each(|child| child.append(avro)),
            STRING | BINARY => {
                let bytes = sized_bytes(avro)?;
                self.bytes.extend_from_slice(bytes);
                bytes.len() as i64
            }
            LIST => {
                let mut length = 0;
                blocks(avro, &mut |avro| self.children[0].append(avro).map(|()| length += 1))?;
                length
            }
            TIMESTAMP => {
                let millis = avro.zigzag()?;
                self.nanos.push((millis.rem_euclid(1000) * 1_000_000) << 3);
                millis.div_euclid(1000) - EPOCH_SECONDS
            }
            _ => avro.zigzag()?,
        };
        self.numbers.push(number);
        Ok(())
    }

    fn streams(&self) -> Vec<(u64, Vec<u8>)> {
        let (byte, unsigned): (Put, Put) =
            (|out, value| out.push(value as u8), |out, value| put_varint(out, value as u64));
        let mut streams = match self.category {
            STRUCT => Vec::new(),
            BYTE => vec![(DATA, runs(&self.numbers, byte))],
            STRING | BINARY => vec![(DATA, self.bytes.clone()), (LENGTH, runs(&self.numbers, unsigned))],
            LIST => vec![(LENGTH, runs(&self.numbers, unsigned))],
            TIMESTAMP => vec![(DATA, runs(&self.numbers, put_zigzag)), (SECONDARY, runs(&self.nanos, unsigned))],
            _ => vec![(DATA, runs(&self.numbers, put_zigzag))],
        };
        if let Some(present) = self.present.as_ref().filter(|present| present.contains(&false)) {
            let packed = |bits: &[bool]| bits.iter().zip((0..8).rev()).map(|(bit, at)| i64::from(*bit) << at).sum();
            streams.push((PRESENT, runs(&Vec::from_iter(present.chunks(8).map(packed)), byte)));
        }
        streams
    }

    /// With all the columns inside it.
    fn width(&self) -> u64 {
        1 + self.children.iter().map(Self::width).sum::<u64>()
    }
}

type Put = fn(&mut Vec<u8>, i64);

/// Runs of literal values, in the first version of the encoding. Repeats are left to the codec.
fn runs(values: &[i64], put: Put) -> Vec<u8> {
    let mut out = Vec::new();
    for run in values.chunks(LONGEST_RUN) {
        out.push((256 - run.len()) as u8);
        run.iter().for_each(|value| put(&mut out, *value));
    }
    out
}

struct File {
    bytes: Vec<u8>,
    codec: Codec,
    columns: u64,
    /// The two footers, which gain each column's streams and its type.
    stripe: MessageWriter,
    footer: MessageWriter,
}

impl File {
    fn add(&mut self, column: &Column) -> Result<()> {
        let number = self.columns;
        self.columns += 1;
        for (kind, plain) in column.streams() {
            let stream = MessageWriter::default().number(1, kind).number(2, number).number(3, self.store(&plain)?);
            self.stripe = std::mem::take(&mut self.stripe).bytes(1, &stream.0);
        }
        let direct = MessageWriter::default().number(1, 0);
        self.stripe = std::mem::take(&mut self.stripe).bytes(2, &direct.0);

        let mut stored = MessageWriter::default().number(1, column.category);
        let mut child_number = self.columns;
        for child in &column.children {
            stored = stored.number(2, child_number);
            if column.category == STRUCT {
                stored = stored.bytes(3, child.name.as_bytes());
            }
            child_number += child.width();
        }
        self.footer = std::mem::take(&mut self.footer).bytes(4, &stored.0);
        column.children.iter().try_for_each(|child| self.add(child))
    }

    fn finish(mut self, rows: u64) -> Result<Vec<u8>> {
        let start = MAGIC.len() as u64;
        let mut footer = std::mem::take(&mut self.footer);
        if rows > 0 {
            let data_bytes = self.bytes.len() as u64 - start;
            let own = std::mem::take(&mut self.stripe).bytes(3, b"UTC");
            let stripe = MessageWriter::default().number(1, start).number(2, 0).number(3, data_bytes);
            footer = footer.bytes(3, &stripe.number(4, self.store(&own.0)?).number(5, rows).0);
        }
        let footer = footer.number(1, start).number(2, self.bytes.len() as u64).number(6, rows).number(8, 0);
        let codec = match self.codec {
            Codec::Null => 0,
            Codec::Deflate => 1,
            Codec::Snappy => 2,
            Codec::Zstandard => 5,
        };
        let postscript =
            MessageWriter::default().number(1, self.store(&footer.0)?).number(2, codec).number(3, CHUNK_BYTES as u64);
        let postscript = postscript.bytes(4, &[0, 12]).number(5, 0).number(6, WRITER_VERSION).bytes(8000, MAGIC).0;
        Ok([&self.bytes[..], &postscript, &[postscript.len() as u8]].concat())
    }

    /// Gives the number of bytes that it took.
    fn store(&mut self, plain: &[u8]) -> Result<u64> {
        let start = self.bytes.len();
        for chunk in plain.chunks(CHUNK_BYTES) {
            let packed = match self.codec {
                Codec::Null => {
                    self.bytes.extend_from_slice(chunk);
                    continue;
                }
                Codec::Deflate => deflate(chunk)?,
                Codec::Snappy => snappy(chunk)?,
                Codec::Zstandard => zstd::bulk::compress(chunk, 1).map_err(unencodable)?,
            };
            let (stored, is_plain) = if packed.len() < chunk.len() { (&packed[..], 0) } else { (chunk, 1) };
            self.bytes.extend_from_slice(&(stored.len() << 1 | is_plain).to_le_bytes()[..3]);
            self.bytes.extend_from_slice(stored);
        }
        Ok((self.bytes.len() - start) as u64)
    }
}
