//! The way into a table, with which every operation on one begins.

use crate::catalog::{mark, rest};
use crate::error::{Result, error};
use crate::io::compiled_once;
use crate::io::{Intent, Io, out_of_line};

/// The view of the table, for work that reads it.
pub(super) async fn to_read(io: &Io) -> Result<Io> {
    let io = out_of_line(resolve(io)).await?;
    // A reader may have no right to write.
    drop(out_of_line(mark::leave(&io)).await);
    Ok(io)
}

/// The same for work that changes it, or fails as that would in a dry run. No catalog is bypassed.
#[compiled_once(?Send)]
pub(super) async fn to_change(io: &Io, intent: Intent, dry_run: bool) -> Result<Io> {
    if io.catalog_setting().is_none() {
        io.declare(intent);
        return mark::ensure_not_bypassed(io).await.map(|()| io.clone());
    }
    let io = resolve(io).await?;
    io.prepare(intent).await?;
    mark::ensure_not_bypassed(&io).await?;
    if !dry_run {
        mark::leave(&io).await?;
    }
    Ok(io)
}

/// How many more requests [`to_change`] makes than [`to_read`] made for this view.
pub(super) fn further_requests_to_change(io: &Io) -> u64 {
    let prepares = io.catalog_setting().is_some();
    let seeks_mark = io.registration().is_none();
    u64::from(prepares) + u64::from(seeks_mark)
}

/// Asks the catalog, if there is one, where the table lies.
pub(crate) async fn resolve(io: &Io) -> Result<Io> {
    let Some((server, database, table)) = rest::named_table(io).await? else { return Ok(io.clone()) };
    let opened = rest::open_table(io, &server, &database, &table).await?;
    opened.ok_or_else(|| error!(Unsupported, "its option type says that it is not a Paimon table"))
}
