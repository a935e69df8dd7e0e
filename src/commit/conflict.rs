//! The conflicts that Java misses, which only the state that a compaction was planned from can show.

use super::delta::{Delta, identities};
use crate::collections::Set;
use crate::error::{Result, error};
use crate::kinds::append::order::sequence_range;
use crate::message::{CommitMessage, Increment};
use crate::spec::binary_row::BinaryRow;
use crate::spec::index_manifest::DELETION_VECTORS;
use crate::spec::manifest::FileIdentity;
use crate::spec::schema::Schema;
use crate::table::gate::{Access, ensure_supported};
use crate::table::{Bucket, TableState};

/// New files at level 0 are no conflict: they are newer than everything that was merged.
pub(crate) fn ensure_unchanged(planned: &TableState, latest: &TableState, delta: Delta) -> Result<()> {
    let (planned_buckets, latest_buckets) = (planned.buckets_by_id(), latest.buckets_by_id());
    for (message, increment) in delta.parts() {
        let [then, now] = [&planned_buckets, &latest_buckets].map(|buckets| buckets.get(&message.id()).copied());
        let live = identities(now);
        if let (Some(then), Some(file)) = (then, increment.removed.iter().find(|file| !live.contains(&file.identity())))
        {
            return conflict(format!("another writer has compacted or removed {}", then.path_of(file)));
        }
        if then.is_some_and(Bucket::is_postponed) {
            let placed = |table| real_files(table, &message.partition);
            if placed(planned) != placed(latest) {
                return conflict("another writer has changed the buckets that postponed rows were placed in".into());
            }
        }
        if let Some(now) = now {
            ensure_bucket_unchanged(latest, then, now, increment)?;
            ensure_same_vectors(planned, latest, message, now)?;
        }
    }
    if merge_options(&planned.schema) != merge_options(&latest.schema) {
        return conflict("the options that decide how rows merge have changed".into());
    }
    ensure_supported(latest, Access::Compact)
}

fn real_files<'a>(table: &'a TableState, partition: &'a BinaryRow) -> Set<FileIdentity<'a>> {
    table.real_buckets_of(partition).flat_map(|bucket| identities(Some(bucket))).collect()
}

fn ensure_bucket_unchanged(
    latest: &TableState,
    then: Option<&Bucket>,
    now: &Bucket,
    increment: &Increment,
) -> Result<()> {
    let known = identities(then);
    let new = || now.files.iter().map(|file| &file.meta).filter(|file| !known.contains(&file.identity()));
    // Java lets two compactions of one bucket pass if their inputs differ.
    if let Some(file) = new().find(|file| file.level > 0) {
        return conflict(format!("another writer has put {} at level {}", now.path_of(file), file.level));
    }
    if latest.is_append() && latest.options().promises_order()? {
        let range = sequence_range(increment.removed.iter());
        if let Some(file) = new().find(|file| range.contains(&file.min_sequence_number)) {
            return conflict(format!("another writer has put {} among the files being joined", now.path_of(file)));
        }
    }
    match then.filter(|then| then.directory != now.directory) {
        Some(then) => conflict(format!("{} has been moved", then.directory)),
        None => Ok(()),
    }
}

/// Java lets a bucket's vectors be replaced by stale ones.
fn ensure_same_vectors(planned: &TableState, latest: &TableState, message: &CommitMessage, now: &Bucket) -> Result<()> {
    if !latest.is_unbucketed_append()
        && !planned.indexes_of(message.id(), DELETION_VECTORS).eq(latest.indexes_of(message.id(), DELETION_VECTORS))
    {
        return conflict(format!("another writer has deleted rows in {}", now.directory));
    }
    Ok(())
}

pub(crate) fn conflict(what: String) -> Result<()> {
    Err(error!(Conflict, "{what}").with_hint("Nothing was committed. Run it again from the start."))
}

fn merge_options(schema: &Schema) -> Vec<(&String, &String)> {
    const PREFIXES: [&str; 11] = [
        "changelog-producer",
        "deletion-vectors.enabled",
        "force-lookup",
        "record-level.",
        "index-file-in-data-file-dir",
        "merge-engine",
        "sequence.",
        "sort-engine",
        "fields.",
        "aggregation.",
        "partial-update.",
    ];
    let decides = |key: &str| {
        key.ends_with("ignore-delete")
            || PREFIXES.iter().any(|start| key.starts_with(start)) && !key.ends_with(".stats-mode")
    };
    schema.options.iter().filter(|(key, _)| decides(key)).collect()
}
