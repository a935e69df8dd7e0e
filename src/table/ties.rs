//! Where records may tie. Writers that begin from one snapshot draw the same sequence numbers, and the order of two
//! such records of one key then depends on how Java's reader arranges all the files around them.

use super::java_heap::JavaHeap;
use super::sections::{newest_first, sections, sorted};
use super::{Bucket, LiveFile, TableState};
use crate::collections::Arrange;

/// Whether two of these files may hold one key with one sequence number, in records that both count.
pub(crate) fn may_tie<'a>(table: &TableState, files: impl IntoIterator<Item = &'a LiveFile>) -> bool {
    // Above level 0, only the shallowest record of a lookup table counts.
    let looks_up = table.change_rules().looks_up;
    let has_rivals =
        |section: &Vec<&LiveFile>| section.len() > 1 && (!looks_up || section.iter().any(|file| file.meta.level == 0));
    let files = sorted(files.into_iter().collect(), |a, b| a.meta.min_sequence_number.cmp(&b.meta.min_sequence_number));
    let mut greatest = i64::MIN;
    let mut sharing_numbers = files.chunk_by(|earlier, file| {
        greatest = greatest.max(earlier.meta.max_sequence_number);
        file.meta.min_sequence_number <= greatest
    });
    sharing_numbers.any(|files| sections(files.iter().copied()).iter().any(has_rivals))
}

/// Where Java's merge puts a file: in a sorted run of one section.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct MergePlace {
    pub(crate) section: usize,
    pub(crate) run: usize,
    /// How many runs the section has.
    pub(crate) runs: usize,
    /// Java first copies the run to a disk, and then reads it as one batch.
    pub(crate) is_copied: bool,
}

/// The place of each of the bucket's files, by its `commit_order`.
pub(crate) fn merge_places(table: &TableState, bucket: &Bucket) -> Vec<MergePlace> {
    // Files with the same range of keys stay in the order in which they reach the merge.
    let arriving: Vec<&LiveFile> = if table.hides_level_zero() {
        // Only a compaction merges such a table.
        newest_first(&bucket.files).concat()
    } else {
        // A scan has arranged the files once already, to cut them into splits.
        sections(&bucket.files).into_iter().flat_map(javas_runs).flatten().collect()
    };
    let most_open = table.config().decoding.java_spill_threshold;
    let mut places = vec![MergePlace::default(); bucket.files.len()];
    for (section, files) in sections(arriving).into_iter().enumerate() {
        let mut runs = javas_runs(files);
        // With too many runs to keep open, Flink and Spark copy the smallest to a disk, and those then come last.
        if runs.len() > most_open {
            runs.arrange_by_key(|files| files.iter().map(|file| file.meta.file_size).sum::<u64>());
            runs.rotate_right(most_open);
        }
        for (run, files) in runs.iter().enumerate() {
            for file in files {
                places[file.commit_order] = MergePlace { section, run, runs: runs.len(), is_copied: run >= most_open };
            }
        }
    }
    places
}

/// Each file of a section follows the run that ends lowest, or starts a run if it overlaps that one.
fn javas_runs(section: Vec<&LiveFile>) -> Vec<Vec<&LiveFile>> {
    let ends_lower = |runs: &[Vec<&LiveFile>], a: usize, b: usize| {
        runs[a].last().map(|file| &file.max_key) < runs[b].last().map(|file| &file.max_key)
    };
    let mut runs: Vec<Vec<&LiveFile>> = Vec::new();
    let mut heap = JavaHeap::default();
    for file in section {
        let lowest = heap.pop(|a, b| ends_lower(&runs, a, b));
        match lowest.filter(|run| runs[*run].last().is_some_and(|last| last.max_key < file.min_key)) {
            Some(run) => runs[run].push(file),
            None => {
                runs.push(vec![file]);
                heap.push(runs.len() - 1, |a, b| ends_lower(&runs, a, b));
            }
        }
        if let Some(run) = lowest {
            heap.push(run, |a, b| ends_lower(&runs, a, b));
        }
    }
    heap.into_items().into_iter().map(|run| std::mem::take(&mut runs[run])).collect()
}
