//! Drafts the task that brings some files of a primary-key table to one level.

use super::{lookups, partial};
use crate::collections::Set;
use crate::error::{Result, ensure};
use crate::plan::CheckedTask;
use crate::table::gate::{Access, ensure_supported};
use crate::table::record_expiry::RecordExpiry;
use crate::table::sections::sections;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct LevelRules<'t> {
    table: &'t TableState,
    top_level: i32,
    small_file_size: u64,
    pub(crate) rewrite_all: bool,
    /// Files of these schemas hold columns that have been dropped.
    outdated_schemas: Vec<i64>,
    /// The names of the files that are known to hold expired records.
    expired: Set<&'t str>,
}

impl<'t> LevelRules<'t> {
    pub(crate) fn of(table: &'t TableState, strategy: &str) -> Result<Self> {
        ensure_supported(table, Access::Plan)?;
        ensure!(
            !table.is_append(),
            InvalidInput,
            "the strategy {strategy} is for tables with a primary key; use binpack"
        );
        let options = table.options();
        let mut expired = Set::default();
        if let Some(expiry) = RecordExpiry::of(&table.schema, table.now_millis)? {
            for file in table.files() {
                expired.extend(expiry.shows_in(table, file)?.then_some(&*file.file_name));
            }
        }
        Ok(Self {
            table,
            expired,
            top_level: options.level_count()? - 1,
            small_file_size: options.small_file_size(table.target_file_size()?)?,
            rewrite_all: options.flag("compaction.force-rewrite-all-files", false)?,
            outdated_schemas: table.schemas_with_dropped_columns(),
        })
    }

    pub(crate) fn top_level(&self, bucket: &Bucket) -> i32 {
        bucket.files.iter().map(|file| file.meta.level).fold(self.top_level, i32::max)
    }

    pub(crate) fn holds_expired(&self, file: &LiveFile) -> bool {
        self.expired.contains(&*file.meta.file_name)
    }

    /// The task for the newest `count` of the bucket's runs, widened as far as levels and rows demand.
    pub(crate) fn prefix_task<'a>(
        &self,
        table: &TableState,
        bucket: &'a Bucket,
        runs: &[Vec<&'a LiveFile>],
        mut count: usize,
        cause: &str,
    ) -> Result<Option<CheckedTask<'a>>> {
        let top_level = self.top_level(bucket);
        // Nothing is written at level 0, so the pick takes all of it, and level 1 if no level is free above that.
        let mut output_level = runs.get(count).map_or(top_level, |next| next[0].meta.level - 1);
        while output_level <= 0 && count < runs.len() {
            output_level = runs[count][0].meta.level;
            count += 1;
        }
        let (newer, older) = (runs[..count].concat(), runs[count..].concat());
        let all = format!("{cause}: all {} sorted runs", runs.len());
        let task = match partial::obstacle(table, &newer, &older)? {
            _ if older.is_empty() => self.task(bucket, newer, top_level, all),
            Some(obstacle) => {
                let reason = format!("{all} rather than the newest {count}, since {obstacle}");
                self.task(bucket, runs.concat(), top_level, reason)
            }
            None => {
                let reason = format!("{cause}: the newest {count} of {} sorted runs", runs.len());
                self.task(bucket, newer, output_level, reason)
            }
        };
        Ok(Some(task).filter(|task| task.inputs().next().is_some()))
    }

    pub(crate) fn task<'a>(
        &self,
        bucket: &'a Bucket,
        files: Vec<&'a LiveFile>,
        output_level: i32,
        reason: String,
    ) -> CheckedTask<'a> {
        let is_top = output_level == self.top_level(bucket);
        let may_move = |file: &LiveFile| {
            (file.deleted_records() == Some(0) || !is_top)
                && !self.rewrite_all
                && !self.holds_expired(file)
                && lookups::may_move(self.table, bucket, file, output_level)
                && !self.outdated_schemas.contains(&file.meta.schema_id)
        };
        let mut task = CheckedTask::new(bucket, output_level, Vec::new(), reason);
        for group in self.groups(files) {
            match group[..] {
                [file] if may_move(file) => task.moves.extend((file.meta.level < output_level).then_some(file)),
                _ => task.rewrites.push(group),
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
