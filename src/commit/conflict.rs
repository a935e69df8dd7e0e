//! Decides whether messages still apply to a table that has moved on.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Result, error};
use crate::format::manifest::{DataFileMeta, FileIdentity};
use crate::format::schema::Schema;
use crate::message::CommitMessage;
use crate::table::append_order::sequence_range;
use crate::table::gate::{Access, ensure_supported};
use crate::table::state::stored_totals;
use crate::table::{Bucket, TableState};

/// New files at level 0 are no conflict: they are newer than everything that was merged.
pub(crate) fn ensure_no_conflict(planned: &TableState, latest: &TableState, messages: &[CommitMessage]) -> Result<()> {
    let (planned_buckets, latest_buckets) = (planned.buckets_by_id(), latest.buckets_by_id());
    for message in messages {
        let id = (&message.partition, message.bucket);
        let (then, now) = (planned_buckets.get(&id).copied(), latest_buckets.get(&id).copied());
        let directory = then.map_or("", |bucket| &bucket.directory);
        let (known, live) = (identities(then), identities(now));
        if let Some(file) =
            message.compact_increment.compact_before.iter().find(|file| !live.contains(&file.identity()))
        {
            return conflict(format!("another writer has compacted or removed {directory}/{}", file.file_name));
        }
        let Some(now) = now else { continue };
        // Stricter than Java, which lets two compactions of one bucket pass if their inputs differ.
        if let Some(file) = now.files.iter().find(|file| file.meta.level > 0 && !known.contains(&file.meta.identity()))
        {
            return conflict(format!(
                "another writer has put {} at level {}",
                now.path_of(&file.meta),
                file.meta.level
            ));
        }
        if latest.is_append() && latest.options().promises_order()? {
            let range = sequence_range(message.compact_increment.compact_before.iter());
            let mut new = now.files.iter().map(|file| &file.meta).filter(|file| !known.contains(&file.identity()));
            if let Some(file) = new.find(|file| range.contains(&file.min_sequence_number)) {
                return conflict(format!("another writer has put {} among the files being joined", now.path_of(file)));
            }
        }
        let is_rescaled = |total: i32| total > 0 && message.total_buckets > 0 && total != message.total_buckets;
        if now.directory != directory || now.files.iter().any(|file| is_rescaled(file.total_buckets)) {
            return conflict(format!("{directory} has been moved or rescaled"));
        }
    }
    if merge_options(&planned.schema) != merge_options(&latest.schema) {
        return conflict("the options that decide how rows merge have changed".into());
    }
    ensure_supported(latest, Access::Compact)
}

pub(super) fn ensure_appendable(latest: &TableState, messages: &[CommitMessage]) -> Result<()> {
    ensure_supported(latest, Access::Write)?;
    let (buckets, total_buckets) = (latest.buckets_by_id(), latest.options().bucket_count()?);
    let live: BTreeSet<&String> = latest.files().map(|file| &file.file_name).collect();
    for message in messages {
        if let Some(file) = message.added().find(|file| live.contains(&file.file_name)) {
            return conflict(format!("{} has been committed already, with other messages", file.file_name));
        }
        if stored_totals(&buckets, &message.partition)
            .chain([total_buckets])
            .any(|total| total != message.total_buckets)
        {
            return conflict("the number of buckets has changed since the files were written".into());
        }
    }
    Ok(())
}

/// Whether the table holds the messages' new files and none of their old ones.
pub(super) fn is_applied(latest: &TableState, messages: &[CommitMessage]) -> bool {
    let buckets = latest.buckets_by_id();
    messages.iter().all(|message| {
        let live = identities(buckets.get(&(&message.partition, message.bucket)).copied());
        let is_live = |file: &DataFileMeta| live.contains(&file.identity());
        message.added().all(is_live) && !message.compact_increment.compact_before.iter().any(is_live)
    })
}

/// Each bucket's files once the messages are applied.
pub(super) fn files_after<'a>(base: &'a TableState, messages: &'a [CommitMessage]) -> Vec<Vec<&'a DataFileMeta>> {
    let metas = |bucket: &'a Bucket| bucket.files.iter().map(|file| &file.meta).collect::<Vec<_>>();
    let mut buckets: BTreeMap<_, _> =
        base.buckets_by_id().into_iter().map(|(id, bucket)| (id, metas(bucket))).collect();
    for message in messages {
        let removed: BTreeSet<_> =
            message.compact_increment.compact_before.iter().map(DataFileMeta::identity).collect();
        let files = buckets.entry((&message.partition, message.bucket)).or_default();
        files.retain(|file| !removed.contains(&file.identity()));
        files.extend(message.added());
    }
    buckets.into_values().collect()
}

fn conflict(what: String) -> Result<()> {
    Err(error!(Conflict, "{what}").with_hint("Nothing was committed. Run it again from the start."))
}

fn identities(bucket: Option<&Bucket>) -> BTreeSet<FileIdentity<'_>> {
    bucket.iter().flat_map(|bucket| &bucket.files).map(|file| file.meta.identity()).collect()
}

fn merge_options(schema: &Schema) -> Vec<(&String, &String)> {
    const PREFIXES: [&str; 5] = ["merge-engine", "sequence.", "fields.", "aggregation.", "partial-update."];
    let decides = |key: &str| {
        key.ends_with("ignore-delete")
            || PREFIXES.iter().any(|start| key.starts_with(start)) && !key.ends_with(".stats-mode")
    };
    schema.options.iter().filter(|(key, _)| decides(key)).collect()
}
