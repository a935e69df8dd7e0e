//! The compaction that `maintain` chooses for each partition: the cheap kind while it is written to, and the thorough
//! one when that is asked for or will last.

use super::binpack::Packer;
use super::tiered::Triggers;
use super::{BinpackOptions, BucketTask, RowOrder, TieredOptions, full};
use crate::collections::Arranged;
use crate::collections::Set;
use crate::error::Result;
use crate::kinds::append::clustered::ClusterRules;
use crate::kinds::keyed::levels::LevelRules;
use crate::kinds::postponed::plan::with_assigning;
use crate::table::config::TableKind;
use crate::table::config::upkeep::{Compacting, OffPeak, Upkeep};
use crate::table::horizon::Horizon;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct UpkeepPlanner<'t, 'h> {
    pub(crate) table: &'t TableState,
    pub(crate) upkeep: Upkeep,
    pub(crate) horizon: &'h Horizon,
    /// Under `full-compaction.delta-commits`, a bucket's last full compaction must not be older than this instant.
    pub(crate) full_since_millis: Option<i64>,
}

impl<'t> UpkeepPlanner<'t, '_> {
    pub(crate) fn tasks(&self) -> Result<Vec<BucketTask<'t>>> {
        match self.table.kind() {
            TableKind::Keyed => self.merges(),
            TableKind::Append | TableKind::Evolution => match ClusterRules::of(self.table)? {
                Some(rules) => self.clusterings(&rules),
                None => self.joins(),
            },
        }
    }

    fn merges(&self) -> Result<Vec<BucketTask<'t>>> {
        let table = self.table;
        let mut rules = LevelRules::of(table, "full")?;
        let rewrites_all = rules.rewrite_all;
        let size_ratio_percent = self.off_peak_ratio()?;
        let triggers = Triggers::of(table, &TieredOptions { size_ratio_percent, ..TieredOptions::default() })?;
        let mut tasks = Vec::new();
        for partition in table.partitions() {
            let is_idle = self.is_idle(partition);
            for bucket in partition.iter().filter(|bucket| !bucket.is_postponed()) {
                let top_level = rules.top_level(bucket);
                let is_compacted = bucket.files.iter().all(|file| file.meta.level == top_level);
                // Otherwise such a bucket would be rewritten on every run.
                rules.rewrite_all = rewrites_all && !is_compacted;
                let whole = full::plan_bucket(bucket, &rules);
                let cause = whole.as_ref().and_then(|_| self.cause_for_full(bucket, top_level, is_compacted, is_idle));
                match whole.zip(cause) {
                    Some((task, cause)) => {
                        tasks.push(BucketTask { reason: format!("{cause}: {}", task.reason), ..task })
                    }
                    None => tasks.extend(triggers.task(table, &rules, bucket)?),
                }
            }
        }
        Ok(with_assigning(table, tasks, 0))
    }

    fn cause_for_full(
        &self,
        bucket: &Bucket,
        top_level: i32,
        is_compacted: bool,
        is_idle: bool,
    ) -> Option<&'static str> {
        let upkeep = self.upkeep;
        let clock = &self.table.clock;
        let last_full = newest_creation(bucket.files.iter().filter(|file| file.meta.level == top_level));
        let is_overdue = |age| self.horizon.has_passed_in(clock, last_full, age);
        if is_idle {
            Some(if upkeep.compaction == Compacting::Full { "lithify.compaction" } else { "an idle partition" })
        } else if !is_compacted && self.full_since_millis.is_some_and(|since| last_full < clock.local_millis(since)) {
            Some("full-compaction.delta-commits")
        } else if bucket.sorted_runs() > 1 && upkeep.full_interval_millis.is_some_and(is_overdue) {
            Some("compaction.optimization-interval")
        } else {
            None
        }
    }

    fn joins(&self) -> Result<Vec<BucketTask<'t>>> {
        let packer = Packer::of(self.table, &BinpackOptions::default())?;
        let least_files = self.table.config().compaction.min_small_files.get()?.max(2) as usize;
        let mut admitted = Set::default();
        for partition in self.table.partitions() {
            let is_idle = self.is_idle(partition);
            for bucket in partition {
                let small = bucket.files.iter().filter(|file| packer.is_small(file)).map(|file| file.meta.file_size);
                let most_bytes = if is_idle { Some(u64::MAX) } else { largest_of_tier(small, least_files) };
                let is_wanted = |file: &&LiveFile| Some(file.meta.file_size) <= most_bytes || packer.is_dirty(file);
                admitted.extend(bucket.files.iter().filter(is_wanted).map(|file| &file.meta.file_name));
            }
        }
        let mut tasks = packer.tasks(self.table, &|file| admitted.contains(&file.meta.file_name))?;
        // Java's batch writers sort by these columns, and joining their files as they are would undo that.
        let order = RowOrder::of_options(self.table)?.filter(|order| order.positions_in(self.table).is_ok());
        tasks.iter_mut().for_each(|task| task.order.clone_from(&order));
        Ok(tasks)
    }

    /// An idle partition only has its new files clustered. Sorting it whole would rewrite a table for each day's rows.
    fn clusterings(&self, rules: &ClusterRules<'t>) -> Result<Vec<BucketTask<'t>>> {
        let table = self.table;
        let mut tasks = Vec::new();
        let triggers = Triggers::of(table, &TieredOptions::default())?;
        let clustering = table.config().clustering.as_ref()?;
        let (history_millis, mut history_left) =
            clustering.as_ref().map_or((None, 0), |options| (options.history_idle_millis, options.history_limit));
        for partition in table.partitions() {
            let whole = Vec::from_iter(partition.iter().filter_map(|bucket| rules.full(bucket, false)));
            let is_history = history_left > 0 && history_millis.is_some_and(|age| self.has_rested(partition, age));
            if !whole.is_empty() && (is_history || self.upkeep.compaction == Compacting::Full) {
                history_left -= usize::from(is_history);
                tasks.extend(whole);
            } else {
                let triggers = triggers.for_clustering(self.is_idle(partition));
                tasks.extend(partition.iter().filter_map(|bucket| rules.tiered(bucket, &triggers)));
            }
        }
        if tasks.is_empty() {
            // A file with many deleted rows returns to level 0, from where a later pick takes it.
            let packer = Packer::of(table, &BinpackOptions::default())?;
            return packer.tasks(table, &|file| packer.is_dirty(file));
        }
        Ok(tasks)
    }

    /// Whether the partition is treated as one that nobody writes to any more.
    fn is_idle(&self, partition: &[Bucket]) -> bool {
        match self.upkeep.compaction {
            Compacting::Auto => self.has_rested(partition, self.upkeep.idle_millis),
            Compacting::Full => true,
            Compacting::Tiered | Compacting::Never => false,
        }
    }

    fn has_rested(&self, partition: &[Bucket], millis: i64) -> bool {
        let table = self.table;
        // The newest commit bounds the times of writers whose clocks are ahead.
        let committed = table.snapshot.as_ref().map_or(0, |snapshot| table.clock.local_millis(snapshot.time_millis));
        let written = newest_creation(partition.iter().flat_map(|bucket| &bucket.files)).min(committed);
        self.horizon.has_passed_in(&table.clock, written, millis)
    }

    fn off_peak_ratio(&self) -> Result<Option<u32>> {
        let Some(OffPeak { start_hour, end_hour, extra_ratio_percent }) = self.upkeep.off_peak else { return Ok(None) };
        let hour = self.horizon.hour_in(&self.table.clock);
        let is_off_peak = (hour - start_hour).rem_euclid(24) < (end_hour - start_hour).rem_euclid(24);
        let usual = self.table.config().compaction.universal.get()?.ratio_percent;
        Ok(is_off_peak.then(|| usual.saturating_add(extra_ratio_percent)))
    }
}

/// On the writers' wall clock; the least time if there is no file.
fn newest_creation<'a>(files: impl Iterator<Item = &'a LiveFile>) -> i64 {
    files.filter_map(|file| file.meta.creation_time).max().unwrap_or(i64::MIN)
}

/// The size up to which files are worth joining: that of the largest which hardly outweighs all smaller ones, if they
/// are enough. So a joined file is rewritten only once as much again has come, and a row only a few times.
fn largest_of_tier(sizes: impl Iterator<Item = u64>, least_files: usize) -> Option<u64> {
    let mut smaller_bytes = 0;
    let mut largest = None;
    for (smaller_files, size) in sizes.arranged().enumerate() {
        if smaller_files + 1 >= least_files && size <= smaller_bytes + smaller_bytes / 4 {
            largest = Some(size);
        }
        smaller_bytes += size;
    }
    largest
}
