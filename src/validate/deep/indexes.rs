//! Reads hash indexes and deletion vectors.

use std::collections::BTreeMap;

use crate::error::{ErrorKind, Result, ensure};
use crate::format::deletion_vector::DeletionVector;
use crate::format::index_manifest::IndexFileMeta;
use crate::history::{Code, Fault, fault};
use crate::io::Io;

/// The hashes of the keys that a dynamic bucket has been given, in order.
pub(super) async fn hashes(io: &Io, path: &str, file: &IndexFileMeta) -> Result<Vec<i32>> {
    let bytes = io.get(path).await?;
    let (size, count) = (bytes.len() as u64, file.row_count);
    ensure!(size == 4 * count, Corrupt, "its {size} bytes are not {count} hashes");
    let mut hashes: Vec<i32> = bytes.as_chunks().0.iter().map(|hash| i32::from_be_bytes(*hash)).collect();
    hashes.sort_unstable();
    Ok(hashes)
}

/// `rows` has the row count of each live data file.
pub(super) async fn check_vectors(
    io: &Io,
    path: &str,
    file: &IndexFileMeta,
    rows: &BTreeMap<&str, u64>,
) -> Result<Option<Fault>> {
    let read = async {
        let bytes = if file.ranges().is_empty() { return Ok(()) } else { io.get(path).await? };
        ensure!(bytes.first() == Some(&1), Corrupt, "it does not begin with version 1");
        for range in file.ranges() {
            let Some(rows) = rows.get(&*range.data_file) else { continue };
            let (offset, _) = DeletionVector::span(range, bytes.len() as u64)?;
            DeletionVector::parse(&bytes[offset as usize..], range, *rows)?;
        }
        Ok(())
    };
    let checked: Result<()> = read.await;
    match checked {
        Ok(()) => Ok(None),
        Err(cause) if cause.kind() == ErrorKind::Unsupported => Ok(Some(fault!(NotChecked, path, "{}", cause.cause()))),
        Err(cause) => Fault::of_error(Code::VectorInvalid, path, cause).map(Some),
    }
}
