//! Changing a table's rows or its schema, and mending it.

use std::fmt::Display;

use arrow_array::RecordBatch;

use super::{Table, chunks_of};
use crate::{
    AlterOptions, Altered, DeleteRowsOptions, Edited, EraseOptions, Erased, Filter, InputFile, OverwriteOptions,
    RepairOptions, Repaired, RescaleOptions, Rescaled, Result, RollbackOptions, WriteOptions, ops,
};

impl Table {
    /// Checks the rows as [`write`](Self::write) would, and counts them. Nothing is written.
    pub fn write_dry_run<E: Display>(
        &self,
        batches: impl IntoIterator<Item = Result<RecordBatch, E>>,
        options: WriteOptions,
    ) -> Result<Edited> {
        let mut chunks = chunks_of(batches);
        self.run(async |io| ops::write_dry_run(io, options, async || chunks.next().transpose()).await)
    }

    /// Replaces the rows of some partitions in one snapshot. It is a conflict if another writer changes them meanwhile.
    pub fn overwrite<E: Display>(
        &self,
        batches: impl IntoIterator<Item = Result<RecordBatch, E>>,
        options: OverwriteOptions,
    ) -> Result<Edited> {
        let mut chunks = chunks_of(batches);
        self.run(async |io| ops::overwrite(io, options, async || chunks.next().transpose()).await)
    }

    /// As [`overwrite`](Self::overwrite), from files of CSV, JSON, Parquet or Arrow IPC.
    pub fn overwrite_files<'a>(
        &self,
        files: impl IntoIterator<Item = InputFile<'a>>,
        options: OverwriteOptions,
    ) -> Result<Edited> {
        self.run(async |io| ops::overwrite_files(io, options, files).await)
    }

    /// Deletes the rows for which the filter is true. Older snapshots keep them.
    ///
    /// ```
    /// # use lithify::*;
    /// let table = Table::create(MemoryStore::new(), TableDefinition::new("id INT, name STRING").primary_keys(["id"]))?;
    /// table.overwrite_files([InputFile::bytes("people.csv", "id,name\n1,Ann\n2,Bo\n")], OverwriteOptions::default())?;
    /// assert_eq!(table.delete(Filter::new("name = ?").param("Bo"), DeleteRowsOptions::default())?.rows, 1);
    /// assert!(table.get([("id", 2)])?.is_none());
    ///
    /// table.rollback(RollbackOptions::default().snapshot(1))?;
    /// assert!(table.get([("id", 2)])?.is_some());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn delete(&self, filter: impl Into<Filter>, options: DeleteRowsOptions) -> Result<Edited> {
        self.run(async |io| ops::delete(io, &filter.into(), options).await)
    }

    /// Deletes those rows, removes every stored copy with the history that needs it, and proves that none is left.
    pub fn erase(&self, filter: impl Into<Filter>, options: EraseOptions) -> Result<Erased> {
        self.run(async |io| ops::erase(io, &filter.into(), options).await)
    }

    /// Commits a new snapshot with the rows of an earlier one.
    pub fn rollback(&self, options: RollbackOptions) -> Result<Edited> {
        self.run(async |io| ops::rollback(io, options).await)
    }

    /// Changes columns and options. No data file is touched.
    pub fn alter(&self, options: AlterOptions) -> Result<Altered> {
        self.run(async |io| ops::alter(io, options).await)
    }

    /// Rewrites partitions into another number of buckets, and sets the option `bucket` to it.
    pub fn rescale(&self, options: RescaleOptions) -> Result<Rescaled> {
        self.run(async |io| ops::rescale(io, options).await)
    }

    /// Mends what [`validate`](Self::validate) finds. Damage that is left is no error of this call: see [`Repaired::ok`].
    pub fn repair(&self, options: RepairOptions) -> Result<Repaired> {
        self.run(async |io| ops::repair(io, options).await)
    }
}
