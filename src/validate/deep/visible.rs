//! With deletion vectors, readers do not merge above level 0, so the vectors must leave each key there only once.

use super::file::File;
use super::indexes::Indexes;
use crate::collections::Map;
use crate::datafile::MemoryBudget;
use crate::history::{Branch, EntryRef, Fault, fault};
use crate::spec::deletion_vector::DeletionVector;
use crate::table::TableSchema;

pub(super) struct VisibleKeys<'a> {
    vectors: &'a Map<String, DeletionVector>,
    /// Each key's hash, and its file's index in `files`.
    keys: Vec<(u64, u32)>,
    /// Each file's level and path.
    files: Vec<(i32, String)>,
}

impl<'a> VisibleKeys<'a> {
    /// `None` if there is nothing to compare, or the keys do not fit in the memory budget.
    pub(super) fn of(
        schema: &TableSchema,
        directory: &str,
        live: &[&EntryRef],
        indexes: &'a Indexes,
        memory: &MemoryBudget,
        faults: &mut Vec<Fault>,
    ) -> Option<Self> {
        let upper = || live.iter().map(|entry| &entry.file).filter(|file| file.level > 0);
        let has_levels = upper().map(|file| file.level).min() != upper().map(|file| file.level).max();
        if !has_levels || !schema.config().rows.changes.has_vectors {
            return None;
        }
        let rows = upper().map(|file| file.row_count).fold(0, u64::saturating_add);
        if rows > (memory.row_group_bytes() / size_of::<(u64, u32)>()) as u64 {
            faults.push(fault!(NotChecked, directory, "comparing its {rows} keys needs a larger memory budget"));
            return None;
        }
        Some(Self { vectors: indexes.vectors.as_ref()?, keys: Vec::with_capacity(rows as usize), files: Vec::new() })
    }

    /// `keys` has the hash of each record's key.
    pub(super) fn add(&mut self, file: &File, keys: &[u64]) {
        let vector = self.vectors.get(&file.entry.file.file_name);
        let mut deleted = vector.map(DeletionVector::positions).into_iter().flatten().peekable();
        let kept = keys.iter().zip(0..).filter(|(_, row)| deleted.next_if_eq(row).is_none());
        self.keys.extend(kept.map(|(key, _)| (*key, self.files.len() as u32)));
        self.files.push((file.entry.file.level, file.path.clone()));
    }

    pub(super) fn repeated(mut self) -> Vec<Fault> {
        self.keys.sort_unstable();
        let mut outdated = Map::default();
        for pair in self.keys.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1) {
            let [one, other] = [0, 1].map(|at| &self.files[pair[at].1 as usize]);
            outdated.insert(&one.max(other).1, &one.min(other).1);
        }
        let fault = |(path, newer): (&String, _)| fault!(VectorMissing, path, "it shows a key that {newer} shows too");
        outdated.into_iter().map(fault).collect()
    }
}

/// With vectors, a compaction takes a key's record at the lowest level for its whole state. That is wrong for levels
/// that were written before the table looked keys up, unless the later record always wins. Then they need another
/// remedy.
pub(super) fn remedy_for_unmerged_levels(
    branch: &Branch,
    schema: &TableSchema,
    live: &[&EntryRef],
    has_vectors: bool,
) -> Option<&'static str> {
    let rules = &schema.config().rows;
    if rules.deduplicates() && rules.orders_by_sequence_number() {
        return None;
    }
    let upper = live.iter().filter(|entry| entry.file.level > 0);
    let mut schemas = upper.filter_map(|entry| branch.schemas.get(&entry.file.schema_id));
    schemas.any(|written| !written.config().rows.changes.looks_up).then_some(if has_vectors {
        "These records were to be merged, and a compaction would keep only one. Give lithify write --overwrite one \
         merged row for each key."
    } else {
        "Turn deletion-vectors.enabled off with lithify alter, run lithify compact, and turn it on again. While it is \
         on, a compaction would not merge these records but keep only one."
    })
}
