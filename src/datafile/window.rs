//! Fetches a file's bytes a window at a time.

use std::ops::Range;
use std::rc::Rc;

use bytes::{Buf, Bytes};

use super::ReadContext;
use crate::datafile::Reservation;
use crate::error::{Result, ensure};
use crate::io::Reply;
use crate::spec::cursor::cut_short;
use crate::spec::cursor::to_size;

/// Enough for the footer of most files.
const TAIL_BYTES: usize = 64 << 10;
/// A read with a predicate may need only a few pages, so it begins with less, and takes only smaller files whole.
const SELECTIVE_TAIL_BYTES: usize = 16 << 10;

/// An open file. A small one is fetched whole, in one request.
pub(super) struct Source {
    pub(super) context: ReadContext,
    pub(super) size: u64,
    path: String,
    tail: Bytes,
    _tail_memory: Reservation,
}

impl Source {
    pub(super) async fn open(context: &ReadContext, path: &str, size: u64) -> Result<Self> {
        let share = context.bytes_per_file;
        let (whole, tail) =
            if context.predicate().is_some() { (TAIL_BYTES, SELECTIVE_TAIL_BYTES) } else { (share, TAIL_BYTES) };
        let length = if size <= whole.min(share) as u64 { size as usize } else { tail.min(share) };
        Self::with_tail(context, path, size, length).await
    }

    pub(super) async fn open_without_footer(context: &ReadContext, path: &str, size: u64) -> Result<Self> {
        Self::with_tail(context, path, size, if size <= context.bytes_per_file as u64 { size as usize } else { 1 })
            .await
    }

    async fn with_tail(context: &ReadContext, path: &str, size: u64, length: usize) -> Result<Self> {
        let mut memory = context.memory.reservation();
        memory.resize(length)?;
        // Asking for one byte more shows whether the file is longer than its manifest says.
        let tail = context.io.get_range(path, size - length as u64, length + 1).await?;
        ensure!(tail.len() == length, Corrupt, "it is not {size} bytes long, as its manifest says");
        Ok(Self { context: context.clone(), size, path: path.into(), tail, _tail_memory: memory })
    }

    fn in_tail(&self, range: &Range<u64>) -> Option<Bytes> {
        let start = range.start.checked_sub(self.size - self.tail.len() as u64)? as usize;
        Some(self.tail.slice(start..start + (range.end - range.start) as usize))
    }
}

/// Reads a range from front to back, always asking for the next window before it is needed.
pub(super) struct Window {
    source: Rc<Source>,
    pub(super) buffered: Bytes,
    ahead: Option<(Reply<Bytes>, usize)>,
    unrequested: Range<u64>,
    window_bytes: usize,
    memory: Reservation,
}

impl Window {
    pub(super) fn new(source: &Rc<Source>, range: Range<u64>, window_bytes: usize) -> Result<Self> {
        ensure!(range.start <= range.end && range.end <= source.size, Corrupt, "its footer points outside the file");
        let (buffered, unrequested) = source.in_tail(&range).map_or((Bytes::new(), range), |bytes| (bytes, 0..0));
        let memory = source.context.memory.reservation();
        let mut window = Self { source: source.clone(), buffered, ahead: None, unrequested, window_bytes, memory };
        window.request(0, window_bytes)?;
        Ok(window)
    }

    /// All of a range, in one request.
    pub(super) async fn fetch(source: &Rc<Source>, range: Range<u64>) -> Result<Bytes> {
        let length = to_size(range.end.saturating_sub(range.start))?;
        Self::new(source, range, length)?.take(length).await
    }

    pub(super) fn remaining(&self) -> u64 {
        let ahead = self.ahead.as_ref().map_or(0, |(_, length)| *length);
        (self.buffered.len() + ahead) as u64 + (self.unrequested.end - self.unrequested.start)
    }

    pub(super) async fn take(&mut self, length: usize) -> Result<Bytes> {
        if length <= self.buffered.len() {
            return Ok(self.buffered.split_to(length));
        }
        if length as u64 > self.remaining() {
            return Err(cut_short());
        }
        let mut memory = self.source.context.memory.reservation();
        memory.resize(length)?;
        let mut joined = Vec::with_capacity(length);
        loop {
            let part = self.buffered.len().min(length - joined.len());
            joined.extend_from_slice(&self.buffered[..part]);
            self.buffered.advance(part);
            if joined.len() == length {
                return Ok(joined.into());
            }
            self.buffered = Bytes::new();
            self.buffered = self.receive(length - joined.len()).await?;
        }
    }

    /// Adds the next window to `buffered`.
    pub(super) async fn extend(&mut self) -> Result<()> {
        let next = self.receive(0).await?;
        self.buffered = if self.buffered.is_empty() { next } else { [&*self.buffered, &*next].concat().into() };
        Ok(())
    }

    /// `needed` is how much the caller lacks, so that a page larger than a window costs only one more request.
    async fn receive(&mut self, needed: usize) -> Result<Bytes> {
        let (reply, length) = self.ahead.take().ok_or_else(cut_short)?;
        self.request(length, self.window_bytes.max(needed.saturating_sub(length)))?;
        let bytes = reply.await?;
        ensure!(bytes.len() == length, Corrupt, "it changed while it was being read");
        Ok(bytes)
    }

    fn request(&mut self, held: usize, max_bytes: usize) -> Result<()> {
        let length = (self.unrequested.end - self.unrequested.start).min(max_bytes as u64) as usize;
        self.memory.resize(held + length)?;
        if length > 0 {
            self.ahead =
                Some((self.source.context.io.get_range(&self.source.path, self.unrequested.start, length), length));
            self.unrequested.start += length as u64;
        }
        Ok(())
    }
}
