//! The options that say how a commit retries, and what it writes beside the snapshot.

use super::{Options, Setting};
use crate::error::Result;

#[derive(Debug)]
pub(crate) struct CommitOptions {
    pub(crate) max_retries: Setting<u32>,
    pub(crate) pauses: Setting<Pauses>,
    /// Manifests that are smaller than this together are cheap to merge.
    pub(crate) manifest_target_bytes: Setting<u64>,
    /// Manifests are merged once there are so many more than needed.
    pub(crate) manifest_merge_count: Setting<usize>,
    /// Writers start their sequence numbers from a property of the snapshot, instead of from the files.
    pub(crate) stores_sequence_number: bool,
}

/// The pauses between attempts double from the first up to the longest.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pauses {
    pub(crate) first_millis: u64,
    pub(crate) longest_millis: u64,
}

impl CommitOptions {
    pub(super) fn of(options: Options) -> Self {
        Self {
            max_retries: options.number_or("commit.max-retries", 10).into(),
            pauses: Pauses::of(options).into(),
            manifest_target_bytes: options.size_or("manifest.target-file-size", 8 << 20).into(),
            manifest_merge_count: options.number_or("manifest.merge-min-count", 30).into(),
            stores_sequence_number: options.is("write.sequence-number-init-mode", "snapshot"),
        }
    }
}

impl Pauses {
    pub(crate) const DEFAULT: Self = Self { first_millis: 10, longest_millis: 10_000 };

    fn of(options: Options) -> Result<Self> {
        Ok(Self {
            first_millis: options.duration_millis("commit.min-retry-wait")?.unwrap_or(Self::DEFAULT.first_millis),
            longest_millis: options.duration_millis("commit.max-retry-wait")?.unwrap_or(Self::DEFAULT.longest_millis),
        })
    }
}
