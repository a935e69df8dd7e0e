//! Ties a plan, whoever made it, to the table's files, and refuses one that could change the rows.

use std::ops::Deref;

use super::{BucketTask, CompactionPlan, CompactionTask, PlannedFile, total_buckets};
use crate::collections::{Map, Set};
use crate::error::{Result, ensure, error};
use crate::kinds::{append, evolution, keyed, postponed};
use crate::table::TableState;
use crate::table::config::BucketKind;

/// A task that is known to leave the rows as they are. Nothing else is run.
#[derive(Clone)]
pub(crate) struct CheckedTask<'a>(BucketTask<'a>);

impl<'a> Deref for CheckedTask<'a> {
    type Target = BucketTask<'a>;

    fn deref(&self) -> &BucketTask<'a> {
        &self.0
    }
}

impl<'a> CheckedTask<'a> {
    pub(crate) fn into_draft(self) -> BucketTask<'a> {
        self.0
    }

    /// The same task on parts of the files of each group, which must hold one range of keys. It moves nothing.
    #[cfg(all(feature = "data", not(target_arch = "wasm32")))]
    pub(crate) fn narrowed_to(&self, groups: &'a [Vec<crate::table::LiveFile>]) -> Self {
        let with_rows =
            |group: &'a Vec<crate::table::LiveFile>| group.iter().filter(|file| !file.rows().is_empty()).collect();
        Self(BucketTask { rewrites: groups.iter().map(with_rows).collect(), moves: Vec::new(), ..self.0.clone() })
    }
}

impl<'a> BucketTask<'a> {
    pub(crate) fn checked(mut self, table: &TableState) -> Result<CheckedTask<'a>> {
        self.rewrites.retain(|group| !group.is_empty());
        total_buckets(self.bucket)?;
        self.order.iter().try_for_each(|order| order.positions_in(table).map(drop))?;
        match table.kind_of(self.bucket) {
            BucketKind::Keyed => keyed::check::check(table, &mut self),
            BucketKind::Append => append::plan::check(table, &self),
            BucketKind::Evolution => evolution::plan::check(table, &self),
            BucketKind::Postponed => postponed::plan::check(&mut self),
        }?;
        Ok(CheckedTask(self))
    }
}

/// `table` must be at the snapshot that was planned from.
pub(crate) fn check<'a>(plan: &CompactionPlan, table: &'a TableState) -> Result<Vec<CheckedTask<'a>>> {
    plan.ensure_version()?;
    plan.execution.memory()?;
    let mut by_directory: Map<&str, Vec<usize>> = Map::default();
    for (index, bucket) in table.buckets.iter().enumerate() {
        by_directory.entry(&bucket.directory).or_default().push(index);
    }
    let mut busy_buckets = Set::default();
    let mut check_task = |task: &'_ CompactionTask| {
        let mut files = Map::default();
        let mut buckets = Vec::new();
        for &index in by_directory.get(&*task.directory).into_iter().flatten() {
            files.reserve(table.buckets[index].files.len());
            files.extend(table.buckets[index].files.iter().map(|file| (&file.meta.file_name, (index, file))));
        }
        let mut find = |planned: &PlannedFile| {
            let found = files.get(&planned.name).copied();
            let (bucket, file) = found.filter(|(_, file)| PlannedFile::of(file) == *planned).ok_or_else(|| {
                error!(InvalidInput, "{} is not a file of this table as the plan describes it", planned.name)
            })?;
            buckets.push(bucket);
            Ok(file)
        };
        let rewrites =
            task.rewrites.iter().map(|group| group.iter().map(&mut find).collect()).collect::<Result<_>>()?;
        let moves = task.moves.iter().map(&mut find).collect::<Result<_>>()?;
        buckets.dedup();
        let [index] = buckets[..] else {
            return Err(error!(InvalidInput, "it must name files of exactly one bucket"));
        };
        ensure!(busy_buckets.insert(index), InvalidInput, "another task has the same bucket");
        let draft = BucketTask::new(&table.buckets[index], task.output_level, rewrites, task.reason.clone());
        BucketTask { moves, order: task.order.clone(), ..draft }.checked(table)
    };
    let named = |task: &CompactionTask| {
        check_task(task).map_err(|cause| cause.at(format_args!("the task for {}", task.directory)))
    };
    let tasks: Vec<CheckedTask> = plan.tasks.iter().map(named).collect::<Result<_>>()?;
    postponed::plan::ensure_alone(tasks.iter().map(|task| task.bucket)).map(|()| tasks)
}
