//! Page compression. One zstd context serves all the columns, since each costs as much as a page.

use std::io::Write;

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;
use parquet::basic::CompressionCodec as Codec;

use crate::datafile::ReadContext;
use crate::error::{Error, Result, ensure, error};
use crate::spec::codec::{read_limited, snappy, undecodable, unencodable, unsnappy};
use crate::spec::cursor::Cursor;
use crate::table::config::files::Compression;

/// Hadoop's decompressor takes no block above its 256 KiB buffer.
const HADOOP_BLOCK_BYTES: usize = 250_000;

pub(super) fn ensure_supported(codec: Codec) -> Result<()> {
    if matches!(codec, Codec::LZO | Codec::BROTLI) { Err(unsupported(codec)) } else { Ok(()) }
}

fn unsupported(codec: Codec) -> Error {
    error!(Unsupported, "the Parquet codec {codec:?} is not supported")
}

pub(super) fn decompress(context: &ReadContext, codec: Codec, stored: Bytes, size: usize) -> Result<Bytes> {
    let plain: Bytes = match codec {
        _ if size == 0 => Bytes::new(),
        Codec::ZSTD => context.unzstd(&stored, size)?.into(),
        Codec::SNAPPY => unsnappy(&stored, size)?.into(),
        Codec::GZIP => read_limited("gzip", &mut MultiGzDecoder::new(&*stored), size)?.into(),
        // Old C++ writers put raw blocks under this name.
        Codec::LZ4 => hadoop_lz4(&stored, size).or_else(|_| raw_lz4(&stored, size))?.into(),
        Codec::LZ4_RAW => raw_lz4(&stored, size)?.into(),
        // A slice would keep its whole window in memory.
        Codec::UNCOMPRESSED => Bytes::copy_from_slice(&stored),
        Codec::LZO | Codec::BROTLI => return Err(unsupported(codec)),
    };
    ensure!(plain.len() == size, Corrupt, "a page has {} bytes where its header says {size}", plain.len());
    Ok(plain)
}

fn raw_lz4(stored: &[u8], size: usize) -> Result<Vec<u8>> {
    lz4_flex::block::decompress(stored, size).map_err(|cause| undecodable("lz4", cause))
}

/// Each block is its plain size, then chunks with their stored sizes until it is full.
fn hadoop_lz4(stored: &[u8], size: usize) -> Result<Vec<u8>> {
    let mut cursor = Cursor(stored);
    let mut plain = vec![0; size];
    let mut filled = 0;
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

/// How a footer names a compression.
pub(super) fn codec_of(compression: Compression) -> Codec {
    match compression {
        Compression::None => Codec::UNCOMPRESSED,
        Compression::Snappy => Codec::SNAPPY,
        Compression::Gzip => Codec::GZIP,
        Compression::Lz4 => Codec::LZ4,
        Compression::Lz4Raw => Codec::LZ4_RAW,
        Compression::Zstd(_) => Codec::ZSTD,
    }
}

#[derive(Default)]
pub(super) struct Compressor {
    /// It keeps the level of its first page. A table has one level for all its columns.
    zstd: Option<zstd::bulk::Compressor<'static>>,
}

impl Compressor {
    pub(super) fn compress(&mut self, compression: Compression, plain: &[u8]) -> Result<Vec<u8>> {
        if i32::try_from(plain.len()).is_err() {
            return Err(error!(MemoryLimit, "a page of more than 2 GiB cannot be written"));
        }
        match compression {
            Compression::None => Ok(plain.to_vec()),
            Compression::Snappy => snappy(plain),
            Compression::Gzip => {
                let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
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
