//! Reads a table's merged rows.

mod merged;
mod run;

use arrow_array::ArrayRef;

pub(crate) use self::merged::MergedReader;
use crate::datafile::MemoryBudget;
use crate::error::Result;
use crate::io::{Io, Phase};
use crate::table::TableState;
use crate::table::gate::{Access, ensure_supported};

/// Hands the columns of each batch to `send`: bucket after bucket, and in key order within each.
pub(crate) async fn read(
    io: &Io,
    table: &TableState,
    memory: &MemoryBudget,
    mut send: impl AsyncFnMut(Vec<ArrayRef>) -> Result<()>,
) -> Result<()> {
    ensure_supported(table, Access::Read)?;
    io.begin(Phase::Read, table.totals().records);
    for bucket in &table.buckets {
        let mut reader = MergedReader::new(io, memory, table, bucket, bucket.files.iter().collect());
        while let Some(records) = reader.next().await? {
            send(records.columns).await?;
        }
    }
    Ok(())
}
