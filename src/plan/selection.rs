//! Turns the files that a user's planner picked into a plan.

use itertools::Itertools;
use serde::Deserialize;

use super::{BucketTask, CompactionPlan};
use crate::collections::{Map, Set};
use crate::error::{Result, ensure, error};
use crate::kinds::append::order::in_reading_order;
use crate::table::file_list::FileInfo;
use crate::table::gate::{Access, ensure_supported};
use crate::table::{Bucket, LiveFile, TableState};

/// Files of one bucket that are to be merged into new ones.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[must_use]
pub struct Selection {
    paths: Vec<String>,
    reason: String,
    output_level: Option<i32>,
}

impl Selection {
    /// `reason` is shown with the task.
    pub fn new<'a>(files: impl IntoIterator<Item = &'a FileInfo>, reason: impl Into<String>) -> Self {
        let paths = files.into_iter().map(|file| file.path.clone()).collect();
        Self { paths, reason: reason.into(), output_level: None }
    }

    /// The new files' level. By default it is the deepest that lies above the older files that are left.
    pub fn output_level(self, level: i32) -> Self {
        Self { output_level: Some(level), ..self }
    }
}

impl CompactionPlan {
    /// The plan that merges each selection; those of one bucket make one task. Fails if that could change the rows.
    pub fn from_selections(
        table: &TableState,
        strategy: &str,
        selections: impl IntoIterator<Item = Selection>,
    ) -> Result<Self> {
        ensure_supported(table, Access::Plan)?;
        let mut by_path = Map::default();
        for (index, bucket) in table.buckets.iter().enumerate() {
            by_path.extend(bucket.files.iter().map(|file| (bucket.path_of(&file.meta), (index, file))));
        }
        let mut by_bucket: Map<usize, Vec<(Selection, Vec<&LiveFile>)>> = Map::default();
        for selection in selections {
            let find =
                |path| by_path.get(path).copied().ok_or_else(|| error!(InvalidInput, "{path:?} is not a live file"));
            let (buckets, files): (Set<usize>, Vec<&LiveFile>) =
                selection.paths.iter().map(find).collect::<Result<_>>()?;
            ensure!(buckets.len() <= 1, InvalidInput, "a selection holds files of several buckets");
            if let Some(index) = buckets.iter().next() {
                by_bucket.entry(*index).or_default().push((selection, files));
            }
        }
        let mut by_bucket: Vec<_> = by_bucket.into_iter().collect();
        by_bucket.sort_by_key(|(index, _)| *index);
        let tasks = by_bucket.into_iter().map(|(index, selections)| {
            let bucket = &table.buckets[index];
            task(table, bucket, selections)
                .map_err(|cause| cause.at(format_args!("the selection in {}", bucket.directory)))
        });
        Self::new(table, strategy, tasks.collect::<Result<_>>()?, Default::default())
    }
}

fn task<'a>(
    table: &TableState,
    bucket: &'a Bucket,
    picked: Vec<(Selection, Vec<&'a LiveFile>)>,
) -> Result<BucketTask<'a>> {
    let (selections, mut groups): (Vec<Selection>, Vec<Vec<&LiveFile>>) = picked.into_iter().unzip();
    let levels = selections.iter().filter_map(|selection| selection.output_level).sorted().dedup().collect_vec();
    ensure!(levels.len() <= 1, InvalidInput, "the selections of one bucket must have one output level");
    let mut reasons: Vec<&str> = selections.iter().map(|selection| &*selection.reason).collect();
    reasons.dedup();
    if !table.has_primary_key() {
        let places: Map<&String, usize> =
            in_reading_order(bucket).into_iter().map(|file| &file.meta.file_name).zip(0..).collect();
        groups.iter_mut().for_each(|group| group.sort_by_key(|file| places.get(&file.meta.file_name)));
        groups.sort_by_key(|group| places.get(&group[0].meta.file_name));
    }
    let deepest = groups.iter().flatten().map(|file| file.meta.level).max().unwrap_or(0);
    let next_older = bucket.files.iter().map(|file| file.meta.level).filter(|level| *level > deepest).min();
    let free_level = next_older.map_or(table.top_level(bucket)?, |level| (level - 1).max(1));
    let task = BucketTask::new(bucket, levels.first().copied().unwrap_or(free_level), groups, reasons.join("; "));
    Ok(task.checked(table)?.into_draft())
}
