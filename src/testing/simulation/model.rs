//! The kinds of table that are simulated, and the rows that each must hold. It shares no code with the merge.

use std::collections::BTreeMap;

use crate::TableDefinition;
use crate::testing::Random;

/// Partition, key and three values. The last column is added to the table along the way.
pub(super) const COLUMNS: [&str; 5] = ["p", "k", "v", "w", "x"];
pub(super) type Row = [Option<i64>; 5];

const KEYS_PER_LANE: u64 = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Engine {
    LastWins,
    GreatestVWins,
    FirstWins,
    Patches,
    Sums,
    OrderedLog,
    UnorderedLog,
}

pub(super) struct Variant {
    pub(super) name: &'static str,
    pub(super) engine: Engine,
    options: &'static [(&'static str, &'static str)],
    /// Readers see new rows only after a compaction.
    pub(super) hides_new_rows: bool,
}

const fn shown(name: &'static str, engine: Engine, options: &'static [(&str, &str)]) -> Variant {
    Variant { name, engine, options, hides_new_rows: false }
}

const fn hidden(name: &'static str, engine: Engine, options: &'static [(&str, &str)]) -> Variant {
    Variant { name, engine, options, hides_new_rows: true }
}

const SUMS: (&str, &str) = ("fields.default-aggregate-function", "sum");

const VECTORS: (&str, &str) = ("deletion-vectors.enabled", "true");

pub(super) const VARIANTS: &[Variant] = &[
    shown("deduplicate", Engine::LastWins, &[]),
    shown("sums", Engine::Sums, &[("merge-engine", "aggregation"), SUMS]),
    shown("sequence field", Engine::GreatestVWins, &[("sequence.field", "v")]),
    shown("partial update", Engine::Patches, &[("merge-engine", "partial-update")]),
    hidden("first row", Engine::FirstWins, &[("merge-engine", "first-row")]),
    shown("append", Engine::UnorderedLog, &[("bucket", "-1")]),
    shown("append in buckets", Engine::OrderedLog, &[("bucket-key", "k")]),
    shown(
        "dynamic buckets",
        Engine::Sums,
        &[("bucket", "-1"), ("dynamic-bucket.target-row-num", "4"), ("merge-engine", "aggregation"), SUMS],
    ),
    hidden("postponed buckets", Engine::LastWins, &[]),
    hidden("vectors", Engine::LastWins, &[VECTORS]),
    hidden("vectors and sums", Engine::Sums, &[VECTORS, ("merge-engine", "aggregation"), SUMS]),
    hidden("vectors and a sequence field", Engine::GreatestVWins, &[VECTORS, ("sequence.field", "v")]),
    shown("lookup changelog", Engine::Patches, &[("merge-engine", "partial-update"), ("changelog-producer", "lookup")]),
    shown("input changelog", Engine::LastWins, &[("changelog-producer", "input")]),
    shown("full-compaction changelog", Engine::LastWins, &[("changelog-producer", "full-compaction")]),
    shown(
        "file indexes",
        Engine::LastWins,
        &[("file-index.bitmap.columns", "w"), ("file-index.in-manifest-threshold", "1 b")],
    ),
];

impl Variant {
    pub(super) fn has_key(&self) -> bool {
        !matches!(self.engine, Engine::OrderedLog | Engine::UnorderedLog)
    }

    pub(super) fn is_postponed(&self) -> bool {
        self.name == "postponed buckets"
    }

    /// Messages in Java's form get only Java's checks, which miss races for these kinds of bucket.
    pub(super) fn needs_json(&self) -> bool {
        self.is_postponed() || self.name == "dynamic buckets"
    }

    /// Paimon leaves the order of concurrent writes open, so where it matters, each writer keeps to a lane of keys.
    pub(super) fn lanes(&self) -> u64 {
        if self.engine == Engine::OrderedLog { 1 } else { 3 }
    }

    pub(super) fn definition(&self, random: &mut Random) -> TableDefinition {
        let definition = TableDefinition::new("p BIGINT, k BIGINT, v BIGINT, w BIGINT")
            .primary_keys(if self.has_key() { &["p", "k"][..] } else { &[] }.iter().copied())
            .partition_keys(random.chance(30).then_some("p"));
        let drawn = [
            ("bucket", *random.pick(&["1", "1", "2"])),
            ("num-levels", *random.pick(&["2", "3", "6"])),
            ("num-sorted-run.compaction-trigger", *random.pick(&["1", "2", "3"])),
            ("compaction.min.file-num", "2"),
            ("target-file-size", *random.pick(&["1 kb", "128 mb"])),
            ("manifest.merge-min-count", *random.pick(&["2", "30"])),
            ("commit.max-retries", *random.pick(&["1", "10", "10"])),
            ("manifest.compression", "null"),
            ("file.compression", "none"),
        ];
        drawn.iter().chain(self.options).fold(definition, |definition, (key, value)| definition.option(*key, *value))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Write {
    pub(super) lane: u64,
    /// Each with whether it is a delete.
    pub(super) rows: Vec<(Row, bool)>,
    pub(super) landed_in: Option<i64>,
}

#[derive(Clone)]
pub(super) struct Model {
    pub(super) variant: &'static Variant,
    pub(super) writes: Vec<Write>,
    pub(super) has_last_column: bool,
    /// Each key's rows at each snapshot, from 0 for none.
    history: Vec<BTreeMap<[Option<i64>; 2], Vec<Row>>>,
    serial: i64,
}

impl Model {
    pub(super) fn new(variant: &'static Variant) -> Self {
        Self { variant, writes: Vec::new(), has_last_column: false, history: vec![BTreeMap::new()], serial: 0 }
    }

    pub(super) fn newest(&self) -> i64 {
        self.history.len() as i64 - 1
    }

    /// Returns its place among the writes.
    pub(super) fn draw_write(&mut self, lane: u64, random: &mut Random) -> usize {
        let engine = self.variant.engine;
        let shares_keys = matches!(engine, Engine::Sums | Engine::GreatestVWins);
        let rows = (0..=random.below(4)).map(|_| {
            self.serial += 1;
            let lane = if shares_keys { random.below(self.variant.lanes()) } else { lane };
            let key = random.below(KEYS_PER_LANE) * self.variant.lanes() + lane;
            let unique = random.below(50) as i64 * 10_000 + self.serial;
            let (w, x) = (random.chance(60), self.has_last_column && random.chance(70));
            let row = [Some(key as i64 % 2), Some(key as i64), Some(unique), w.then_some(-unique), x.then_some(unique)];
            (row, engine == Engine::LastWins && random.chance(25))
        });
        let write = Write { lane, rows: rows.collect(), landed_in: None };
        self.writes.push(write);
        self.writes.len() - 1
    }

    /// The next snapshot holds that write or, if there is none, the same rows.
    pub(super) fn commit(&mut self, write: Option<usize>) {
        let mut table = self.history[self.history.len() - 1].clone();
        if let Some(write) = write {
            let (id, write) = (self.newest() + 1, &mut self.writes[write]);
            assert_eq!(write.landed_in.replace(id), None, "a write was committed again, in snapshot {id}");
            for (row, is_delete) in &write.rows {
                let rows = table.entry([row[0], row[1]]).or_default();
                if *is_delete { rows.clear() } else { absorb(self.variant.engine, rows, *row) }
            }
        }
        self.history.push(table);
    }

    pub(super) fn assert_rows(&self, snapshot: i64, mut found: Vec<Row>) {
        let mut expected: Vec<Row> = self.history[snapshot as usize].values().flatten().copied().collect();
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
            assert!(states.any(|rows| rows.contains(&row)), "snapshot {snapshot} shows {row:?}, which never was");
        }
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
