//! What a REST catalog says of one branch of one table.

use serde_json::Value;

use super::client::{Call, malformed};
use crate::error::{Result, error};
use crate::io::{Io, Registration};
use crate::spec::schema::Schema;
use crate::spec::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub(crate) struct RestTable<'a> {
    pub(crate) io: &'a Io,
    pub(crate) registration: &'a Registration,
}

impl RestTable<'_> {
    /// The current schema. Its options may be ones that no schema file shows.
    pub(crate) async fn schema(self) -> Result<Schema> {
        let mut entry = self.entry().await?;
        let id = entry["schemaId"].clone();
        let mut schema = entry.get_mut("schema").map(Value::take).unwrap_or_default();
        let parts = schema.as_object_mut().ok_or_else(|| malformed("a table's schema"))?;
        parts.insert("id".into(), id);
        parts.insert("version".into(), crate::spec::schema::NEWEST_VERSION.into());
        let mut schema =
            Schema::parse(schema.to_string().as_bytes()).map_err(|cause| cause.at("the catalog's schema"))?;
        // These say where the table was opened, which the view knows.
        schema.options.retain(|key, _| key != "path" && key != "branch");
        Ok(schema)
    }

    pub(crate) async fn latest_snapshot(self) -> Result<Option<Snapshot>> {
        let reply = match self.registration.server.try_call(self.io, &self.call(Some("snapshot"), None)?).await? {
            Err(refusal) if refusal.code == Some(404) && refusal.resource_type == "SNAPSHOT" => return Ok(None),
            reply => reply.map_err(|refusal| refusal.error)?,
        };
        match reply.get("snapshot").ok_or_else(|| malformed("a snapshot"))? {
            Value::Null => Ok(None),
            told => match Snapshot::parse(told["snapshot"].to_string().as_bytes()) {
                Ok(snapshot) => Ok(Some(snapshot)),
                Err(cause) => Err(cause.at("the catalog's newest snapshot")),
            },
        }
    }

    pub(super) async fn entry(self) -> Result<Value> {
        let entry = self.registration.server.call(self.io, &self.call(None, None)?).await?;
        // A branch may have an id of its own.
        if self.io.branch().is_none() && entry["id"].as_str() != self.registration.id.as_deref() {
            return Err(error!(NotATable, "the table has been dropped, and another has taken its name"));
        }
        Ok(entry)
    }

    pub(super) fn call(self, part: Option<&str>, body: Option<Value>) -> Result<Call> {
        let Registration { server, database, table, .. } = self.registration;
        let name = self.io.branch().map_or_else(|| table.clone(), |branch| format!("{table}$branch_{branch}"));
        let mut resource = vec!["databases", database, "tables", &name];
        resource.extend(part);
        server.call_to(&resource, body)
    }
}
