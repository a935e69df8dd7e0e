//! The order in which postponed files are replayed. They have no sequence numbers, so it decides which row wins.
//!
//! As in Flink, the files of all writers go by their creation times, so that the later write of a key wins.

use crate::table::sections::sorted;
use crate::table::{Bucket, LiveFile};

impl Bucket {
    pub(crate) fn in_replay_order(&self) -> Vec<&LiveFile> {
        by_time(self.files.iter().collect())
    }

    /// Whether `files`, in any order, are the oldest that wait. One that is left behind would win over newer ones.
    pub(crate) fn may_replay(&self, files: &[&LiveFile]) -> bool {
        let waiting = self.in_replay_order();
        files.len() <= waiting.len()
            && by_time(files.to_vec()).into_iter().zip(waiting).all(|(file, oldest)| std::ptr::eq(file, oldest))
    }
}

pub(crate) fn by_time(files: Vec<&LiveFile>) -> Vec<&LiveFile> {
    sorted(files, |a, b| {
        let place = |file: &LiveFile| (file.meta.creation_time, file.commit_order);
        place(a).cmp(&place(b))
    })
}
