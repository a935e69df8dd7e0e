//! Plans and tasks: plain values, whose JSON form can travel to another process.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Result, ensure, error};
use crate::table::info::FileTotals;
use crate::table::{LiveFile, TableState};

const VERSION: u32 = 1;

/// What a compaction will do, and the state of the table that it was planned from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
    /// The table's files when it was planned.
    pub before: FileTotals,
    /// What to know before running it.
    pub notes: Vec<String>,
    /// At most one for each bucket.
    pub tasks: Vec<CompactionTask>,
}

/// The work on one bucket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
}

/// A live data file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PlannedFile {
    /// Its name within the bucket's folder.
    pub name: String,
    /// Its level before the compaction.
    pub level: i32,
    /// Its size.
    pub bytes: u64,
    /// Its stored records.
    pub records: u64,
}

impl CompactionPlan {
    pub(super) fn new(table: &TableState, strategy: &str, tasks: Vec<CompactionTask>) -> Self {
        let notes = notes(table, &tasks);
        let (snapshot, schema_id, before) = (table.snapshot_id(), table.schema.id, table.totals());
        Self { version: VERSION, strategy: strategy.into(), snapshot, schema_id, before, notes, tasks }
    }

    /// Reads what `lithify plan --json` prints, or what serde_json made of a plan.
    pub fn from_json(text: &str) -> Result<Self> {
        let invalid = |cause| error!(InvalidInput, "not a valid plan: {cause}");
        // The version first, so that a newer plan is not mistaken for a damaged one.
        let json: Value = serde_json::from_str(text).map_err(invalid)?;
        json["version"].as_u64().map_or(Ok(()), ensure_version)?;
        serde_json::from_value(json).map_err(invalid)
    }

    pub(super) fn ensure_version(&self) -> Result<()> {
        ensure_version(self.version.into())
    }
}

impl PlannedFile {
    pub(super) fn of(file: &LiveFile) -> Self {
        let meta = &file.meta;
        Self { name: meta.file_name.clone(), level: meta.level, bytes: meta.file_size, records: meta.row_count }
    }
}

fn ensure_version(version: u64) -> Result<()> {
    ensure!(version == u64::from(VERSION), Unsupported, "plan format version {version} is not supported");
    Ok(())
}

fn notes(table: &TableState, tasks: &[CompactionTask]) -> Vec<String> {
    let (options, outdated) = (table.options(), table.schemas_with_dropped_columns());
    let mut notes = Vec::new();
    let rewritten: BTreeSet<&String> =
        tasks.iter().flat_map(|task| task.rewrites.iter().flatten()).map(|file| &file.name).collect();
    if table.files().any(|file| outdated.contains(&file.schema_id) && !rewritten.contains(&file.file_name)) {
        let unless = if table.is_append() { "" } else { ", unless compaction.force-rewrite-all-files is set" };
        notes.push(format!("Dropped columns stay in files that need no compaction{unless}."));
    }
    if tasks.is_empty() {
        return notes;
    }
    if table.hides_level_zero() && table.files().any(|file| file.level == 0) {
        notes
            .push("Readers of a first-row table skip level 0, so this compaction makes the rows there visible.".into());
    }
    if !options.is("write-only", "true") && !options.is("write.compaction-skip", "true") {
        notes.push(
            "The table is not write-only: a Flink or Spark job that is writing to it may have to restart.".into(),
        );
    }
    if table.schema.options.keys().any(|key| key.starts_with("parquet.bloom.filter.enabled") && options.is(key, "true"))
    {
        notes.push("New files get no Parquet bloom filters, although the table enables them.".into());
    }
    notes
}
