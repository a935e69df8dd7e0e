//! Lets the `parquet` crate read a file's pages one at a time.

use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use crate::{Error, Result, damaged};

/// The usual page header fits in one read of this size.
const HEADER_BYTES: usize = 512;

/// A file that can be read at any position.
pub trait ReadAt: Send + Sync + 'static {
    /// Exactly these bytes, which lie within the file.
    fn read_at(&self, range: Range<u64>) -> io::Result<Bytes>;
}

impl ReadAt for Bytes {
    fn read_at(&self, range: Range<u64>) -> io::Result<Bytes> {
        Ok(self.slice(range.start as usize..range.end as usize))
    }
}

/// The part of a file that may be read.
#[derive(Clone)]
pub(crate) struct Window {
    file: Arc<dyn ReadAt>,
    /// The crate turns errors into text, so a failed read is kept here to tell it from damage.
    failure: Arc<OnceLock<io::Error>>,
    pub(crate) range: Range<u64>,
}

impl Window {
    pub(crate) fn new(file: impl ReadAt) -> Self {
        Self { file: Arc::new(file), failure: Arc::default(), range: 0..0 }
    }

    pub(crate) fn read_all(&self) -> Result<Bytes> {
        self.read(self.range.clone())
    }

    pub(crate) fn failure(&self) -> Option<Error> {
        self.failure.get().map(|cause| Error::Unreadable(io::Error::new(cause.kind(), cause.to_string())))
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes> {
        if range.start < self.range.start || range.end > self.range.end {
            return Err(damaged("a page lies outside its row group"));
        }
        self.file.read_at(range).map_err(|cause| damaged(self.failure.get_or_init(|| cause)))
    }
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.range.end
    }
}

impl ChunkReader for Window {
    type T = BufReader<Cursor>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::with_capacity(HEADER_BYTES, Cursor { window: self.clone(), position: start }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.read(start..start.saturating_add(length as u64)).map_err(|cause| ParquetError::General(cause.to_string()))
    }
}

pub(crate) struct Cursor {
    window: Window,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.window.range.end.saturating_sub(self.position).min(buffer.len() as u64);
        let bytes = self.window.read(self.position..self.position + length).map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += length;
        Ok(bytes.len())
    }
}
