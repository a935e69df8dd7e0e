//! What a user should know about a plan or a result, in a form that programs can act on.

use serde::{Deserialize, Serialize};

/// A remark on a plan or a result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Note {
    /// What it is about. Programs should go by this, since the wording may change.
    pub code: NoteCode,
    /// How much it matters.
    pub severity: NoteSeverity,
    /// A sentence for people.
    pub message: String,
}

/// How much a note matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NoteSeverity {
    /// It explains what was or was not done.
    Info,
    /// The rows that readers see change, another job is affected, or the work cannot go on without help.
    Warning,
}

/// What a note is about. Later releases may add codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoteCode {
    /// lithify can make the plan, but would refuse to run it.
    PlanNotRunnable,
    /// Files that need no compaction keep the values of dropped columns.
    DroppedColumnsStay,
    /// The compaction makes rows visible that readers skip.
    RowsBecomeVisible,
    /// A key's only record goes through the merge engine, which can change its row.
    SingleRecordsMerged,
    /// Records past `record-level.expire-time` are dropped.
    RecordsExpire,
    /// A job that is writing to the table may have to restart.
    NotWriteOnly,
    /// New files are Parquet, although the table names another format; or their variants are not shredded.
    FormatChanges,
    /// New files lack some of the indexes that the table asks for.
    IndexesLeftOut,
    /// Files of a clustered table stay unsorted until there are more of them.
    FilesAwaitClustering,
    /// No partition has the values that were asked for.
    NoPartitionMatches,
    /// The limits on bytes, tasks or requests leave work for a later run.
    WorkRemains,
    /// No useful part of a bucket's work fits within those limits.
    LimitsTooLow,
    /// Readers see the committed rows only after a compaction.
    RowsAwaitCompaction,
    /// Why the oldest kept snapshot did not expire.
    SnapshotKept,
    /// The journal of an earlier expiry is damaged.
    JournalDamaged,
    /// Files that nothing refers to were kept.
    OrphansKept,
    /// The store cannot list, so part of the table was not checked.
    StoreCannotList,
    /// Damage hides part of a history.
    HistoryIncomplete,
    /// A branch has lost the tag that kept Java's expiry from its files.
    BranchUnguarded,
    /// A file given to a write has no text.
    InputEmpty,
    /// Part of such a file was left out: a title above the header, or row numbers.
    InputSkipped,
    /// A year of two digits was given its usual century.
    CenturyAssumed,
    /// Another writer compacts some buckets, so they were left alone.
    OtherWriterCompacts,
    /// Partitions stay although they might have expired: their time does not parse, or depends on an unknown zone.
    PartitionsKept,
    /// A tag stays although it might have expired, for the same reasons.
    TagKept,
    /// Partitions have another number of buckets than the table's option asks for.
    RescaleAwaited,
    /// The table has opted out of maintenance, or is not a Paimon table.
    NotMaintained,
    /// Another job changed the table first, so some work waits for a later run.
    Overtaken,
    /// Streaming readers do not see the change.
    StreamsSkip,
    /// A dry run leaves postponed rows unplaced, and so cannot count them.
    RowsNotCounted,
    /// The stored values of a column may not fit its new type.
    ValuesMayNotFit,
    /// A custom planner's note, or one from a plan that another release made.
    #[serde(other)]
    Other,
}

impl NoteCode {
    fn severity(self) -> NoteSeverity {
        match self {
            Self::PlanNotRunnable
            | Self::RowsBecomeVisible
            | Self::SingleRecordsMerged
            | Self::RecordsExpire
            | Self::NotWriteOnly
            | Self::NoPartitionMatches
            | Self::LimitsTooLow
            | Self::RowsAwaitCompaction
            | Self::CenturyAssumed
            | Self::PartitionsKept
            | Self::TagKept
            | Self::RescaleAwaited
            | Self::HistoryIncomplete
            | Self::BranchUnguarded
            | Self::ValuesMayNotFit
            | Self::JournalDamaged => NoteSeverity::Warning,
            Self::DroppedColumnsStay
            | Self::FormatChanges
            | Self::IndexesLeftOut
            | Self::FilesAwaitClustering
            | Self::WorkRemains
            | Self::SnapshotKept
            | Self::OrphansKept
            | Self::StoreCannotList
            | Self::InputEmpty
            | Self::InputSkipped
            | Self::OtherWriterCompacts
            | Self::NotMaintained
            | Self::Overtaken
            | Self::StreamsSkip
            | Self::RowsNotCounted
            | Self::Other => NoteSeverity::Info,
        }
    }
}

impl Note {
    pub(crate) fn new(code: NoteCode, message: impl Into<String>) -> Self {
        Self { code, severity: code.severity(), message: message.into() }
    }
}

/// The `notes` field that goes with these `note_details`.
pub(crate) fn messages_of(notes: &[Note]) -> Vec<String> {
    notes.iter().map(|note| note.message.clone()).collect()
}

/// The first few of some names, for a note.
pub(crate) fn some_of(names: &[impl AsRef<str>]) -> String {
    const MOST_NAMED: usize = 5;
    let named = names.iter().take(MOST_NAMED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if names.len() > MOST_NAMED { format!("{named} and {} more", names.len() - MOST_NAMED) } else { named }
}
