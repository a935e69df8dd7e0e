//! Commits a new snapshot that holds the rows of an earlier one.

use serde::Deserialize;

use super::{Edited, Editor};
use crate::catalog::ids::expired_below;
use crate::commit::ensure_only_compacted;
use crate::error::{Result, ensure, error};
use crate::history::Branch;
use crate::io::{Io, out_of_line};
use crate::note::{Note, NoteCode};
use crate::spec::datum::NANOS_PER_MILLI;
use crate::spec::literal;
use crate::table::load::{Version, find, load_files};

/// What to go back to. Exactly one of a snapshot, a tag and a time must be given.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[must_use]
pub struct RollbackOptions {
    /// Goes back to this snapshot.
    snapshot: Option<i64>,
    /// Goes back to this tag.
    tag: Option<String>,
    /// Goes back to the snapshot that was the newest then. Text such as `2026-03-04 05:06` is in the writers' time zone
    /// if that is named, and else in UTC.
    #[cfg_attr(test, ts(type = "string | Date"))]
    time: Option<String>,
    /// Only reports what would be done.
    pub(crate) dry_run: bool,
}

impl RollbackOptions {
    /// Goes back to this snapshot.
    pub fn snapshot(self, id: i64) -> Self {
        Self { snapshot: Some(id), ..self }
    }

    /// Goes back to this tag.
    pub fn tag(self, name: impl Into<String>) -> Self {
        Self { tag: Some(name.into()), ..self }
    }

    /// Goes back to the snapshot that was the newest at a time such as `2026-03-04T05:06:07Z`.
    pub fn time(self, time: impl Into<String>) -> Self {
        Self { time: Some(time.into()), ..self }
    }

    /// Only reports what would be done.
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }
}

pub(crate) async fn rollback(io: &Io, options: RollbackOptions) -> Result<Edited> {
    let editor = &Editor::new(io, "rollback", None, options.dry_run)?;
    let version = match (options.snapshot, options.tag, options.time) {
        (Some(id), None, None) => Version::Snapshot(id),
        (None, Some(name), None) => Version::Tag(name),
        (None, None, Some(time)) => Version::Snapshot(out_of_line(newest_at(io, &time)).await?),
        _ => return Err(error!(InvalidInput, "a rollback goes to one of a snapshot, a tag and a time")),
    };
    let start = std::cell::OnceCell::new();
    let rolling_back = editor.attempt(async |latest| {
        ensure_only_compacted(io, *start.get_or_init(|| latest.snapshot_id()), latest, &|_| true).await?;
        let (old_schema, snapshot) = out_of_line(find(io, &version)).await?;
        let had_vectors = old_schema.config().rows.changes.has_vectors;
        ensure!(
            had_vectors == latest.change_rules().has_vectors,
            Unsupported,
            "deletion-vectors.enabled has changed since then"
        );
        // What lies under an expired number may be a stalled committer's stray, and never was the table's state.
        if let Version::Snapshot(id) = version {
            let is_kept = Some(id) == latest.snapshot_id() || id >= expired_below(io).await?;
            ensure!(is_kept, InvalidInput, "there is no snapshot {id}: it has expired");
        }
        let target = out_of_line(load_files(io, latest.schema.clone(), snapshot)).await?;
        let mut edited = editor.restore(latest, &target).await?;
        if edited.committed || edited.files_added + edited.files_removed > 0 {
            edited.note_unseen_by_streams();
        }
        let wanted = latest.config().buckets.ok().and_then(|mode| mode.fixed_count());
        let mut files = target.buckets.iter().flat_map(|bucket| &bucket.files);
        if let Some(wanted) = wanted.filter(|wanted| files.any(|file| file.total_buckets != *wanted)) {
            let text = format!(
                "Some partitions had another number of buckets then. Writing to them needs a rescale to {wanted}."
            );
            edited.add_notes([Note::new(NoteCode::RescaleAwaited, text)]);
        }
        Ok(Some(edited))
    });
    rolling_back.await
}

async fn newest_at(io: &Io, text: &str) -> Result<i64> {
    // `history` prints times so.
    let with_offset = text.strip_suffix(" UTC").map_or_else(|| text.to_owned(), |time| format!("{time}Z"));
    let nanos = match (literal::timestamp(&with_offset), io.jvm().zone) {
        (Some((local, None)), Some(zone)) => zone.instant(local),
        (Some((local, offset)), _) => local - offset.unwrap_or(0),
        (None, _) => return Err(error!(InvalidInput, "{text:?} is not a time such as 2026-03-04T05:06:07Z")),
    };
    let branch = Branch::survey(io).await?;
    let mut snapshots = branch.current_snapshots().map(|root| &root.snapshot);
    let found = snapshots.rfind(|snapshot| i128::from(snapshot.time_millis) * NANOS_PER_MILLI <= nanos);
    found
        .map(|snapshot| snapshot.id)
        .ok_or_else(|| error!(InvalidInput, "no snapshot that is kept is as old as {text}"))
}
