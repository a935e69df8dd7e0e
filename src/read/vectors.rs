//! Fetches deletion vectors.

use crate::error::{Result, ensure};
use crate::io::Io;
use crate::io::compiled_once;
use crate::memory::MemoryBudget;
use crate::spec::deletion_vector::DeletionVector;
use crate::table::{Bucket, LiveFile, TableState};

/// `None` if the file has no vector.
#[compiled_once(?Send)]
pub(crate) async fn read_vector(
    io: &Io,
    memory: &MemoryBudget,
    table: &TableState,
    bucket: &Bucket,
    file: &LiveFile,
) -> Result<Option<DeletionVector>> {
    let Some(place) = &file.vector else { return Ok(None) };
    let path = place.external_path.clone().unwrap_or_else(|| table.index_path(&bucket.directory, &place.index_file));
    let fetched = async {
        let (offset, length) = DeletionVector::span(&place.range, place.index_file_size)?;
        let mut held = memory.reservation();
        held.resize(length)?;
        let bytes = io.get_range(&path, offset, length).await?;
        ensure!(bytes.len() == length, Corrupt, "it is shorter than the index manifest says");
        DeletionVector::parse(&bytes, &place.range, file.meta.row_count)
    };
    fetched.await.map(Some).map_err(|cause| cause.in_file(&path))
}
