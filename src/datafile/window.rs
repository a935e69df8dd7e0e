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
const LEAST_WINDOW_BYTES: usize = 4 << 10;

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

    /// The same file, holding all that lies from `start` on, unless that is more than a window.
    pub(super) async fn with_tail_from(self: Rc<Self>, start: u64) -> Result<Rc<Self>> {
        let length = self.size.saturating_sub(start);
        if length <= self.tail.len() as u64 || length > self.context.bytes_per_file as u64 {
            return Ok(self);
        }
        Self::with_tail(&self.context, &self.path, self.size, length as usize).await.map(Rc::new)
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

/// How many bytes a window asks for at a time.
#[derive(Clone, Copy)]
pub(super) struct WindowSize {
    /// It begins with this many, and goes on so if memory is short.
    least: usize,
    most: usize,
}

impl WindowSize {
    /// Shares a file's memory among streams of these sizes. Shares by their square roots make the fewest requests.
    pub(super) fn for_streams(context: &ReadContext, sizes: &[u64]) -> Vec<Self> {
        let equal_share = (context.bytes_per_file / sizes.len().max(1)).max(LEAST_WINDOW_BYTES);
        let Some(most_bytes) = context.memory.most_window_bytes(context.bytes_per_file) else {
            return vec![Self { least: equal_share, most: equal_share }; sizes.len()];
        };
        let weight = |size: &u64| (*size as f64).sqrt();
        let bytes_per_weight = most_bytes as f64 / sizes.iter().map(weight).sum::<f64>();
        let of_stream = |size| {
            let most = ((bytes_per_weight * weight(size)) as usize).max(LEAST_WINDOW_BYTES);
            Self { least: equal_share.min(most), most }
        };
        sizes.iter().map(of_stream).collect()
    }
}

/// Reads a range from front to back, asking for the next window before it is needed.
pub(super) struct Window {
    source: Rc<Source>,
    pub(super) buffered: Bytes,
    ahead: Option<(Reply<Bytes>, usize)>,
    unrequested: Range<u64>,
    size: WindowSize,
    /// The length that it last chose for a window. That grows slowly, since at first the other files hold no pages yet.
    chosen_length: usize,
    memory: Reservation,
}

impl Window {
    pub(super) fn new(source: &Rc<Source>, range: Range<u64>, window_bytes: usize) -> Result<Self> {
        Self::growing(source, range, WindowSize { least: window_bytes, most: window_bytes })
    }

    pub(super) fn growing(source: &Rc<Source>, range: Range<u64>, size: WindowSize) -> Result<Self> {
        ensure!(range.start <= range.end && range.end <= source.size, Corrupt, "its footer points outside the file");
        let (buffered, unrequested) = source.in_tail(&range).map_or((Bytes::new(), range), |bytes| (bytes, 0..0));
        let memory = source.context.memory.window_reservation();
        let mut window = Self {
            source: source.clone(),
            buffered,
            ahead: None,
            unrequested,
            size,
            chosen_length: size.least,
            memory,
        };
        window.request(0, size.least)?;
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
        let taken =
            if length <= self.buffered.len() { self.buffered.split_to(length) } else { self.join(length).await? };
        // The next piece is likely to be as long as this one.
        if self.ahead.is_none() && !self.unrequested.is_empty() && self.buffered.len() < length + length / 8 {
            // The copy frees the window that it was the end of.
            self.buffered = Bytes::copy_from_slice(&self.buffered);
            self.request_next(self.buffered.len(), 0)?;
        }
        Ok(taken)
    }

    /// Takes bytes that lie in several windows.
    async fn join(&mut self, length: usize) -> Result<Bytes> {
        if length as u64 > self.remaining() {
            return Err(cut_short());
        }
        let mut memory = self.source.context.memory.window_reservation();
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
        if self.ahead.is_none() {
            self.request_next(self.buffered.len(), needed)?;
        }
        let (reply, length) = self.ahead.take().ok_or_else(cut_short)?;
        // Two windows at once take twice the memory, so without plenty the next waits until this one is nearly used up.
        if needed > length || self.source.context.memory.is_plentiful() {
            self.request_next(length, needed.saturating_sub(length))?;
        } else {
            self.memory.resize(length)?;
        }
        let bytes = reply.await?;
        ensure!(bytes.len() == length, Corrupt, "it changed while it was being read");
        Ok(bytes)
    }

    /// Asks for as long a window as memory can spare, and for at least what is `needed`.
    fn request_next(&mut self, held: usize, needed: usize) -> Result<()> {
        self.memory.resize(held)?;
        let most = self.size.most.min(self.chosen_length + self.chosen_length / 2);
        self.chosen_length = self.source.context.memory.window_length(self.size.least, most);
        self.request(held, self.chosen_length.max(needed))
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
