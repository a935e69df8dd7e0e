//! Which state of which branch some work began from. Numbers alone cannot say: each branch counts for itself, and a
//! rollback uses them again.

use serde::{Deserialize, Serialize};
use serde_json::json;
use twox_hash::XxHash64;

use crate::error::{Result, error};
use crate::spec::paths::MAIN_BRANCH;
use crate::spec::schema::Schema;
use crate::spec::snapshot::Snapshot;
use crate::spec::types::Field;
use crate::table::TableState;

/// It goes with the numbers of a snapshot and a schema, which plans and messages hold themselves.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Origin {
    pub(crate) branch: String,
    /// `None` before the first commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub(crate) snapshot_hash: Option<String>,
    pub(crate) schema_hash: String,
}

impl Origin {
    pub(crate) fn of(table: &TableState) -> Self {
        Self {
            branch: table.branch.as_deref().unwrap_or(MAIN_BRANCH).into(),
            snapshot_hash: table.snapshot.as_ref().map(snapshot_hash),
            schema_hash: schema_hash(&table.schema),
        }
    }

    /// `branch` is `None` for `main`.
    pub(crate) fn ensure_branch(&self, branch: Option<&str>) -> Result<()> {
        let began_on = &self.branch;
        let branch = branch.unwrap_or(MAIN_BRANCH);
        if began_on == branch {
            return Ok(());
        }
        Err(error!(InvalidInput, "the work began on the branch {began_on:?}, not on {branch:?}")
            .with_hint("Nothing was committed. Name that branch with --branch, or with openTable's option branch."))
    }

    /// `snapshot` is what now has the number that the work began from.
    pub(crate) fn ensure_snapshot(&self, snapshot: &Snapshot) -> Result<()> {
        ensure_same(self.snapshot_hash == Some(snapshot_hash(snapshot)), "snapshot", snapshot.id)
    }

    /// Likewise for the schema.
    pub(crate) fn ensure_schema(&self, schema: &Schema) -> Result<()> {
        ensure_same(self.schema_hash == schema_hash(schema), "schema", schema.id)
    }
}

/// `what` is "snapshot" or "schema".
pub(crate) fn ensure_same(is_same: bool, what: &str, id: i64) -> Result<()> {
    if is_same {
        return Ok(());
    }
    Err(error!(Conflict, "{what} {id} is not the one that the work began from: it has been rolled back or replaced, or this is another table")
        .with_hint("Nothing was committed. Check the table, and do the work again."))
}

/// Every commit names its manifest lists after a new UUID, whereas only recent writers give the snapshot itself one.
fn snapshot_hash(snapshot: &Snapshot) -> String {
    hash(&json!([snapshot.base_manifest_list, snapshot.delta_manifest_list, snapshot.time_millis]))
}

fn schema_hash(schema: &Schema) -> String {
    hash(&json!([Field::list_to_json(&schema.fields), schema.partition_keys, schema.primary_keys, schema.options]))
}

fn hash(parts: &serde_json::Value) -> String {
    format!("{:016x}", XxHash64::oneshot(0, parts.to_string().as_bytes()))
}
