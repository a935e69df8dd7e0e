//! Sums the files of snapshot after snapshot, at a cost that grows with what changes between them.

use super::report::{Changes, Contents, FileSums};
use crate::collections::Map;
use crate::history::{self, EntryRef, List, ReplayCursor};
use crate::spec::manifest::{DataFileMeta, FileKind};

/// The live files of the snapshot that was last asked about.
#[derive(Default)]
pub(super) struct LiveSums {
    replay: ReplayCursor,
    sums: FileSums,
    retractions: u64,
    /// How many live files have each name. An index of deletion vectors may still name files that have gone.
    names: Map<String, u64>,
}

impl LiveSums {
    /// `None` unless all of the snapshot's manifests can be read.
    pub(super) fn move_to(&mut self, snapshot: &history::Contents) -> Option<Contents> {
        let indexes = snapshot.indexes.as_ref().ok()?;
        if !snapshot.base.faults.is_empty() || !snapshot.delta.faults.is_empty() {
            return None;
        }
        for (entry, was_live) in self.replay.move_to(&snapshot.certain_manifests()) {
            match (was_live, self.replay.live(&entry).is_some()) {
                (false, true) => self.add(&entry),
                (true, false) => self.remove(&entry),
                _ => {}
            }
        }
        let vectors = indexes.iter().flat_map(|index| index.file.ranges());
        let in_vectors = vectors.filter(|range| self.names.contains_key(&range.data_file));
        let deleted_records =
            in_vectors.filter_map(|range| range.cardinality).fold(self.retractions, u64::saturating_add);
        Some(Contents { sums: self.sums, deleted_records })
    }

    fn add(&mut self, entry: &EntryRef) {
        self.sums.add(&entry.file);
        self.retractions = self.retractions.saturating_add(entry.file.delete_row_count.unwrap_or(0));
        *self.names.entry(entry.file.file_name.clone()).or_default() += 1;
    }

    fn remove(&mut self, entry: &EntryRef) {
        self.sums.remove(&entry.file);
        self.retractions = self.retractions.saturating_sub(entry.file.delete_row_count.unwrap_or(0));
        match self.names.get_mut(&entry.file.file_name) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.names.remove(&entry.file.file_name)),
        }
    }
}

/// `None` unless the whole delta can be read. A file that moves is deleted at one level and added at another.
pub(super) fn changes_in(delta: &List) -> Option<Changes> {
    let mut by_name: Map<&String, (&DataFileMeta, i64)> = Map::default();
    for entry in delta.entries() {
        let step = if entry.kind == FileKind::Add { 1 } else { -1 };
        by_name.entry(&entry.file.file_name).or_insert((&entry.file, 0)).1 += step;
    }
    let mut changes = Changes::default();
    for (file, balance) in by_name.into_values() {
        match balance {
            1.. => changes.added.add(file),
            0 => changes.moved.add(file),
            ..0 => changes.removed.add(file),
        }
    }
    delta.faults.is_empty().then_some(changes)
}

impl FileSums {
    fn add(&mut self, file: &DataFileMeta) {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(file.file_size);
        self.records = self.records.saturating_add(file.row_count);
    }

    fn remove(&mut self, file: &DataFileMeta) {
        self.files = self.files.saturating_sub(1);
        self.bytes = self.bytes.saturating_sub(file.file_size);
        self.records = self.records.saturating_sub(file.row_count);
    }
}
