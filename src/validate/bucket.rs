//! Checks the entries of one bucket against each other.

use itertools::Itertools;

use super::entries::key_range;
use crate::collections::Arranged;
use crate::collections::Map;
use crate::history::{BucketId, EntryRef, Fault, ReplayCursor, fault};
use crate::spec::datum::Datum;
use crate::spec::file_format::is_dedicated;
use crate::spec::index_manifest::IndexEntry;
use crate::spec::manifest::DataFileMeta;
use crate::table::config::TableKind;
use crate::table::layout::{Layout, bucket_folder};
use crate::table::replay::Tally;

/// A level, and the first and last key or row id of a file. Only ranges of the same level are compared.
type Range = (i32, [Vec<Datum>; 2]);

pub(super) struct BucketCheck<'a> {
    layout: &'a Layout<'a>,
    directory: String,
    live: Vec<&'a EntryRef>,
    faults: Vec<Fault>,
}

impl<'a> BucketCheck<'a> {
    /// The bucket's faults, and the records that its commits have added and not deleted.
    pub(super) fn run(
        layout: &'a Layout,
        replay: &'a ReplayCursor,
        id: &BucketId,
        indexes: &[IndexEntry],
    ) -> (Vec<Fault>, u64) {
        let directory = layout.directory(&id.0, id.1).unwrap_or_else(|_| bucket_folder(id.1));
        let mut check = Self { layout, directory, live: replay.live_in(id).collect(), faults: Vec::new() };
        let mut records = 0;
        for (entry, tally) in replay.files_in(id) {
            check.tally(entry, tally);
            if tally.is_retained() {
                records = entry.file.row_count.saturating_add(records);
            }
        }
        check.levels();
        check.row_ids();
        let by_name = check.names();
        check.vectors(indexes, &by_name);
        (check.faults, records)
    }

    fn path(&self, entry: &EntryRef) -> String {
        entry.file.path_in(&self.directory)
    }

    fn tally(&mut self, entry: &EntryRef, Tally { adds, deletes }: Tally) {
        let level = entry.file.level;
        let fault = if deletes > adds {
            fault!(DeleteWithoutAdd, &self.path(entry), "it is deleted at level {level}, but not added")
        } else if adds > deletes + 1 {
            fault!(DuplicateAdd, &self.path(entry), "it is added {adds} times")
        } else if adds > deletes && deletes > 0 {
            fault!(DuplicateAdd, &self.path(entry), "it is deleted and added again, so readers do not see it")
        } else {
            return;
        };
        self.faults.push(fault);
    }

    fn names(&mut self) -> Map<&'a str, &'a EntryRef> {
        let mut by_name = Map::default();
        for &entry in &self.live {
            if let Some(other) = by_name.insert(&*entry.file.file_name, entry) {
                let one = entry.file.level;
                let other = other.file.level;
                self.faults.push(fault!(DuplicateAdd, &self.path(entry), "it is live at levels {one} and {other}"));
            }
        }
        by_name
    }

    fn levels(&mut self) {
        let schema = self.layout.schema;
        if schema.is_append() || schema.config().decoding.is_clustered {
            return;
        }
        let range =
            |entry: &EntryRef| Some((Some(entry.file.level).filter(|l| *l > 0)?, key_range(schema, entry).ok()?));
        for [other, entry] in self.overlapping(&range, false) {
            let name = &other.file.file_name;
            let level = entry.file.level;
            self.faults.push(fault!(LevelOverlap, &self.path(entry), "its keys overlap {name}'s at level {level}"));
        }
    }

    /// With data evolution, the files of one range of rows hold its columns between them.
    fn row_ids(&mut self) {
        let may_share = self.layout.schema.config().kind == TableKind::Evolution;
        let range = |entry: &EntryRef| {
            // Blobs and vectors are cut into files by their own size.
            let has_own_ranges = is_dedicated(&entry.file.file_name);
            let (first, end) = entry.file.row_ids().filter(|(first, end)| first < end && !has_own_ranges)?;
            Some((0, [first, end - 1].map(|id| vec![Datum::Int(id)])))
        };
        for [other, entry] in self.overlapping(&range, may_share) {
            let name = &other.file.file_name;
            self.faults.push(fault!(RowIdOverlap, &self.path(entry), "its row ids overlap {name}'s"));
        }
    }

    /// The pairs of files in which the second's range begins within the first's.
    fn overlapping(&self, range: &dyn Fn(&EntryRef) -> Option<Range>, may_be_equal: bool) -> Vec<[&'a EntryRef; 2]> {
        let ranges =
            self.live.iter().enumerate().filter_map(|(at, entry)| Some((range(entry)?, at))).arranged().collect_vec();
        let mut pairs = Vec::new();
        let mut furthest = None::<&(Range, usize)>;
        for current @ ((group, ends @ [first, last]), at) in &ranges {
            furthest = furthest.filter(|((other, _), _)| other == group);
            let within = furthest.filter(|((_, other), _)| *first <= other[1] && !(may_be_equal && other == ends));
            pairs.extend(within.map(|(_, other)| [self.live[*other], self.live[*at]]));
            furthest = furthest.filter(|((_, [_, end]), _)| last <= end).or(Some(current));
        }
        pairs
    }

    /// With data evolution, the sequence number and name of the oldest file of each range, by its first row id.
    fn anchors(&self) -> Map<Option<i64>, (i64, &'a String)> {
        let mut anchors = Map::default();
        let joins = self.layout.schema.config().kind == TableKind::Evolution;
        for file in self.live.iter().map(|&entry| &entry.file).filter(|file| joins && !is_dedicated(&file.file_name)) {
            let age = (file.max_sequence_number, &file.file_name);
            let oldest = anchors.entry(file.first_row_id).or_insert(age);
            *oldest = age.min(*oldest);
        }
        anchors
    }

    fn vectors(&mut self, indexes: &[IndexEntry], by_name: &Map<&str, &EntryRef>) {
        let mut holders = Map::default();
        let anchors = self.anchors();
        for index in indexes {
            let path = self.layout.index_path(index).unwrap_or_else(|_| index.file.file_name.clone());
            for range in index.file.ranges() {
                let name = &range.data_file;
                let Some(DataFileMeta { row_count: rows, first_row_id, .. }) =
                    by_name.get(&**name).map(|entry| &entry.file)
                else {
                    self.faults.push(fault!(VectorStale, &path, "it has a vector for {name}, which is not live"));
                    continue;
                };
                if anchors.get(first_row_id).is_some_and(|(_, anchor)| *anchor != name) {
                    let cause = "which is not the oldest file of its rows, so readers overlook it";
                    self.faults.push(fault!(VectorStale, &path, "it has a vector for {name}, {cause}"));
                }
                let end = i64::from(range.offset) + i64::from(range.length);
                let problem = match holders.insert(name, &index.file.file_name) {
                    Some(other) => format!("is the second; {other} has one too"),
                    None if range.offset < 1 || range.length < 0 || end as u64 > index.file.file_size => {
                        "lies outside the file".into()
                    }
                    None if range.cardinality > Some(*rows) => format!("deletes more than its {rows} rows"),
                    None => continue,
                };
                self.faults.push(fault!(VectorInvalid, &path, "the vector for {name} {problem}"));
            }
        }
    }
}
