//! Has a REST catalog create and drop branches. It writes and removes their files itself.

use serde_json::json;

use super::RestTable;
use super::client::Call;
use crate::error::Result;
use crate::io::Registration;

impl RestTable<'_> {
    pub(crate) async fn create_branch(self, name: &str, from_tag: Option<&str>) -> Result<()> {
        let call = self.call(Some("branches"), Some(json!({ "branch": name, "fromTag": from_tag })))?;
        // It is not repeated after a lost reply, when our own branch would look like another's.
        let answer = self.registration.server.exchange(self.io, &call).await?;
        answer.map(drop).map_err(|refusal| match refusal.code {
            Some(400..500) => refusal.error,
            _ => refusal.error.with_hint("The branch may or may not have been created."),
        })
    }

    pub(crate) async fn drop_branch(self, name: &str) -> Result<()> {
        let Registration { server, database, table, .. } = self.registration;
        let call = server.call_to(&["databases", database, "tables", table, "branches", name], None)?;
        match server.try_call(self.io, &Call { method: "DELETE", ..call }).await? {
            // An earlier attempt may have dropped it.
            Err(refusal) if refusal.code == Some(404) && refusal.resource_type == "BRANCH" => Ok(()),
            answer => answer.map(drop).map_err(|refusal| refusal.error),
        }
    }
}
