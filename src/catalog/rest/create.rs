//! Has a REST catalog create a table.

use serde_json::json;

use crate::error::{Result, error};
use crate::io::{Io, Server};
use crate::spec::schema::Schema;
use crate::spec::types::Field;

/// Creates the database too if it is missing, as a folder would be.
pub(crate) async fn create_table(io: &Io, server: &Server, database: &str, table: &str, schema: &Schema) -> Result<()> {
    let body = json!({
        "identifier": { "database": database, "object": table },
        "schema": {
            "fields": Field::list_to_json(&schema.fields),
            "partitionKeys": schema.partition_keys,
            "primaryKeys": schema.primary_keys,
            "options": schema.options,
        },
    });
    let call = server.call_to(&["databases", database, "tables"], Some(body))?;
    // It is not repeated after a lost reply, when our own table would look like another's.
    let mut answer = server.exchange(io, &call).await?;
    if answer.as_ref().is_err_and(|refusal| refusal.code == Some(404) && refusal.resource_type == "DATABASE") {
        let database = server.call_to(&["databases"], Some(json!({ "name": database, "options": {} })))?;
        match server.try_call(io, &database).await? {
            Err(refusal) if refusal.code != Some(409) => return Err(refusal.error),
            _ => answer = server.exchange(io, &call).await?,
        }
    }
    answer.map(drop).map_err(|refusal| match refusal.code {
        Some(409) => error!(InvalidInput, "the catalog has a table of that name already"),
        Some(400..500) => refusal.error,
        _ => refusal.error.with_hint("The table may or may not have been created."),
    })
}
