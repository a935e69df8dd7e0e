//! How long a commit waits before it tries again.

use crate::error::Result;
use crate::io::Io;
use crate::table::options::Options;

/// They double from the first up to the longest, in milliseconds.
pub(super) struct Pauses {
    first: u64,
    longest: u64,
}

impl Pauses {
    /// Java's defaults.
    pub(super) const USUAL: Self = Self { first: 10, longest: 10_000 };

    pub(super) fn of(options: Options) -> Result<Self> {
        Ok(Self {
            first: options.duration_millis("commit.min-retry-wait")?.unwrap_or(Self::USUAL.first),
            longest: options.duration_millis("commit.max-retry-wait")?.unwrap_or(Self::USUAL.longest),
        })
    }

    /// Up to half as much is added at random, so that two writers do not meet again.
    pub(super) async fn wait(&self, io: &Io, failures: u32) -> Result<()> {
        // JavaScript's timers hold 31 bits.
        const MOST: u64 = 1 << 30;
        let millis = self.first.saturating_mul(1 << (failures - 1).min(30)).min(self.longest).min(MOST);
        io.wait((millis + io.random() % (millis / 2 + 1)) as u32).await
    }
}
