//! What a change of rows reports.

use serde::Serialize;

use crate::message::CommitMessage;
use crate::note::{Note, NoteCode};
use crate::table::state::TableState;

/// What an overwrite, a delete or a rollback did or, in a dry run, would do.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Edited {
    /// Whether the table was left as it is.
    pub dry_run: bool,
    /// False in a dry run, and if there was nothing to change.
    pub committed: bool,
    /// The snapshot that holds the change or, if there is none, the newest.
    pub snapshot: Option<i64>,
    /// The rows that were deleted, or given to write. A rollback does not count rows.
    pub rows: u64,
    /// New data files. Of a dry run, only a rollback's are known.
    pub files_added: u64,
    /// The size of the added files.
    pub bytes_added: u64,
    /// Data files that the table no longer holds. They stay in storage until their snapshots expire.
    pub files_removed: u64,
    /// What to know about the result.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    pub note_details: Vec<Note>,
}

impl Edited {
    pub(crate) fn nothing(table: &TableState, dry_run: bool) -> Self {
        Self { dry_run, snapshot: table.snapshot_id(), ..Self::default() }
    }

    pub(super) fn count_files(&mut self, messages: &[CommitMessage]) {
        for increment in messages.iter().map(|message| &message.data_increment) {
            self.files_added += increment.added.len() as u64;
            self.bytes_added += increment.added.iter().map(|file| file.file_size).sum::<u64>();
            self.files_removed += increment.removed.len() as u64;
        }
    }

    /// Adds what a later commit of the same job did.
    pub(crate) fn absorb(&mut self, later: Self) {
        self.committed |= later.committed;
        self.snapshot = later.snapshot;
        self.rows += later.rows;
        self.files_added += later.files_added;
        self.bytes_added += later.bytes_added;
        self.files_removed += later.files_removed;
    }

    pub(crate) fn add_notes(&mut self, notes: impl IntoIterator<Item = Note>) {
        for note in notes {
            self.notes.push(note.message.clone());
            self.note_details.push(note);
        }
    }

    pub(super) fn note_unseen_by_streams(&mut self) {
        let text = "This is an OVERWRITE snapshot, which streaming readers skip by default.";
        self.add_notes([Note::new(NoteCode::StreamsSkip, text)]);
    }
}
