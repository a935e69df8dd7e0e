//! Frees storage: what has outlived the table's retention expires, and `clean` removes orphans.
//!
//! Deciding needs only metadata, so `status` shares it. The modules that change the table are not in the metadata build.

mod branches;
#[cfg(feature = "data")]
pub(crate) mod clean;
mod consumers;
mod cutoff;
#[cfg(feature = "data")]
mod expire;
pub(crate) mod expiry;
mod garbage;
mod journal;
#[cfg(feature = "data")]
pub(crate) mod named;
mod needs;
pub(crate) mod partitions;
#[cfg(feature = "data")]
mod removal;
#[cfg(feature = "data")]
mod tagging;
mod tags;
#[cfg(feature = "data")]
mod without_journal;

pub(crate) use self::branches::ensure_understood;
pub(crate) use self::garbage::reclaimable_bytes;
#[cfg(feature = "data")]
pub(crate) use self::{
    branches::with_branches,
    clean::clean,
    expire::{expire, expire_below, expire_within},
    removal::raise_earliest_hint,
};
#[cfg(feature = "data")]
pub use self::{
    clean::{CleanOptions, CleanResult},
    expire::{ExpireOptions, ExpireResult},
};
use crate::collections::Set;
use crate::error::Result;
use crate::io::compiled_once;
use crate::io::{Io, try_join};

const DELETES_AT_ONCE: usize = 256;

#[compiled_once(?Send)]
pub(crate) async fn remove(io: &Io, paths: &[String]) -> Result<()> {
    for some in paths.chunks(DELETES_AT_ONCE) {
        io.checkpoint().await?;
        try_join(some.iter().map(|path| io.delete(path))).await?;
        io.advance(some.len());
    }
    Ok(())
}

/// File names without their folders. Like Java, maintenance compares these, so a file is still seen to be needed if its
/// partition's folder is spelled otherwise than expected.
type Names = Set<String>;

pub(crate) fn age_in_millis<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<std::time::Duration>, D::Error> {
    serde::Deserialize::deserialize(deserializer)
        .map(|millis: Option<u64>| millis.map(std::time::Duration::from_millis))
}
