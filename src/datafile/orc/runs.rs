//! Takes numbers from a stream of runs.

use super::stream::Stream;
use crate::error::{Result, error};
use crate::spec::orc::runs::Coding;

/// The longest run has a header, 512 values of 64 bits and their patches.
const MAX_RUN_BYTES: usize = 4400;

pub(super) struct Runs {
    stream: Stream,
    coding: Coding,
    /// The values that are decoded but not yet taken.
    pending: Vec<i64>,
}

impl Runs {
    pub(super) fn new(stream: Stream, coding: Coding) -> Self {
        Self { stream, coding, pending: Vec::new() }
    }

    pub(super) async fn take(&mut self, count: usize) -> Result<Vec<i64>> {
        while self.pending.len() < count {
            self.decode_run().await?;
        }
        let rest = self.pending.split_off(count);
        Ok(std::mem::replace(&mut self.pending, rest))
    }

    /// Takes lengths, and gives their running sums.
    pub(super) async fn take_ends(&mut self, count: usize) -> Result<Vec<usize>> {
        let mut total = 0usize;
        let add = |length: i64| {
            total = total.checked_add(usize::try_from(length).ok()?).filter(|total| *total <= i32::MAX as usize)?;
            Some(total)
        };
        let ends: Option<_> = self.take(count).await?.into_iter().map(add).collect();
        ends.ok_or_else(|| error!(Corrupt, "a length is out of range"))
    }

    /// The next `count` values, or all that are left.
    pub(super) async fn peek(&mut self, count: usize) -> Result<&[i64]> {
        while self.pending.len() < count && self.stream.read(1, |cursor| Ok(!cursor.0.is_empty())).await? {
            self.decode_run().await?;
        }
        Ok(&self.pending[..count.min(self.pending.len())])
    }

    async fn decode_run(&mut self) -> Result<()> {
        self.stream.read(MAX_RUN_BYTES, |cursor| self.coding.decode_run(cursor, &mut self.pending)).await
    }
}
