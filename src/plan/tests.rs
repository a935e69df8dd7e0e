//! What each strategy plans, and which hand-made tasks are refused. The expected tasks are worked out by hand from
//! Paimon's rules. `testing::sketch` explains the notation.

use serde_json::{Value, json};

use super::{CompactionPlan, PlanOptions, Selection, make_plan};
use crate::testing::sketch::{describe, table};

/// Each case has the table's options, its files, and the plan.
fn assert_plans(options: Value, cases: &[(&str, &str, &str)]) {
    let options: PlanOptions = serde_json::from_value(options).unwrap();
    for (table_options, files, expected) in cases {
        let plan = make_plan(&mut table(table_options, files), &options.strategy, &options, 0);
        let found = plan.map_or_else(|refusal| refusal.to_string(), |plan| describe(&plan));
        assert_eq!(found, *expected, "{table_options}: {files}");
    }
}

#[test]
fn full_merges_what_overlaps_and_moves_large_files_that_do_not() {
    const SIZED: &str = "target-file-size=100b";
    assert_plans(
        json!({ "strategy": "full" }),
        &[
            ("", "a, b", "a+b -> L5"),
            ("num-levels=3", "a, b", "a+b -> L2"),
            ("num-sorted-run.compaction-trigger=9", "a, b", "a+b -> L9"),
            ("", "a L7, b", "a+b -> L7"),
            ("", "a L5", ""),
            ("compaction.force-rewrite-all-files=true", "a L5", "a -> L5"),
            (SIZED, "a k0-1 b70, b k2-3 b70", "^a ^b -> L5"),
            (SIZED, "a k0-1 b69, b k2-3 b69", "a+b -> L5"),
            (SIZED, "a k0-1 b70 d1, b k2-3 b70", "a ^b -> L5"),
            (SIZED, "a k0-1, b k1-2, c k3-4 b70, d k5-6, e k7-8", "a+b d+e ^c -> L5"),
            (SIZED, "a L5 k0-1 b70, b k2-3 b70", "^b -> L5"),
            ("bucket=-2", "a L5, b waiting t2, c waiting t1", "b+c -> L5"),
            ("append", "a, b", "the strategy full is for tables with a primary key; use binpack"),
        ],
    );
}

#[test]
fn tiered_follows_the_triggers_of_universal_compaction() {
    const THREE: &str = "num-sorted-run.compaction-trigger=3 num-levels=6";
    assert_plans(
        json!({ "strategy": "tiered" }),
        &[
            (THREE, "a L5 b100, b b100", ""),
            // The newer runs hold more than twice the oldest.
            (THREE, "a L5 b100, b L4 b200, c b1", "a+b+c -> L5"),
            (THREE, "a L5 b100, b L4 b199, c b1", ""),
            // Each next run is at most 1% larger than those before it together.
            (THREE, "a L5 b1000, b b101, c b100", "b+c -> L4"),
            (THREE, "a L5 b1000, b b102, c b100", ""),
            // One run too many, and none of similar size.
            (THREE, "a L5 b1000, b L3 b100, c b10, d b1", "c+d -> L2"),
            // No level is free above level 1.
            (THREE, "a L5 b1000, b L1 b100, c b10, d b1", "b+c+d -> L1"),
            ("compaction.total-size-threshold=1kb", "a L5 b1000, b b23", "a+b -> L5"),
            ("compaction.total-size-threshold=1kb", "a L5 b1000, b b24", ""),
            ("compaction.incremental-size-threshold=50b", "a L5 b1000, b b51", "a+b -> L5"),
            ("compaction.force-up-level-0=true", "a L5 b1000, b b2, c b1", "b+c -> L4"),
            ("deletion-vectors.enabled=true", "a L5 b1000, b b2, c b1", "b+c -> L4"),
            ("bucket=-2", "a L5, b waiting", "b -> L0"),
        ],
    );
}

#[test]
fn tiered_merges_every_run_where_merging_some_could_change_the_rows() {
    const FILES: &str = "a L5 b1000, b b2, c b1";
    let summing = |column| {
        format!("compaction.force-up-level-0=true merge-engine=aggregation fields.{column}.aggregate-function=sum")
    };
    assert_plans(
        json!({ "strategy": "tiered" }),
        &[
            (&summing("amount"), FILES, "b+c -> L4"),
            (&summing("ratio"), FILES, "a+b+c -> L5"),
            (&summing("amount"), "a L5 b1000, b b2, c b1 d1", "a+b+c -> L5"),
            ("compaction.force-up-level-0=true", "a L5 b1000 s0-9, b b2 s9-19, c b1", "a+b+c -> L5"),
            ("merge-engine=first-row", FILES, "a+b+c -> L5"),
        ],
    );
}

#[test]
fn binpack_joins_small_neighbours() {
    const PLAIN: &str = "append target-file-size=100b";
    const BUCKETED: &str = "append target-file-size=100b bucket=1 bucket-key=id";
    const EVOLVING: &str = "append row-tracking.enabled=true data-evolution.enabled=true";
    assert_plans(
        json!({}),
        &[
            (PLAIN, "a", ""),
            (PLAIN, "a, b", "a+b -> L0"),
            (PLAIN, "a, b b70, c", ""),
            (PLAIN, "a, b, c b70, d, e", "a+b d+e -> L0"),
            (BUCKETED, "a, b", ""),
            (BUCKETED, "a, b, c", "a+b+c -> L0"),
            // The large file's rows lie between those of the small ones.
            (BUCKETED, "a s0-9, b s10-19, c s20-49, d s30-39 b70", "a+b+c+d -> L0"),
            (EVOLVING, "a r0, b r10, c r30", "a+b -> L0"),
        ],
    );
}

#[test]
fn the_other_strategies_take_only_their_own_files() {
    const EVOLVING: &str = "append row-tracking.enabled=true data-evolution.enabled=true";
    assert_plans(
        json!({ "strategy": "deletes" }),
        &[("", "a L5 k0-3, b L5 k5-9, c k1-2 d1", "a+c -> L5"), ("", "a, b", "")],
    );
    assert_plans(
        json!({ "strategy": { "name": "recent", "maxAgeMillis": 100 } }),
        &[
            ("", "a L5 t0, b t900, c t950", "b+c -> L4"),
            ("", "a L5 t0, b L4 t950", ""),
            ("append", "a t899, b t900, c t950", "b+c -> L0"),
        ],
    );
    assert_plans(
        json!({ "strategy": "horizontal" }),
        &[
            (EVOLVING, "a r0, b r10, c r0", "a+c -> L0"),
            ("append", "a, b", "the strategy horizontal is for tables with data-evolution.enabled"),
        ],
    );
}

#[test]
fn a_task_beyond_the_limits_shrinks_to_a_sound_part() {
    assert_plans(
        json!({ "maxBytes": 25 }),
        &[
            ("", "a b10, b b10, c b10", "a+b -> L5"),
            ("", "a L5 b100, b b10, c b10", "b+c -> L4"),
            ("", "a b20, b b20", ""),
            ("append", "a b20, b b10, c b10", "b+c -> L0"),
            ("bucket=-2", "a waiting b10 t3, b waiting b10 t1, c waiting b10 t2", "b+c -> L0"),
        ],
    );
}

#[test]
fn a_selection_that_could_change_the_rows_is_refused() {
    const EVOLVING: &str = "append row-tracking.enabled=true data-evolution.enabled=true";
    for (options, files, selected, level, expected) in [
        ("", "a, b, c", "ab", 5, "a+b -> L5"),
        ("", "a, b, c", "bc", 5, "it leaves out a.parquet, which overlaps"),
        ("", "a, b, c", "ac", 5, "it leaves out b.parquet, which overlaps"),
        ("", "a k0-1, b k5-9, c k5-9", "bc", 5, "b+c -> L5"),
        ("", "a L3, b", "b", 3, "it leaves out a.parquet, which overlaps"),
        ("", "a L3, b", "ab", 2, "a.parquet would move down"),
        ("", "a, b", "ab", 0, "its output level must be above 0"),
        ("merge-engine=partial-update", "a d1, b, c", "ab", 5, "the older files may hold retractions"),
        ("changelog-producer=full-compaction", "a, b", "ab", 6, "must be the deepest"),
        ("append", "a, b, c", "ac", 0, "its files must be neighbours"),
        ("append", "a, b", "ab", 1, "stay at level 0"),
        (EVOLVING, "a r0, b r0, c r0", "ab", 0, "it must name each file of the rows from 0 once"),
        (EVOLVING, "a r0, b r20", "ab", 0, "must have neighbouring ids"),
        ("bucket=-2", "a waiting t1, b waiting t2", "b", 0, "the oldest first"),
    ] {
        let table = table(options, files);
        let listed = table.file_list().unwrap().buckets.remove(0).files;
        let chosen = listed.iter().filter(|file| selected.contains(&file.name[..1]));
        let plan = CompactionPlan::from_selections(&table, "own", [Selection::new(chosen, "").output_level(level)]);
        let found = plan.map_or_else(|refusal| refusal.to_string(), |plan| describe(&plan));
        assert!(found.contains(expected), "{selected} of {files} under {options:?}: {found}");
    }
}

#[test]
fn forecasts_bound_what_metadata_leaves_open() {
    // Each file has ten records. A case gives the least and most files, and then records.
    for (options, files, expected) in [
        ("", "a k0-99, b k0-99", [1, 1, 10, 20]),
        // There are only twelve such keys.
        ("", "a k0-9, b k2-11", [1, 1, 10, 12]),
        ("", "a k0-9, b k10-19", [1, 1, 20, 20]),
        ("", "a k0-99, b k0-99 d3", [1, 1, 7, 17]),
        ("", "a k0-99, b k0-99 d10", [0, 1, 0, 10]),
        // An older retraction takes nothing away, unless a column decides which record is older.
        ("", "a k0-99 d10, b k0-99", [1, 1, 10, 10]),
        ("sequence.field=amount", "a k0-99 d10, b k0-99", [0, 1, 0, 10]),
        ("", "a k0-99 d10", [0, 0, 0, 0]),
        // Two retractions may add up to a row.
        ("merge-engine=aggregation", "a k0-99 d10, b k0-99 d10", [0, 1, 0, 20]),
        // No file ends before its size has been looked at.
        ("target-file-size=1b", "a k0-99 b50, b k0-99 b50", [1, 1, 10, 20]),
        // No file is empty.
        ("target-file-size=1mb compaction.force-rewrite-all-files=true", "a k0-99 b1073741824", [10, 10, 10, 10]),
    ] {
        let options_of_plan = PlanOptions::default();
        let plan = make_plan(&mut table(options, files), &options_of_plan.strategy, &options_of_plan, 0).unwrap();
        let new = plan.forecast.files;
        let records = plan.forecast.records;
        assert_eq!([new.least, new.most, records.least, records.most], expected, "{options}: {files}");
    }
}
