//! Turns the files that a user's planner selected into a plan.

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
        let selected =
            table.buckets.iter().enumerate().filter_map(|(index, bucket)| Some((bucket, by_bucket.remove(&index)?)));
        let tasks = selected.map(|(bucket, selections)| {
            task(table, bucket, selections)
                .map_err(|cause| cause.at(format_args!("the selection in {}", bucket.directory)))
        });
        Self::new(table, strategy, tasks.collect::<Result<_>>()?, Default::default())
    }
}

fn task<'a>(
    table: &TableState,
    bucket: &'a Bucket,
    selected: Vec<(Selection, Vec<&'a LiveFile>)>,
) -> Result<BucketTask<'a>> {
    let (selections, mut groups): (Vec<Selection>, Vec<Vec<&LiveFile>>) = selected.into_iter().unzip();
    let levels = selections.iter().filter_map(|selection| selection.output_level).collect::<Vec<_>>();
    ensure!(
        levels.iter().all(|level| *level == levels[0]),
        InvalidInput,
        "the selections of one bucket must have one output level"
    );
    let mut reasons: Vec<&str> = selections.iter().map(|selection| &*selection.reason).collect();
    reasons.dedup();
    if !table.has_primary_key() {
        groups = in_order_of_reading(bucket, &groups)?;
    }
    let deepest = groups.iter().flatten().map(|file| file.meta.level).max().unwrap_or(0);
    let next_older = bucket.files.iter().map(|file| file.meta.level).filter(|level| *level > deepest).min();
    let free_level = next_older.map_or(table.top_level(bucket)?, |level| (level - 1).max(1));
    let task = BucketTask::new(bucket, levels.first().copied().unwrap_or(free_level), groups, reasons.join("; "));
    Ok(task.checked(table)?.into_draft())
}

/// The same groups, with their files and among themselves in the order of reading.
fn in_order_of_reading<'a>(bucket: &'a Bucket, groups: &[Vec<&LiveFile>]) -> Result<Vec<Vec<&'a LiveFile>>> {
    let mut group_of = vec![None; bucket.files.len()];
    for (group, files) in groups.iter().enumerate() {
        for file in files {
            let is_first = group_of[file.commit_order].replace(group).is_none();
            ensure!(is_first, InvalidInput, "it names {} twice", file.meta.file_name);
        }
    }
    let mut ordered = Vec::new();
    let mut places = vec![None; groups.len()];
    for file in in_reading_order(bucket) {
        let Some(group) = group_of[file.commit_order] else { continue };
        let place = *places[group].get_or_insert_with(|| {
            ordered.push(Vec::new());
            ordered.len() - 1
        });
        ordered[place].push(file);
    }
    Ok(ordered)
}
