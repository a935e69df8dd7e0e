//! Reads a table's merged rows.

mod appended;
mod merged;
mod run;

use arrow_array::ArrayRef;

use self::appended::AppendedReader;
use self::merged::MergedReader;
use crate::column::Records;
use crate::datafile::MemoryBudget;
use crate::error::Result;
use crate::io::{Io, Phase};
use crate::table::append_order::in_reading_order;
use crate::table::gate::{Access, ensure_supported};
use crate::table::{Bucket, LiveFile, TableState};

/// The records of some of a bucket's files: merged by key or, without a key, file after file.
pub(crate) enum BucketReader<'a> {
    Merged(Box<MergedReader<'a>>),
    Appended(Box<AppendedReader<'a>>),
}

impl<'a> BucketReader<'a> {
    pub(crate) fn new(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: Vec<&'a LiveFile>,
        keeps_deletes: bool,
    ) -> Result<Self> {
        Ok(if table.is_append() {
            Self::Appended(AppendedReader::new(io, memory, table, bucket, files).into())
        } else {
            Self::Merged(MergedReader::new(io, memory, table, bucket, files, keeps_deletes)?.into())
        })
    }

    /// Never an empty batch.
    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        match self {
            Self::Merged(reader) => reader.next().await,
            Self::Appended(reader) => reader.next().await,
        }
    }
}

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
        let visible = || bucket.files.iter().filter(|file| file.meta.level >= least_level).collect();
        let files = if table.is_append() { in_reading_order(bucket) } else { visible() };
        let mut reader = BucketReader::new(io, memory, table, bucket, files, false)?;
        while let Some(mut records) = reader.next().await? {
            // Leaves out row tracking's columns.
            records.columns.truncate(table.schema.fields.len());
            send(records.columns).await?;
        }
    }
    Ok(())
}
