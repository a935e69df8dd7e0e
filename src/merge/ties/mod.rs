//! Orders the records that tie as Java's merge does. That order depends on the keys before them, so every key of a
//! section passes through here.

mod loser_tree;
mod min_heap;

use std::cmp::Ordering;

use self::loser_tree::LoserTree;
use self::min_heap::MinHeap;
use super::compare::RowOrder;
use super::{Input, KeyGroups, Merge};
use crate::collections::Arrange;
use crate::column::{Records, RowRef};
use crate::error::{Result, error};
use crate::table::ties::{MergePlace, may_tie, merge_places};
use crate::table::{Bucket, LiveFile, TableState};

/// The stored file that each record of a batch came from, by its `commit_order`.
pub(crate) enum Origin {
    File {
        file: usize,
        /// How many of the file's rows precede the batch, and how many follow it.
        rows_before: u64,
        rows_after: u64,
    },
    Spill(Vec<usize>),
}

pub(crate) struct TieBreaker {
    places: Vec<MergePlace>,
    /// Under `sort-engine=min-heap`, the number of rows that Java reads at once.
    heap_batch_rows: Option<u64>,
    has_spills: bool,
    section: Option<(usize, SortEngine)>,
}

enum SortEngine {
    LoserTree(LoserTree),
    MinHeap(MinHeap),
}

/// The batches of one round of a merge.
struct Round<'a> {
    inputs: &'a [&'a Input],
    places: &'a [MergePlace],
    by_fields: RowOrder<'a>,
}

impl TieBreaker {
    /// `None` unless the merge of these files may meet a tie.
    pub(crate) fn for_files(table: &TableState, bucket: &Bucket, files: &[&LiveFile]) -> Option<Self> {
        let has_spills = files.iter().any(|file| file.is_spill);
        let is_needed = if has_spills { may_tie(table, &bucket.files) } else { may_tie(table, files.iter().copied()) };
        is_needed.then(|| {
            let config = table.config();
            Self {
                places: merge_places(table, bucket),
                heap_batch_rows: config.rows.uses_min_heap.then_some(config.decoding.java_batch_rows),
                has_spills,
                section: None,
            }
        })
    }

    /// The heap looks at the next record of each of Java's runs, so the files are then read in those runs.
    pub(crate) fn regroup<'a>(&self, runs: Vec<Vec<&'a LiveFile>>) -> Vec<Vec<&'a LiveFile>> {
        if self.heap_batch_rows.is_none() || self.has_spills {
            return runs;
        }
        let run_of = |file: &LiveFile| self.places[file.commit_order].run;
        let mut files = runs.concat();
        files.arrange_by_key(|file| (run_of(file), &file.min_key));
        files.chunk_by(|a, b| run_of(a) == run_of(b)).map(<[_]>::to_vec).collect()
    }

    /// `groups` are the next keys of `inputs`.
    pub(crate) fn reorder(&mut self, merge: &Merge, inputs: &[&Input], groups: &mut KeyGroups) -> Result<()> {
        let sources: Vec<&Records> = inputs.iter().map(|input| &input.records).collect();
        let by_fields = RowOrder::new(merge.fields, &sources, &merge.options.sequence, merge.options.descending);
        let round = Round { inputs, places: &self.places, by_fields };
        if self.heap_batch_rows.is_some() && self.has_spills {
            return groups.iter().try_for_each(|group| round.ensure_ties_are_equal(merge, group));
        }
        let mut heads = min_heap::Heads::at_start_of(&round, groups);
        for range in groups.ranges().collect::<Vec<_>>() {
            let records = &mut groups.rows[range];
            let MergePlace { section, runs, .. } = round.place(records[0]);
            // A key that ORC has cut may lie outside its file's range, where Java would not have met it.
            if records.iter().any(|record| round.place(*record).section != section) {
                continue;
            }
            let current = self.section.take().filter(|(number, _)| *number == section);
            let (_, engine) = self.section.insert(current.unwrap_or_else(|| match self.heap_batch_rows {
                Some(batch_rows) => (section, SortEngine::MinHeap(MinHeap::new(section, runs, batch_rows))),
                None => (section, SortEngine::LoserTree(LoserTree::new(runs))),
            }));
            match engine {
                SortEngine::LoserTree(tree) => tree.reorder(&round, records),
                SortEngine::MinHeap(heap) => heap.reorder(&round, &mut heads, records),
            }
        }
        Ok(())
    }
}

impl Round<'_> {
    fn place(&self, (source, row): RowRef) -> MergePlace {
        self.places[self.inputs[source].origin.file_of(row)]
    }

    /// Orders two records of the same key.
    fn compare(&self, a: RowRef, b: RowRef) -> Ordering {
        let number = |(source, row): RowRef| self.inputs[source].records.sequence_numbers[row];
        self.by_fields.compare(a, b).then_with(|| number(a).cmp(&number(b)))
    }

    /// After a spill, the order of Java's min-heap cannot be worked out. That is refused unless the tied records are
    /// equal.
    fn ensure_ties_are_equal(&self, merge: &Merge, records: &[RowRef]) -> Result<()> {
        let content = |(source, row): RowRef| {
            let (records, all): (_, Vec<usize>) = (&self.inputs[source].records, (0..merge.fields.len()).collect());
            (records.kinds[row], records.values_at(merge.fields, &all, row))
        };
        let matters = |pair: &[RowRef]| self.compare(pair[0], pair[1]).is_eq() && content(pair[0]) != content(pair[1]);
        if records.windows(2).any(matters) {
            return Err(error!(MemoryLimit, "under sort-engine=min-heap, records that tie need all their files open")
                .with_hint("Raise the memory budget."));
        }
        Ok(())
    }
}

impl Origin {
    pub(crate) fn of_batch(file: &LiveFile, rows: usize, rows_after: u64) -> Self {
        let rows_before = file.meta.row_count.saturating_sub(rows_after + rows as u64);
        Self::File { file: file.commit_order, rows_before, rows_after }
    }

    fn file_of(&self, row: usize) -> usize {
        match self {
            Self::File { file, .. } => *file,
            Self::Spill(files) => files[row],
        }
    }

    /// Takes from a spill's sequence numbers what [`mark`](Self::mark) put into them.
    pub(crate) fn unmark(bucket: &Bucket, records: &mut Records) -> Self {
        let files = bucket.files.len() as i64;
        let split = |number: &mut i64| std::mem::replace(number, number.div_euclid(files)).rem_euclid(files) as usize;
        Self::Spill(records.sequence_numbers.iter_mut().map(split).collect())
    }

    /// The sequence number under which a spill stores a record. It also tells the record's file.
    pub(crate) fn mark(&self, bucket: &Bucket, row: usize, number: i64) -> Result<i64> {
        let marked = number.checked_mul(bucket.files.len() as i64);
        marked.and_then(|marked| marked.checked_add(self.file_of(row) as i64)).ok_or_else(|| {
            error!(MemoryLimit, "its sequence numbers are too large for a merge in several passes")
                .with_hint("Raise the memory budget.")
        })
    }
}
