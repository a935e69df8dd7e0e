//! The conflicts that Java misses, which only the state that a compaction was planned from can show.

use super::delta::{Delta, identities};
use crate::error::{Result, error};
use crate::kinds::{append, evolution, postponed};
use crate::message::CommitMessage;
use crate::spec::index_manifest::DELETION_VECTORS;
use crate::spec::manifest::DataFileMeta;
use crate::table::config::BucketKind;
use crate::table::config::rows::compact_alike;
use crate::table::gate::{Access, ensure_supported};
use crate::table::{Bucket, TableState};

/// New files at level 0 are no conflict: they are newer than everything that was merged.
pub(crate) fn ensure_unchanged(planned: &TableState, latest: &TableState, delta: Delta) -> Result<()> {
    let planned_buckets = planned.buckets_by_id();
    let latest_buckets = latest.buckets_by_id();
    for (message, increment) in delta.parts() {
        let [then, now] = [&planned_buckets, &latest_buckets].map(|buckets| buckets.get(&message.id()).copied());
        let live = identities(now);
        if let (Some(then), Some(file)) = (then, increment.removed.iter().find(|file| !live.contains(&file.identity())))
        {
            return conflict(format!("another writer has compacted or removed {}", then.path_of(file)));
        }
        let known = identities(then);
        let files = now.iter().flat_map(|now| &now.files).map(|file| &file.meta);
        let new: Vec<&DataFileMeta> = files.filter(|file| !known.contains(&file.identity())).collect();
        match (latest.kind().of_bucket(message.bucket), now) {
            (BucketKind::Append, Some(now)) => append::conflict::ensure_unchanged(latest, now, &new, increment)?,
            (BucketKind::Postponed, _) => postponed::conflict::ensure_unchanged(planned, latest, &message.partition)?,
            (BucketKind::Evolution, _) => evolution::conflict::ensure_no_new_dedicated(&new, increment)?,
            (BucketKind::Keyed | BucketKind::Append, _) => {}
        }
        if let Some(now) = now {
            ensure_not_compacted(then, now, &new)?;
            ensure_same_vectors(planned, latest, message, now)?;
        }
    }
    if !compact_alike(&planned.schema, &latest.schema) {
        return conflict("the options that decide how rows merge have changed".into());
    }
    ensure_supported(latest, Access::Compact)
}

/// Java lets two compactions of one bucket pass if their inputs differ.
fn ensure_not_compacted(then: Option<&Bucket>, now: &Bucket, new: &[&DataFileMeta]) -> Result<()> {
    if let Some(file) = new.iter().find(|file| file.level > 0) {
        return conflict(format!("another writer has put {} at level {}", now.path_of(file), file.level));
    }
    match then.filter(|then| then.directory != now.directory) {
        Some(then) => conflict(format!("{} has been moved", then.directory)),
        None => Ok(()),
    }
}

/// Java lets a bucket's vectors be replaced by stale ones.
fn ensure_same_vectors(planned: &TableState, latest: &TableState, message: &CommitMessage, now: &Bucket) -> Result<()> {
    if latest.config().has_one_vector_file_per_bucket()
        && !planned.indexes_of(message.id(), DELETION_VECTORS).eq(latest.indexes_of(message.id(), DELETION_VECTORS))
    {
        return conflict(format!("another writer has deleted rows in {}", now.directory));
    }
    Ok(())
}

pub(crate) fn conflict(what: String) -> Result<()> {
    Err(error!(Conflict, "{what}").with_hint("Nothing was committed. Run it again from the start."))
}
