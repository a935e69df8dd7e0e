//! A table's files do not show that a catalog commits for it, and a commit behind the catalog's back blocks the table.
//! So lithify leaves a mark in the table's own folder, where neither Java's readers nor its cleaners look.

use serde_json::{Value, json};

use crate::error::{Result, error};
use crate::io::{Io, Registration};
use crate::spec::paths::CATALOG_MARK;

/// Marks the table if a catalog commits for it, and it has no mark yet.
pub(crate) async fn leave(io: &Io) -> Result<()> {
    let Some(Registration { server, database, table, .. }) = io.registration() else { return Ok(()) };
    if io.size(CATALOG_MARK).await?.is_none() {
        let mark = json!({ "catalog": server.given.uri, "table": format!("{database}.{table}") });
        io.put(CATALOG_MARK, format!("{mark:#}\n").into()).await?;
    }
    Ok(())
}

/// Refuses a marked table that was opened by its path.
pub(crate) async fn ensure_not_bypassed(io: &Io) -> Result<()> {
    if io.registration().is_some() {
        return Ok(());
    }
    let Some(bytes) = io.try_get(CATALOG_MARK).await? else { return Ok(()) };
    // The file counts whatever it holds.
    let mark: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let catalog = mark["catalog"].as_str().unwrap_or("URL");
    let table = mark["table"].as_str().unwrap_or("DB.TABLE");
    Err(error!(Unsupported, "the table belongs to a REST catalog, and is not changed by its path")
        .in_file(CATALOG_MARK)
        .with_hint(format!(
            "Name it as {table} with --catalog {catalog}. If it is a copy, or has left the catalog, delete this file."
        )))
}
