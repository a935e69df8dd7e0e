//! The order in which postponed files are replayed. They have no sequence numbers, so it decides which row wins.
//!
//! Paimon fixes only that each writer's files go by their creation times. Among writers, Java's library follows its
//! scan, and Flink the times.

use super::sections::sections;
use super::{Bucket, LiveFile, TableState};
use crate::collections::{Map, Order};
use crate::error::Result;
use crate::format::binary_row::BinaryRow;

impl TableState {
    pub(crate) fn in_replay_order<'a>(&self, bucket: &'a Bucket) -> Result<Vec<&'a LiveFile>> {
        if self.replays_by_time {
            return Ok(by_time(bucket.files.iter().collect()));
        }
        let key = self.schema.fields_at(&self.schema.key_positions());
        let with_keys = |file: &LiveFile| {
            let decode = |row: &BinaryRow| row.decode(&key).map_err(|cause| cause.in_file(&bucket.path_of(&file.meta)));
            Ok(LiveFile { min_key: decode(&file.meta.min_key)?, max_key: decode(&file.meta.max_key)?, ..file.clone() })
        };
        let keyed: Vec<LiveFile> = bucket.files.iter().map(with_keys).collect::<Result<_>>()?;
        let scanned = sections(&keyed).into_iter().flat_map(in_scan_order);
        let writers = by_writer(scanned.map(|file| &bucket.files[file.commit_order]));
        Ok(writers.into_iter().flat_map(by_time).collect())
    }
}

impl Bucket {
    /// Whether `files` name, for each of their writers, its oldest files in order.
    pub(crate) fn may_replay(&self, files: &[&LiveFile]) -> bool {
        let mut waiting: Vec<_> = by_writer(self.files.iter()).into_iter().map(by_time).collect();
        let places: Map<&str, usize> = waiting.iter().map(|files| writer_of(files[0])).zip(0..).collect();
        waiting.iter_mut().for_each(|files| files.reverse());
        files.iter().all(|file| waiting[places[writer_of(file)]].pop().is_some_and(|next| std::ptr::eq(next, *file)))
    }
}

pub(crate) fn by_time(mut files: Vec<&LiveFile>) -> Vec<&LiveFile> {
    files.order_by_key(|file| (file.meta.creation_time, file.commit_order));
    files
}

/// Files that are not named as Paimon's writers name them count as one writer's.
fn writer_of(file: &LiveFile) -> &str {
    file.meta.file_name.rsplit_once("-w-").map_or("", |(writer, _)| writer)
}

/// In the order in which the writers first appear.
fn by_writer<'a>(files: impl Iterator<Item = &'a LiveFile>) -> Vec<Vec<&'a LiveFile>> {
    let (mut places, mut writers) = (Map::<&str, usize>::default(), Vec::<Vec<&LiveFile>>::new());
    for file in files {
        let place = *places.entry(writer_of(file)).or_insert(writers.len());
        writers.resize_with(writers.len().max(place + 1), Vec::new);
        writers[place].push(file);
    }
    writers
}

/// Java's scan chains a section's files into runs, which it keeps in a heap by their last keys, and lists the heap as
/// it lies in memory.
fn in_scan_order(section: Vec<&LiveFile>) -> Vec<&LiveFile> {
    let mut heap = RunHeap(Vec::new());
    for file in section {
        match heap.take_lowest() {
            Some(mut run) if run[run.len() - 1].max_key < file.min_key => {
                run.push(file);
                heap.add(run);
            }
            lowest => [vec![file]].into_iter().chain(lowest).for_each(|run| heap.add(run)),
        }
    }
    heap.0.concat()
}

/// The standard library's heap leaves ties, and so the layout, unspecified.
struct RunHeap<'a>(Vec<Vec<&'a LiveFile>>);

impl<'a> RunHeap<'a> {
    fn add(&mut self, run: Vec<&'a LiveFile>) {
        let mut at = self.0.len();
        self.0.push(run);
        while at > 0 && self.is_below(at, (at - 1) / 2) {
            self.0.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
    }

    fn take_lowest(&mut self) -> Option<Vec<&'a LiveFile>> {
        let (lowest, mut at) = ((!self.0.is_empty()).then(|| self.0.swap_remove(0)), 0);
        loop {
            let child = 2 * at + 1 + usize::from(self.is_below(2 * at + 2, 2 * at + 1));
            if !self.is_below(child, at) {
                return lowest;
            }
            self.0.swap(at, child);
            at = child;
        }
    }

    /// False past the end.
    fn is_below(&self, a: usize, b: usize) -> bool {
        let last_key = |at: usize| Some(&self.0.get(at)?.last()?.max_key);
        last_key(a).is_some() && last_key(a) < last_key(b)
    }
}
