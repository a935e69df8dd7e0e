//! What lookups, deletion vectors and changelogs add to a task, and what they forbid.

use super::partial;
use crate::error::{Result, ensure};
use crate::plan::BucketTask;
use crate::table::config::changes::Producer;
use crate::table::{Bucket, LiveFile, TableState};

impl<'a> BucketTask<'a> {
    /// Whether it does more than merge each key's records.
    pub(crate) fn tracks_changes(&self, table: &TableState) -> bool {
        table.change_rules().looks_up || self.reports(table)
    }

    /// Whether it owes a changelog.
    pub(crate) fn reports(&self, table: &TableState) -> bool {
        table.change_rules().reports(&self.inputs().collect::<Vec<_>>(), self.output_level)
    }

    /// The deeper files that may hold older records of its keys at level 0.
    pub(crate) fn looked_up(&self, table: &TableState) -> Vec<&'a LiveFile> {
        if !table.change_rules().looks_up {
            return Vec::new();
        }
        let level_zero: Vec<&LiveFile> = self.inputs().filter(|file| file.meta.level == 0).collect();
        let is_reached = |deep: &&LiveFile| level_zero.iter().any(|file| deep.overlaps(&file.min_key, &file.max_key));
        self.bucket.files.iter().filter(|file| file.meta.level > self.output_level).filter(is_reached).collect()
    }

    /// Whether its new records replace whatever is looked up, so that only the positions of those are needed.
    pub(crate) fn only_marks(&self, table: &TableState) -> bool {
        let level_zero: Vec<&LiveFile> = self.inputs().filter(|file| file.meta.level == 0).collect();
        table.change_rules().has_vectors
            && !self.reports(table)
            && table.config().rows.ignores_deletes.get().is_ok_and(|ignores| !ignores)
            && always_wins(table, &level_zero, &self.looked_up(table))
    }

    /// The files that only move, but whose keys are needed for the changelog or the deletion vectors.
    pub(crate) fn moves_to_read(&self, table: &TableState) -> Vec<&'a LiveFile> {
        let rules = table.change_rules();
        let supersedes =
            |file: &LiveFile| file.meta.level == 0 && !below(self.bucket, file, self.output_level).is_empty();
        let is_needed =
            |file: &&LiveFile| rules.reports(&[file], self.output_level) || rules.has_vectors && supersedes(file);
        self.moves.iter().copied().filter(is_needed).collect()
    }
}

/// Whether a file's records can stand at the level as they are. In a lookup table, each must be its key's whole state.
pub(crate) fn may_move(table: &TableState, bucket: &Bucket, file: &LiveFile, level: i32) -> bool {
    let rules = table.change_rules();
    let may_retract = file.meta.delete_row_count != Some(0);
    if !rules.looks_up || file.meta.level > 0 {
        return !(may_retract && rules.forbids_retractions(level));
    }
    let older = below(bucket, file, level);
    !may_retract && (level >= rules.last_level && older.is_empty() || always_wins(table, &[file], &older))
}

fn always_wins(table: &TableState, newer: &[&LiveFile], older: &[&LiveFile]) -> bool {
    table.config().rows.deduplicates() && partial::are_in_sequence(table, newer, older)
}

/// Settles whether the task keeps retractions. `newer_need_them` if files that it leaves above its own do.
pub(super) fn check(table: &TableState, task: &mut BucketTask, newer_need_them: bool) -> Result<()> {
    let rules = table.change_rules();
    let level = task.output_level;
    for file in &task.moves {
        let name = &file.meta.file_name;
        ensure!(may_move(table, task.bucket, file, level), InvalidInput, "{name} must be rewritten, not moved");
    }
    if rules.producer == Producer::FullCompaction {
        let deepest = table.top_level(task.bucket)?;
        let last = rules.last_level;
        let why = "under changelog-producer=full-compaction, level num-levels - 1 must be the deepest";
        ensure!(deepest == last, Unsupported, "there are files at level {deepest}; {why}");
        ensure!(level <= last, InvalidInput, "its output level is {level}; {why}");
    }
    task.keeps_deletes |= newer_need_them;
    if rules.forbids_retractions(level) {
        let may_retract = task.inputs().any(|file| file.meta.delete_row_count != Some(0));
        ensure!(!(newer_need_them && may_retract), InvalidInput, "it leaves out newer files that need its deletes");
        task.keeps_deletes = false;
    }
    Ok(())
}

fn below<'a>(bucket: &'a Bucket, file: &LiveFile, level: i32) -> Vec<&'a LiveFile> {
    bucket.files.iter().filter(|deep| deep.meta.level > level && deep.overlaps(&file.min_key, &file.max_key)).collect()
}
