//! Shares out the memory budget, and counts what readers hold against it.

use std::cell::Cell;
use std::rc::Rc;

use crate::error::{Result, ensure, error};

const LEAST: u64 = 1 << 20;
const DEFAULT: u64 = 1 << 30;
/// What WebAssembly can address, less room for the allocator.
const MOST: u64 = 3 << 30;
/// Small enough for the batches of several files to stay in the processor's cache.
const BATCH_ROWS: usize = 4096;

/// Readers get five eighths, the output row group a quarter; the rest is for merged batches and uploads.
#[derive(Clone)]
pub(crate) struct MemoryBudget {
    total: usize,
    /// The most rows that are decoded at a time.
    pub(crate) batch_rows: usize,
    held: Rc<Cell<usize>>,
}

/// Bytes counted against the readers' share until it is dropped.
pub(crate) struct Reservation {
    budget: MemoryBudget,
    bytes: usize,
}

impl MemoryBudget {
    pub(crate) fn new(bytes: Option<u64>) -> Result<Self> {
        let bytes = bytes.unwrap_or(DEFAULT);
        ensure!(bytes >= LEAST, InvalidInput, "the memory budget must be at least 1 MiB");
        Ok(Self { total: bytes.min(MOST) as usize, batch_rows: BATCH_ROWS, held: Rc::default() })
    }

    /// For a writer that works beside a reader.
    pub(crate) fn halved(&self) -> Self {
        Self { total: self.total / 2, batch_rows: self.batch_rows, held: Rc::default() }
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
        (self.total / 16 / open_files.max(1)).clamp(16 << 10, 4 << 20)
    }

    pub(crate) fn reservation(&self) -> Reservation {
        Reservation { budget: self.clone(), bytes: 0 }
    }
}

impl Reservation {
    /// Call it before allocating, so that a size from a damaged file ends in an error.
    pub(crate) fn resize(&mut self, bytes: usize) -> Result<()> {
        let MemoryBudget { total, held, .. } = &self.budget;
        let wanted = (held.get() - self.bytes).saturating_add(bytes);
        if wanted > total / 8 * 5 {
            let (budget, needed) = (total >> 20, (wanted as u64 / 5 * 8).div_ceil(1 << 20));
            return Err(error!(
                MemoryLimit,
                "reading needs a memory budget of {needed} MiB or more, and has {budget} MiB"
            )
            .with_hint("Raise the budget. A merge holds a page of each column of each sorted run."));
        }
        #[cfg(target_arch = "wasm32")]
        crate::growth::keep_ahead();
        held.set(wanted);
        self.bytes = bytes;
        Ok(())
    }

    pub(crate) fn grow(&mut self, bytes: usize) -> Result<()> {
        self.resize(self.bytes.saturating_add(bytes))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.held.set(self.budget.held.get() - self.bytes);
    }
}
