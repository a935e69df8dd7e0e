//! Each catalog's way to make a snapshot the table's next.

use super::claim::{Claim, claim};
use super::latest::listed_settled_state;
use super::successor::is_built_on;
use super::{Committer, moved_on};
use crate::catalog::Catalog;
use crate::catalog::ids::expired_below;
use crate::catalog::rest::{PartitionStatistics, Verdict};
use crate::collections::{Map, in_key_order};
use crate::error::{Error, Result};
use crate::message::Change;
use crate::spec::manifest::{FileKind, ManifestEntry};
use crate::spec::paths::{self, SNAPSHOT_FOLDER};
use crate::spec::snapshot::Snapshot;
use crate::table::TableState;

pub(super) enum Outcome {
    Landed {
        needs_hint: bool,
    },
    Lost,
    /// Another's snapshot has the number, but ours may have had it before.
    Replaced,
    /// It has certainly not landed, and another attempt would fare no better.
    Refused(Error),
}

impl Committer<'_> {
    /// After an error, the snapshot may or may not be in the table.
    pub(super) async fn publish(&self, base: &TableState, snapshot: &Snapshot) -> Result<Outcome> {
        let Catalog::Rest(table) = Catalog::of(self.io) else { return self.publish_as_file(snapshot).await };
        let statistics = match partition_statistics(base, self.delta.entries()) {
            Ok(statistics) => statistics,
            Err(cause) => return Ok(Outcome::Refused(cause)),
        };
        Ok(match table.commit(base.snapshot.as_ref(), snapshot, &statistics).await? {
            // The server writes the snapshot's file and the hint.
            Verdict::Landed => Outcome::Landed { needs_hint: false },
            Verdict::Lost => Outcome::Lost,
            Verdict::LostAfterDoubt => Outcome::Replaced,
            Verdict::Refused(cause) => Outcome::Refused(cause),
        })
    }

    async fn publish_as_file(&self, snapshot: &Snapshot) -> Result<Outcome> {
        let id = snapshot.id;
        let path = paths::snapshot(snapshot.id);
        let claim = claim(self.io, SNAPSHOT_FOLDER, id, &snapshot.to_json()?.into()).await?;
        // Creating also succeeds on a number that has been used and has expired. Then its base is gone too, or is
        // itself such a stray; and the file that is in our way may be a stray in place of our own.
        let base = self.io.size(&paths::snapshot(id - 1));
        let is_expired = expired_below(self.io).await? > id;
        let has_base = base.await?.is_some();
        match claim {
            _ if is_expired => {}
            Claim::Lost => return Ok(Outcome::Lost),
            Claim::Replaced => return Ok(Outcome::Replaced),
            Claim::Won { is_followed: false } if has_base => return Ok(Outcome::Landed { needs_hint: true }),
            // The hint is no proof, since one of two expiries can lower it.
            Claim::Won { is_followed: true } if is_built_on(self.io, snapshot, self.delta).await? == Some(true) => {
                return Ok(Outcome::Landed { needs_hint: false });
            }
            _ => {}
        }
        let is_ours = matches!(claim, Claim::Won { .. });
        let latest = listed_settled_state(self.io).await?;
        let is_newest = latest.snapshot_id() == Some(id);
        let is_applied = self.delta.is_applied(&latest);
        // Expiry goes oldest first, so a real snapshot does not outlive its successor.
        let has_successor = self.io.size(&paths::snapshot(id + 1)).await?.is_some();
        // Where the hint has been lowered, a snapshot that has lost its list of manifests still shows that it has expired.
        let has_list = self.io.size(&paths::manifest(&snapshot.base_manifest_list)).await?.is_some();
        let is_expired = is_expired || !has_list;
        let is_stray = is_expired && !has_base || !has_successor && !is_applied;
        if is_ours && !is_newest && is_stray {
            drop(self.io.delete(&path).await);
        }
        if is_applied && (!is_expired || self.delta.is_proven_by_files()) {
            return Ok(Outcome::Landed { needs_hint: is_newest });
        }
        if self.delta.change == Change::Append {
            return Err(moved_on());
        }
        // Inputs that are still live prove that no snapshot of the table's history replaced them.
        self.ensure_no_conflict(&latest)?;
        if is_ours {
            self.io.delete(&path).await?;
        }
        Ok(Outcome::Lost)
    }
}

/// What a commit of these entries changes in each partition, for a catalog.
pub(crate) fn partition_statistics(base: &TableState, entries: Vec<ManifestEntry>) -> Result<Vec<PartitionStatistics>> {
    let mut by_partition = Map::<_, PartitionStatistics>::default();
    for ManifestEntry { kind, partition, total_buckets, file, .. } in entries {
        let sum = by_partition.entry(partition).or_default();
        let sign = if kind == FileKind::Add { 1 } else { -1 };
        sum.record_count += sign * file.row_count as i64;
        sum.file_size_in_bytes += sign * file.file_size as i64;
        sum.file_count += sign;
        let created = file.creation_time.map_or(0, |local| base.clock.instant_millis(local));
        sum.last_file_creation_time = sum.last_file_creation_time.max(created);
        sum.total_buckets = total_buckets;
    }
    let named = |(partition, sum)| Ok(PartitionStatistics { spec: base.layout().partition_spec(&partition)?, ..sum });
    in_key_order(by_partition).map(named).collect()
}
