//! Reads a bucket's hash index and deletion vectors.

use super::as_fault;
use crate::collections::Map;
use crate::error::{Result, ensure};
use crate::history::{Code, EntryRef, Fault};
use crate::io::{Io, try_join};
use crate::spec::deletion_vector::DeletionVector;
use crate::spec::index_manifest::{HASH_INDEX, IndexEntry, IndexFileMeta};
use crate::table::layout::Layout;
use crate::validate::remedies::LOST_INDEX;
use crate::validate::report::Findings;

/// Each part is `None` if any of it cannot be read.
pub(super) struct Indexes {
    /// The sorted hashes of the keys that were assigned to a dynamic bucket.
    pub(super) hashes: Option<Vec<i32>>,
    /// The deletion vectors, by the name of their data file.
    pub(super) vectors: Option<Map<String, DeletionVector>>,
}

impl Indexes {
    /// `entries` is `None` if the index manifest cannot be read.
    pub(super) async fn read(
        io: &Io,
        layout: &Layout<'_>,
        entries: Option<Vec<&IndexEntry>>,
        live: &[&EntryRef],
        findings: &Findings,
    ) -> Result<(Self, Vec<Fault>)> {
        let Some(entries) = entries else { return Ok((Self { hashes: None, vectors: None }, Vec::new())) };
        let mut all = Self { hashes: Some(Vec::new()), vectors: Some(Map::default()) };
        let mut faults = Vec::new();
        let rows: Map<&str, u64> = live.iter().map(|entry| (&*entry.file.file_name, entry.file.row_count)).collect();
        for entry @ IndexEntry { file, .. } in entries {
            let path = layout.index_path(entry)?;
            let is_hashes = file.index_type == HASH_INDEX;
            if findings.is_absent(&path) {
                all = Self { hashes: None, vectors: None };
            } else if is_hashes {
                let mut own = Vec::new();
                all.hashes = as_fault(read_hashes(io, &path, file).await, &path, &mut own)?;
                faults.extend(own.into_iter().map(|fault| fault.with_last_resort(LOST_INDEX)));
            } else if !file.ranges().is_empty() {
                let read = as_fault(read_vectors(io, &path, file, &rows).await, &path, &mut faults)?;
                for fault in faults.iter_mut().filter(|fault| fault.file == path && fault.code == Code::FileDamaged) {
                    fault.code = Code::VectorInvalid;
                }
                all.vectors = all.vectors.zip(read).map(|(mut known, read)| {
                    known.extend(read);
                    known
                });
            }
        }
        Ok((all, faults))
    }
}

async fn read_hashes(io: &Io, path: &str, file: &IndexFileMeta) -> Result<Vec<i32>> {
    let bytes = io.get(path).await?;
    let size = bytes.len() as u64;
    let count = file.row_count;
    ensure!(size == 4 * count, Corrupt, "its {size} bytes are not {count} hashes");
    let mut hashes: Vec<i32> = bytes.as_chunks().0.iter().map(|hash| i32::from_be_bytes(*hash)).collect();
    hashes.sort_unstable();
    Ok(hashes)
}

/// `rows` has the row count of each live data file.
async fn read_vectors(
    io: &Io,
    path: &str,
    file: &IndexFileMeta,
    rows: &Map<&str, u64>,
) -> Result<Vec<(String, DeletionVector)>> {
    ensure!(io.get_range(path, 0, 1).await?[..] == [1], Corrupt, "it does not begin with version 1");
    let live = file.ranges().iter().filter_map(|range| Some((range, *rows.get(&*range.data_file)?)));
    try_join(live.map(|(range, rows)| async move {
        let (offset, length) = DeletionVector::span(range, file.file_size)?;
        let vector = DeletionVector::parse(&io.get_range(path, offset, length).await?, range, rows)?;
        Ok((range.data_file.clone(), vector))
    }))
    .await
}
