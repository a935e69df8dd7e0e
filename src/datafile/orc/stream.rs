//! The plain bytes of one stream, which is stored as a series of compressed chunks.

use std::ops::Range;
use std::rc::Rc;

use super::lzo;
use crate::datafile::window::{Source, Window};
use crate::datafile::{ReadContext, Reservation};
use crate::error::{Result, ensure, error};
use crate::spec::codec::{read_limited, undecodable, unsnappy};
use crate::spec::cursor::{Cursor, cut_short};

/// A chunk's header has 23 bits for its length.
const MAX_CHUNK_BYTES: u64 = 1 << 23;
const UNCOMPRESSED_STEP_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy)]
pub(super) struct Compression {
    codec: Option<Codec>,
    chunk_bytes: usize,
}

#[derive(Clone, Copy)]
enum Codec {
    Zlib,
    Snappy,
    Lzo,
    Lz4,
    Zstd,
}

impl Compression {
    pub(super) fn new(kind: u64, chunk_bytes: u64) -> Result<Self> {
        let codec = match kind {
            0 => None,
            1..=5 => Some([Codec::Zlib, Codec::Snappy, Codec::Lzo, Codec::Lz4, Codec::Zstd][kind as usize - 1]),
            6 => return Err(error!(Unsupported, "the ORC codec brotli is not supported")),
            _ => return Err(error!(Unsupported, "ORC codec {kind} is not supported")),
        };
        let chunk_bytes = if chunk_bytes == 0 { 256 << 10 } else { chunk_bytes.min(MAX_CHUNK_BYTES) as usize };
        Ok(Self { codec, chunk_bytes })
    }
}

pub(super) struct Stream {
    context: ReadContext,
    window: Window,
    compression: Compression,
    plain: Vec<u8>,
    position: usize,
    memory: Reservation,
}

impl Stream {
    pub(super) fn new(
        source: &Rc<Source>,
        compression: Compression,
        range: Range<u64>,
        window_bytes: usize,
    ) -> Result<Self> {
        let context = source.context.clone();
        let window = Window::new(source, range, window_bytes)?;
        let memory = context.memory.reservation();
        Ok(Self { context, window, compression, plain: Vec::new(), position: 0, memory })
    }

    pub(super) async fn read_all(source: &Rc<Source>, compression: Compression, range: Range<u64>) -> Result<Vec<u8>> {
        let mut stream = Self::new(source, compression, range, source.context.bytes_per_file)?;
        stream.fill(usize::MAX).await?;
        Ok(stream.plain)
    }

    /// Calls `read` with at least `length` bytes, or with all that the stream still has.
    pub(super) async fn read<T>(&mut self, length: usize, read: impl FnOnce(&mut Cursor) -> Result<T>) -> Result<T> {
        if self.plain.len() - self.position < length {
            self.fill(length).await?;
        }
        let mut cursor = Cursor(&self.plain[self.position..]);
        let value = read(&mut cursor)?;
        self.position = self.plain.len() - cursor.0.len();
        Ok(value)
    }

    /// Reserves memory as the bytes arrive, so that a damaged length is reported as damage.
    pub(super) async fn take(&mut self, length: usize, memory: &mut Reservation) -> Result<Vec<u8>> {
        let mut out = Vec::with_capacity(length.min(self.context.bytes_per_file));
        while out.len() < length {
            self.fill(1).await?;
            let rest = &self.plain[self.position..];
            let part = rest.len().min(length - out.len());
            if part == 0 {
                return Err(cut_short());
            }
            memory.grow(part)?;
            out.extend_from_slice(&rest[..part]);
            self.position += part;
        }
        out.shrink_to_fit();
        Ok(out)
    }

    async fn fill(&mut self, length: usize) -> Result<()> {
        while self.plain.len() - self.position < length && self.window.remaining() > 0 {
            self.plain = self.plain.split_off(std::mem::take(&mut self.position));
            let chunk = self.next_chunk().await?;
            self.memory.resize(self.plain.len() + chunk.len())?;
            self.plain.reserve_exact(chunk.len());
            self.plain.extend_from_slice(&chunk);
        }
        Ok(())
    }

    async fn next_chunk(&mut self) -> Result<bytes::Bytes> {
        let Compression { codec: Some(codec), chunk_bytes: limit } = self.compression else {
            return self.window.take(self.window.remaining().min(UNCOMPRESSED_STEP_BYTES) as usize).await;
        };
        let header = self.window.take(3).await?.iter().rfold(0, |header, byte| header << 8 | usize::from(*byte));
        ensure!(header >> 1 <= limit, Corrupt, "a chunk is larger than its file allows");
        let stored = self.window.take(header >> 1).await?;
        let plain = match codec {
            _ if header & 1 == 1 => return Ok(stored),
            Codec::Zlib => read_limited("zlib", &mut flate2::bufread::DeflateDecoder::new(&*stored), limit)?,
            Codec::Snappy => unsnappy(&stored, limit)?,
            Codec::Lzo => lzo::decompress(&stored, limit)?,
            Codec::Lz4 => lz4_flex::block::decompress(&stored, limit).map_err(|cause| undecodable("lz4", cause))?,
            Codec::Zstd => self.context.unzstd(&stored, limit)?,
        };
        Ok(plain.into())
    }
}
