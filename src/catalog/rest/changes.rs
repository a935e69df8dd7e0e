//! Has a REST catalog change a table's schema.

use serde_json::{Value, json};

use super::RestTable;
use crate::error::Result;

impl RestTable<'_> {
    pub(crate) async fn alter(self, actions: Vec<Value>) -> Result<()> {
        let call = self.call(None, Some(json!({ "changes": actions })))?;
        // It is not repeated after a lost reply, when our own change would be in its way.
        let answer = self.registration.server.exchange(self.io, &call).await?;
        answer.map(drop).map_err(|refusal| match refusal.code {
            Some(400..500) => refusal.error,
            _ => refusal.error.with_hint("The schema may or may not have been changed. info shows it."),
        })
    }
}
