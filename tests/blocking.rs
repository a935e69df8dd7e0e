//! The Rust API over the tables that Java wrote.
#![allow(clippy::unwrap_used, reason = "a test's helpers")]

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use lithify::*;
use serde_json::Value;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn paths(store: &dyn Store, folder: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in store.list(folder).unwrap() {
        let path = format!("{folder}/{}", entry.name).trim_start_matches('/').to_owned();
        found.extend(if entry.is_directory { paths(store, &path) } else { vec![path] });
    }
    found.sort();
    found
}

fn filled<S: Store>(name: &str, store: S) -> S {
    let source = FsStore::new(fixture(name).join("table"));
    for path in paths(&source, "") {
        store.put(&path, &source.get(&path).unwrap().unwrap()).unwrap();
    }
    store
}

#[test]
fn every_basic_table_compacts_to_javas_counts() {
    let names: Vec<_> = fs::read_dir(fixture("basic")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(names.len() > 20);
    for name in names.iter().map(|name| format!("basic/{}", name.display())) {
        let facts: Value = serde_json::from_slice(&fs::read(fixture(&name).join("facts.json")).unwrap()).unwrap();
        let table = Table::open(filled(&name, MemoryStore::new())).unwrap();
        let result = table.compact(CompactOptions::default().verify(true)).unwrap();
        assert_eq!(result.snapshot, facts["compacted"]["snapshot"].as_i64(), "{name}");
        assert_eq!(result.after.records, facts["compacted"]["totalRecordCount"].as_u64().unwrap_or(0), "{name}");
        assert_eq!(table.info().unwrap().totals, result.after, "{name}");
        let rows: usize = table.batches(ReadOptions::default()).unwrap().map(|batch| batch.unwrap().num_rows()).sum();
        assert_eq!(rows, fs::read_to_string(fixture(&name).join("expected.jsonl")).unwrap().lines().count(), "{name}");
    }
}

#[test]
fn a_stored_plan_compacts_a_folder_to_javas_rows() {
    let folder = tempfile::tempdir().unwrap();
    let table = Table::open(filled("basic/deletes", FsStore::new(folder.path()))).unwrap();
    let planner: Box<dyn CompactionPlanner> = Box::new(FullPlanner::new());
    let json = serde_json::to_string(&table.plan(&*planner).unwrap()).unwrap();
    let result = table.compact(CompactOptions::default().plan(CompactionPlan::from_json(&json).unwrap())).unwrap();
    assert_eq!((result.committed, result.after.files), (true, 1));

    let mut rows = Vec::new();
    for batch in table.batches(ReadOptions::default()).unwrap().map(Result::unwrap) {
        let ids = batch["id"].as_primitive::<Int32Type>().iter().map(|id| id.map(i64::from));
        let names = batch["name"].as_string::<i32>().iter().map(|name| name.map(String::from));
        rows.extend(ids.zip(names).zip(batch["qty"].as_primitive::<Int64Type>()));
    }
    let expected = fs::read_to_string(fixture("basic/deletes/expected.jsonl")).unwrap();
    let expected = expected.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let expected =
        expected.map(|row| ((row["id"].as_i64(), row["name"].as_str().map(String::from)), row["qty"].as_i64()));
    assert_eq!(rows, expected.collect::<Vec<_>>());
    assert!(!paths(&FsStore::new(folder.path()), "").iter().any(|path| path.ends_with(".tmp")));
}

#[test]
fn a_created_table_sums_what_is_written_once() {
    let definition = TableDefinition::new("id INT, n BIGINT")
        .primary_keys(["id"])
        .option("merge-engine", "aggregation")
        .option("fields.n.aggregate-function", "sum");
    let table = Table::create(MemoryStore::new(), definition).unwrap();
    let column = |values: [i64; 4]| Arc::new(Int64Array::from(values.to_vec())) as ArrayRef;
    let batch = RecordBatch::try_from_iter([("id", column([1, 2, 1, 1])), ("n", column([10, 5, 20, 30]))]);
    let messages = table.write([batch], WriteOptions::default()).unwrap();
    assert_eq!(table.info().unwrap().snapshot, None);
    assert!(table.commit(&messages).unwrap().committed);
    assert!(!table.commit(&messages).unwrap().committed);
    let batches: Vec<_> = table.batches(ReadOptions::default()).unwrap().map(Result::unwrap).collect();
    let sums: Vec<_> =
        batches.iter().flat_map(|batch| batch["n"].as_primitive::<Int64Type>().values().to_vec()).collect();
    assert_eq!(sums, [60, 5]);
}

#[test]
fn breaking_from_progress_stops_and_removes_the_new_files() {
    let store = filled("basic/several-buckets", MemoryStore::new());
    let before = paths(&store, "");
    let stop = |progress: Progress| {
        if progress.phase == Phase::Commit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let error = Table::open(store.clone()).unwrap().compact(CompactOptions::default().on_progress(&stop)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Aborted);
    assert_eq!(paths(&store, ""), before);
}

#[test]
fn of_threads_that_race_exactly_one_commits() {
    let folder = tempfile::tempdir().unwrap();
    let table = Table::open(filled("basic/deletes", FsStore::new(folder.path()))).unwrap();
    let plan = table.plan(&FullPlanner::new()).unwrap();
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..4).map(|_| scope.spawn(|| table.compact(CompactOptions::default().plan(plan.clone())))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap().err().map(|error| error.kind())).collect()
    });
    assert_eq!(outcomes.iter().filter(|kind| kind.is_none()).count(), 1);
    assert_eq!(outcomes.iter().filter(|kind| **kind == Some(ErrorKind::Conflict)).count(), 3);
    assert_eq!(paths(&FsStore::new(folder.path()), "bucket-0").len() as u64, plan.before.files + 1);
}

#[test]
fn a_database_names_its_tables() {
    let store = MemoryStore::new();
    store.put("orders/schema/schema-0", b"{}").unwrap();
    let error = Table::open(store).err().unwrap();
    assert_eq!((error.kind(), error.tables()), (ErrorKind::NotATable, &["orders".to_owned()][..]));
}

#[test]
fn a_folder_store_creates_once_and_stays_inside_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let store = FsStore::new(folder.path());
    assert!(store.create_if_absent("a/b", b"first").unwrap());
    assert!(!store.create_if_absent("a/b", b"second").unwrap());
    assert_eq!(store.get_range("a/b", 3, 10).unwrap().unwrap(), b"st");
    assert_eq!(store.get("../a").unwrap_err().kind(), io::ErrorKind::InvalidInput);
}
