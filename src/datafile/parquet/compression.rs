//! Page compression. One zstd context serves all the columns, since each costs as much as a page.

use bytes::Bytes;

use super::gzip::{gunzip, gzip};
use crate::datafile::ReadContext;
use crate::error::{Result, ensure, error};
use crate::spec::codec::{snappy, undecodable, unencodable, unsnappy};
use crate::spec::cursor::Cursor;
use crate::table::options::Compression;

/// Hadoop's decompressor takes no block above its 256 KiB buffer.
const HADOOP_BLOCK_BYTES: usize = 250_000;

/// With its code in a footer.
#[derive(Clone, Copy)]
pub(super) enum Codec {
    None = 0,
    Snappy = 1,
    Gzip = 2,
    Lz4 = 5,
    Zstd = 6,
    Lz4Raw = 7,
}

impl Codec {
    pub(super) fn of(code: i64) -> Result<Self> {
        let known = [Self::None, Self::Snappy, Self::Gzip, Self::Lz4, Self::Zstd, Self::Lz4Raw];
        known.into_iter().find(|codec| *codec as i64 == code).ok_or_else(|| match code {
            3 => error!(Unsupported, "the Parquet codec LZO is not supported"),
            4 => error!(Unsupported, "the Parquet codec BROTLI is not supported"),
            _ => error!(Corrupt, "{code} is not a Parquet codec"),
        })
    }
}

pub(super) fn decompress(context: &ReadContext, codec: Codec, stored: Bytes, size: usize) -> Result<Bytes> {
    let plain: Bytes = match codec {
        _ if size == 0 => Bytes::new(),
        Codec::Zstd => context.unzstd(&stored, size)?.into(),
        Codec::Snappy => unsnappy(&stored, size)?.into(),
        Codec::Gzip => gunzip(&stored, size)?.into(),
        // Old C++ writers put raw blocks under this name.
        Codec::Lz4 => hadoop_lz4(&stored, size).or_else(|_| raw_lz4(&stored, size))?.into(),
        Codec::Lz4Raw => raw_lz4(&stored, size)?.into(),
        Codec::None => stored,
    };
    ensure!(plain.len() == size, Corrupt, "a page has {} bytes where its header says {size}", plain.len());
    Ok(plain)
}

fn raw_lz4(stored: &[u8], size: usize) -> Result<Vec<u8>> {
    lz4_flex::block::decompress(stored, size).map_err(|cause| undecodable("lz4", cause))
}

/// Each block is its plain size, then chunks with their stored sizes until it is full.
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

    pub(super) fn codec(&self) -> Codec {
        match self.compression {
            Compression::None => Codec::None,
            Compression::Snappy => Codec::Snappy,
            Compression::Gzip => Codec::Gzip,
            Compression::Lz4 => Codec::Lz4,
            Compression::Lz4Raw => Codec::Lz4Raw,
            Compression::Zstd(_) => Codec::Zstd,
        }
    }

    pub(super) fn compress(&mut self, plain: &[u8]) -> Result<Vec<u8>> {
        if i32::try_from(plain.len()).is_err() {
            return Err(error!(MemoryLimit, "a page of more than 2 GiB cannot be written"));
        }
        match self.compression {
            Compression::None => Ok(plain.to_vec()),
            Compression::Snappy => snappy(plain),
            Compression::Gzip => gzip(plain),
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
