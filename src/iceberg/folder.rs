//! The folder of a table's Iceberg metadata, and the names in it.

use crate::error::Result;
#[cfg(feature = "data")]
use crate::error::error;
use crate::io::{Io, compiled_once};
use crate::spec::paths::id_in_hint;
use crate::table::TableState;
use crate::table::config::iceberg::IcebergOptions;

pub(super) const VERSION_HINT: &str = "version-hint.text";
const FOLDER: &str = "metadata/";

/// Nothing if the folder is in the warehouse, and the store does not tell where that is.
#[compiled_once(?Send)]
pub(super) async fn open(io: &Io, options: IcebergOptions) -> Result<Option<Io>> {
    if !options.is_in_warehouse {
        return Ok(Some(io.in_folder(FOLDER)));
    }
    Ok(io.in_warehouse(path_in_warehouse).await?.map(|table| table.in_folder(FOLDER)))
}

fn path_in_warehouse(database_folder: &str, table: &str) -> Option<String> {
    Some(format!("iceberg/{}/{table}", database_folder.strip_suffix(".db")?))
}

/// The folder's address, given the table's.
#[cfg(feature = "data")]
pub(super) fn address(location: &str, options: IcebergOptions) -> Result<String> {
    if !options.is_in_warehouse {
        return Ok(format!("{location}/{FOLDER}"));
    }
    let address = crate::io::beside(location, path_in_warehouse).map(|table| format!("{table}/{FOLDER}"));
    address.ok_or_else(|| error!(InvalidInput, "its location for Iceberg, {location}, must end in DATABASE.db/TABLE"))
}

pub(super) fn version_file(version: i64) -> String {
    format!("v{version}.metadata.json")
}

pub(super) fn version_of(file_name: &str) -> Option<i64> {
    id_in_hint(file_name.strip_prefix('v')?.strip_suffix(".metadata.json")?.as_bytes())
}

/// Whether Iceberg's readers are sent to another snapshot than the table's newest.
#[compiled_once(?Send)]
pub(crate) async fn is_behind(io: &Io, table: &TableState) -> Result<bool> {
    let Some(options) = table.config().iceberg.get()?.filter(|_| io.branch().is_none()) else { return Ok(false) };
    let Some(folder) = open(io, options).await? else { return Ok(false) };
    let hint = folder.try_get(VERSION_HINT).await?;
    Ok(table.snapshot.is_some() && hint.and_then(|bytes| id_in_hint(&bytes)) != table.snapshot_id())
}
