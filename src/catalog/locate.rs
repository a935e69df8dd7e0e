//! Explains what lies at a location that is not a table.

use crate::collections::Arrange;
use crate::error::{Error, ErrorKind, Result, error};
use crate::io::{Io, try_join};
use crate::spec::paths::{self, MANIFEST_FOLDER, SCHEMA_FOLDER, SNAPSHOT_FOLDER};

const MOST_FOLDERS: usize = 500;
const MOST_NAMED: usize = 20;

pub(super) async fn explain(io: &Io) -> Result<Error> {
    let entries = match io.list("").await {
        Err(cause) if cause.kind() == ErrorKind::Unsupported => {
            return Ok(error!(NotATable, "there is no table here: {} was not found", paths::schema(0)));
        }
        listed => listed?,
    };
    let holds = |name: &str| entries.iter().any(|entry| entry.is_directory && entry.name == name);
    if holds(SNAPSHOT_FOLDER) && holds(MANIFEST_FOLDER) {
        return Ok(error!(Corrupt, "the table has snapshots but no schema").in_file(SCHEMA_FOLDER));
    }
    let folders = folders_in(io, "").await;
    let tables = tables_among(io, &folders).await?;
    if !tables.is_empty() {
        return Ok(naming("database", &tables));
    }
    let databases = folders.iter().filter(|name| name.ends_with(".db"));
    let inner = try_join(databases.map(|database| async { Ok(folders_in(io, database).await) })).await?;
    let tables = tables_among(io, &inner.concat()).await?;
    if !tables.is_empty() {
        return Ok(naming("warehouse", &tables));
    }
    if entries.is_empty() {
        return Ok(error!(NotATable, "there is no table here: the folder is empty or does not exist"));
    }
    Ok(error!(NotATable, "this is not a Paimon table: it has no schema")
        .with_hint("Give the folder that holds schema/ and snapshot/, usually WAREHOUSE/DATABASE.db/TABLE."))
}

fn naming(what: &str, tables: &[String]) -> Error {
    let mut names = tables[..tables.len().min(MOST_NAMED)].join(", ");
    if tables.len() > MOST_NAMED {
        names += &format!(" and {} more", tables.len() - MOST_NAMED);
    }
    error!(NotATable, "this is a {what}, not a table; it holds {names}")
        .with_hint("Add one of those to the path.")
        .with_tables(tables.to_vec())
}

/// A folder that cannot be listed is passed over: this only words a message.
async fn folders_in(io: &Io, path: &str) -> Vec<String> {
    let entries = io.list(path).await.unwrap_or_default().into_iter().filter(|entry| entry.is_directory);
    let mut folders: Vec<String> =
        entries.map(|entry| if path.is_empty() { entry.name } else { format!("{path}/{}", entry.name) }).collect();
    folders.arrange_by(Ord::cmp);
    folders
}

async fn tables_among(io: &Io, folders: &[String]) -> Result<Vec<String>> {
    let probes = folders.iter().take(MOST_FOLDERS).map(|folder| async move {
        let schemas = io.list(&paths::join(folder, SCHEMA_FOLDER)).await.unwrap_or_default();
        Ok(schemas
            .iter()
            .any(|entry| paths::without_prefix(SCHEMA_FOLDER, &entry.name).is_some())
            .then(|| folder.clone()))
    });
    Ok(try_join(probes).await?.into_iter().flatten().collect())
}
