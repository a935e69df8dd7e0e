//! Announces the small files that tasks will read, so that they are fetched side by side.

use std::rc::Rc;

use super::Executor;
use crate::io::Overlap;
use crate::plan::CheckedTask;

impl Executor<'_> {
    pub(super) fn read_ahead(&self, tasks: &[CheckedTask]) -> Rc<Overlap> {
        let passes = tasks.iter().flat_map(|task| task.passes(self.table).into_iter().map(|pass| (task.bucket, pass)));
        let small_files = passes.flat_map(|(bucket, pass)| {
            let share = self.memory.bytes_per_file(pass.open_files) as u64;
            let small = pass.files.into_iter().filter(move |file| file.meta.file_size <= share);
            small.map(|file| (bucket.path_of(&file.meta), file.meta.file_size))
        });
        // A 32nd of the budget each way, out of what is kept for uploads.
        Overlap::begin(self.io, self.memory.bytes_per_file(2) as u64, small_files)
    }
}
