//! Page compression. One zstd context serves all the columns, since each costs as much as a page.

use std::io::Write;

use bytes::Bytes;
use parquet::basic::CompressionCodec;

use crate::datafile::ReadContext;
use crate::error::{Result, ensure, error};
use crate::format::codec::{read_limited, snappy, undecodable, unencodable, unsnappy};
use crate::format::cursor::Cursor;
use crate::table::options::Compression;

/// Hadoop's decompressor takes no block above its 256 KiB buffer.
const HADOOP_BLOCK_BYTES: usize = 250_000;

pub(super) fn ensure_supported(codec: CompressionCodec) -> Result<()> {
    let missing = matches!(codec, CompressionCodec::LZO | CompressionCodec::BROTLI);
    ensure!(!missing, Unsupported, "the Parquet codec {codec} is not supported");
    Ok(())
}

#[inline(never)]
pub(super) fn decompress(context: &ReadContext, codec: CompressionCodec, stored: Bytes, size: usize) -> Result<Bytes> {
    let plain: Bytes = match codec {
        _ if size == 0 => Bytes::new(),
        CompressionCodec::ZSTD => context.unzstd(&stored, size)?.into(),
        CompressionCodec::SNAPPY => unsnappy(&stored, size)?.into(),
        CompressionCodec::GZIP => {
            read_limited("gzip", &mut flate2::bufread::MultiGzDecoder::new(&*stored), size)?.into()
        }
        // Old C++ writers put raw blocks under this name.
        CompressionCodec::LZ4 => hadoop_lz4(&stored, size).or_else(|_| raw_lz4(&stored, size))?.into(),
        CompressionCodec::LZ4_RAW => raw_lz4(&stored, size)?.into(),
        _ => stored,
    };
    ensure!(plain.len() == size, Corrupt, "a page has {} bytes where its header says {size}", plain.len());
    Ok(plain)
}

fn raw_lz4(stored: &[u8], size: usize) -> Result<Vec<u8>> {
    lz4_flex::block::decompress(stored, size).map_err(|cause| undecodable("lz4", cause))
}

/// Each block is its plain size, then chunks with their stored sizes until it is full.
#[inline(never)]
fn hadoop_lz4(stored: &[u8], size: usize) -> Result<Vec<u8>> {
    let (mut cursor, mut plain, mut filled) = (Cursor(stored), vec![0; size], 0);
    while filled < size {
        let block_end = filled.saturating_add(u32::from_be_bytes(cursor.array()?) as usize);
        while filled < block_end {
            let length = u32::from_be_bytes(cursor.array()?) as usize;
            let chunk = lz4_flex::block::decompress_into(cursor.take(length)?, &mut plain[filled..]);
            filled += chunk.map_err(|cause| undecodable("lz4", cause))?;
        }
    }
    Ok(plain)
}

pub(super) struct Compressor {
    compression: Compression,
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

impl Compressor {
    pub(super) fn new(compression: Compression) -> Self {
        Self { compression, zstd: None }
    }

    pub(super) fn codec(&self) -> CompressionCodec {
        match self.compression {
            Compression::None => CompressionCodec::UNCOMPRESSED,
            Compression::Snappy => CompressionCodec::SNAPPY,
            Compression::Gzip => CompressionCodec::GZIP,
            Compression::Lz4 => CompressionCodec::LZ4,
            Compression::Lz4Raw => CompressionCodec::LZ4_RAW,
            Compression::Zstd(_) => CompressionCodec::ZSTD,
        }
    }

    pub(super) fn compress(&mut self, plain: &[u8]) -> Result<Vec<u8>> {
        if i32::try_from(plain.len()).is_err() {
            return Err(error!(MemoryLimit, "a page of more than 2 GiB cannot be written"));
        }
        match self.compression {
            Compression::None => Ok(plain.to_vec()),
            Compression::Snappy => snappy(plain),
            Compression::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(plain).and_then(|()| encoder.finish()).map_err(unencodable)
            }
            Compression::Lz4 => {
                let mut out = Vec::new();
                for block in plain.chunks(HADOOP_BLOCK_BYTES) {
                    let stored = lz4_flex::block::compress(block);
                    out.extend([block.len(), stored.len()].iter().flat_map(|size| (*size as u32).to_be_bytes()));
                    out.extend(stored);
                }
                Ok(out)
            }
            Compression::Lz4Raw => Ok(lz4_flex::block::compress(plain)),
            Compression::Zstd(level) => {
                let context = match &mut self.zstd {
                    Some(context) => context,
                    empty => empty.insert(zstd::bulk::Compressor::new(level).map_err(unencodable)?),
                };
                context.compress(plain).map_err(unencodable)
            }
        }
    }
}
