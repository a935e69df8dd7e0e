//! A bucket's new index of deletion vectors replaces its old one. Java accepts a stale one, which brings rows back.

use super::conflict::conflict;
use super::delta::Delta;
use crate::collections::{Map, Set};
use crate::error::Result;
use crate::io::{Io, try_join};
use crate::memory::MemoryBudget;
use crate::read::read_vector;
use crate::table::{Bucket, LiveFile, TableState, VectorPlace};

const FILES_AT_ONCE: usize = 32;

/// Messages in Java's form do not say what they were made from, so the vectors themselves are compared.
pub(super) async fn ensure_none_shrinks(io: &Io, latest: &TableState, delta: Delta<'_>) -> Result<()> {
    // Without buckets, a message names each index file that it replaces.
    let is_at_risk = delta.is_from_java() && latest.config().has_one_vector_file_per_bucket();
    let Some(indexes) = is_at_risk.then(|| delta.indexes_after(latest)).flatten() else { return Ok(()) };
    let mut places = Map::default();
    for index in indexes.iter().map(|entry| &entry.file) {
        places.extend(index.ranges().iter().map(|range| (&range.data_file, VectorPlace::new(index, range))));
    }
    let staying: Set<&String> = delta.files_after(latest).into_values().flatten().map(|file| &file.file_name).collect();
    let mut changed = Vec::new();
    for bucket in &latest.buckets {
        for file in bucket.files.iter().filter(|file| staying.contains(&file.meta.file_name)) {
            let vector = places.remove(&file.meta.file_name).map(Box::new);
            if file.vector.is_some() && file.vector != vector {
                changed.push((bucket, file, LiveFile { vector, ..file.clone() }));
            }
        }
    }
    let memory = MemoryBudget::new(None)?;
    for some in changed.chunks(FILES_AT_ONCE) {
        let checks = some.iter().map(|(bucket, file, after)| ensure_kept(io, &memory, latest, bucket, file, after));
        try_join(checks).await?;
    }
    Ok(())
}

async fn ensure_kept(
    io: &Io,
    memory: &MemoryBudget,
    latest: &TableState,
    bucket: &Bucket,
    file: &LiveFile,
    after: &LiveFile,
) -> Result<()> {
    let Some(old) = read_vector(io, memory, latest, bucket, file).await? else { return Ok(()) };
    let new = read_vector(io, memory, latest, bucket, after).await?;
    // Both rise, so each search goes on where the last one ended.
    let mut kept = new.map(|vector| vector.positions()).into_iter().flatten();
    if old.positions().all(|row| kept.any(|other| other == row)) {
        return Ok(());
    }
    conflict(format!("another writer has deleted rows of {}", bucket.path_of(&file.meta)))
}
