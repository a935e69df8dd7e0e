//! What a commit is meant to do. Each attempt holds that against the table as it then is.

use super::applies::ensure_applies;
use super::changes::{changed_partitions, ensure_none_restored, ensure_not_outranked, shrunken_partitions};
use super::conflict::{conflict, ensure_unchanged};
use super::delta::Delta;
use super::vectors;
use crate::collections::Set;
use crate::error::Result;
use crate::io::Io;
use crate::io::compiled_once;
use crate::kinds::{dynamic, evolution};
use crate::message::{Change, Increment};
use crate::spec::index_manifest::DELETION_VECTORS;
use crate::table::TableState;
use crate::table::config::rows::compact_alike;
use crate::table::gate::{Access, ensure_supported};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Transaction {
    Append,
    /// A write that also removes files or rows.
    Edit,
    Compact,
    /// Removes whole partitions, provided that they still hold exactly what they held when that was decided.
    DropPartitions,
    /// Adds delete records to partitions, on the same condition.
    Retract,
    /// Replaces files of partitions, on the same condition.
    Replace,
    /// Replaces or marks files of an append table. Their buckets may have gained files, but nothing else.
    ReplaceAppended,
    /// Replaces files, provided that no partition at all has changed.
    ReplaceAll,
    /// Changes no row. Its manifests name only live files, and it has no statistics.
    RewriteManifests,
}

impl Transaction {
    /// Messages do not state their intent, so it follows from what they hold, as in Java.
    pub(crate) fn of_messages(delta: Delta) -> Self {
        let removes_rows = |increment: &Increment| {
            let mut indexes = increment.added_indexes.iter().chain(&increment.removed_indexes);
            !increment.removed.is_empty() || indexes.any(|index| index.index_type == DELETION_VECTORS)
        };
        match delta.change {
            Change::Compaction => Self::Compact,
            Change::Append if delta.increments().any(removes_rows) => Self::Edit,
            Change::Append => Self::Append,
        }
    }

    pub(super) fn commit_kind(self) -> &'static str {
        match self {
            Self::Append | Self::Retract => "APPEND",
            Self::Compact => "COMPACT",
            _ => "OVERWRITE",
        }
    }

    /// The output of ANALYZE describes rows, of which a change to the whole table may leave none.
    pub(super) fn keeps_statistics(self) -> bool {
        !matches!(self, Self::ReplaceAll | Self::RewriteManifests)
    }

    /// The checks that need no more than the two states.
    pub(super) fn ensure_no_conflict(self, known: &TableState, latest: &TableState, delta: Delta) -> Result<()> {
        match self {
            Self::DropPartitions => return ensure_only_decided_files_go(known, latest, delta),
            Self::Retract | Self::Replace | Self::ReplaceAppended | Self::ReplaceAll => {
                return self.ensure_still_as_decided(known, latest, delta);
            }
            Self::RewriteManifests => return ensure_supported(latest, Access::Commit),
            _ if delta.is_from_java() => ensure_supported(latest, Access::Commit)?,
            Self::Append | Self::Edit => ensure_supported(latest, Access::Write)?,
            Self::Compact => ensure_unchanged(known, latest, delta)?,
        }
        ensure_applies(latest, delta)
    }

    fn ensure_still_as_decided(self, decided: &TableState, latest: &TableState, delta: Delta) -> Result<()> {
        ensure_supported(latest, Access::Commit)?;
        if !compact_alike(&decided.schema, &latest.schema) {
            return conflict("the options that decide how rows merge have changed".into());
        }
        let changed = match self {
            Self::ReplaceAppended => shrunken_partitions(decided, latest),
            _ => &changed_partitions(decided, latest) | &changed_partitions(latest, decided),
        };
        if self == Self::ReplaceAll && !changed.is_empty() {
            return conflict("another writer has changed the table".into());
        }
        match delta.parts().find(|(message, _)| changed.contains(&message.partition)) {
            Some((message, _)) => conflict(format!(
                "another writer has changed {}",
                latest.layout().directory(&message.partition, message.bucket)?
            )),
            None => Ok(()),
        }
    }

    /// The checks that read index files or earlier snapshots.
    #[compiled_once(?Send)]
    pub(super) async fn ensure_no_stored_conflict<'a>(
        self,
        io: &'a Io,
        known: &TableState,
        latest: &TableState,
        delta: Delta<'a>,
    ) -> Result<()> {
        match self {
            Self::Append | Self::Edit | Self::Compact => {}
            Self::Retract | Self::Replace | Self::ReplaceAppended => {
                return ensure_none_restored(io, known.snapshot_id(), latest).await;
            }
            Self::DropPartitions | Self::ReplaceAll | Self::RewriteManifests => return Ok(()),
        }
        if let Some(since) = evolution::conflict::start_of_updates(latest, delta) {
            ensure_none_restored(io, Some(since), latest).await?;
        }
        ensure_not_outranked(io, latest, delta).await?;
        dynamic::conflict::ensure_unchanged(io, latest, delta).await?;
        dynamic::keys::ensure_each_in_one_bucket(io, latest, delta).await?;
        vectors::ensure_none_shrinks(io, latest, delta).await
    }
}

/// Java would drop whatever the partition holds by then, and so swallow a commit that has come between.
fn ensure_only_decided_files_go(decided: &TableState, latest: &TableState, delta: Delta) -> Result<()> {
    ensure_supported(latest, Access::Commit)?;
    if *decided.schema != *latest.schema {
        return conflict("the table's schema or options have changed".into());
    }
    let changed = changed_partitions(decided, latest);
    let dropped: Set<_> = delta.parts().map(|(message, _)| &message.partition).collect();
    if changed.iter().any(|partition| dropped.contains(partition)) {
        return conflict("another writer has changed a partition that was to be dropped".into());
    }
    Ok(())
}
