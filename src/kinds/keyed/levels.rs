//! Drafts the task that brings some files of a primary-key table to one level.

use super::{lookups, partial};
use crate::collections::Set;
use crate::error::{Result, ensure};
use crate::plan::BucketTask;
use crate::plan::search::{Usable, longest};
use crate::table::gate::{Access, ensure_supported};
use crate::table::record_expiry::RecordExpiry;
use crate::table::sections::{newest_first, sections};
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
            table.has_primary_key(),
            InvalidInput,
            "the strategy {strategy} is for tables with a primary key; use binpack"
        );
        let options = &table.config().compaction;
        let mut expired = Set::default();
        if let Some(expiry) = RecordExpiry::of(table)? {
            for file in table.files() {
                expired.extend(expiry.shows_in(table, file)?.then_some(&*file.file_name));
            }
        }
        Ok(Self {
            table,
            expired,
            top_level: options.top_level.get()?,
            small_file_size: options.small_file_size(table.target_file_size()?)?,
            rewrite_all: options.rewrites_all_files.get()?,
            outdated_schemas: table.schemas_with_dropped_columns(),
        })
    }

    pub(crate) fn top_level(&self, bucket: &Bucket) -> i32 {
        bucket.files.iter().map(|file| file.meta.level).fold(self.top_level, i32::max)
    }

    pub(crate) fn holds_expired(&self, file: &LiveFile) -> bool {
        self.expired.contains(&*file.meta.file_name)
    }

    /// The task for the newest `count` of the bucket's runs, extended as far as levels and rows demand.
    pub(crate) fn prefix_task<'a>(
        &self,
        table: &TableState,
        bucket: &'a Bucket,
        runs: &[Vec<&'a LiveFile>],
        mut count: usize,
        cause: &str,
    ) -> Result<Option<BucketTask<'a>>> {
        let top_level = self.top_level(bucket);
        // Nothing is written at level 0, so the task takes all of it, and level 1 if no level is free above that.
        let mut output_level = runs.get(count).map_or(top_level, |next| next[0].meta.level - 1);
        while output_level <= 0 && count < runs.len() {
            output_level = runs[count][0].meta.level;
            count += 1;
        }
        let newer = runs[..count].concat();
        let older = runs[count..].concat();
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
    ) -> BucketTask<'a> {
        let is_top = output_level == self.top_level(bucket);
        let may_move = |file: &LiveFile| {
            (file.deleted_records() == Some(0) || !is_top)
                && !self.rewrite_all
                && !self.holds_expired(file)
                && lookups::may_move(self.table, bucket, file, output_level)
                && !self.outdated_schemas.contains(&file.meta.schema_id)
        };
        let mut task = BucketTask::new(bucket, output_level, Vec::new(), reason);
        for group in self.groups(files) {
            match group[..] {
                [file] if may_move(file) => task.moves.extend((file.meta.level < output_level).then_some(file)),
                _ => task.rewrites.push(group),
            }
        }
        task
    }

    /// The most neighbouring runs that are usable, which may leave newer ones above them. The oldest of them decides the level.
    pub(crate) fn shrink<'a>(&self, task: &BucketTask<'a>, usable: Usable<'_, 'a>) -> Option<BucketTask<'a>> {
        let runs = newest_first(task.inputs());
        let level_after = |end: usize| runs.get(end).map_or(task.output_level, |next| next[0].meta.level - 1);
        let ends = (2..=runs.len()).filter(|end| level_after(*end) > 0);
        let parts = ends.filter_map(|end| {
            longest(2, end, |count| {
                let files: Vec<&LiveFile> = runs[end - count..end].concat();
                usable(self.task(task.bucket, files, level_after(end), String::new())).map(|part| (count, part))
            })
        });
        parts.max_by_key(|(count, _)| *count).map(|(_, part)| part)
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
