//! Assigned rows are numbered after the records of their real buckets, so those must not have changed.

use crate::collections::Set;
use crate::commit::conflict;
use crate::error::Result;
use crate::spec::binary_row::BinaryRow;
use crate::spec::manifest::FileIdentity;
use crate::table::TableState;

pub(crate) fn ensure_unchanged(planned: &TableState, latest: &TableState, partition: &BinaryRow) -> Result<()> {
    if real_files(planned, partition) == real_files(latest, partition) {
        return Ok(());
    }
    conflict("another writer has changed the buckets that postponed rows were placed in".into())
}

fn real_files<'a>(table: &'a TableState, partition: &'a BinaryRow) -> Set<FileIdentity<'a>> {
    table.real_buckets_of(partition).flat_map(|bucket| &bucket.files).map(|file| file.meta.identity()).collect()
}
