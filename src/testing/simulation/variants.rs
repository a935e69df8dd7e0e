//! The kinds of table that are simulated.

use crate::TableDefinition;
use crate::testing::Random;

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

const TRACKING: (&str, &str) = ("row-tracking.enabled", "true");

const EVOLUTION: (&str, &str) = ("data-evolution.enabled", "true");

const NO_BUCKETS: (&str, &str) = ("bucket", "-1");

/// One page of each column is then long enough to be copied.
const SMALL_GROUPS: (&str, &str) = ("file.block-size", "600 b");

const SHORT_PAGES: (&str, &str) = ("parquet.page.row.count.limit", "2");

pub(super) const VARIANTS: &[Variant] = &[
    shown("deduplicate", Engine::LastWins, &[]),
    shown("sums", Engine::Sums, &[("merge-engine", "aggregation"), SUMS]),
    shown("sequence field", Engine::GreatestVWins, &[("sequence.field", "v")]),
    shown("partial update", Engine::Patches, &[("merge-engine", "partial-update")]),
    hidden("first row", Engine::FirstWins, &[("merge-engine", "first-row")]),
    shown("append", Engine::UnorderedLog, &[NO_BUCKETS]),
    shown("append in buckets", Engine::OrderedLog, &[("bucket-key", "k")]),
    shown(
        "dynamic buckets",
        Engine::Sums,
        &[("bucket", "-1"), ("dynamic-bucket.target-row-num", "4"), ("merge-engine", "aggregation"), SUMS],
    ),
    shown("keys across partitions", Engine::LastWins, &[NO_BUCKETS, ("dynamic-bucket.target-row-num", "4")]),
    hidden("postponed buckets", Engine::LastWins, &[("bucket", "-2"), ("postpone.default-bucket-num", "2")]),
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
    shown("append with vectors", Engine::UnorderedLog, &[NO_BUCKETS, VECTORS]),
    hidden("64-bit vectors", Engine::LastWins, &[VECTORS, ("deletion-vectors.bitmap64", "true")]),
    shown("row tracking", Engine::UnorderedLog, &[NO_BUCKETS, TRACKING]),
    shown("data evolution", Engine::UnorderedLog, &[NO_BUCKETS, TRACKING, EVOLUTION]),
    shown("data evolution with vectors", Engine::UnorderedLog, &[NO_BUCKETS, TRACKING, EVOLUTION, VECTORS]),
    shown("record expiry", Engine::LastWins, &[("record-level.expire-time", "1 h"), ("record-level.time-field", "k")]),
    shown("copied pages", Engine::LastWins, &[SMALL_GROUPS, SHORT_PAGES]),
    shown("copied pages and sums", Engine::Sums, &[SMALL_GROUPS, SHORT_PAGES, ("merge-engine", "aggregation"), SUMS]),
    shown("append with copied row groups", Engine::OrderedLog, &[SMALL_GROUPS, ("bucket-key", "k")]),
];

impl Variant {
    pub(super) fn has_key(&self) -> bool {
        !matches!(self.engine, Engine::OrderedLog | Engine::UnorderedLog)
    }

    pub(super) fn is_postponed(&self) -> bool {
        self.name == "postponed buckets"
    }

    pub(super) fn sets(&self, option: &str) -> bool {
        self.options.iter().any(|(key, _)| *key == option)
    }

    /// Flink and Spark update or delete its stored rows.
    pub(super) fn has_edits(&self) -> bool {
        !self.has_key() && (self.sets(VECTORS.0) || self.sets(EVOLUTION.0))
    }

    pub(super) fn expires_records(&self) -> bool {
        self.sets("record-level.expire-time")
    }

    pub(super) fn has_fixed_buckets(&self) -> bool {
        !self.sets("bucket")
    }

    /// Its key is `k` alone, so a row may move to the other partition.
    pub(super) fn moves_keys(&self) -> bool {
        self.name == "keys across partitions"
    }

    /// Two updates of one column are told apart only by the snapshots that they began from, which version 12 drops.
    pub(super) fn needs_start_snapshot(&self) -> bool {
        self.sets(EVOLUTION.0)
    }

    /// Paimon leaves the order of concurrent writes open, so where it matters, each writer keeps to a lane of keys.
    pub(super) fn lanes(&self) -> u64 {
        if self.engine == Engine::OrderedLog { 1 } else { 3 }
    }

    pub(super) fn shares_keys(&self) -> bool {
        matches!(self.engine, Engine::Sums | Engine::GreatestVWins)
    }

    pub(super) fn definition(&self, random: &mut Random) -> TableDefinition {
        let key = if self.moves_keys() {
            &["k"][..]
        } else if self.has_key() {
            &["p", "k"][..]
        } else {
            &[]
        };
        let definition = TableDefinition::new("p BIGINT, k BIGINT, v BIGINT, w BIGINT")
            .primary_keys(key.iter().copied())
            .partition_keys((random.chance(30) || self.moves_keys()).then_some("p"));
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
