//! Incremental clustering. Each file at level 0 is a run that has not been sorted, and each higher level is one that has.

use super::order::by_sequence_number;
use crate::collections::Arrange;
use crate::error::{Result, ensure};
use crate::plan::search::{Usable, longest};
use crate::plan::tiered::Triggers;
use crate::plan::{BucketTask, RowOrder};
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct ClusterRules<'a> {
    table: &'a TableState,
    order: RowOrder,
    top_level: i32,
}

impl<'a> ClusterRules<'a> {
    /// `None` unless the table clusters incrementally.
    pub(crate) fn of(table: &'a TableState) -> Result<Option<Self>> {
        let config = table.config();
        let Some(order) = RowOrder::of_options(table)?.filter(|_| config.clusters_incrementally()) else {
            return Ok(None);
        };
        order.positions_in(table).map_err(|cause| cause.at("clustering.columns"))?;
        Ok(Some(Self { table, order, top_level: config.compaction.top_level.get()? }))
    }

    /// The level of files that hold a whole bucket in this order.
    pub(crate) fn level_for(&self, order: &RowOrder) -> i32 {
        if order.columns == self.order.columns { self.top_level } else { 0 }
    }

    /// Takes every file, unless all are at the top and were sorted by the columns that count now.
    pub(crate) fn full(&self, bucket: &'a Bucket, rewrites_all: bool) -> Option<BucketTask<'a>> {
        let is_clustered = |file: &LiveFile| {
            let written = self.table.schema_of(&file.meta).ok().and_then(|schema| schema.config().clustering.ok());
            file.meta.level == self.top_level
                && written.and_then(Option::as_ref).is_some_and(|then| then.columns == self.order.columns)
        };
        let runs = runs_of(&bucket.files);
        (rewrites_all || !bucket.files.iter().all(is_clustered))
            .then(|| self.task(bucket, &runs, runs.len(), "all runs"))
    }

    /// The pick of universal compaction.
    pub(crate) fn tiered(&self, bucket: &'a Bucket, triggers: &Triggers) -> Option<BucketTask<'a>> {
        let runs = runs_of(&bucket.files);
        let (mut count, cause) = triggers.pick(&runs, self.top_level)?;
        // The new files need a level above 0. Java then takes the next level along, even if it holds the whole table.
        let lowest = runs.iter().take_while(|run| run[0].meta.level <= 1).count();
        if count < lowest {
            count = triggers.grown_from(&runs, lowest);
        }
        Some(self.task(bucket, &runs, count, cause))
    }

    fn task(&self, bucket: &'a Bucket, runs: &[Vec<&'a LiveFile>], count: usize, cause: &str) -> BucketTask<'a> {
        let level = runs.get(count).map_or(self.top_level, |next| next[0].meta.level - 1).min(self.top_level);
        let reason = format!("{cause}: {count} of {} to cluster by {}", runs.len(), self.order.columns.join(", "));
        let task = BucketTask::new(bucket, level, vec![runs[..count].concat()], reason);
        BucketTask { order: Some(self.order.clone()), ..task }
    }
}

/// Java takes a file above level 0 for clustered, and would never sort it again.
pub(super) fn ensure_level_earned(table: &TableState, task: &BucketTask) -> Result<()> {
    let rules = ClusterRules::of(table)?.zip(task.order.as_ref());
    let highest = rules.map_or(0, |(rules, order)| rules.level_for(order));
    let is_earned = (0..=highest).contains(&task.output_level) && task.moves.is_empty();
    ensure!(is_earned, InvalidInput, "the files of an append table stay at level 0, unless they are clustered");
    Ok(())
}

/// As many of the lowest runs as are usable.
pub(super) fn shrink<'a>(task: &BucketTask<'a>, usable: Usable<'_, 'a>) -> Option<BucketTask<'a>> {
    let runs = runs_of(task.inputs());
    // Sorting one clustered run again would gain nothing.
    longest(if runs[0][0].meta.level == 0 { 1 } else { 2 }, runs.len(), |count| {
        let next_level = runs[count..].iter().map(|run| run[0].meta.level).find(|level| *level > 0);
        let output_level = next_level.map_or(task.output_level, |level| (level - 1).clamp(1, task.output_level));
        usable(BucketTask { rewrites: vec![runs[..count].concat()], output_level, ..task.clone() })
    })
}

fn runs_of<'a>(files: impl IntoIterator<Item = &'a LiveFile>) -> Vec<Vec<&'a LiveFile>> {
    let mut files = by_sequence_number(files.into_iter().collect());
    files.arrange_by_key(|file| file.meta.level);
    files.chunk_by(|a, b| a.meta.level > 0 && a.meta.level == b.meta.level).map(<[_]>::to_vec).collect()
}
