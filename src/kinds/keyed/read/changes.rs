//! Streams a merge in which levels count: that of a lookup table, or one that owes a changelog.

use super::changelog::{Changelog, KeyChange};
use super::lookup::{Found, Lookup, Marks};
use super::run::{MergeContext, Runs};
use crate::column::{Records, RowRef};
use crate::error::Result;
use crate::merge::{Input, KeyGroups};
use crate::table::LiveFile;
use crate::table::config::changes::{ChangeRules, Producer};
use crate::table::config::merge::{Engine, MergeOptions};
use crate::table::record_expiry::RecordExpiry;
use crate::table::sections::runs;

/// Merges groups of files, one after another. Their key ranges must rise.
pub(crate) struct ChangeReader<'a> {
    pub(crate) merging: MergeContext<'a>,
    rules: ChangeRules,
    options: &'a MergeOptions,
    changelog: Changelog<'a>,
    lookup: Lookup<'a>,
    keeps_deletes: bool,
    runs: Runs<'a>,
    /// Level 0 is being compacted away, so each key's older record is looked for and every key is folded.
    compacts_level_zero: bool,
    reports: bool,
}

/// What becomes of some keys.
pub(crate) struct Changes {
    /// May be empty.
    pub(crate) records: Records,
    pub(crate) changelog: Option<Records>,
}

/// How one key's records divide.
#[derive(Clone, Copy)]
struct Split {
    /// The record that holds its state from before.
    old: Option<RowRef>,
    has_new: bool,
}

impl<'a> ChangeReader<'a> {
    pub(crate) fn new(merging: MergeContext<'a>, lookup: Lookup<'a>, keeps_deletes: bool) -> Result<Self> {
        Ok(Self {
            rules: merging.table.change_rules(),
            options: merging.table.config().rows.merge.as_ref()?,
            changelog: Changelog::new(&merging.table.schema)?,
            lookup,
            merging,
            keeps_deletes,
            runs: Runs::default(),
            compacts_level_zero: false,
            reports: false,
        })
    }

    /// Turns to the next group. `output_level` is `None` for a plain read.
    pub(crate) fn begin(&mut self, files: &[&'a LiveFile], output_level: Option<i32>, expiry: Option<RecordExpiry>) {
        self.compacts_level_zero =
            self.rules.looks_up && output_level.is_some() && files.iter().any(|file| file.meta.level == 0);
        self.reports = output_level.is_some_and(|level| self.rules.reports(files, level));
        self.merging.expiry = expiry;
        self.runs = Runs::new(&self.merging, runs(files.iter().copied()));
    }

    /// `None` at the group's end.
    pub(crate) async fn next(&mut self) -> Result<Option<Changes>> {
        let merging = &self.merging;
        merging.context.io.checkpoint().await?;
        let Some(groups) = self.runs.next_groups(merging).await? else { return Ok(None) };
        merging.context.io.advance(groups.rows.len());
        let (mut inputs, levels): (Vec<&Input>, _) = (self.runs.inputs().collect(), self.runs.levels());
        let least_old = if self.rules.producer == Producer::FullCompaction { self.rules.last_level } else { 1 };
        let mut splits: Vec<Split> = groups.iter().map(|group| Split::of(group, &levels, least_old)).collect();
        let mut found = Found::default();
        if self.compacts_level_zero {
            let unknown = groups.iter().zip(&splits).filter(|(_, split)| split.old.is_none());
            let keys: Vec<RowRef> = unknown.map(|(group, _)| group[0]).collect();
            found = self.lookup.find(merging, &inputs, &keys).await?;
            for (split, row) in splits.iter_mut().filter(|split| split.old.is_none()).zip(&found.rows) {
                split.old = row.map(|(source, row)| (levels.len() + source, row));
            }
        }
        inputs.extend(&found.inputs);
        let groups = self.regroup(&inputs, &levels, groups, &splits);
        self.fold(&inputs, &groups, &splits).map(Some).map_err(|cause| cause.in_file(&merging.bucket.directory))
    }

    /// The vectors of the deeper files in which records were superseded.
    pub(crate) fn finish(self) -> Result<Marks> {
        self.lookup.finish()
    }

    /// Keeps of each key the records that count, so that it folds to exactly one.
    fn regroup(&self, inputs: &[&Input], levels: &[i32], groups: KeyGroups, splits: &[Split]) -> KeyGroups {
        let skips_retractions =
            self.options.ignore_delete && matches!(self.options.engine, Engine::Deduplicate | Engine::FirstRow);
        let is_retraction = |&(source, row): &RowRef| inputs[source].records.kinds[row].is_retraction();
        let mut rows = Vec::with_capacity(groups.rows.len());
        let mut always_folded = Vec::with_capacity(splits.len());
        for (group, split) in groups.iter().zip(splits) {
            let start = rows.len();
            let counts = |row: &&RowRef| !self.rules.looks_up || levels[row.0] == 0 || Some(**row) == split.old;
            rows.extend(group.iter().filter(counts));
            rows.extend(split.old.filter(|old| old.0 >= levels.len()));
            if skips_retractions && rows[start..].iter().all(is_retraction) {
                rows.truncate(start + 1);
            }
            always_folded.push(self.compacts_level_zero || group.len() > 1);
        }
        let mut groups = if rows == groups.rows { groups } else { self.merging.merge.sort(inputs, &rows) };
        groups.always_folded = always_folded;
        groups
    }

    fn fold(&self, inputs: &[&Input], groups: &KeyGroups, splits: &[Split]) -> Result<Changes> {
        let mut sources: Vec<&Records> = inputs.iter().map(|input| &input.records).collect();
        if !self.reports {
            return Ok(Changes {
                records: self.merging.merge.fold(&sources, groups, self.keeps_deletes)?,
                changelog: None,
            });
        }
        let folded = self.merging.merge.fold(&sources, groups, true)?;
        sources.push(&folded);
        let changed = splits.iter().enumerate().filter(|(_, split)| split.has_new);
        let changes = changed.map(|(key, split)| KeyChange { before: split.old, after: (inputs.len(), key) });
        let changelog = self.changelog.of(&sources, changes)?;
        let is_kept = |row: &usize| self.keeps_deletes || !folded.kinds[*row].is_retraction();
        let kept: Vec<RowRef> = (0..folded.len()).filter(is_kept).map(|row| (0, row)).collect();
        let records = if kept.len() == folded.len() { folded } else { Records::gather(&[&folded], &kept)? };
        Ok(Changes { records, changelog })
    }
}

impl Split {
    /// Of the records at `least_old` or deeper, the shallowest is the key's state.
    fn of(group: &[RowRef], levels: &[i32], least_old: i32) -> Self {
        let level = |row: &&RowRef| levels[row.0];
        Self {
            old: group.iter().filter(|row| level(row) >= least_old).min_by_key(level).copied(),
            has_new: group.iter().any(|row| level(&row) < least_old),
        }
    }
}
