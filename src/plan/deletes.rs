//! The `deletes` strategy.

use serde::Deserialize;

use super::binpack::{Packer, ensure_share, passes_share};
use super::{BinpackOptions, BucketTask, CompactionPlan, CompactionPlanner};
use crate::error::Result;
use crate::kinds::keyed::levels::LevelRules;
use crate::table::config::TableKind;
use crate::table::sections::sections;
use crate::table::{Bucket, LiveFile, TableState};

/// Rewrites only what holds deleted rows, so that the newest snapshot no longer stores them.
///
/// With a primary key, the row that a delete hides may lie in any older run. So each key range that holds deletes is
/// merged through all the runs, and the other ranges are left alone.
#[derive(Debug, Clone, Default)]
pub struct DeletesPlanner {
    options: DeletesOptions,
}

/// The options of a [`DeletesPlanner`].
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct DeletesOptions {
    /// Only a file whose deleted share is above this counts. By default 0: any deleted row does.
    pub deleted_share: Option<f64>,
}

impl DeletesPlanner {
    /// A planner that follows the table's own options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Fails for options that make no sense.
    pub fn with_options(options: DeletesOptions) -> Result<Self> {
        ensure_share(options.deleted_share)?;
        Ok(Self { options })
    }
}

impl CompactionPlanner for DeletesPlanner {
    fn plan(&self, table: &TableState) -> Result<CompactionPlan> {
        let share = self.options.deleted_share.unwrap_or(0.0);
        let is_dirty = |file: &LiveFile| passes_share(file, share);
        let tasks = match table.kind() {
            TableKind::Keyed => {
                let rules = LevelRules::of(table, "deletes")?;
                table.real_buckets().filter_map(|bucket| plan_bucket(bucket, &rules, is_dirty)).collect()
            }
            TableKind::Append | TableKind::Evolution => {
                let packer = Packer::of(table, &BinpackOptions { deleted_share: Some(share), ..Default::default() })?;
                packer.tasks(table, &is_dirty)?
            }
        };
        CompactionPlan::new(table, "deletes", tasks, Default::default())
    }
}

fn plan_bucket<'a>(
    bucket: &'a Bucket,
    rules: &LevelRules,
    is_dirty: impl Fn(&LiveFile) -> bool,
) -> Option<BucketTask<'a>> {
    let mut groups = sections(&bucket.files);
    groups.retain(|files| files.iter().any(|file| is_dirty(file)));
    let all = groups.iter().flatten().count();
    let dirty = bucket.files.iter().filter(|file| is_dirty(file)).count();
    let reason = format!("deleted rows in {dirty} of {all} files that share their keys");
    (dirty > 0).then(|| BucketTask::new(bucket, rules.top_level(bucket), groups, reason))
}
