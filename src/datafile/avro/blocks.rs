//! Walks the blocks of a container file without holding more than one.

use std::io::Read;
use std::rc::Rc;

use bytes::Bytes;

use crate::datafile::Reservation;
use crate::datafile::window::{Source, Window};
use crate::error::{Result, ensure, error};
use crate::spec::avro::Shape;
use crate::spec::codec::{undecodable, unsnappy};
use crate::spec::cursor::{Cursor, cut_short, to_size};
use crate::spec::limits::XZ_MEMORY_KIB;

/// Java ends a block with the record that takes it past 64,000 bytes, so most blocks need one step.
const STEP_BYTES: usize = 80 << 10;

pub(super) struct Blocks {
    window: Window,
    codec: Bytes,
    marker: Bytes,
    /// The memory of the block that was returned last.
    memory: Reservation,
}

impl Blocks {
    pub(super) async fn open(source: &Rc<Source>) -> Result<(Self, Shape)> {
        let window = Window::new(source, 0..source.size, source.context.bytes_per_file)?;
        let memory = source.context.memory.reservation();
        let mut blocks = Self { window, codec: Bytes::from_static(b"null"), marker: Bytes::new(), memory };
        ensure!(source.size >= 4 && blocks.window.take(4).await? == b"Obj\x01"[..], Corrupt, "not an Avro file");
        let mut schema = Bytes::new();
        loop {
            let count = blocks.long().await?;
            match count {
                0 => break,
                ..0 => drop(blocks.long().await?),
                _ => {}
            }
            for _ in 0..count.unsigned_abs() {
                match (&*blocks.sized_bytes().await?, blocks.sized_bytes().await?) {
                    (b"avro.schema", value) => schema = value,
                    (b"avro.codec", value) => blocks.codec = Bytes::copy_from_slice(&value),
                    _ => {}
                }
            }
        }
        blocks.marker = Bytes::copy_from_slice(&blocks.window.take(16).await?);
        Ok((blocks, Shape::parse(&schema)?))
    }

    /// A block's number of records, and their bytes.
    pub(super) async fn next(&mut self) -> Result<Option<(u64, Vec<u8>)>> {
        self.memory.resize(0)?;
        if self.window.remaining() == 0 {
            return Ok(None);
        }
        let count = to_size(self.long().await?)?;
        let stored = self.sized_bytes().await?;
        ensure!(self.window.take(16).await? == self.marker, Corrupt, "an Avro block does not end in the file's marker");
        Ok(Some((count as u64, self.decompress(&stored)?)))
    }

    fn decompress(&mut self, stored: &[u8]) -> Result<Vec<u8>> {
        match &*String::from_utf8_lossy(&self.codec.clone()) {
            "null" => self.expand("uncompressed", &mut { stored }),
            "deflate" => self.expand("deflate", &mut flate2::bufread::DeflateDecoder::new(stored)),
            "bzip2" => self.expand("bzip2", &mut bzip2::bufread::BzDecoder::new(stored)),
            "xz" => self.expand("xz", &mut lzma_rust2::XzReader::new_mem_limit(stored, true, XZ_MEMORY_KIB)),
            "zstandard" => {
                self.expand("zstd", &mut zstd::Decoder::with_buffer(stored).map_err(|e| undecodable("zstd", e))?)
            }
            "snappy" => {
                let (compressed, checksum) = stored.split_last_chunk().ok_or_else(cut_short)?;
                let length = to_size(Cursor(compressed).varint()?)?;
                self.memory.resize(length)?;
                let plain = unsnappy(compressed, length)?;
                let is_intact = crc32fast::hash(&plain).to_be_bytes() == *checksum;
                ensure!(is_intact, Corrupt, "an Avro block fails its checksum");
                Ok(plain)
            }
            other => Err(error!(Unsupported, "the Avro codec {other:?} is not supported")),
        }
    }

    /// A block does not state its plain size, so memory is reserved a step at a time.
    fn expand(&mut self, codec: &str, decoder: &mut dyn Read) -> Result<Vec<u8>> {
        let mut plain = Vec::new();
        loop {
            let step = STEP_BYTES.max(plain.len() / 2);
            self.memory.grow(step)?;
            plain.reserve_exact(step);
            if decoder.take(step as u64).read_to_end(&mut plain).map_err(|cause| undecodable(codec, cause))? < step {
                plain.shrink_to_fit();
                return self.memory.resize(plain.len()).map(|()| plain);
            }
        }
    }

    async fn long(&mut self) -> Result<i64> {
        let mut bytes = Vec::new();
        while bytes.last().is_none_or(|last| *last >= 0x80) && bytes.len() < 10 {
            bytes.push(self.window.take(1).await?[0]);
        }
        Cursor(&bytes).zigzag()
    }

    async fn sized_bytes(&mut self) -> Result<Bytes> {
        let length = to_size(self.long().await?)?;
        self.window.take(length).await
    }
}
