//! The `full` strategy.

use super::{CompactionPlan, CompactionPlanner, CompactionTask, PlannedFile};
use crate::error::{Result, ensure};
use crate::format::manifest::DataFileMeta;
use crate::table::gate::{Access, ensure_supported};
use crate::table::sections::sections;
use crate::table::{Bucket, LiveFile, TableState};

/// Brings every bucket to one sorted run at the top level, with no deletes left.
///
/// A file that overlaps no other and is at least `target-file-size` × `compaction.small-file-ratio` big moves up
/// without being rewritten, unless it may hold deletes or holds a dropped column.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct FullPlanner {}

impl FullPlanner {
    /// A planner that follows the table's own options.
    pub fn new() -> Self {
        Self {}
    }
}

impl CompactionPlanner for FullPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        ensure_supported(table, Access::Compact)?;
        ensure!(!table.is_append(), InvalidInput, "the strategy full is for tables with a primary key; use binpack");
        let options = table.options();
        let limits = Limits {
            top_level: options.level_count()? - 1,
            small_file_size: options.small_file_size()?,
            rewrite_all: options.flag("compaction.force-rewrite-all-files", false)?,
            outdated_schemas: table.schemas_with_dropped_columns(),
        };
        let tasks = table.buckets.iter().filter_map(|bucket| plan_bucket(bucket, &limits)).collect();
        Ok(CompactionPlan::new(table, "full", tasks))
    }
}

struct Limits {
    top_level: i32,
    small_file_size: u64,
    rewrite_all: bool,
    /// Files of these schemas hold columns that have been dropped.
    outdated_schemas: Vec<i64>,
}

impl Limits {
    fn may_move(&self, file: &DataFileMeta) -> bool {
        file.delete_row_count == Some(0) && !self.rewrite_all && !self.outdated_schemas.contains(&file.schema_id)
    }
}

fn plan_bucket(bucket: &Bucket, limits: &Limits) -> Option<CompactionTask> {
    let levels = || bucket.files.iter().map(|file| file.meta.level);
    let output_level = levels().fold(limits.top_level, i32::max);
    let is_compacted = levels().all(|level| level == output_level);
    if is_compacted && !limits.rewrite_all {
        return None;
    }
    let reason = match bucket.sorted_runs() {
        _ if is_compacted => "the table sets compaction.force-rewrite-all-files".into(),
        1 => "1 sorted run, below the top level".into(),
        runs => format!("{runs} sorted runs to merge"),
    };
    let directory = bucket.directory.clone();
    let mut task = CompactionTask { directory, reason, output_level, rewrites: Vec::new(), moves: Vec::new() };
    for group in groups(bucket, limits.small_file_size) {
        match group[..] {
            [file] if limits.may_move(&file.meta) => {
                task.moves.extend((file.meta.level < output_level).then(|| PlannedFile::of(file)));
            }
            _ => task.rewrites.push(group.into_iter().map(PlannedFile::of).collect()),
        }
    }
    Some(task)
}

/// Each big file that overlaps nothing, alone; and what lies between two of those, together.
fn groups(bucket: &Bucket, small_file_size: u64) -> Vec<Vec<&LiveFile>> {
    let mut groups = vec![Vec::new()];
    for files in sections(&bucket.files) {
        if matches!(files[..], [file] if file.meta.file_size >= small_file_size) {
            groups.extend([files, Vec::new()]);
        } else if let Some(pending) = groups.last_mut() {
            pending.extend(files);
        }
    }
    groups.retain(|group| !group.is_empty());
    groups
}
