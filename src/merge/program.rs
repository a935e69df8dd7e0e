//! Decides what each record does to its key's row. The columns then follow that program, one at a time.

use super::KeyGroups;
use super::compare::RowOrder;
use crate::column::{Records, RowKind, RowRef};
use crate::error::{Error, error};
use crate::table::config::merge::PartialUpdate;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Action {
    Skip,
    Add,
    /// Adds a record that is older than its sequence group's stored value.
    AddOlder,
    Retract,
    RetractOlder,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    /// Before the action, the column takes the record's value as it is.
    pub(super) replaces: bool,
    pub(super) action: Action,
}

const REPLACE: Step = Step { replaces: true, action: Action::Skip };

/// The index of a key among the groups, and the error that folding it gave.
pub(super) type KeyError = (usize, Error);

pub(super) struct Program {
    /// A track has one step for each record. The first serves the columns in no sequence group, and each group has its
    /// own.
    pub(super) tracks: Vec<Vec<Step>>,
    /// Whether no record is a retraction. The first track then simply adds each record to those before it.
    pub(super) only_adds: bool,
    /// The kind of each key's result.
    pub(super) kinds: Vec<RowKind>,
    pub(super) sequence_numbers: Vec<i64>,
}

impl Program {
    pub(super) fn aggregation(sources: &[&Records], groups: &KeyGroups, remove_on_delete: bool) -> Self {
        let mut program = Self::new(1, sources, groups);
        for (key, group) in groups.iter().filter_map(|group| group.split_last()).enumerate() {
            let (&(source, row), earlier) = group;
            if earlier.is_empty() && !groups.is_always_folded(key) {
                program.pass_through(sources[source], row);
                continue;
            }
            let mut is_deleted = false;
            for &(source, row) in earlier.iter().chain([group.0]) {
                let kind = sources[source].kinds[row];
                is_deleted = remove_on_delete && kind == RowKind::Delete;
                let action = if kind.is_retraction() { Action::Retract } else { Action::Add };
                program.tracks[0].push(if is_deleted { REPLACE } else { Step { replaces: false, action } });
            }
            program.end_key(is_deleted, sources[source].sequence_numbers[row]);
        }
        program
    }

    /// `orders` has one for each of the engine's sequence groups.
    pub(super) fn partial_update(
        sources: &[&Records],
        groups: &KeyGroups,
        engine: &PartialUpdate,
        orders: &[RowOrder],
        ignore_delete: bool,
    ) -> Result<Self, KeyError> {
        let mut program = Self::new(1 + orders.len(), sources, groups);
        // For each sequence group, the record whose sequence fields the row holds.
        let mut stored: Vec<Option<RowRef>> = vec![None; orders.len()];
        for (key, group) in groups.iter().enumerate() {
            if let [(source, row)] = *group
                && !groups.is_always_folded(key)
            {
                program.pass_through(sources[source], row);
                continue;
            }
            stored.fill(None);
            let mut is_deleted = false;
            let mut has_add = false;
            let mut sequence_number = 0;
            for (index, &record) in group.iter().enumerate() {
                let kind = sources[record.0].kinds[record.1];
                let retracts = kind.is_retraction();
                let is_ignored = kind.is_retraction() && ignore_delete;
                if retracts && !is_ignored && orders.is_empty() && !engine.remove_on_delete {
                    return Err((key, retraction_refused("partial-update")));
                }
                // A retraction that comes first fills the row with its own values.
                let replaces = retracts && index == 0;
                if replaces {
                    stored.fill(Some(record));
                }
                is_deleted = kind == RowKind::Delete && engine.remove_on_delete;
                program.tracks[0].push(Step { replaces, action: if retracts { Action::Skip } else { Action::Add } });
                for (track, (order, stored)) in orders.iter().zip(&mut stored).enumerate() {
                    let action = match stored.is_none_or(|stored| order.compare(record, stored).is_ge()) {
                        _ if is_ignored || order.is_all_null(record) => Action::Skip,
                        true => {
                            *stored = Some(record);
                            is_deleted |= kind == RowKind::Delete && engine.groups[track].removes_row;
                            if retracts { Action::Retract } else { Action::Add }
                        }
                        false if retracts => Action::RetractOlder,
                        false => Action::AddOlder,
                    };
                    program.tracks[1 + track].push(Step { replaces, action });
                }
                if is_deleted {
                    stored.fill(Some(record));
                    program.tracks.iter_mut().filter_map(|track| track.last_mut()).for_each(|step| *step = REPLACE);
                }
                has_add |= !retracts;
                if !is_ignored {
                    sequence_number = sources[record.0].sequence_numbers[record.1];
                }
            }
            program.end_key(is_deleted || !has_add, sequence_number);
        }
        Ok(program)
    }

    fn new(tracks: usize, sources: &[&Records], groups: &KeyGroups) -> Self {
        Self {
            only_adds: !groups.rows.iter().any(|&(source, row)| sources[source].kinds[row].is_retraction()),
            tracks: (0..tracks).map(|_| Vec::with_capacity(groups.rows.len())).collect(),
            kinds: Vec::with_capacity(groups.len()),
            sequence_numbers: Vec::with_capacity(groups.len()),
        }
    }

    /// As in Java, a key's only record bypasses the engine.
    fn pass_through(&mut self, records: &Records, row: usize) {
        self.tracks.iter_mut().for_each(|track| track.push(REPLACE));
        self.kinds.push(records.kinds[row]);
        self.sequence_numbers.push(records.sequence_numbers[row]);
    }

    fn end_key(&mut self, is_deleted: bool, sequence_number: i64) {
        self.kinds.push(if is_deleted { RowKind::Delete } else { RowKind::Insert });
        self.sequence_numbers.push(sequence_number);
    }
}

pub(super) fn retraction_refused(engine: &str) -> Error {
    error!(Corrupt, "the {engine} engine cannot take -D or -U records as the table is set up")
        .with_hint("Set ignore-delete=true or, under partial-update, a remove-record option or sequence groups.")
}
