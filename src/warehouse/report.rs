//! What `maintain` reports.

use serde::Serialize;

use super::failure::Failure;
use crate::error::{Error, ErrorKind};
use crate::note::{Note, NoteCode, messages_of};

/// What a run did or, in a dry run, would do.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MaintainResult {
    /// Whether the tables were left as they are.
    pub dry_run: bool,
    /// Whether the caller stopped the run. The tables that it did not finish are postponed.
    pub stopped: bool,
    /// The requests to stores and the catalog.
    pub requests: u64,
    /// A report on each table, in the order of their names.
    pub tables: Vec<TableReport>,
}

/// How a table's maintenance ended, from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// Nothing was due.
    #[default]
    NothingToDo,
    /// All that was due has been done.
    Done,
    /// Some work waits for a later run, because of a budget or another job. The rest may have been done.
    Postponed,
    /// Some work cannot be done. The rest may have been.
    Failed,
}

/// What was done to one table.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TableReport {
    /// As `db.table`.
    pub name: String,
    /// How it ended.
    pub outcome: Outcome,
    /// The work, on all branches together.
    pub done: Done,
    /// Why it failed.
    pub error: Option<Failure>,
    /// What else to know.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

/// The work on one table.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Done {
    /// The folders of the partitions that expired.
    pub partitions_dropped: Vec<String>,
    /// The old files that compactions merged, or moved to another level.
    pub files_compacted: u64,
    /// The files that took their place.
    pub files_written: u64,
    /// The size of those that were merged.
    pub bytes_rewritten: u64,
    /// The names of new automatic tags.
    pub tags_created: Vec<String>,
    /// The names of the tags that expired.
    pub tags_expired: Vec<String>,
    /// The names of the consumers that expired.
    pub consumers_expired: Vec<String>,
    /// How many snapshots expired.
    pub snapshots_expired: u64,
    /// How many long-lived changelogs expired.
    pub changelogs_expired: u64,
    /// How many orphans were removed.
    pub orphans_removed: u64,
    /// The size of all the files that were removed.
    pub bytes_freed: u64,
    /// Whether Iceberg metadata that was behind the table has caught up.
    pub iceberg_published: bool,
}

impl TableReport {
    pub(super) fn of(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(super) fn note(&mut self, notes: impl IntoIterator<Item = Note>) {
        for note in notes {
            if !self.note_details.contains(&note) {
                self.note_details.push(note);
            }
        }
    }

    pub(super) fn postpone(&mut self, code: NoteCode, why: impl Into<String>) {
        self.outcome = self.outcome.max(Outcome::Postponed);
        self.note([Note::new(code, why)]);
    }

    /// An error that a later run need not meet only postpones. Damage and the store's errors outrank a refusal.
    pub(super) fn meet(&mut self, cause: Error) {
        match cause.kind() {
            ErrorKind::Aborted => self.postpone(NoteCode::WorkRemains, format!("Work remains: {}.", cause.cause())),
            ErrorKind::Conflict => self.postpone(NoteCode::Overtaken, format!("Work remains: {cause}.")),
            _ => {
                self.outcome = Outcome::Failed;
                if self.error.as_ref().is_none_or(|first| is_refusal(first.code) && !is_refusal(cause.kind())) {
                    self.error = Some(cause.into());
                }
            }
        }
    }

    pub(super) fn finished(mut self) -> Self {
        if self.done != Done::default() {
            self.outcome = self.outcome.max(Outcome::Done);
        }
        self.notes = messages_of(&self.note_details);
        self
    }
}

/// Whether an error concerns one chore, and says nothing against the table or its store.
pub(super) fn is_refusal(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::Unsupported | ErrorKind::MemoryLimit | ErrorKind::InvalidInput)
}
