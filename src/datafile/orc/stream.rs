//! The plain bytes of one stream, which is stored as a series of compressed chunks.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use crate::datafile::window::{Source, Window};
use crate::datafile::{ReadContext, Reservation};
use crate::error::Result;
use crate::spec::cursor::{Cursor, cut_short};
use crate::spec::orc::compression::{Compression, HEADER_BYTES};

const UNCOMPRESSED_STEP_BYTES: u64 = 16 << 10;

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
        if !self.compression.has_chunks() {
            return self.window.take(self.window.remaining().min(UNCOMPRESSED_STEP_BYTES) as usize).await;
        }
        let header = self.window.take(HEADER_BYTES).await?;
        let stored = self.window.take(self.compression.stored_length(&header)?).await?;
        Ok(match self.compression.expand(&header, &stored, &|stored, limit| self.context.unzstd(stored, limit))? {
            Cow::Owned(plain) => plain.into(),
            Cow::Borrowed(_) => stored,
        })
    }
}
