//! The operations by which a table's owner changes its rows or its schema, or mends it.

use super::enter;
use crate::alter::{AlterOptions, Altered};
use crate::edit::{self, DeleteRowsOptions, Edited, RescaleOptions, Rescaled, RollbackOptions};
use crate::erase::{EraseOptions, Erased};
use crate::error::Result;
use crate::io::{Intent, Io, out_of_line};
use crate::predicate::Filter;
use crate::repair::{RepairOptions, Repaired};

/// Deletes the rows for which the filter is true. Older snapshots keep them.
pub async fn delete(io: &Io, filter: &Filter, options: DeleteRowsOptions) -> Result<Edited> {
    let io = &enter::to_change(io, Intent::Commit, options.dry_run).await?;
    out_of_line(edit::delete(io, filter, options)).await
}

/// Deletes those rows, removes every stored copy with the history that needs it, and proves that none is left.
pub async fn erase(io: &Io, filter: &Filter, options: EraseOptions) -> Result<Erased> {
    let io = &enter::to_change(io, Intent::Commit, options.dry_run).await?;
    out_of_line(crate::erase::erase(io, filter, options)).await
}

/// Commits a new snapshot with the rows of an earlier one.
pub async fn rollback(io: &Io, options: RollbackOptions) -> Result<Edited> {
    let io = &enter::to_change(io, Intent::Commit, options.dry_run).await?;
    out_of_line(edit::rollback(io, options)).await
}

/// Changes columns and options. No data file is touched.
pub async fn alter(io: &Io, options: AlterOptions) -> Result<Altered> {
    let io = &enter::to_change(io, Intent::Commit, options.dry_run).await?;
    out_of_line(crate::alter::alter(io, options)).await
}

/// Rewrites partitions into another number of buckets, and sets the option `bucket` to it.
pub async fn rescale(io: &Io, options: RescaleOptions) -> Result<Rescaled> {
    let io = &enter::to_change(io, Intent::Commit, options.dry_run).await?;
    out_of_line(edit::rescale(io, options)).await
}

/// Mends what [`validate`](super::validate) finds. Damage that is left is no error of this call: see [`Repaired::ok`].
pub async fn repair(io: &Io, options: RepairOptions) -> Result<Repaired> {
    let io = &enter::to_change(io, Intent::Commit, options.dry_run).await?;
    out_of_line(crate::repair::repair(io, options)).await
}
