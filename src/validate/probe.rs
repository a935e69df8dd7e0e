//! Learns whether data files can be read, at about one request each.

use crate::datafile::{DataFileReader, MemoryBudget, Projection, ReadContext};
use crate::error::{ErrorKind, Result};
use crate::io::{Io, try_join};
use crate::plan::CheckedTask;
use crate::read::read_vector;
use crate::spec::file_format::is_dedicated;
use crate::table::{Bucket, LiveFile, TableState};

const FILES_AT_ONCE: usize = 16;
/// A smaller file is read to its end. Of a larger one, only the footer is read.
const SMALL_FILE_BYTES: u64 = 256 << 10;

/// Reads the files and their deletion vectors, and gives the first error of a kind that `matters`.
pub(super) async fn probe(
    io: &Io,
    table: &TableState,
    files: &[(&Bucket, &LiveFile)],
    matters: fn(ErrorKind) -> bool,
) -> Result<()> {
    let memory = MemoryBudget::new(None)?;
    let context = ReadContext::new(io, &memory, FILES_AT_ONCE);
    for some in files.chunks(FILES_AT_ONCE) {
        let probes = some.iter().map(|(bucket, file)| async {
            match read(&context, table, bucket, file).await {
                Err(cause) if !matters(cause.kind()) => Ok(()),
                outcome => outcome,
            }
        });
        try_join(probes).await?;
        io.checkpoint().await?;
    }
    Ok(())
}

/// As [`probe`], for the files that these tasks read.
pub(crate) async fn probe_inputs(io: &Io, table: &TableState, tasks: &[CheckedTask<'_>]) -> Result<()> {
    let mut files = Vec::new();
    for task in tasks {
        let read = task.rewrites.concat().into_iter().chain(task.looked_up(table)).chain(task.moves_to_read(table));
        files.extend(read.map(|file| (task.bucket, file)));
    }
    // The merge shares out its own budget.
    probe(io, table, &files, |kind| kind != ErrorKind::MemoryLimit).await
}

async fn read(context: &ReadContext, table: &TableState, bucket: &Bucket, file: &LiveFile) -> Result<()> {
    read_vector(&context.io, &context.memory, table, bucket, file).await?;
    if is_dedicated(&file.meta.file_name) {
        return Ok(());
    }
    let mut reader = DataFileReader::open_some(context, table, bucket, file, Projection::All).await?;
    while file.meta.file_size < SMALL_FILE_BYTES && reader.next().await?.is_some() {}
    Ok(())
}
