//! Shares out the memory budget, and counts what readers hold against it.

use std::cell::Cell;
use std::rc::Rc;

use crate::error::{Result, ensure, error};
use crate::io::PART_BYTES;

const LEAST: u64 = 1 << 20;
const DEFAULT: u64 = 1 << 30;
/// What WebAssembly can address, less room for the allocator.
const MOST: u64 = 3 << 30;
/// Small enough for the batches of several files to stay in the processor's cache.
const BATCH_ROWS: usize = 4096;
const MOST_BYTES_PER_FILE: usize = 4 << 20;
/// An upload holds about this much, even where that is more than its eighth of the budget.
const UPLOAD_BYTES: usize = PART_BYTES + (1 << 20);
const LEAST_EFFICIENT_BATCH_BYTES: usize = 64 << 10;

/// Readers get five eighths, the output row group a quarter; the rest is for merged batches and uploads.
#[derive(Clone)]
pub(crate) struct MemoryBudget {
    total: usize,
    /// The most rows that are decoded at a time.
    pub(crate) batch_rows: usize,
    counts: Rc<Counts>,
}

#[derive(Default)]
struct Counts {
    held: Cell<usize>,
    /// The part of that which is stored bytes in windows.
    in_windows: Cell<usize>,
    /// The most that the rest has been since no window was open. It falls whenever a page ends, but only for a moment.
    most_besides_windows: Cell<usize>,
    long_windows: Cell<LongWindows>,
}

/// Whether windows may grow into the memory that pages leave free. That saves requests, but pages may come to need it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum LongWindows {
    #[default]
    Forbidden,
    Allowed,
    Used,
}

/// Bytes counted against the readers' share until it is dropped.
pub(crate) struct Reservation {
    budget: MemoryBudget,
    bytes: usize,
    is_window: bool,
}

impl MemoryBudget {
    pub(crate) fn new(bytes: Option<u64>) -> Result<Self> {
        let bytes = bytes.unwrap_or(DEFAULT);
        ensure!(bytes >= LEAST, InvalidInput, "the memory budget must be at least 1 MiB");
        Ok(Self { total: bytes.min(MOST) as usize, batch_rows: BATCH_ROWS, counts: Rc::default() })
    }

    /// For a writer that works beside a reader.
    pub(crate) fn halved(&self) -> Self {
        Self { total: self.total / 2, batch_rows: self.batch_rows, counts: Rc::default() }
    }

    pub(crate) fn row_group_bytes(&self) -> usize {
        self.total / 4
    }

    /// Their entries count towards the row group too. The rest is the tables that find them.
    pub(crate) fn dictionary_pool_bytes(&self) -> usize {
        self.total / 4
    }

    /// A row is held as plain values, as a page and compressed. What exceeds the spare eighth is taken from the readers.
    pub(crate) fn room_to_encode(&self, row_bytes: usize) -> Result<Reservation> {
        let mut copies = self.reservation();
        let taken = copies.resize(row_bytes.saturating_mul(3).saturating_sub(self.total / 8));
        taken.map_err(|cause| cause.at(format_args!("a row of {row_bytes} bytes")))?;
        Ok(copies)
    }

    /// A write has no readers, so its buffer takes their place.
    pub(crate) fn write_buffer_bytes(&self) -> usize {
        (self.total / 2).min(256 << 20)
    }

    /// A sort holds this much beside its reader.
    pub(crate) fn sort_buffer_bytes(&self) -> usize {
        self.write_buffer_bytes() / 2
    }

    /// How many of a sort's spills are merged at a time. Each holds a small page of every column, packed and plain.
    pub(crate) fn sort_runs_at_once(&self, columns: u64) -> usize {
        (self.total as u64 / 2 / ((64 << 10) * (columns + 2))).clamp(2, 64) as usize
    }

    /// For each of so many open files: the size of a decoded batch, and of the stored bytes asked for at a time.
    pub(crate) fn bytes_per_file(&self, open_files: usize) -> usize {
        (self.total / 16 / open_files.max(1)).clamp(16 << 10, MOST_BYTES_PER_FILE)
    }

    /// Sets it, and gives what it was.
    pub(crate) fn replace_long_windows(&self, state: LongWindows) -> LongWindows {
        self.counts.long_windows.replace(state)
    }

    /// What the windows of a file with that share may grow to together. `None` if they may not grow.
    pub(crate) fn most_window_bytes(&self, bytes_per_file: usize) -> Option<usize> {
        (self.counts.long_windows.get() != LongWindows::Forbidden)
            .then_some((6 * bytes_per_file).min(MOST_BYTES_PER_FILE))
    }

    /// The length of a next window: as much as can be spared, within these bounds. It leaves pages some room to grow.
    pub(crate) fn window_length(&self, least: usize, most: usize) -> usize {
        let Counts { in_windows, most_besides_windows, long_windows, .. } = &*self.counts;
        let beyond_share = UPLOAD_BYTES.saturating_sub(self.total / 8);
        let spare = (self.total / 16 * 9)
            .saturating_sub(beyond_share)
            .saturating_sub(in_windows.get() + most_besides_windows.get());
        if spare.min(most) > least {
            long_windows.set(LongWindows::Used);
        }
        spare.clamp(least, most)
    }

    /// The size of a decoded batch of a file with that share. Where memory is short, it does more good in windows.
    pub(crate) fn batch_bytes(&self, bytes_per_file: usize) -> usize {
        let is_short = self.counts.long_windows.get() != LongWindows::Forbidden && !self.is_plentiful();
        if is_short {
            (bytes_per_file / 4).max(bytes_per_file.min(LEAST_EFFICIENT_BATCH_BYTES))
        } else {
            bytes_per_file
        }
    }

    /// Whether the readers hold so little that each could hold twice as much.
    pub(crate) fn is_plentiful(&self) -> bool {
        self.counts.in_windows.get() + self.counts.most_besides_windows.get() < self.total / 4
    }

    pub(crate) fn reservation(&self) -> Reservation {
        Reservation { budget: self.clone(), bytes: 0, is_window: false }
    }

    pub(crate) fn window_reservation(&self) -> Reservation {
        Reservation { budget: self.clone(), bytes: 0, is_window: true }
    }
}

impl Reservation {
    /// Call it before allocating, so that a size from a damaged file ends in an error.
    pub(crate) fn resize(&mut self, bytes: usize) -> Result<()> {
        let total = self.budget.total;
        let wanted = (self.budget.counts.held.get() - self.bytes).saturating_add(bytes);
        if wanted > total / 8 * 5 {
            let budget = total >> 20;
            let needed = (wanted as u64 / 5 * 8).div_ceil(1 << 20);
            return Err(error!(
                MemoryLimit,
                "reading needs a memory budget of {needed} MiB or more, and has {budget} MiB"
            )
            .with_hint("Raise the budget. A merge holds a page of each column of each sorted run."));
        }
        #[cfg(target_arch = "wasm32")]
        crate::growth::keep_ahead();
        self.set(bytes);
        Ok(())
    }

    pub(crate) fn grow(&mut self, bytes: usize) -> Result<()> {
        self.resize(self.bytes.saturating_add(bytes))
    }

    fn set(&mut self, bytes: usize) {
        let Counts { held, in_windows, most_besides_windows, .. } = &*self.budget.counts;
        let before = std::mem::replace(&mut self.bytes, bytes);
        held.set(held.get() - before + bytes);
        if self.is_window {
            in_windows.set(in_windows.get() - before + bytes);
        }
        let so_far = if in_windows.get() == 0 { 0 } else { most_besides_windows.get() };
        most_besides_windows.set(so_far.max(held.get() - in_windows.get()));
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set(0);
    }
}
