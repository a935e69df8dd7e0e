//! Words the task that brings some files of a primary-key table to one level.

use super::{CompactionTask, PlannedFile};
use crate::error::{Result, ensure};
use crate::format::manifest::DataFileMeta;
use crate::table::gate::{Access, ensure_supported};
use crate::table::sections::sections;
use crate::table::{Bucket, LiveFile, TableState};

pub(super) struct LevelRules {
    top_level: i32,
    small_file_size: u64,
    pub(super) rewrite_all: bool,
    /// Files of these schemas hold columns that have been dropped.
    outdated_schemas: Vec<i64>,
}

impl LevelRules {
    pub(super) fn of(table: &TableState, strategy: &str) -> Result<Self> {
        ensure_supported(table, Access::Compact)?;
        ensure!(
            !table.is_append(),
            InvalidInput,
            "the strategy {strategy} is for tables with a primary key; use binpack"
        );
        let options = table.options();
        Ok(Self {
            top_level: options.level_count()? - 1,
            small_file_size: options.small_file_size()?,
            rewrite_all: options.flag("compaction.force-rewrite-all-files", false)?,
            outdated_schemas: table.schemas_with_dropped_columns(),
        })
    }

    pub(super) fn top_level(&self, bucket: &Bucket) -> i32 {
        bucket.files.iter().map(|file| file.meta.level).fold(self.top_level, i32::max)
    }

    pub(super) fn task(
        &self,
        bucket: &Bucket,
        files: Vec<&LiveFile>,
        output_level: i32,
        reason: String,
    ) -> CompactionTask {
        let is_top = output_level == self.top_level(bucket);
        let may_move = |file: &DataFileMeta| {
            (file.delete_row_count == Some(0) || !is_top)
                && !self.rewrite_all
                && !self.outdated_schemas.contains(&file.schema_id)
        };
        let directory = bucket.directory.clone();
        let mut task = CompactionTask { directory, reason, output_level, rewrites: Vec::new(), moves: Vec::new() };
        for group in self.groups(files) {
            match group[..] {
                [file] if may_move(&file.meta) => {
                    task.moves.extend((file.meta.level < output_level).then(|| PlannedFile::of(file)));
                }
                _ => task.rewrites.push(group.into_iter().map(PlannedFile::of).collect()),
            }
        }
        task
    }

    /// Each big file that overlaps nothing, alone; and what lies between two of those, together.
    fn groups<'a>(&self, files: Vec<&'a LiveFile>) -> Vec<Vec<&'a LiveFile>> {
        let mut groups = vec![Vec::new()];
        for files in sections(files) {
            if matches!(files[..], [file] if file.meta.file_size >= self.small_file_size) {
                groups.extend([files, Vec::new()]);
            } else if let Some(pending) = groups.last_mut() {
                pending.extend(files);
            }
        }
        groups.retain(|group| !group.is_empty());
        groups
    }
}
