//! The `recent` strategy.

use serde::Deserialize;

use super::binpack::Packer;
use super::{BinpackOptions, BucketTask, CompactionPlan, CompactionPlanner};
use crate::error::{Result, ensure};
use crate::kinds::keyed::levels::LevelRules;
use crate::table::config::TableKind;
use crate::table::sections::newest_first;
use crate::table::{LiveFile, TableState};

const DAY_MILLIS: u64 = 86_400_000;

/// Merges only files that are newer than an age, by the creation time that their writer recorded.
///
/// With a primary key, it takes the newest runs down to the last that holds such a file, and more where `tiered` would.
#[derive(Debug, Clone, Default)]
pub struct RecentPlanner {
    options: RecentOptions,
}

/// The options of a [`RecentPlanner`].
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct RecentOptions {
    /// By default one day.
    pub max_age_millis: Option<u64>,
}

impl RecentPlanner {
    /// A planner for the files of the last day.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fails for options that make no sense.
    pub fn with_options(options: RecentOptions) -> Result<Self> {
        ensure!(options.max_age_millis != Some(0), InvalidInput, "maxAgeMillis must be above 0");
        Ok(Self { options })
    }
}

impl CompactionPlanner for RecentPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let since = table.now_millis.saturating_sub_unsigned(self.options.max_age_millis.unwrap_or(DAY_MILLIS));
        let since = table.clock.local_millis(since);
        let is_recent = |file: &LiveFile| file.meta.creation_time >= Some(since);
        let tasks = match table.kind() {
            TableKind::Keyed => newest_runs(table, &is_recent)?,
            TableKind::Append | TableKind::Evolution => {
                Packer::of(table, &BinpackOptions::default())?.tasks(table, &is_recent)?
            }
        };
        CompactionPlan::new(table, "recent", tasks, Default::default())
    }
}

fn newest_runs<'a>(table: &'a TableState, is_recent: &dyn Fn(&LiveFile) -> bool) -> Result<Vec<BucketTask<'a>>> {
    let rules = LevelRules::of(table, "recent")?;
    let mut tasks = Vec::new();
    for bucket in table.real_buckets() {
        let runs = newest_first(&bucket.files);
        let last = runs.iter().rposition(|run| run.iter().any(|file| is_recent(file)));
        // One run that is already above level 0 gains nothing.
        if let Some(last) = last.filter(|last| *last > 0 || runs[0][0].meta.level == 0) {
            tasks.extend(rules.prefix_task(table, bucket, &runs, last + 1, "recent files")?);
        }
    }
    Ok(tasks)
}
