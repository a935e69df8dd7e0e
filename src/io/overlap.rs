//! Hides the store's latency from work that goes through small files one after another.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use bytes::Bytes;

use super::{Io, Reply};
use crate::collections::Map;
use crate::error::Result;

/// In each direction. A host runs no more than this at once anyway.
const MOST_FILES: usize = 64;

/// While it lives, the files it was told of are fetched before they are asked for, and a small new file does not
/// wait for the store. So no new file may be committed, or fetched with `get`, until it is [finished](Self::finish).
#[must_use]
pub(crate) struct Overlap {
    io: Io,
    /// The most bytes on their way in each direction.
    room: u64,
    reads: RefCell<Reads>,
    puts: RefCell<VecDeque<Put>>,
}

struct Put {
    path: String,
    /// Kept for a reader that comes before the store has them.
    bytes: Bytes,
    reply: Reply<()>,
}

struct Reads {
    /// Paths and sizes, in the order of need.
    order: VecDeque<(String, u64)>,
    /// The files that nobody has asked for yet, with the size and reply of those that are being fetched.
    unclaimed: Map<String, Option<(u64, Reply<Bytes>)>>,
    held_files: usize,
    held_bytes: u64,
}

impl Overlap {
    /// `files` are paths and sizes, each of which will be read whole, in about this order.
    pub(crate) fn begin(io: &Io, room: u64, files: impl Iterator<Item = (String, u64)>) -> Rc<Self> {
        let order: VecDeque<_> = files.filter(|(_, size)| *size <= room).collect();
        let unclaimed = order.iter().map(|(path, _)| (path.clone(), None)).collect();
        let reads = RefCell::new(Reads { order, unclaimed, held_files: 0, held_bytes: 0 });
        let overlap = Rc::new(Self { io: io.clone(), room, reads, puts: RefCell::default() });
        io.0.borrow_mut().overlap = Rc::downgrade(&overlap);
        overlap
    }

    /// Returns once the store holds every new file.
    pub(crate) async fn finish(self: Rc<Self>) -> Result<()> {
        for Put { reply, .. } in self.puts.take() {
            reply.await?;
        }
        Ok(())
    }

    pub(super) fn get_range(&self, path: &str, offset: u64, length: usize) -> Reply<Bytes> {
        if let Some(Put { bytes, .. }) = self.puts.borrow().iter().find(|put| put.path == path) {
            let start = offset.min(bytes.len() as u64) as usize;
            return self.io.answer_at_once(path, bytes.slice(start..start + length.min(bytes.len() - start)));
        }
        let reads = &mut *self.reads.borrow_mut();
        let fetched = reads.unclaimed.remove(path).flatten();
        if let Some((size, _)) = &fetched {
            reads.held_files -= 1;
            reads.held_bytes -= size;
        }
        let reply = match fetched {
            Some((size, reply)) if (offset, length) == whole(size) => reply,
            _ => self.io.request_range(path, offset, length),
        };
        self.fetch_ahead(reads);
        reply
    }

    /// A failure comes out of a later put, or out of `finish`.
    pub(super) async fn put(&self, path: &str, bytes: Bytes) -> Result<()> {
        let reply = self.io.put(path, bytes.clone());
        // A large one is not held on to while the store takes it.
        if bytes.len() as u64 > self.room {
            drop(bytes);
            return reply.await;
        }
        self.puts.borrow_mut().push_back(Put { path: path.into(), bytes, reply });
        while let Some(oldest) = self.surplus_put() {
            oldest.await?;
        }
        Ok(())
    }

    fn fetch_ahead(&self, reads: &mut Reads) {
        while reads.held_files < MOST_FILES
            && reads.order.front().is_some_and(|(_, size)| reads.held_bytes + size <= self.room)
            && let Some((path, size)) = reads.order.pop_front()
        {
            if let Some(slot @ None) = reads.unclaimed.get_mut(&path) {
                let (offset, length) = whole(size);
                *slot = Some((size, self.io.request_range(&path, offset, length)));
                reads.held_files += 1;
                reads.held_bytes += size;
            }
        }
    }

    fn surplus_put(&self) -> Option<Reply<()>> {
        let mut puts = self.puts.borrow_mut();
        let is_full = puts.len() > MOST_FILES || puts.iter().map(|put| put.bytes.len() as u64).sum::<u64>() > self.room;
        if is_full { puts.pop_front().map(|put| put.reply) } else { None }
    }
}

/// As a reader asks for it: with one byte more, which is there only if the file is longer than its manifest says.
fn whole(size: u64) -> (u64, usize) {
    (0, size as usize + 1)
}
