//! The header, blocks and codecs of a container file.

use super::decode::{Shape, Value, blocks, sized_bytes};
use super::{Encoder, Record};
use crate::error::{Result, ensure, error};
use crate::format::codec::{crc32, deflate, read_limited, snappy, undecodable, unencodable, unsnappy};
use crate::format::cursor::{Cursor, cut_short, to_size};

const MAGIC: &[u8] = b"Obj\x01";
const BLOCK_BYTES: usize = 64_000;
/// Writers cut blocks near `BLOCK_BYTES`, so only damage comes near this.
const MOST_BLOCK_BYTES: usize = 256 << 20;

/// The codecs that lithify writes. It also reads bzip2 and xz.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Codec {
    Null,
    Deflate,
    Snappy,
    Zstandard,
}

/// Reads every record, after checking that its `_VERSION` is the given one.
pub(crate) fn read_records<T>(file: &[u8], version: i32, read: fn(&mut Record) -> Result<T>) -> Result<Vec<T>> {
    let mut cursor = Cursor(file.strip_prefix(MAGIC).ok_or_else(|| error!(Corrupt, "not an Avro file"))?);
    let (mut schema, mut codec) = (&[][..], &b"null"[..]);
    blocks(&mut cursor, &mut |cursor| {
        match (sized_bytes(cursor)?, sized_bytes(cursor)?) {
            (b"avro.schema", value) => schema = value,
            (b"avro.codec", value) => codec = value,
            _ => {}
        }
        Ok(())
    })?;
    let shape = Shape::parse(schema)?;
    let marker = cursor.take(16)?;
    let mut records = Vec::new();
    while !cursor.0.is_empty() {
        let count = to_size(cursor.zigzag()?)?;
        let block = decompress(codec, sized_bytes(&mut cursor)?)?;
        ensure!(cursor.take(16)? == marker, Corrupt, "an Avro block does not end in the file's marker");
        let mut rest = Cursor(&block);
        for _ in 0..count {
            records.push(Record::read(Value::decode(&shape, &mut rest)?, |record| {
                let found: i32 = record.take("_VERSION")?;
                ensure!(found == version, Unsupported, "manifest format version {found} is not supported");
                read(record)
            })?);
        }
        ensure!(rest.0.is_empty(), Corrupt, "an Avro block holds more than its records");
    }
    Ok(records)
}

pub(crate) fn write_records<T>(
    schema: &str,
    codec: Codec,
    marker: [u8; 16],
    records: &[T],
    write: impl Fn(&mut Encoder, &T),
) -> Result<Vec<u8>> {
    let name = match codec {
        Codec::Null => "null",
        Codec::Deflate => "deflate",
        Codec::Snappy => "snappy",
        Codec::Zstandard => "zstandard",
    };
    let mut file = Encoder(MAGIC.to_vec());
    file.array(&[("avro.schema", schema), ("avro.codec", name)], |out, (key, value)| out.text(key).text(value));
    file.0.extend(marker);
    let (mut block, mut count) = (Encoder(Vec::new()), 0);
    for (index, record) in records.iter().enumerate() {
        write(&mut block, record);
        count += 1;
        if block.0.len() >= BLOCK_BYTES || index + 1 == records.len() {
            file.long(std::mem::take(&mut count)).bytes(&compress(codec, std::mem::take(&mut block.0))?);
            file.0.extend(marker);
        }
    }
    Ok(file.0)
}

fn compress(codec: Codec, block: Vec<u8>) -> Result<Vec<u8>> {
    match codec {
        Codec::Null => Ok(block),
        Codec::Deflate => deflate(&block),
        Codec::Snappy => Ok([&snappy(&block)?[..], &crc32(&block).to_be_bytes()].concat()),
        Codec::Zstandard => zstd::bulk::compress(&block, 3).map_err(unencodable),
    }
}

fn decompress(codec: &[u8], block: &[u8]) -> Result<Vec<u8>> {
    match &*String::from_utf8_lossy(codec) {
        "null" => Ok(block.to_vec()),
        "deflate" => read_limited("deflate", &mut flate2::bufread::DeflateDecoder::new(block), MOST_BLOCK_BYTES),
        #[cfg(feature = "data")]
        "bzip2" => read_limited("bzip2", &mut bzip2::bufread::BzDecoder::new(block), MOST_BLOCK_BYTES),
        #[cfg(feature = "data")]
        "xz" => read_limited("xz", &mut lzma_rust2::XzReader::new(block, true), MOST_BLOCK_BYTES),
        #[cfg(not(feature = "data"))]
        rare @ ("bzip2" | "xz") => {
            Err(error!(Unsupported, "lithify/plan does not read {rare} manifests; the full build of lithify does"))
        }
        "zstandard" => {
            let mut decoder = zstd::Decoder::with_buffer(block).map_err(|cause| undecodable("zstd", cause))?;
            read_limited("zstd", &mut decoder, MOST_BLOCK_BYTES)
        }
        "snappy" => {
            let (compressed, checksum) = block.split_last_chunk().ok_or_else(cut_short)?;
            let plain = unsnappy(compressed, MOST_BLOCK_BYTES)?;
            ensure!(crc32(&plain).to_be_bytes() == *checksum, Corrupt, "an Avro block fails its checksum");
            Ok(plain)
        }
        other => Err(error!(Unsupported, "the Avro codec {other:?} is not supported")),
    }
}
