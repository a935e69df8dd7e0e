//! The `tiered` strategy: Paimon's universal compaction.

use std::cmp::Reverse;

use super::levels::LevelRules;
use super::{CompactionPlan, CompactionPlanner, CompactionTask, partial};
use crate::error::Result;
use crate::table::options::Options;
use crate::table::{Bucket, LiveFile, TableState};

/// Merges a bucket's newest sorted runs once there are too many, making the picks that Java's writers make.
///
/// Where merging only some runs could change the rows, it merges all of them, and the task's reason says why.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TieredPlanner {}

impl TieredPlanner {
    /// A planner that follows the table's own options.
    pub fn new() -> Self {
        Self {}
    }
}

impl CompactionPlanner for TieredPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let (rules, triggers) = (LevelRules::of(table, "tiered")?, Triggers::of(table.options())?);
        let tasks = table.buckets.iter().filter_map(|bucket| plan_bucket(table, bucket, &rules, &triggers).transpose());
        Ok(CompactionPlan::new(table, "tiered", tasks.collect::<Result<_>>()?))
    }
}

struct Run<'a> {
    level: i32,
    bytes: u64,
    files: Vec<&'a LiveFile>,
}

fn plan_bucket(
    table: &TableState,
    bucket: &Bucket,
    rules: &LevelRules,
    triggers: &Triggers,
) -> Result<Option<CompactionTask>> {
    let (runs, top_level) = (newest_first(bucket), rules.top_level(bucket));
    // Java's writers keep level 0 of a first-row table empty, since readers skip it.
    let empties_level_zero = triggers.empties_level_zero || table.hides_level_zero();
    let Some((mut count, cause)) = triggers.pick(&runs, top_level, empties_level_zero) else { return Ok(None) };
    // Nothing is written at level 0, so the pick takes all of it, and level 1 if no level is free above that.
    let mut output_level = runs.get(count).map_or(top_level, |next| next.level - 1);
    while output_level <= 0 && count < runs.len() {
        output_level = runs[count].level;
        count += 1;
    }
    let (newer, older) = (files_of(&runs[..count]), files_of(&runs[count..]));
    let mut reason = format!("{cause}: all {} sorted runs", runs.len());
    if !older.is_empty() {
        let Some(obstacle) = partial::obstacle(table, &newer, &older)? else {
            let reason = format!("{cause}: the newest {count} of {} sorted runs", runs.len());
            return Ok(Some(rules.task(bucket, newer, output_level, reason)));
        };
        reason = format!("{reason} rather than the newest {count}, since {obstacle}");
    }
    let task = rules.task(bucket, files_of(&runs), top_level, reason);
    Ok((!task.rewrites.is_empty() || !task.moves.is_empty()).then_some(task))
}

fn files_of<'a>(runs: &[Run<'a>]) -> Vec<&'a LiveFile> {
    runs.iter().flat_map(|run| run.files.iter().copied()).collect()
}

fn bytes_of(runs: &[Run]) -> u64 {
    runs.iter().fold(0, |sum, run| sum.saturating_add(run.bytes))
}

fn newest_first(bucket: &Bucket) -> Vec<Run<'_>> {
    let mut files: Vec<&LiveFile> = bucket.files.iter().collect();
    files.sort_by_key(|&LiveFile { meta, .. }| {
        (meta.level, Reverse(meta.max_sequence_number), meta.min_sequence_number, meta.creation_time, &meta.file_name)
    });
    let runs = files.chunk_by(|a, b| a.meta.level > 0 && a.meta.level == b.meta.level);
    runs.map(|files| Run {
        level: files[0].meta.level,
        bytes: files.iter().fold(0, |sum, file| sum.saturating_add(file.meta.file_size)),
        files: files.into(),
    })
    .collect()
}

struct Triggers {
    runs: usize,
    amplification_percent: u32,
    ratio_percent: u32,
    total_size: Option<u64>,
    incremental_size: Option<u64>,
    empties_level_zero: bool,
}

impl Triggers {
    fn of(options: Options) -> Result<Self> {
        Ok(Self {
            runs: options.number("num-sorted-run.compaction-trigger")?.unwrap_or(5),
            amplification_percent: options.number("compaction.max-size-amplification-percent")?.unwrap_or(200),
            ratio_percent: options.number("compaction.size-ratio")?.unwrap_or(1),
            total_size: options.size("compaction.total-size-threshold")?,
            incremental_size: options.size("compaction.incremental-size-threshold")?,
            empties_level_zero: options.flag("compaction.force-up-level-0", false)?,
        })
    }

    /// How many of the newest runs to merge, and why.
    fn pick(&self, runs: &[Run], top_level: i32, empties_level_zero: bool) -> Option<(usize, &'static str)> {
        let ((oldest, newer), all) = (runs.split_last()?, runs.len());
        let below_top = bytes_of(if oldest.level == top_level { newer } else { runs });
        let is_amplified =
            u128::from(bytes_of(newer)) * 100 > u128::from(self.amplification_percent) * u128::from(oldest.bytes);
        let up_to = |level| runs.iter().take_while(|run| run.level <= level).count();
        Some(match () {
            () if all > 1 && self.total_size.is_some_and(|size| bytes_of(runs) < size) => (all, "a small bucket"),
            () if all > 1 && self.incremental_size.is_some_and(|size| below_top > size) => (all, "much new data"),
            () if all >= self.runs && is_amplified => (all, "size amplification"),
            () if all >= self.runs && self.grown(runs, 1) > 1 => (self.grown(runs, 1), "runs of similar size"),
            () if all > self.runs => (self.grown(runs, (all - self.runs + 1).min(all)), "too many runs"),
            () if empties_level_zero && up_to(0) > 0 => (self.grown(runs, up_to(1)), "files at level 0"),
            () => return None,
        })
    }

    /// Takes further runs while each is no bigger than those before it together, give or take the ratio.
    fn grown(&self, runs: &[Run], mut count: usize) -> usize {
        let mut bytes = bytes_of(&runs[..count]);
        while let Some(next) = runs.get(count)
            && bytes as f64 * (100.0 + f64::from(self.ratio_percent)) / 100.0 >= next.bytes as f64
        {
            (bytes, count) = (bytes.saturating_add(next.bytes), count + 1);
        }
        count
    }
}
