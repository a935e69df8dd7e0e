//! Joined files take one place in the order of reading, so no other file may have come between them.

use super::order::sequence_range;
use crate::commit::conflict;
use crate::error::Result;
use crate::message::Increment;
use crate::spec::manifest::DataFileMeta;
use crate::table::{Bucket, TableState};

/// `new` are the files that the bucket has gained since the compaction was planned.
pub(crate) fn ensure_unchanged(
    latest: &TableState,
    bucket: &Bucket,
    new: &[&DataFileMeta],
    increment: &Increment,
) -> Result<()> {
    if !latest.config().compaction.keeps_append_order.get()? {
        return Ok(());
    }
    let range = sequence_range(increment.removed.iter());
    match new.iter().find(|file| range.contains(&file.min_sequence_number)) {
        Some(file) => conflict(format!("another writer has put {} among the files being joined", bucket.path_of(file))),
        None => Ok(()),
    }
}
