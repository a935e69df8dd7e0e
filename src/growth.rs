//! Grows the module's memory ahead of need. The allocator asks for just what it lacks, and V8 may collect all of
//! JavaScript's garbage each time that a large memory grows.

use std::arch::wasm32::memory_size;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const PAGE_BYTES: usize = 64 << 10;
/// A smaller memory grows cheaply.
const LEAST_PAGES: usize = (12 << 20) / PAGE_BYTES;

static PAGES_SEEN: AtomicUsize = AtomicUsize::new(LEAST_PAGES);

/// If the module's memory has grown since the last call, grows it by an eighth more. Pages that nothing touches cost no
/// real memory. A host calls it before each step, and before it copies a response in.
pub fn keep_ahead() {
    let pages = memory_size::<0>();
    if pages > PAGES_SEEN.load(Relaxed) {
        let mut spare = Vec::<u8>::new();
        // If there is no more, whoever needs it will say so.
        let _ = spare.try_reserve_exact(pages / 8 * PAGE_BYTES);
        drop(std::hint::black_box(spare));
        PAGES_SEEN.store(memory_size::<0>(), Relaxed);
    }
}
