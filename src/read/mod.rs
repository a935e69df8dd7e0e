//! Reads a table's merged rows.

mod merged;
mod run;

use arrow_array::ArrayRef;

pub(crate) use self::merged::MergedReader;
use crate::datafile::{DataFileReader, MemoryBudget, ReadContext};
use crate::error::Result;
use crate::io::{Io, Phase};
use crate::table::gate::{Access, ensure_supported};
use crate::table::{LiveFile, TableState};

/// Hands the columns of each batch to `send`: bucket after bucket, in key order or else in the order of writing.
pub(crate) async fn read(
    io: &Io,
    table: &TableState,
    memory: &MemoryBudget,
    mut send: impl AsyncFnMut(Vec<ArrayRef>) -> Result<()>,
) -> Result<()> {
    ensure_supported(table, Access::Read)?;
    let least_level = i32::from(table.hides_level_zero());
    io.begin(Phase::Read, table.files().filter(|file| file.level >= least_level).map(|file| file.row_count).sum());
    for bucket in &table.buckets {
        let mut files: Vec<&LiveFile> = bucket.files.iter().filter(|file| file.meta.level >= least_level).collect();
        if !table.schema.primary_keys.is_empty() {
            let mut reader = MergedReader::new(io, memory, table, bucket, files)?;
            while let Some(records) = reader.next().await? {
                send(records.columns).await?;
            }
            continue;
        }
        let context = ReadContext::new(io, memory, 1);
        files.sort_by_key(|file| file.meta.min_sequence_number);
        for file in files {
            let mut reader = DataFileReader::open(&context, table, bucket, file).await?;
            while let Some(records) = reader.next().await? {
                io.advance(records.len());
                send(records.columns).await?;
            }
        }
    }
    Ok(())
}
