//! Commits messages that were made earlier: by a write, by running a plan, or by Java or pypaimon.

mod compactions;
mod files;

use serde::Serialize;

use crate::commit::{Committer, Delta, ensure_in_history, follow_up, settled_state, state_at};
use crate::error::{ErrorKind, Result, ensure, error};
use crate::io::Io;
use crate::message::{Change, CommitMessage};
use crate::note::{Note, NoteCode, messages_of};
use crate::plan::origin::Origin;
use crate::plan::total_buckets;
use crate::table::TableState;
use crate::table::config::BucketMode;
use crate::table::config::POSTPONE_BUCKET;

/// What a commit did.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CommitResult {
    /// False if there was nothing to commit, or if the same messages had been committed before.
    pub committed: bool,
    /// The (last) snapshot that holds the messages or, if there were none, the newest.
    pub snapshot: Option<i64>,
    /// The messages' data files.
    pub files: u64,
    /// The size of those files.
    pub bytes: u64,
    /// Their records, of which each key has one in a file.
    pub records: u64,
    /// What to know about the result.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

/// New files make one snapshot, and compacted ones the next. The files stay after a failure, so that the same
/// messages can be committed again.
pub(crate) async fn commit_messages(io: &Io, messages: &[CommitMessage]) -> Result<CommitResult> {
    let mut origins = messages.iter().filter_map(|message| message.origin.as_ref());
    origins.try_for_each(|origin| origin.ensure_branch(io.branch()))?;
    let latest = settled_state(io).await?;
    let messages = with_totals(&latest, messages)?;
    let deltas = [Change::Append, Change::Compaction].map(|change| Delta { messages: &messages, change });
    let mut result = CommitResult { snapshot: latest.snapshot_id(), ..CommitResult::default() };
    // Both halves are checked before either is committed.
    let mut pending = Vec::new();
    let mut planned = None;
    for delta in deltas.into_iter().filter(|delta| delta.parts().next().is_some()) {
        for file in delta.increments().flat_map(|increment| &increment.added) {
            result.files += 1;
            result.bytes += file.file_size;
            result.records += file.row_count;
        }
        let mut committer = Committer::repeatable(io, &latest, delta);
        if let Some(snapshot) = committer.find_earlier(latest.snapshot_id()).await? {
            follow_up(io, &latest.schema, snapshot).await?;
            result.snapshot = Some(snapshot);
            continue;
        }
        if let Some((snapshot, schema_id)) = planned_from(delta)? {
            ensure_in_history(io, &latest, delta).await?;
            let is_latest = (snapshot, schema_id) == (latest.snapshot_id(), latest.schema.id);
            planned = if is_latest { None } else { Some(state_at(io, snapshot, schema_id, origin_of(delta)).await?) };
            compactions::ensure_sound(planned.as_ref().unwrap_or(&latest), delta)?;
        }
        match files::ensure_belong(io, &latest, delta).await {
            Ok(()) => pending.push((delta.change, committer)),
            // A file is also missing if another committer has landed it in the meantime, and it has expired.
            Err(cause) if cause.kind() == ErrorKind::InvalidInput => {
                let newest = settled_state(io).await?.snapshot_id();
                result.snapshot = Some(committer.find_earlier(newest).await?.ok_or(cause)?);
            }
            Err(cause) => return Err(cause),
        }
    }
    for (change, mut committer) in pending {
        if let (Change::Compaction, Some(planned)) = (change, &planned) {
            committer.known = planned;
        }
        let landed = match (committer.commit().await, result.snapshot.filter(|_| result.committed)) {
            (Err(cause), Some(id)) => {
                let fate = if committer.needs_files() { "may or may not be" } else { "is not" };
                let hint = format!("The new files are committed, in snapshot {id}; the compaction {fate}.");
                return Err(cause.with_hint(hint));
            }
            (landed, _) => landed?,
        };
        if landed.is_new {
            io.ignore_cancelling();
        }
        result.committed |= landed.is_new;
        result.snapshot = Some(landed.snapshot);
    }
    if deltas[0].parts().next().is_some() && latest.hides_level_zero() {
        let kind = if latest.change_rules().has_vectors { "table with deletion vectors" } else { "first-row table" };
        let text = format!("A {kind} shows new rows only after a compaction.");
        result.note_details.push(Note::new(NoteCode::RowsAwaitCompaction, text));
    }
    if deltas[0].parts().any(|(message, _)| message.bucket == POSTPONE_BUCKET) {
        let text = "Postponed rows show only once a compaction has placed them in buckets.";
        result.note_details.push(Note::new(NoteCode::RowsAwaitCompaction, text));
    }
    result.notes = messages_of(&result.note_details);
    Ok(result)
}

/// A message without a number of buckets gets the table's or, for a compaction, that of its files.
fn with_totals(table: &TableState, messages: &[CommitMessage]) -> Result<Vec<CommitMessage>> {
    let buckets = table.buckets_by_id();
    let mut messages = messages.to_vec();
    for message in messages.iter_mut().filter(|message| message.total_buckets.is_none()) {
        let stored = buckets.get(&message.id()).filter(|_| message.data_increment.is_empty());
        message.total_buckets =
            Some(stored.map_or(table.config().buckets.get().map(BucketMode::total), |bucket| total_buckets(bucket))?);
    }
    Ok(messages)
}

fn origin_of(delta: Delta<'_>) -> Option<&Origin> {
    delta.parts().find_map(|(message, _)| message.origin.as_ref())
}

/// The snapshot and schema that a compaction of lithify's was planned from.
fn planned_from(delta: Delta) -> Result<Option<(Option<i64>, i64)>> {
    let mut messages = delta.parts().map(|(message, _)| message);
    let Some(first) = messages.next().filter(|_| delta.change == Change::Compaction) else { return Ok(None) };
    let plan_of =
        |message: &CommitMessage| (!message.from_java).then_some((message.check_from_snapshot, message.schema_id));
    let is_one_plan = messages.all(|message| plan_of(message) == plan_of(first));
    ensure!(is_one_plan, InvalidInput, "the messages are of different plans; commit each plan's by themselves");
    let Some((snapshot, schema_id)) = plan_of(first) else { return Ok(None) };
    Ok(Some((snapshot, schema_id.ok_or_else(|| error!(InvalidInput, "a compaction's message lacks its schemaId"))?)))
}
