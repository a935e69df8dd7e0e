//! The Rust API over the tables that Java wrote.
#![allow(clippy::unwrap_used, reason = "a test's helpers")]

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, io};

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use lithify::*;
use serde_json::Value;

#[expect(dead_code, reason = "the example's `main` is not called")]
#[path = "../examples/async_host.rs"]
mod async_host;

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

fn facts(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(name).join("facts.json")).unwrap()).unwrap()
}

fn lines_in(name: &str, file: &str) -> usize {
    fs::read_to_string(fixture(name).join(file)).unwrap().lines().count()
}

fn row_count(table: &Table, options: ReadOptions) -> usize {
    table.batches(options).unwrap().map(|batch| batch.unwrap().num_rows()).sum()
}

/// A table that sums `n` by `id`, so that rows which are committed twice show.
fn summing(store: impl Store + 'static, options: &[(&str, &str)]) -> Table {
    let definition = TableDefinition::new("id INT, n BIGINT").primary_keys(["id"]);
    let sum = [("merge-engine", "aggregation"), ("fields.n.aggregate-function", "sum")];
    let definition = sum.iter().chain(options).fold(definition, |all, (key, value)| all.option(*key, *value));
    Table::create(store, definition).unwrap()
}

/// Commits `n` for the key 1, in the oldest of Java's forms, which does not say what snapshot it began from.
fn add(table: &Table, n: i64) -> Vec<CommitMessage> {
    let column = |value: i64| Arc::new(Int64Array::from(vec![value])) as ArrayRef;
    let batch = RecordBatch::try_from_iter([("id", column(1)), ("n", column(n))]);
    let messages = table.write([batch], WriteOptions::default()).unwrap();
    let messages = CommitMessage::from_java(&CommitMessage::to_java(&messages, 12).unwrap()).unwrap();
    assert!(table.commit(&messages).unwrap().committed);
    messages
}

fn sums(table: &Table) -> Vec<i64> {
    let batches = table.batches(ReadOptions::default()).unwrap().map(Result::unwrap);
    batches.flat_map(|batch| batch["n"].as_primitive::<Int64Type>().values().to_vec()).collect()
}

/// Snapshots 1 and 2 add 10 and 20, 3 compacts them, and 4 adds 30. Gives the messages of the first.
fn four_snapshots(options: &[(&str, &str)]) -> (MemoryStore, Table, Vec<CommitMessage>) {
    let store = MemoryStore::new();
    let table = summing(store.clone(), options);
    let first = add(&table, 10);
    add(&table, 20);
    table.compact(CompactOptions::default()).unwrap();
    add(&table, 30);
    (store, table, first)
}

const CHANGELOG_OUTLIVES: &[(&str, &str)] =
    &[("snapshot.num-retained.min", "1"), ("snapshot.num-retained.max", "1"), ("changelog.num-retained.max", "2")];

/// Hears of each request's kind and path first, and may fail it or change the files.
struct Meddling<F>(MemoryStore, F);

fn meddled_with(
    store: &MemoryStore,
    meddle: impl Fn(&MemoryStore, &str, &str) -> io::Result<()> + Send + Sync + 'static,
) -> Table {
    Table::open(Meddling(store.clone(), meddle)).unwrap()
}

impl<F: Fn(&MemoryStore, &str, &str) -> io::Result<()> + Send + Sync> Store for Meddling<F> {
    fn get(&self, path: &str) -> io::Result<Option<Vec<u8>>> {
        self.1(&self.0, "get", path).and_then(|()| self.0.get(path))
    }

    fn get_range(&self, path: &str, offset: u64, length: usize) -> io::Result<Option<Vec<u8>>> {
        self.1(&self.0, "get", path).and_then(|()| self.0.get_range(path, offset, length))
    }

    fn size(&self, path: &str) -> io::Result<Option<u64>> {
        self.1(&self.0, "size", path).and_then(|()| self.0.size(path))
    }

    fn list(&self, path: &str) -> io::Result<Vec<Entry>> {
        self.1(&self.0, "list", path).and_then(|()| self.0.list(path))
    }

    fn put(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self.1(&self.0, "put", path).and_then(|()| self.0.put(path, bytes))
    }

    fn create_if_absent(&self, path: &str, bytes: &[u8]) -> io::Result<bool> {
        self.1(&self.0, "put", path).and_then(|()| self.0.create_if_absent(path, bytes))
    }

    fn ensure_can_commit(&self) -> io::Result<()> {
        self.1(&self.0, "probe", "")
    }

    fn delete(&self, path: &str) -> io::Result<()> {
        self.1(&self.0, "delete", path).and_then(|()| self.0.delete(path))
    }
}

#[test]
fn every_basic_table_compacts_to_javas_counts() {
    let names: Vec<_> = fs::read_dir(fixture("basic")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(names.len() > 20);
    for name in names.iter().map(|name| format!("basic/{}", name.display())) {
        let facts = facts(&name);
        let table = Table::open(filled(&name, MemoryStore::new())).unwrap();
        let result = table.compact(CompactOptions::default().verify(true)).unwrap();
        assert_eq!(result.snapshot, facts["compacted"]["snapshot"].as_i64(), "{name}");
        assert_eq!(result.after.records, facts["compacted"]["totalRecordCount"].as_u64().unwrap_or(0), "{name}");
        assert_eq!(table.info().unwrap().totals, result.after, "{name}");
        assert_eq!(row_count(&table, ReadOptions::default()), lines_in(&name, "expected.jsonl"), "{name}");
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
    let table = summing(MemoryStore::new(), &[]);
    let column = |values: [i64; 4]| Arc::new(Int64Array::from(values.to_vec())) as ArrayRef;
    let batch = RecordBatch::try_from_iter([("id", column([1, 2, 1, 1])), ("n", column([10, 5, 20, 30]))]);
    let messages = table.write([batch], WriteOptions::default()).unwrap();
    assert_eq!(table.info().unwrap().snapshot, None);
    assert!(table.commit(&messages).unwrap().committed);
    assert!(!table.commit(&messages).unwrap().committed);
    assert_eq!(sums(&table), [60, 5]);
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
fn threads_and_the_async_example_compact_to_javas_counts() {
    const NAME: &str = "basic/several-buckets";
    let on_threads = |store| Table::open(store).unwrap().compact(CompactOptions::default().threads(2)).unwrap();
    let asynchronously = |store| {
        let work = async_host::drive(store, async |io| ops::compact(io, Default::default(), &()).await);
        futures_lite::future::block_on(work).unwrap()
    };
    for compact in [on_threads as fn(MemoryStore) -> CompactionResult, asynchronously] {
        let store = filled(NAME, MemoryStore::new());
        let result = compact(store.clone());
        let java = &facts(NAME)["compacted"];
        assert_eq!(result.snapshot, java["snapshot"].as_i64());
        assert_eq!(Some(result.after.records), java["totalRecordCount"].as_u64());
        assert_eq!(row_count(&Table::open(store).unwrap(), ReadOptions::default()), lines_in(NAME, "expected.jsonl"));
    }
}

#[test]
fn a_failure_on_one_thread_keeps_its_source_and_leaves_no_file() {
    let store = filled("basic/several-buckets", MemoryStore::new());
    let before = paths(&store, "");
    let caller = std::thread::current().id();
    let table = meddled_with(&store, move |_, kind, path| {
        let fails = kind == "put" && path.contains("bucket-1/") && std::thread::current().id() != caller;
        if fails { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    });
    let error = table.compact(CompactOptions::default().threads(2)).unwrap_err();
    let source = std::error::Error::source(&error).unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!((error.kind(), source.kind()), (ErrorKind::Storage, io::ErrorKind::StorageFull));
    assert_eq!(paths(&store, ""), before);
}

#[test]
fn files_and_a_dry_run_describe_javas_table_and_change_nothing() {
    let store = filled("basic/several-buckets", MemoryStore::new());
    let before = paths(&store, "");
    let table = Table::open(store.clone()).unwrap();
    let list = table.files(InfoOptions::default()).unwrap();
    let records: u64 = list.buckets.iter().flat_map(|bucket| &bucket.files).map(|file| file.records).sum();
    assert_eq!(Some(records), facts("basic/several-buckets")["stored"]["totalRecordCount"].as_u64());
    assert_eq!(table.info_with_options(InfoOptions::default().snapshot(1)).unwrap().snapshot, Some(1));
    assert_eq!(table.compact_dry_run(CompactOptions::default()).unwrap().tasks.len(), list.buckets.len());
    assert_eq!(paths(&store, ""), before);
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
    assert_eq!(store.get_range("a/b", 3, usize::MAX).unwrap().unwrap(), b"st");
    assert_eq!(store.get("../a").unwrap_err().kind(), io::ErrorKind::InvalidInput);
}

#[test]
fn a_store_that_cannot_commit_is_refused_before_the_work_and_can_still_execute() {
    let store = filled("basic/deletes", MemoryStore::new());
    let before = paths(&store, "");
    let table = meddled_with(
        &store,
        |_, kind, _| if kind == "probe" { Err(io::ErrorKind::Unsupported.into()) } else { Ok(()) },
    );
    assert_eq!(table.compact(CompactOptions::default()).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(paths(&store, ""), before);
    let messages = table.execute(CompactOptions::default()).unwrap();
    assert_eq!(table.commit(&messages).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_folder_store_refuses_oversized_metadata_unread() {
    let folder = tempfile::tempdir().unwrap();
    let table = Table::open(filled("basic/deletes", FsStore::new(folder.path()))).unwrap();
    // It is sparse, and more than memory could hold.
    fs::File::create(folder.path().join("schema/schema-1")).unwrap().set_len(1 << 40).unwrap();
    let error = table.info().unwrap_err();
    assert_eq!((error.kind(), error.file()), (ErrorKind::Unsupported, Some("schema/schema-1")));
}

#[cfg(unix)]
#[test]
fn a_branch_that_cannot_be_looked_at_stops_an_expiry() {
    let folder = tempfile::tempdir().unwrap();
    let table = Table::open(filled("history/branch", FsStore::new(folder.path()))).unwrap();
    std::os::unix::fs::symlink("branch-loop", folder.path().join("branch/branch-loop")).unwrap();
    assert_eq!(table.expire(ExpireOptions::default().retain(1)).unwrap_err().kind(), ErrorKind::Storage);
}

#[test]
fn validation_counts_what_java_stored_and_names_a_lost_file() {
    let name = "history/tags-and-expired-snapshots";
    let store = filled(name, MemoryStore::new());
    let stored = facts(name)["stored"].take();
    let table = Table::open(store.clone()).unwrap();
    let files = stored["files"].as_array().unwrap();
    let sound = table.validate(ValidateOptions::default().deep(true)).unwrap();
    assert_eq!((sound.ok, sound.snapshot, sound.findings), (true, stored["snapshot"].as_i64(), Vec::new()));
    assert_eq!((sound.checked.snapshots, sound.checked.tags), (3, 2));
    assert_eq!(sound.checked.data_files, files.len() as u64);
    assert_eq!(sound.checked.records, stored["totalRecordCount"]);

    let newest = files.iter().max_by_key(|file| file["maxSequence"].as_i64()).unwrap();
    let lost = format!("bucket-0/{}", newest["file"].as_str().unwrap());
    store.delete(&lost).unwrap();
    let damaged = table.validate(ValidateOptions::default()).unwrap();
    let findings: Vec<_> = damaged.findings.iter().map(|finding| (finding.code, &finding.file)).collect();
    assert_eq!(findings, [("file-missing", &lost)]);
    assert_eq!((damaged.ok, damaged.newest_whole_snapshot), (false, Some(9)));
    assert!(table.validate(ValidateOptions::default().snapshot(9)).unwrap().ok);
    assert!(table.validate(ValidateOptions::default().tag("early")).unwrap().ok);
}

#[test]
fn validation_refuses_a_server_that_seems_to_have_every_snapshot() {
    let table = meddled_with(&filled("basic/deletes", MemoryStore::new()), |store, kind, path| match kind {
        "list" => Err(io::ErrorKind::Unsupported.into()),
        _ if path.starts_with("snapshot/") => store.create_if_absent(path, b"<html>").map(drop),
        _ => Ok(()),
    });
    let error = table.validate(ValidateOptions::default()).unwrap_err();
    assert_eq!((error.kind(), error.file()), (ErrorKind::Unsupported, Some("snapshot")));
}

#[test]
fn expiry_leaves_javas_live_files_and_reports_the_others() {
    let name = "history/consumer";
    let store = filled(name, MemoryStore::new());
    let table = Table::open(store.clone()).unwrap();
    let options = ExpireOptions::default().retain(1);
    assert_eq!(table.expire(options.clone()).unwrap().snapshots, 0);
    store.delete("consumer/consumer-reader").unwrap();

    let before = paths(&store, "");
    let foretold = table.expire(options.clone().dry_run(true)).unwrap();
    assert_eq!(paths(&store, ""), before);
    let mut result = table.expire(options).unwrap();
    assert_eq!((result.snapshots, result.earliest_snapshot, &result.paths), (4, Some(7), &foretold.paths));
    let original = FsStore::new(fixture(name).join("table"));
    let gone: Vec<String> = before.into_iter().filter(|path| store.size(path).unwrap().is_none()).collect();
    result.paths.sort();
    assert_eq!(result.paths, gone);
    assert_eq!(result.bytes, gone.iter().map(|path| original.size(path).unwrap().unwrap()).sum::<u64>());

    let path = |file: &Value| format!("bucket-0/{}", file["file"].as_str().unwrap());
    let mut live: Vec<String> = facts(name)["stored"]["files"].as_array().unwrap().iter().map(path).collect();
    live.sort();
    assert_eq!(paths(&store, "bucket-0"), live);
    assert_eq!(row_count(&table, ReadOptions::default()), lines_in(name, "expected.jsonl"));
}

#[test]
fn cleaning_removes_only_orphans_that_are_old_enough() {
    let store = filled("history/branch", MemoryStore::new());
    let table = Table::open(store.clone()).unwrap();
    let before = paths(&store, "");
    let orphans = ["bucket-0/data-orphan.parquet", "manifest/manifest-orphan"];
    orphans.iter().for_each(|path| store.put(path, b"12345").unwrap());
    assert_eq!(table.clean(CleanOptions::default()).unwrap().files, 0);
    let options = CleanOptions::default().older_than(Duration::ZERO);
    assert_eq!(table.clean(options.clone().dry_run(true)).unwrap().paths, orphans);
    let result = table.clean(options).unwrap();
    assert_eq!((result.files, result.bytes), (2, 10));
    assert_eq!(paths(&store, ""), before);
}

#[test]
fn external_files_are_reached_only_through_the_store_given_for_them() {
    let own = MemoryStore::new();
    let cold = MemoryStore::new();
    let options =
        [("data-file.external-paths", "s3://cold/orders"), ("data-file.external-paths.strategy", "round-robin")];
    let table = summing(own.clone(), &options).with_external_store("s3://cold", cold.clone());
    add(&table, 10);
    add(&table, 20);
    table.compact(CompactOptions::default()).unwrap();
    assert_eq!((paths(&own, "bucket-0").len(), paths(&cold, "orders/bucket-0").len()), (0, 3));

    let elsewhere = Table::open(own).unwrap().with_external_store("s3://colder", cold.clone());
    let unread = elsewhere.batches(ReadOptions::default()).unwrap().next().unwrap();
    assert_eq!(unread.unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(elsewhere.expire(ExpireOptions::default().retain(1)).unwrap_err().kind(), ErrorKind::Unsupported);

    table.expire(ExpireOptions::default().retain(1)).unwrap();
    assert_eq!((paths(&cold, "").len(), sums(&table)), (1, vec![30]));
}

#[test]
fn a_repeated_commit_is_refused_while_its_files_expire_even_if_the_journal_is_damaged() {
    let (store, table, first) = four_snapshots(&[]);
    let failing = meddled_with(&store, |_, kind, path| {
        if kind == "delete" && path.starts_with("bucket-") { Err(io::Error::other("cut off")) } else { Ok(()) }
    });
    assert_eq!(failing.expire(ExpireOptions::default().retain(1)).unwrap_err().kind(), ErrorKind::Storage);
    assert_eq!(table.commit(&first).unwrap_err().kind(), ErrorKind::Conflict);

    let journal = paths(&store, "snapshot").into_iter().find(|path| path.contains("EXPIRING-")).unwrap();
    for damaged in ["", r#"{"keeps":4,"paths":["#, r#"{"keeps":4}"#] {
        store.put(&journal, damaged.as_bytes()).unwrap();
        let error = table.commit(&first).unwrap_err();
        assert_eq!((error.kind(), error.file()), (ErrorKind::Corrupt, Some(&*journal)));
    }
    assert_eq!(sums(&table), [60]);
}

#[test]
fn a_repeated_commit_is_refused_while_only_the_changelog_that_deleted_its_file_is_kept() {
    let (store, table, first) = four_snapshots(CHANGELOG_OUTLIVES);
    table.expire(ExpireOptions::default()).unwrap();
    let kept: Vec<String> = paths(&store, "changelog").into_iter().filter(|path| path.contains('-')).collect();
    assert_eq!((kept, paths(&store, "bucket-0").len()), (vec!["changelog/changelog-3".into()], 4));
    assert_eq!(table.commit(&first).unwrap_err().kind(), ErrorKind::Conflict);
    add(&table, 40);
    assert_eq!(sums(&table), [100]);
}

#[test]
fn a_repeated_commit_is_refused_while_only_a_tag_of_another_branch_holds_its_file() {
    let (store, table, first) = four_snapshots(&[]);
    for (from, to) in [("schema/schema-0", "schema/schema-0"), ("snapshot/snapshot-2", "tag/tag-fork")] {
        store.put(&format!("branch/branch-dev/{to}"), &store.get(from).unwrap().unwrap()).unwrap();
    }
    table.expire(ExpireOptions::default().retain(1)).unwrap();
    assert_eq!(paths(&store, "bucket-0").len(), 4);
    assert_eq!(table.commit(&first).unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(sums(&table), [60]);
}

#[test]
fn an_expiry_that_another_overtakes_is_a_conflict() {
    let (store, table, _) = four_snapshots(CHANGELOG_OUTLIVES);
    let slow = meddled_with(&store, |store, kind, path| {
        if kind == "put" && path.contains("EXPIRING-") {
            Table::open(store.clone()).unwrap().expire(ExpireOptions::default()).unwrap();
        }
        Ok(())
    });
    assert_eq!(slow.expire(ExpireOptions::default()).unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(sums(&table), [60]);
}

#[test]
fn an_expiry_outlasts_a_listing_that_misses_the_newest_snapshot() {
    let (store, ..) = four_snapshots(&[]);
    let newest = store.get("snapshot/snapshot-4").unwrap().unwrap();
    let has_missed = AtomicBool::new(false);
    let table = meddled_with(&store, move |store, kind, path| match (kind, path) {
        ("list", "snapshot") if !has_missed.swap(true, Ordering::Relaxed) => store.delete("snapshot/snapshot-4"),
        ("get", "snapshot/EARLIEST") => store.put("snapshot/snapshot-4", &newest),
        _ => Ok(()),
    });
    assert_eq!(table.expire(ExpireOptions::default().retain(1)).unwrap().earliest_snapshot, Some(4));
}

#[test]
fn a_snapshot_may_lack_its_manifests_only_if_it_has_expired() {
    let (store, table, _) = four_snapshots(&[]);
    let third = store.get("snapshot/snapshot-3").unwrap().unwrap();
    table.expire(ExpireOptions::default().retain(1)).unwrap();
    // As a committer does that has stalled since snapshot 2.
    store.put("snapshot/snapshot-3", &third).unwrap();
    assert_eq!(table.expire(ExpireOptions::default()).unwrap().files, 0);
    assert_eq!(table.clean(CleanOptions::default().older_than(Duration::ZERO)).unwrap().files, 0);
    store.put("snapshot/EARLIEST", b"3").unwrap();
    assert_eq!(table.expire(ExpireOptions::default()).unwrap_err().kind(), ErrorKind::Corrupt);
}

#[test]
fn tags_and_branches_come_and_go_in_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let table = Table::open(filled("history/branch", FsStore::new(folder.path()))).unwrap();
    table.create_tag("second", CreateTagOptions::default().snapshot(2)).unwrap();
    table.create_branch("trial", CreateBranchOptions::default().tag("second")).unwrap();
    let history = table.history(HistoryOptions::default()).unwrap();
    assert_eq!(history.snapshots[1].tags, ["second"]);
    let shared: Vec<_> = history.branches.iter().map(|branch| (&*branch.name, branch.shared_snapshot)).collect();
    assert_eq!(shared, [("dev", Some(3)), ("trial", Some(2))]);

    table.delete_branch("trial", DeleteOptions::default()).unwrap();
    table.delete_tag("second", DeleteOptions::default()).unwrap();
    assert!(!folder.path().join("branch/branch-trial").exists());
    assert_eq!((table.tags().unwrap().len(), table.branches().unwrap().len()), (1, 1));
}
