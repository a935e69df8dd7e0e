//! Has a REST catalog publish a snapshot, and learns for certain whether it did.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::RestTable;
use super::client::{TRIES, malformed, pause};
use crate::catalog::try_snapshot;
use crate::error::{Error, Result, error};
use crate::spec::snapshot::Snapshot;

/// What a commit changes in one partition. The server sums the counts, so they are differences.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PartitionStatistics {
    pub(crate) spec: BTreeMap<String, String>,
    pub(crate) record_count: i64,
    pub(crate) file_size_in_bytes: i64,
    pub(crate) file_count: i64,
    pub(crate) last_file_creation_time: i64,
    pub(crate) total_buckets: i32,
}

pub(crate) enum Verdict {
    Landed,
    /// Another's snapshot has the number, or another writer holds the table's lease.
    Lost,
    /// Another's snapshot has the number, but ours may have had it until a rollback.
    LostAfterDoubt,
    /// The server turned it down, and will again.
    Refused(Error),
}

impl RestTable<'_> {
    /// After an error, the snapshot may or may not be in the table.
    pub(crate) async fn commit(
        self,
        base: Option<&Snapshot>,
        snapshot: &Snapshot,
        statistics: &[PartitionStatistics],
    ) -> Result<Verdict> {
        let table_id = match self.io.branch() {
            None => self.registration.id.clone().into(),
            Some(_) => match self.entry().await {
                Ok(entry) => entry["id"].clone(),
                Err(cause) => return Ok(Verdict::Refused(cause)),
            },
        };
        let body = json!({
            "tableId": table_id,
            "baseSnapshotUuid": base.and_then(|base| base.uuid.as_ref()),
            "snapshot": snapshot.to_value()?,
            "statistics": statistics,
        });
        let call = self.call(Some("commit"), Some(body))?;
        // A request that got no clear answer may yet arrive. Until its number is taken, only the same one may be sent.
        let mut doubt = None;
        for failures in 1..=TRIES {
            let refusal = match self.registration.server.exchange(self.io, &call).await? {
                Ok(reply) if reply["success"] == true => return Ok(Verdict::Landed),
                Ok(reply) if reply["success"] == false => None,
                Ok(_) => {
                    doubt = Some(malformed("the outcome of a commit"));
                    None
                }
                Err(refusal) => Some(refusal),
            };
            match &refusal {
                Some(refusal) if refusal.code.is_none_or(|code| !(400..500).contains(&code) || code == 408) => {
                    doubt = Some(refusal.error.clone());
                }
                Some(refusal) if doubt.is_none() && (!refusal.may_pass() || failures == TRIES) => {
                    return Ok(Verdict::Refused(refusal.error.clone()));
                }
                _ => {}
            }
            // Even a plain refusal can follow our own success, if something on the way has repeated the request.
            match (self.holds(snapshot).await?, &doubt) {
                (Some(true), _) => return Ok(Verdict::Landed),
                (Some(false), Some(_)) => return Ok(Verdict::LostAfterDoubt),
                (Some(false), None) => return Ok(Verdict::Lost),
                (None, None) if refusal.is_none() => return Ok(Verdict::Lost),
                (None, _) if failures < TRIES => pause(self.io, failures, refusal.as_ref()).await?,
                (None, _) => {}
            }
        }
        Err(doubt.unwrap_or_else(|| malformed("the outcome of a commit")))
    }

    /// Whether the snapshot of that number is this one; `None` while there is none. The server writes a snapshot anew,
    /// so its bytes do not tell.
    async fn holds(self, snapshot: &Snapshot) -> Result<Option<bool>> {
        let Some(latest) = self.latest_snapshot().await?.filter(|latest| latest.id >= snapshot.id) else {
            return Ok(None);
        };
        let found = if latest.id == snapshot.id { Some(latest) } else { try_snapshot(self.io, snapshot.id).await? };
        let found = found.ok_or_else(|| error!(Conflict, "the table moved on while the commit was under way"))?;
        // The list's name is as unique as the snapshot's uuid, which an older server would drop.
        Ok(Some(found.delta_manifest_list == snapshot.delta_manifest_list))
    }
}
