//! Makes room for a merge that does not fit the budget, by replacing its files with fewer that have small pages.
//!
//! Those are ordered but not folded, since many folds depend on grouping. Each stands for files of one level.

use crate::collections::{Arrange, Map, in_key_order};
use crate::datafile::{RollingWriter, WriteSettings};
use crate::error::{ErrorKind, Result};
use crate::execute::Executor;
use crate::memory::LongWindows;
use crate::plan::BucketTask;
use crate::read::UnfoldedReader;
use crate::spec::manifest::SOURCE_COMPACT;
use crate::table::LiveFile;
use crate::table::config::files::FileOptions;

/// The most files at level 0 that are tried at once.
const MOST_OPEN: usize = 64;
/// With more files at level 0 than this, deeper levels are left alone at first.
const MANY: usize = 8;

/// A task's own file, or a spill that stands for some.
enum Source<'a> {
    Stored(&'a LiveFile),
    Spill(Box<LiveFile>),
}

impl Source<'_> {
    fn file(&self) -> &LiveFile {
        match self {
            Self::Stored(file) => file,
            Self::Spill(file) => file,
        }
    }
}

impl<'a> Executor<'a> {
    /// Runs `work` on the task and, for as long as it lacks memory, again: first with short windows, and then on fewer runs
    /// with the same records.
    pub(crate) async fn with_room<T>(
        &self,
        task: &BucketTask<'a>,
        work: impl AsyncFn(&BucketTask<'_>) -> Result<T>,
    ) -> Result<T> {
        let stored = |files: &Vec<&'a LiveFile>| files.iter().map(|file| Source::Stored(file)).collect();
        let mut groups: Vec<Vec<Source>> = task.rewrites.iter().map(stored).collect();
        let progress = self.io.progress();
        let mut long_windows = LongWindows::Allowed;
        loop {
            let rewrites = groups.iter().map(|group| group.iter().map(Source::file).collect()).collect();
            let begun = self.begun.borrow().len();
            self.memory.replace_long_windows(long_windows);
            let outcome = work(&BucketTask { rewrites, ..task.clone() }).await;
            let used_long_windows = self.memory.replace_long_windows(LongWindows::Forbidden) == LongWindows::Used;
            let can_shrink = used_long_windows || self.table.has_primary_key();
            let cause = match outcome {
                Err(cause) if cause.kind() == ErrorKind::MemoryLimit && can_shrink => cause,
                outcome => {
                    self.remove(task, groups.iter().flatten()).await;
                    return outcome;
                }
            };
            self.discard_since(begun).await;
            if used_long_windows {
                long_windows = LongWindows::Forbidden;
            } else {
                let mut has_changed = false;
                for group in &mut groups {
                    has_changed |= self.thin_out(task, group).await?;
                }
                if !has_changed {
                    return Err(cause);
                }
            }
            // The task begins again, and its records count only once.
            progress.into_iter().for_each(|progress| self.io.report(progress));
        }
    }

    /// False if each level is one spill already.
    async fn thin_out(&self, task: &BucketTask<'a>, group: &mut Vec<Source<'a>>) -> Result<bool> {
        let mut levels: Map<i32, Vec<Source>> = Map::default();
        group.drain(..).for_each(|source| levels.entry(source.file().meta.level).or_default().push(source));
        let is_crowded = levels.get(&0).is_some_and(|files| files.len() > MANY);
        let mut has_changed = false;
        for (level, mut sources) in in_key_order(levels) {
            if level > 0 && (is_crowded || sources[0].file().is_spill) {
                group.extend(sources);
                continue;
            }
            sources.arrange_by_key(|source| source.file().commit_order);
            let spills = self.spill_level(task, &sources, if level == 0 { MOST_OPEN } else { usize::MAX }).await?;
            let is_no_gain = spills.len() >= sources.len() && sources.iter().all(|source| source.file().is_spill);
            if is_no_gain || spills.is_empty() {
                self.remove(task, spills.iter()).await;
                group.extend(sources);
            } else {
                self.remove(task, sources.iter()).await;
                group.extend(spills);
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    async fn spill_level(
        &self,
        task: &BucketTask<'a>,
        sources: &[Source<'a>],
        mut most: usize,
    ) -> Result<Vec<Source<'a>>> {
        let (files, mut spills): (Vec<&LiveFile>, _) = (sources.iter().map(Source::file).collect(), Vec::new());
        let mut rest = &files[..];
        while !rest.is_empty() {
            let some = &rest[..most.min(rest.len())];
            let begun = self.begun.borrow().len();
            match self.spill(task, some, &mut spills).await {
                Ok(()) => rest = &rest[some.len()..],
                Err(cause) if cause.kind() == ErrorKind::MemoryLimit && some.len() > 1 => {
                    self.discard_since(begun).await;
                    most = some.len() / 2;
                }
                Err(cause) => return Err(cause),
            }
        }
        Ok(spills)
    }

    async fn spill(&self, task: &BucketTask<'a>, files: &[&LiveFile], spills: &mut Vec<Source<'a>>) -> Result<()> {
        let schema = &self.table.schema;
        let options = FileOptions::for_spills(schema);
        let settings = WriteSettings::new(schema, &options, files[0].meta.level, &self.memory)?;
        let mut writer = RollingWriter::new(self.io, &settings, self.destination(task, SOURCE_COMPACT));
        let mut reader = UnfoldedReader::new(self.io, &self.memory, self.table, task.bucket, files)?;
        while let Some(records) = reader.next().await? {
            // A page ends only between writes.
            let rows = (self.memory.bytes_per_file(MOST_OPEN)
                / records.memory_size().div_ceil(records.len().max(1)).max(1))
            .max(1);
            for start in (0..records.len()).step_by(rows) {
                writer.write(&records.slice(start, rows.min(records.len() - start))).await?;
            }
        }
        let key = schema.fields_at(&schema.key_positions());
        for meta in writer.finish().await? {
            spills
                .push(Source::Spill(LiveFile { is_spill: true, ..LiveFile::new(meta, 0, spills.len(), &key)? }.into()));
        }
        Ok(())
    }

    async fn remove<'s>(&self, task: &BucketTask<'a>, sources: impl Iterator<Item = &'s Source<'s>>) {
        let spills = sources.map(Source::file).filter(|file| file.is_spill);
        self.io.discard(&spills.map(|file| task.bucket.path_of(&file.meta)).collect::<Vec<_>>()).await;
    }

    pub(crate) async fn discard_since(&self, begun: usize) {
        let paths = self.begun.borrow_mut().split_off(begun);
        self.io.discard(&paths).await;
    }
}
