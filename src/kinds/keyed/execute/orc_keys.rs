//! Refuses a compaction that would change which records of a key Java merges, where ORC has changed keys.
//!
//! Java merges only files whose ranges in the manifest overlap, and a new file's range is that of the keys as read.

use std::collections::HashSet;

use crate::datafile::orc_text::{CHANGED_KEYS_HINT, KeyForm, changed_range, range_as_read};
use crate::error::{Result, error};
use crate::execute::Executor;
use crate::plan::BucketTask;
use crate::spec::manifest::DataFileMeta;
use crate::table::LiveFile;
use crate::table::sections::sections;

impl Executor<'_> {
    /// Before the task runs.
    pub(crate) fn ensure_changed_keys_meet(&self, task: &BucketTask) -> Result<()> {
        if !self.has_changed_keys(task) {
            return Ok(());
        }
        if self.has_parted_keys(&task.bucket.files) {
            return Err(error!(
                Unsupported,
                "ORC has trimmed or cut keys so that files which Java never merges share some"
            )
            .in_file(&task.bucket.directory)
            .with_hint(CHANGED_KEYS_HINT));
        }
        if self.table.change_rules().looks_up && self.misses_older_records(task) {
            return Err(needs_all_files(task));
        }
        Ok(())
    }

    /// With the files that the task wrote.
    pub(crate) fn ensure_changed_keys_still_meet(&self, task: &BucketTask, new: &[DataFileMeta]) -> Result<()> {
        if !self.has_changed_keys(task) {
            return Ok(());
        }
        let rewritten: HashSet<&str> = task.rewrites.iter().flatten().map(|file| &*file.meta.file_name).collect();
        let kept = task.bucket.files.iter().filter(|file| !rewritten.contains(&*file.meta.file_name));
        if self.has_parted_keys(kept.chain(&self.as_live(new)?)) { Err(needs_all_files(task)) } else { Ok(()) }
    }

    fn has_changed_keys(&self, task: &BucketTask) -> bool {
        KeyForm::of(&self.table.schema).is_some()
            && task.bucket.files.iter().any(|file| changed_range(self.table, file).is_some())
    }

    /// Whether the keys that are read from one section reach into the next.
    fn has_parted_keys<'f>(&self, files: impl IntoIterator<Item = &'f LiveFile>) -> bool {
        sections(files).windows(2).any(|pair| {
            let [earlier, later] = [0, 1].map(|at| pair[at].iter().map(|file| range_as_read(self.table, file)));
            later.map(|[first, _]| first).min() <= earlier.map(|[_, last]| last).max()
        })
    }

    /// Deeper files are looked up by their ranges in the manifest.
    fn misses_older_records(&self, task: &BucketTask) -> bool {
        let mut lifted = task.inputs().filter(|file| file.meta.level == 0);
        lifted.any(|file| {
            let [first, last] = range_as_read(self.table, file);
            task.bucket.files.iter().filter(|deep| deep.meta.level > task.output_level).any(|deep| {
                let [deep_first, deep_last] = range_as_read(self.table, deep);
                let is_passed_over = !deep.overlaps(&file.min_key, &file.max_key);
                is_passed_over && first <= deep_last && deep_first <= last
            })
        })
    }
}

fn needs_all_files(task: &BucketTask) -> crate::Error {
    error!(Unsupported, "ORC has trimmed or cut keys, so that after this compaction Java would read some twice")
        .in_file(&task.bucket.directory)
        .with_hint("Compact with the strategy full, which merges all of a key's records.")
}
