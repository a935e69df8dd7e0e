//! Checks the entries of one bucket against each other.

use std::collections::{BTreeMap, BTreeSet};

use super::entries::{is_clustered, key_range};
use crate::format::index_manifest::IndexEntry;
use crate::history::{BucketId, EntryRef, Fault, Layout, Replay, fault};
use crate::table::options::Options;

pub(super) struct BucketCheck<'a> {
    layout: &'a Layout<'a>,
    directory: String,
    /// By name.
    live: Vec<&'a EntryRef>,
    faults: Vec<Fault>,
}

impl<'a> BucketCheck<'a> {
    /// The bucket's faults, and the records in its live files.
    pub(super) fn run(
        layout: &'a Layout,
        replay: &'a Replay,
        id: &BucketId,
        indexes: &[IndexEntry],
    ) -> (Vec<Fault>, u64) {
        let directory = layout.directory(&id.0, id.1).unwrap_or_else(|_| format!("bucket-{}", id.1));
        let mut check = Self { layout, directory, live: replay.live_in(id).collect(), faults: Vec::new() };
        for (entry, slot) in replay.buckets.get(id).into_iter().flatten() {
            let (adds, level) = (slot.adds.len(), entry.file.level);
            if slot.deletes > adds {
                let message = format!("it is deleted at level {level}, where it was never added");
                check.faults.push(fault!(DeleteWithoutAdd, &check.path(entry), "{message}"));
            } else if adds > slot.deletes + 1 {
                check.faults.push(fault!(DuplicateAdd, &check.path(entry), "it is added {adds} times"));
            }
        }
        check.names();
        check.levels();
        check.row_ids();
        check.vectors(indexes);
        let records = check.live.iter().fold(0, |sum, entry| entry.file.row_count.saturating_add(sum));
        (check.faults, records)
    }

    fn path(&self, entry: &EntryRef) -> String {
        format!("{}/{}", self.directory, entry.file.file_name)
    }

    fn names(&mut self) {
        for pair in self.live.windows(2).filter(|pair| pair[0].file.file_name == pair[1].file.file_name) {
            let (first, second) = (pair[0].file.level, pair[1].file.level);
            self.faults.push(fault!(DuplicateAdd, &self.path(pair[0]), "it is live at levels {first} and {second}"));
        }
    }

    fn levels(&mut self) {
        let schema = self.layout.schema;
        if schema.is_append() || is_clustered(schema) {
            return;
        }
        let sorted = self.live.iter().filter(|entry| entry.file.level > 0);
        let ranges: BTreeSet<_> =
            sorted.filter_map(|entry| Some((entry.file.level, key_range(schema, entry).ok()?, *entry))).collect();
        let mut furthest: Option<&(i32, [_; 2], &EntryRef)> = None;
        for range @ (level, [min, max], entry) in &ranges {
            furthest = furthest.filter(|(other, ..)| other == level);
            if let Some((.., other)) = furthest.filter(|(_, [_, end], _)| min <= end) {
                let name = &other.file.file_name;
                self.faults.push(fault!(LevelOverlap, &self.path(entry), "its keys overlap {name}'s at level {level}"));
            }
            furthest = furthest.filter(|(_, [_, end], _)| max <= end).or(Some(range));
        }
    }

    /// With data evolution, the files of one range of rows hold its columns between them.
    fn row_ids(&mut self) {
        let may_share = Options(self.layout.schema).is("data-evolution.enabled", "true");
        let is_own_store = |name: &str| name.ends_with(".blob") || name.contains(".vector");
        let files = self.live.iter().filter(|entry| !is_own_store(&entry.file.file_name));
        let ranges: BTreeSet<_> = files.filter_map(|entry| Some((entry.file.row_ids()?, *entry))).collect();
        for ((before, other), (range, entry)) in ranges.iter().zip(ranges.iter().skip(1)) {
            if range.0 < before.1 && !(may_share && range == before) {
                let name = &other.file.file_name;
                self.faults.push(fault!(RowIdOverlap, &self.path(entry), "its row ids overlap {name}'s"));
            }
        }
    }

    fn vectors(&mut self, indexes: &[IndexEntry]) {
        let mut holders = BTreeMap::new();
        for index in indexes {
            let path = self.layout.index_path(index).unwrap_or_else(|_| index.file.file_name.clone());
            for range in index.file.ranges() {
                let name = &range.data_file;
                let found = self.live.binary_search_by(|entry| entry.file.file_name.cmp(name));
                let Ok(rows) = found.map(|at| self.live[at].file.row_count) else {
                    self.faults.push(fault!(VectorStale, &path, "it has a vector for {name}, which is not live"));
                    continue;
                };
                let end = i64::from(range.offset) + i64::from(range.length);
                let problem = match holders.insert(name, &index.file.file_name) {
                    Some(other) => format!("is the second; {other} has one too"),
                    None if range.offset < 1 || range.length < 0 || end as u64 > index.file.file_size => {
                        "lies outside the file".into()
                    }
                    None if range.cardinality > Some(rows) => format!("deletes more than its {rows} rows"),
                    None => continue,
                };
                self.faults.push(fault!(VectorInvalid, &path, "the vector for {name} {problem}"));
            }
        }
    }
}
