//! The header, blocks and codecs of a container file.

use std::cell::RefCell;

use super::Encoder;
use super::decode::{Shape, Value, blocks, sized_bytes};
use crate::error::{Result, ensure, error};
use crate::spec::codec::{crc32, deflate, read_limited, snappy, unencodable, unsnappy, unzstd};
use crate::spec::cursor::{Cursor, cut_short, to_size};
use crate::spec::limits;

const MAGIC: &[u8] = b"Obj\x01";
const FULL_BLOCK_BYTES: usize = 64_000;
/// The header key under which lithify states a file's number of records. Other readers ignore it.
const COUNT_KEY: &str = "lithify.records";

/// Enough for the manifests, their lists and the index manifests of two writers.
const MOST_KNOWN_SCHEMAS: usize = 6;
const MOST_KNOWN_SCHEMA_BYTES: usize = 16 << 10;

thread_local! {
    /// The schemas that were last parsed, newest first.
    static KNOWN_SCHEMAS: RefCell<Vec<(Vec<u8>, Shape)>> = const { RefCell::new(Vec::new()) };
}

/// The codecs that lithify writes. It also reads bzip2 and xz.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    Null,
    Deflate,
    Snappy,
    Zstandard,
}

/// A file whose header has been read.
pub(crate) struct Container<'a> {
    pub(crate) schema: &'a [u8],
    codec: &'a [u8],
    stated_count: Option<&'a [u8]>,
    rest: Cursor<'a>,
}

/// `own_field` is a field that only this kind of file has. It is looked for in the schema, so that an empty file of
/// another kind is refused too.
pub(crate) fn for_each_value(file: &[u8], own_field: &str, take: &mut dyn FnMut(Value) -> Result<()>) -> Result<()> {
    let container = Container::open(file)?;
    let shape = shape_of(container.schema)?;
    // paimon-rust wraps the record in a union with null.
    let choices = if let Shape::Union(choices) = &shape { &choices[..] } else { std::slice::from_ref(&shape) };
    let has_field = |fields: &[(String, Shape)]| fields.iter().any(|(name, _)| name == own_field);
    let is_of_kind = choices.iter().any(|choice| matches!(choice, Shape::Record(fields) if has_field(fields)));
    ensure!(is_of_kind, Corrupt, "it is another kind of Avro file: its records lack {own_field}");
    container.for_each_record(&mut |block| {
        let mut rest = *block;
        take(Value::decode(&shape, &mut rest, &mut 0)?)?;
        block.take(block.0.len() - rest.0.len()).map(drop)
    })
}

/// Manifests repeat a few schemas, and parsing one costs more than reading a small manifest's entries.
fn shape_of(schema: &[u8]) -> Result<Shape> {
    KNOWN_SCHEMAS.with_borrow_mut(|known| {
        if let Some((_, shape)) = known.iter().find(|(text, _)| text == schema) {
            return Ok(shape.clone());
        }
        let shape = Shape::parse(schema)?;
        if schema.len() <= MOST_KNOWN_SCHEMA_BYTES {
            known.insert(0, (schema.into(), shape.clone()));
            known.truncate(MOST_KNOWN_SCHEMAS);
        }
        Ok(shape)
    })
}

impl<'a> Container<'a> {
    pub(crate) fn open(file: &'a [u8]) -> Result<Self> {
        let mut rest = Cursor(file.strip_prefix(MAGIC).ok_or_else(|| error!(Corrupt, "not an Avro file"))?);
        let mut schema = &[][..];
        let mut codec = &b"null"[..];
        let mut stated_count = None;
        blocks(&mut rest, &mut |cursor| {
            match (sized_bytes(cursor)?, sized_bytes(cursor)?) {
                (b"avro.schema", value) => schema = value,
                (b"avro.codec", value) => codec = value,
                (key, value) if key == COUNT_KEY.as_bytes() => stated_count = Some(value),
                _ => {}
            }
            Ok(())
        })?;
        Ok(Self { schema, codec, stated_count, rest })
    }

    /// `read` must take one record's bytes.
    pub(crate) fn for_each_record(&self, read: &mut dyn FnMut(&mut Cursor) -> Result<()>) -> Result<()> {
        let stored_blocks = stored_blocks(self.rest)?;
        let total = stored_blocks.iter().map(|(count, _)| count).sum::<usize>().to_string();
        let is_complete = self.stated_count.is_none_or(|stated| stated == total.as_bytes());
        ensure!(is_complete, Corrupt, "it is cut short: it has {total} records, not as many as its header says");
        let mut expanded_bytes = 0;
        for (count, stored) in stored_blocks {
            let block = decompress(self.codec, stored)?;
            expanded_bytes += block.len();
            limits::EXPANDED_BYTES.check(expanded_bytes)?;
            let mut rest = Cursor(&block);
            (0..count).try_for_each(|_| read(&mut rest))?;
            ensure!(rest.0.is_empty(), Corrupt, "an Avro block holds more than its records");
        }
        Ok(())
    }
}

/// Each block's number of records and its bytes. The counts are summed before any block is decoded, so a file with too
/// many records is refused cheaply.
fn stored_blocks(mut cursor: Cursor<'_>) -> Result<Vec<(usize, &[u8])>> {
    let marker = cursor.take(16)?;
    let mut blocks = Vec::new();
    let mut records = 0usize;
    while !cursor.0.is_empty() {
        let count = to_size(cursor.zigzag()?)?;
        let stored = sized_bytes(&mut cursor)?;
        ensure!(cursor.take(16)? == marker, Corrupt, "an Avro block does not end in the file's marker");
        records = records.saturating_add(count.max(1));
        limits::MANIFEST_ENTRIES.check(records)?;
        blocks.push((count, stored));
    }
    Ok(blocks)
}

/// A file that is too large to be read back is refused.
pub(crate) fn write_records<T>(
    schema: &str,
    codec: Codec,
    marker: [u8; 16],
    records: &[T],
    write: impl Fn(&mut Encoder, &T),
) -> Result<Vec<u8>> {
    write_file(&[("avro.schema", schema)], codec, marker, records.len(), &|out, index| write(out, &records[index]))
}

/// Also states the number of records in the header. A file whose size no other file records needs that: if it were cut
/// off at the end of a block, it would otherwise look complete.
pub(crate) fn write_counted_records<T>(
    schema: &str,
    codec: Codec,
    marker: [u8; 16],
    records: &[T],
    write: impl Fn(&mut Encoder, &T),
) -> Result<Vec<u8>> {
    let header = [("avro.schema", schema), (COUNT_KEY, &records.len().to_string())];
    write_file(&header, codec, marker, records.len(), &|out, index| write(out, &records[index]))
}

/// `header` must hold `avro.schema`. `write` gets the number of each record.
pub(crate) fn write_file(
    header: &[(&str, &str)],
    codec: Codec,
    marker: [u8; 16],
    records: usize,
    write: &dyn Fn(&mut Encoder, usize),
) -> Result<Vec<u8>> {
    let name = match codec {
        Codec::Null => "null",
        Codec::Deflate => "deflate",
        Codec::Snappy => "snappy",
        Codec::Zstandard => "zstandard",
    };
    let mut file = Encoder(MAGIC.to_vec());
    file.array(&[header, &[("avro.codec", name)]].concat(), |out, (key, value)| out.text(key).text(value));
    file.0.extend(marker);
    limits::MANIFEST_ENTRIES.check(records)?;
    let mut block = Encoder(Vec::new());
    let mut count = 0;
    let mut expanded_bytes = 0;
    for index in 0..records {
        write(&mut block, index);
        count += 1;
        if block.0.len() >= FULL_BLOCK_BYTES || index + 1 == records {
            expanded_bytes += block.0.len();
            limits::BLOCK_BYTES.check(block.0.len())?;
            limits::EXPANDED_BYTES.check(expanded_bytes)?;
            file.long(std::mem::take(&mut count)).bytes(&compress(codec, std::mem::take(&mut block.0))?);
            file.0.extend(marker);
        }
    }
    limits::MANIFEST_BYTES.check(file.0.len()).map(|()| file.0)
}

fn compress(codec: Codec, block: Vec<u8>) -> Result<Vec<u8>> {
    match codec {
        Codec::Null => Ok(block),
        Codec::Deflate => deflate(&block),
        Codec::Snappy => Ok([&snappy(&block)?[..], &crc32(&block).to_be_bytes()].concat()),
        Codec::Zstandard => zstd::bulk::compress(&block, 1).map_err(unencodable),
    }
}

fn decompress(codec: &[u8], block: &[u8]) -> Result<Vec<u8>> {
    let most = limits::BLOCK_BYTES.most;
    match &*String::from_utf8_lossy(codec) {
        "null" => limits::BLOCK_BYTES.check(block.len()).map(|()| block.to_vec()),
        "deflate" => read_limited("deflate", &mut flate2::bufread::DeflateDecoder::new(block), most),
        #[cfg(feature = "data")]
        "bzip2" => read_limited("bzip2", &mut bzip2::bufread::BzDecoder::new(block), most),
        #[cfg(feature = "data")]
        "xz" => read_limited("xz", &mut lzma_rust2::XzReader::new_mem_limit(block, true, limits::XZ_MEMORY_KIB), most),
        #[cfg(not(feature = "data"))]
        rare @ ("bzip2" | "xz") => {
            Err(error!(Unsupported, "lithify/plan does not read {rare} manifests; the full build of lithify does"))
        }
        "zstandard" => unzstd(block, most),
        "snappy" => {
            let (compressed, checksum) = block.split_last_chunk().ok_or_else(cut_short)?;
            let plain = unsnappy(compressed, most)?;
            ensure!(crc32(&plain).to_be_bytes() == *checksum, Corrupt, "an Avro block fails its checksum");
            Ok(plain)
        }
        other => Err(error!(Unsupported, "the Avro codec {other:?} is not supported")),
    }
}

#[test]
fn a_counted_file_that_is_cut_at_the_end_of_a_block_is_damaged() {
    let schema = r#"{"type":"record","name":"record","fields":[{"name":"_VERSION","type":"int"}]}"#;
    let file = write_counted_records(schema, Codec::Null, [7; 16], &[1; 3], |out, version| {
        out.long(*version);
    })
    .unwrap();
    let count = |file: &[u8]| {
        let mut records = 0;
        for_each_value(file, "_VERSION", &mut |_| {
            records += 1;
            Ok(())
        })
        .map(|()| records)
    };
    assert_eq!(count(&file).unwrap(), 3);
    let header_end = file.windows(16).position(|bytes| bytes == [7; 16]).unwrap() + 16;
    assert_eq!(count(&file[..header_end]).unwrap_err().kind(), crate::ErrorKind::Corrupt);
}
