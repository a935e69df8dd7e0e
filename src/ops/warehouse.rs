//! The operations on all the tables of a warehouse, a database or a catalog. A store that holds one table will do too.

use crate::error::{Result, ensure};
use crate::io::{Io, out_of_line};
use crate::warehouse::{self, ListOptions, Status};
#[cfg(feature = "data")]
use crate::{
    ops::enter,
    plan::{CompactionPlan, PlanOptions, within_options},
    table::load::{Version, load},
    warehouse::{MaintainOptions, MaintainResult, TableReport},
};

/// The tables' names, as `db.table`.
pub async fn tables(io: &Io, options: ListOptions) -> Result<Vec<String>> {
    ensure_no_branch(io)?;
    out_of_line(warehouse::table_names(io, options)).await
}

/// Each table's health, and what is due. It reads only metadata. A table that cannot be read is no error of this call.
pub async fn status(io: &Io, options: ListOptions) -> Result<Status> {
    ensure_no_branch(io)?;
    out_of_line(warehouse::status(io, options)).await
}

/// Does all that each table's options ask for, and tells `on_table` as each is finished. A table that fails is no error
/// of this call, and neither is cancelling it once the tables are listed.
#[cfg(feature = "data")]
pub async fn maintain(
    io: &Io,
    options: MaintainOptions,
    on_table: impl AsyncFnMut(&TableReport),
) -> Result<MaintainResult> {
    ensure_no_branch(io)?;
    out_of_line(warehouse::maintain(io, options, None, on_table)).await
}

/// As [`maintain`], but threads share each compaction's tasks, unless time or requests are limited.
#[cfg(all(feature = "data", not(target_arch = "wasm32")))]
pub(crate) async fn maintain_on_threads(
    io: &Io,
    options: MaintainOptions,
    sharing: super::Sharing<'_, impl super::Hooks>,
    on_table: impl AsyncFnMut(&TableReport),
) -> Result<MaintainResult> {
    ensure_no_branch(io)?;
    out_of_line(warehouse::maintain(io, options, Some(&sharing), on_table)).await
}

/// The compaction that [`maintain`] would run on one table's branch now, for a host that shares its tasks out.
#[cfg(feature = "data")]
pub async fn plan_due(io: &Io) -> Result<CompactionPlan> {
    let io = &enter::to_read(io).await?;
    let table = load(io, &Version::Latest).await?;
    within_options(&table, warehouse::due_compaction(io, &table).await?, &PlanOptions::default(), io.requests())
}

fn ensure_no_branch(io: &Io) -> Result<()> {
    ensure!(io.branch().is_none(), InvalidInput, "this covers every branch, and takes none");
    Ok(())
}
