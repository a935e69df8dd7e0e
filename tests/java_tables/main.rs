//! Every table that Java wrote, through the Rust API, against what Java read from it and made of it. A new folder in a
//! group under `tests/fixtures` is tested without a line of code.
#![allow(clippy::unwrap_used, reason = "a test's helpers")]

mod fixture;
mod refusals;
mod rows;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::Duration;

use lithify::{
    BinpackPlanner, CleanOptions, CommitMessage, CompactOptions, CompactionPlan, ExpireOptions, FullPlanner,
    ReadOptions, Table, TieredOptions, TieredPlanner, ValidateOptions,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::fixture::{Fixture, files_of, for_each_fixture};
use self::rows::assert_same_rows;

fn is_readable(fixture: &Fixture) -> bool {
    !fixture.fails_in_java()
}

fn is_readable_and_keyed(fixture: &Fixture) -> bool {
    is_readable(fixture) && fixture.has_primary_key()
}

fn verifying() -> CompactOptions<'static> {
    CompactOptions::default().verify(true)
}

/// What another process would receive.
fn through_json<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

/// Checks a table after a complete compaction. Without a primary key, Java and lithify may rewrite different files.
fn assert_compacted_as_by_java(fixture: &Fixture) {
    fixture.assert_reads(ReadOptions::default(), "expected-compacted.jsonl");
    fixture.assert_valid();
    if fixture.has_primary_key() {
        let java_records = fixture.facts["compacted"]["totalRecordCount"].as_u64().unwrap_or(0);
        assert_eq!(fixture.table.info().unwrap().totals.records, java_records);
    }
}

#[test]
fn reads_the_rows_that_java_reads() {
    for_each_fixture(is_readable, |fixture| fixture.assert_reads(ReadOptions::default(), "expected.jsonl"));
}

#[test]
fn validation_finds_nothing_and_reads_every_live_file() {
    for_each_fixture(
        |_| true,
        |Fixture { table, facts, .. }| {
            let report = table.validate(ValidateOptions::default().deep(true)).unwrap();
            assert!(report.ok && report.findings.is_empty(), "{:?}", report.findings);
            assert_eq!(report.newest_whole_snapshot, facts["stored"]["snapshot"].as_i64());
            assert_eq!(report.checked.data_files as usize, facts["stored"]["files"].as_array().unwrap().len());
        },
    );
}

#[test]
fn compaction_gives_javas_rows_and_leaves_the_old_snapshot_readable() {
    for_each_fixture(is_readable, |fixture| {
        let Fixture { table, facts, store, .. } = fixture;
        let files_before = files_of(store);
        let result = table.compact(verifying()).unwrap();
        assert_compacted_as_by_java(fixture);
        if fixture.has_primary_key() {
            assert_eq!(result.committed, facts["compacted"]["snapshot"] != facts["stored"]["snapshot"]);
        }
        if !result.committed {
            return assert!(files_of(store) == files_before, "a compaction with nothing to do changed files");
        }
        assert_eq!(fixture.newest("snapshot")["commitKind"], "COMPACT");
        let old_snapshot = facts["stored"]["snapshot"].as_i64().unwrap();
        fixture.assert_reads(ReadOptions::default().snapshot(old_snapshot), "expected-snapshot.jsonl");
        assert!(!table.compact(verifying()).unwrap().committed, "a second compaction found work");
    });
}

#[test]
fn a_full_plan_rewrites_the_files_that_java_rewrote() {
    let has_plain_buckets = |fixture: &Fixture| !fixture.name.starts_with("features/");
    for_each_fixture(
        |fixture| is_readable_and_keyed(fixture) && has_plain_buckets(fixture),
        |Fixture { table, facts, .. }| {
            let names = |state: &Value| -> BTreeSet<String> {
                state["files"].as_array().unwrap().iter().map(|file| file["file"].as_str().unwrap().into()).collect()
            };
            let plan = table.plan(&FullPlanner::new()).unwrap();
            let rewritten = plan.tasks.iter().flat_map(|task| task.rewrites.concat()).map(|file| file.name);
            assert_eq!(rewritten.collect::<BTreeSet<_>>(), &names(&facts["stored"]) - &names(&facts["compacted"]));
        },
    );
}

#[test]
fn tiered_compactions_keep_the_rows_and_lead_to_javas() {
    let partial_compactions = Cell::new(0);
    for_each_fixture(is_readable_and_keyed, |fixture| {
        for max_sorted_runs in [3, 2] {
            let mut options = TieredOptions::default();
            options.max_sorted_runs = Some(max_sorted_runs);
            // Without this, most fixtures would be compacted whole, since their oldest run is small.
            options.size_amplification_percent = Some(100_000);
            options.size_ratio_percent = Some(0);
            let planner = TieredPlanner::with_options(options).unwrap();
            let result = fixture.table.compact_with_planner(&planner, verifying()).unwrap();
            partial_compactions.update(|count| count + u32::from(result.committed && result.after.max_sorted_runs > 1));
            // Where compaction changes what is visible, Java's rows are known only for before and after all of it.
            if fixture.answer("expected-compacted.jsonl").is_none() {
                fixture.assert_reads(ReadOptions::default(), "expected.jsonl");
            }
        }
        fixture.table.compact(verifying()).unwrap();
        assert_compacted_as_by_java(fixture);
    });
    assert!(partial_compactions.get() > 10, "only {} compactions left older runs alone", partial_compactions.get());
}

#[test]
fn tasks_executed_apart_and_committed_twice_give_javas_rows() {
    for_each_fixture(is_readable, |fixture| {
        let Fixture { table, facts, .. } = fixture;
        let plan: CompactionPlan = if fixture.has_primary_key() {
            table.plan(&FullPlanner::new()).unwrap()
        } else {
            table.plan(&BinpackPlanner::new()).unwrap()
        };
        let mut messages: Vec<CommitMessage> = Vec::new();
        for task in plan.tasks.iter().rev() {
            let mut share = through_json(&plan);
            share.tasks = vec![task.clone()];
            messages.extend(through_json(&table.execute(verifying().plan(share)).unwrap()));
        }
        assert_eq!(table.info().unwrap().snapshot, facts["stored"]["snapshot"].as_i64());
        assert_eq!(table.commit(&messages).unwrap().committed, !plan.tasks.is_empty());
        assert!(!table.commit(&messages).unwrap().committed);
        assert_compacted_as_by_java(fixture);
    });
}

#[test]
fn tags_and_branches_keep_javas_rows_through_maintenance() {
    for_each_fixture(
        |fixture| !fixture.answers_by_name("tag").is_empty(),
        |fixture| {
            let Fixture { table, store, .. } = fixture;
            table.compact(verifying()).unwrap();
            table.expire(ExpireOptions::default().retain(1)).unwrap();
            table.clean(CleanOptions::default().older_than(Duration::ZERO)).unwrap();
            assert_eq!(snapshot_count(fixture), 1);
            assert_compacted_as_by_java(fixture);
            for (tag, rows) in fixture.answers_by_name("tag") {
                assert_same_rows(table, ReadOptions::default().tag(tag), &rows);
            }
            for (branch, rows) in fixture.answers_by_name("branch") {
                assert_same_rows(&Table::open_branch(store.clone(), branch).unwrap(), ReadOptions::default(), &rows);
            }
        },
    );
}

fn snapshot_count(fixture: &Fixture) -> usize {
    files_of(&fixture.store).keys().filter(|path| path.starts_with("snapshot/snapshot-")).count()
}
