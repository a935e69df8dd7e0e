//! The rows that a simulated table must hold. It shares no code with the merge.

use std::collections::BTreeMap;

use super::variants::{Engine, Variant};
use crate::testing::Random;

/// Partition, key and three values. The last column is added to the table along the way.
pub(super) const COLUMNS: [&str; 5] = ["p", "k", "v", "w", "x"];
pub(super) type Row = [Option<i64>; 5];

/// Each key's rows.
type Rows = BTreeMap<[Option<i64>; 2], Vec<Row>>;

const KEYS_PER_LANE: u64 = 5;
/// Taken as seconds, a key from here on is too young to expire. It is even, and a multiple of the lanes.
const YOUNG_KEY: u64 = 6_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Manner {
    Plain,

    /// Sets `w` of stored rows, which are known by their value of `v`.
    Update,
    /// Puts stored rows, known in the same way, into deletion vectors.
    Delete,
    /// Replaces the partitions that its rows belong in.
    Overwrite,
    /// Takes away the rows that still have the key and the `v` of one of its own.
    Remove,
    /// Takes away the rows with this value of `p`.
    RemovePartition(i64),
    /// Brings back the rows of this snapshot.
    Rollback(i64),
    /// Changes no row.
    Rescale,
}

#[derive(Clone, Debug)]
pub(super) struct Write {
    pub(super) lane: Option<u64>,
    pub(super) manner: Manner,
    /// Each row, and whether it is a delete.
    pub(super) rows: Vec<(Row, bool)>,
    pub(super) landed_in: Option<i64>,
}

#[derive(Clone)]
pub(super) struct Model {
    pub(super) variant: &'static Variant,
    pub(super) writes: Vec<Write>,
    pub(super) has_last_column: bool,
    /// The greatest number of rows in one write.
    pub(super) most_rows: u64,
    pub(super) is_partitioned: bool,
    /// The rows of each snapshot, from 0 for none.
    history: Vec<Rows>,
    serial: i64,
}

impl Model {
    pub(super) fn new(variant: &'static Variant, is_partitioned: bool) -> Self {
        Self {
            variant,
            writes: Vec::new(),
            has_last_column: false,
            most_rows: 4,
            is_partitioned,
            history: vec![BTreeMap::new()],
            serial: 0,
        }
    }

    pub(super) fn newest(&self) -> i64 {
        self.history.len() as i64 - 1
    }

    /// Makes up a random write, and returns its index among the writes.
    pub(super) fn draw_write(&mut self, lane: u64, random: &mut Random) -> usize {
        let (manner, rows) = match self.draw_edit(random) {
            Some(edit) => edit,
            None => (Manner::Plain, self.draw_rows(lane, random)),
        };
        self.announce(Some(lane), manner, rows)
    }

    /// Gives the write's index.
    pub(super) fn announce(&mut self, lane: Option<u64>, manner: Manner, rows: Vec<(Row, bool)>) -> usize {
        self.writes.push(Write { lane, manner, rows, landed_in: None });
        self.writes.len() - 1
    }

    pub(super) fn rows_at(&self, snapshot: i64) -> impl Iterator<Item = &Row> {
        self.history[snapshot as usize].values().flatten()
    }

    /// Whether that snapshot is as the owner's write would leave it.
    pub(super) fn reflects(&self, snapshot: i64, write: usize) -> bool {
        let is_lasting = |row: &&Row| !self.variant.expires_records() || row[1] >= Some(YOUNG_KEY as i64);
        let applied = self.applied(&self.writes[write], self.history[snapshot as usize].clone());
        applied.values().flatten().filter(is_lasting).eq(self.rows_at(snapshot).filter(is_lasting))
    }

    fn draw_edit(&mut self, random: &mut Random) -> Option<(Manner, Vec<(Row, bool)>)> {
        let deletes = self.variant.sets("deletion-vectors.enabled") && !self.variant.has_key();
        let manner = match (self.variant.sets("data-evolution.enabled"), deletes) {
            (true, true) => *random.pick(&[Manner::Update, Manner::Delete]),
            (true, false) => Manner::Update,
            (false, true) => Manner::Delete,
            (false, false) => return None,
        };
        self.serial += 1;
        let stored = self.history.last()?.values().flatten().filter(|_| random.chance(25));
        let rows: Vec<_> = stored.map(|row| ([row[0], row[1], row[2], Some(self.serial), row[4]], false)).collect();
        (!rows.is_empty() && random.chance(60)).then_some((manner, rows))
    }

    pub(super) fn draw_rows(&mut self, lane: u64, random: &mut Random) -> Vec<(Row, bool)> {
        let engine = self.variant.engine;
        let rows = (0..=random.below(self.most_rows)).map(|_| {
            self.serial += 1;
            let lane = if self.variant.shares_keys() { random.below(self.variant.lanes()) } else { lane };
            let key = random.below(KEYS_PER_LANE) * self.variant.lanes() + lane;
            let key = if self.variant.expires_records() && key > 2 { YOUNG_KEY + key } else { key };
            let unique = random.below(50) as i64 * 10_000 + self.serial;
            let w = random.chance(60);
            let x = self.has_last_column && random.chance(70);
            let partition = if self.variant.moves_keys() { random.below(2) } else { key % 2 };
            let row =
                [Some(partition as i64), Some(key as i64), Some(unique), w.then_some(-unique), x.then_some(unique)];
            (row, engine == Engine::LastWins && random.chance(25))
        });
        rows.collect()
    }

    /// The next snapshot holds that write or, if there is none, the same rows.
    pub(super) fn commit(&mut self, write: Option<usize>) {
        let mut table = self.history[self.history.len() - 1].clone();
        if let Some(write) = write {
            table = self.applied(&self.writes[write], table);
            let id = self.newest() + 1;
            let write = &mut self.writes[write];
            // An erasure and a rescale make several snapshots.
            let is_again =
                write.landed_in.replace(id).is_some() && !matches!(write.manner, Manner::Remove | Manner::Rescale);
            assert!(!is_again, "a write was committed again, in snapshot {id}");
        }
        self.history.push(table);
    }

    fn applied(&self, write: &Write, mut table: Rows) -> Rows {
        match write.manner {
            Manner::Rollback(id) => return self.history[id as usize].clone(),
            Manner::RemovePartition(partition) => table.retain(|key, _| key[0] != Some(partition)),
            Manner::Overwrite => {
                table.retain(|key, _| self.is_partitioned && write.rows.iter().all(|(row, _)| row[0] != key[0]))
            }
            _ => {}
        }
        for (row, is_delete) in &write.rows {
            if self.variant.moves_keys() && write.manner != Manner::Remove {
                table.retain(|key, _| key[1] != row[1]);
            }
            let rows = table.entry([row[0], row[1]]).or_default();
            match write.manner {
                Manner::Update => rows.iter_mut().filter(|old| old[2] == row[2]).for_each(|old| *old = *row),
                Manner::Delete | Manner::Remove => rows.retain(|old| old[2] != row[2]),
                _ if *is_delete => rows.clear(),
                _ => absorb(self.variant.engine, rows, *row),
            }
        }
        table
    }

    /// The newest snapshot has been replaced.
    pub(super) fn undo(&mut self) {
        let id = Some(self.newest());
        self.writes.iter_mut().filter(|write| write.landed_in == id).for_each(|write| write.landed_in = None);
        self.history.pop();
    }

    pub(super) fn assert_rows(&self, snapshot: i64, mut found: Vec<Row>) {
        let mut expected: Vec<Row> = self.history[snapshot as usize].values().flatten().copied().collect();
        if self.variant.expires_records() {
            // An old record lasts until its file happens to be rewritten.
            let is_young = |row: &Row| row[1] >= Some(YOUNG_KEY as i64);
            expected.retain(is_young);
            found.retain(is_young);
        }
        if self.variant.engine == Engine::UnorderedLog {
            expected.sort();
            found.sort();
        }
        found.sort_by_key(|row| [row[0], row[1]]);
        assert_eq!(found, expected, "the rows of snapshot {snapshot} are not the model's");
    }

    /// What a reader may see: where new rows are hidden, each key once, as it has been at some time.
    pub(super) fn assert_visible(&self, snapshot: i64, mut found: Vec<Row>) {
        if !self.variant.hides_new_rows {
            return self.assert_rows(snapshot, found);
        }
        found.sort();
        assert!(found.windows(2).all(|pair| pair[0][..2] != pair[1][..2]), "a key is read twice: {found:?}");
        for row in found {
            let mut states = self.history[..=snapshot as usize].iter().filter_map(|table| table.get(&row[..2]));
            let is_known = states.any(|rows| rows.contains(&row)) || self.is_fold_of_some(snapshot, row);
            assert!(is_known, "snapshot {snapshot} shows {row:?}, which never was");
        }
    }

    /// Writers that share keys number their records alike, so a compaction may show a later commit's first.
    fn is_fold_of_some(&self, snapshot: i64, row: Row) -> bool {
        let landed = self.writes.iter().filter(|write| write.landed_in.is_some_and(|id| id <= snapshot));
        let mut folds = vec![Vec::new()];
        for (record, _) in landed.flat_map(|write| &write.rows).filter(|(record, _)| record[..2] == row[..2]) {
            let mut with_it = folds.clone();
            with_it.iter_mut().for_each(|rows| absorb(self.variant.engine, rows, *record));
            folds.extend(with_it);
        }
        self.variant.shares_keys() && folds.contains(&vec![row])
    }
}

fn absorb(engine: Engine, rows: &mut Vec<Row>, new: Row) {
    let Some(old) = rows.first_mut() else { return rows.push(new) };
    match engine {
        Engine::OrderedLog | Engine::UnorderedLog => rows.push(new),
        Engine::FirstWins => {}
        Engine::LastWins => *old = new,
        Engine::GreatestVWins => *old = new.max(*old),
        Engine::Patches => (2..5).for_each(|at| old[at] = new[at].or(old[at])),
        Engine::Sums => (2..5).for_each(|at| old[at] = old[at].into_iter().chain(new[at]).reduce(|a, b| a + b)),
    }
}
