//! Plans and tasks: plain values, whose JSON form can travel to another process.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::RowOrder;
use super::estimate::{estimate, totals_after};
use super::notes::notes;
use super::origin::Origin;
use super::overlap::{Overlap, overlaps};
use super::{BucketTask, ExecutionOptions, Forecast, TaskEstimate};
use crate::error::{Result, ensure, error};
use crate::kinds::postponed;
use crate::note::{Note, NoteCode, messages_of};
use crate::spec::limits;
use crate::table::info::FileTotals;
use crate::table::{LiveFile, TableState};

/// Version 1 lacks the origin.
const VERSION: u32 = 2;

/// What a compaction will do, and the state of the table that it was planned from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct CompactionPlan {
    version: u32,
    /// The planner's name.
    pub strategy: String,
    /// The snapshot that was planned from; `None` before the first commit.
    pub snapshot: Option<i64>,
    /// The schema that new files are written in.
    pub schema_id: i64,
    /// The branch, and what those two numbers stood for. Version 1 lacks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub(crate) origin: Option<Origin>,
    /// The table's files when it was planned.
    pub before: FileTotals,
    /// What they are likely to be if no record replaces another.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<FileTotals>", optional))]
    pub after: FileTotals,
    /// The ranges that they will lie in.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<Forecast>", optional))]
    pub forecast: Forecast,
    /// How to run the tasks.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<ExecutionOptions>", optional))]
    pub execution: ExecutionOptions,
    /// What to know before running it.
    pub notes: Vec<String>,
    /// The same notes, each with a code and a severity.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<Vec<Note>>", optional))]
    pub note_details: Vec<Note>,
    /// At most one for each bucket.
    pub tasks: Vec<CompactionTask>,
}

/// The work on one bucket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct CompactionTask {
    /// The bucket's folder, relative to the table.
    pub directory: String,
    /// Why the bucket needs it.
    pub reason: String,
    /// The level that all of the task's files end at.
    pub output_level: i32,
    /// Groups of files; each group is merged into new files.
    pub rewrites: Vec<Vec<PlannedFile>>,
    /// Files that only change their level.
    pub moves: Vec<PlannedFile>,
    /// What it will cost and gain.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<TaskEstimate>", optional))]
    pub estimate: TaskEstimate,
    /// For a postponed bucket, what becomes of the other buckets of its partition.
    #[serde(default)]
    #[cfg_attr(test, ts(optional = nullable))]
    pub placement: Option<Placement>,
    /// In an append table, the order that each group's rows are put into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub order: Option<RowOrder>,
    /// For each column of that order, how much the bucket's files overlap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<Overlap>>", optional))]
    pub overlaps: Vec<Overlap>,
}

/// Where postponed rows go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Placement {
    /// How many real buckets the partition has, or gets.
    pub buckets: i32,
    /// Whether each is then compacted fully, which may rewrite any of its files. If not, each only gains files.
    pub merges: bool,
}

/// A live data file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PlannedFile {
    /// Its name within the bucket's folder.
    pub name: String,
    /// Its level before the compaction.
    pub level: i32,
    /// The size of the file.
    pub bytes: u64,
    /// Its stored records.
    pub records: u64,
}

impl CompactionPlan {
    pub(crate) fn new(
        table: &TableState,
        strategy: &str,
        checked: Vec<BucketTask>,
        execution: ExecutionOptions,
    ) -> Result<Self> {
        let describe = |task: &BucketTask| {
            let planned = |files: &Vec<&LiveFile>| files.iter().map(|file| PlannedFile::of(file)).collect();
            let estimate = estimate(table, task, execution)?;
            Ok(CompactionTask {
                directory: task.bucket.directory.clone(),
                reason: task.reason.clone(),
                output_level: task.output_level,
                rewrites: task.rewrites.iter().map(planned).collect(),
                moves: planned(&task.moves),
                estimate,
                placement: postponed::plan::placement(table, task)?,
                order: task.order.clone(),
                overlaps: overlaps(table, task, estimate.files_after)?,
            })
        };
        let tasks: Vec<CompactionTask> = checked.iter().map(describe).collect::<Result<_>>()?;
        let note_details = notes(table, &tasks);
        let (after, forecast) = totals_after(table, &checked, &tasks);
        Ok(Self {
            version: VERSION,
            strategy: strategy.into(),
            snapshot: table.snapshot_id(),
            schema_id: table.schema.id,
            origin: Some(Origin::of(table)),
            before: table.totals(),
            after,
            forecast,
            execution,
            notes: messages_of(&note_details),
            note_details,
            tasks,
        })
    }

    /// Reads what `lithify plan --json` prints, or what serde_json made of a plan.
    pub fn from_json(text: &str) -> Result<Self> {
        limits::DOCUMENT_BYTES.check(text.len())?;
        let invalid = |cause| error!(InvalidInput, "not a valid plan: {cause}");
        // The version first, so that a newer plan is not mistaken for a damaged one.
        let json: Value = serde_json::from_str(text).map_err(invalid)?;
        json["version"].as_u64().map_or(Ok(()), ensure_version)?;
        serde_json::from_value(json).map_err(invalid)
    }

    /// Every note with its code. Those that a custom planner or an earlier release left as bare text get `Other`.
    pub(crate) fn coded_notes(&self) -> Vec<Note> {
        let uncoded = self.notes.iter().skip(self.note_details.len()).map(|text| Note::new(NoteCode::Other, text));
        self.note_details.iter().cloned().chain(uncoded).collect()
    }

    pub(crate) fn add_notes(&mut self, notes: impl IntoIterator<Item = Note>) {
        self.note_details = self.coded_notes();
        self.note_details.extend(notes);
        self.notes = messages_of(&self.note_details);
    }

    pub(super) fn ensure_version(&self) -> Result<()> {
        ensure_version(self.version.into())?;
        ensure!(self.version == 1 || self.origin.is_some(), InvalidInput, "not a valid plan: it lacks its origin");
        Ok(())
    }
}

impl PlannedFile {
    pub(super) fn of(file: &LiveFile) -> Self {
        let meta = &file.meta;
        Self { name: meta.file_name.clone(), level: meta.level, bytes: meta.file_size, records: meta.row_count }
    }
}

fn ensure_version(version: u64) -> Result<()> {
    ensure!((1..=VERSION.into()).contains(&version), Unsupported, "plan format version {version} is not supported");
    Ok(())
}
