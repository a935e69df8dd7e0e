//! The operations on all the tables of a warehouse, a database or a catalog. A store that holds one table will do too.

use crate::error::{Result, ensure};
use crate::io::{Io, out_of_line};
use crate::warehouse::{self, ListOptions, Status};
#[cfg(feature = "data")]
use crate::warehouse::{MaintainOptions, MaintainResult, TableReport};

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
    out_of_line(warehouse::maintain(io, options, on_table)).await
}

fn ensure_no_branch(io: &Io) -> Result<()> {
    ensure!(io.branch().is_none(), InvalidInput, "this covers every branch, and takes none");
    Ok(())
}
