//! How long a commit waits before it tries again.

use crate::error::Result;
use crate::io::Io;
use crate::table::config::commit::Pauses;

/// JavaScript's timers hold 31 bits.
const MAX_MILLIS: u64 = 1 << 30;

impl Pauses {
    /// Up to half as much is added at random, so that two writers do not meet again.
    pub(crate) async fn wait(&self, io: &Io, failures: u32) -> Result<()> {
        let doubled = self.first_millis.saturating_mul(1 << (failures - 1).min(30));
        let millis = doubled.min(self.longest_millis).min(MAX_MILLIS);
        io.wait((millis + io.random() % (millis / 2 + 1)) as u32).await
    }
}
