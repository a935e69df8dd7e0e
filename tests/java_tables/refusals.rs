//! What Java fails on, and what is not implemented, is refused by name and leaves the table as it was.

use lithify::{CompactOptions, CompactionPlan, CompactionTask, ErrorKind, FullPlanner, ReadOptions, Store};
use serde_json::{Value, json};

use crate::fixture::{Fixture, files_of, for_each_fixture};

fn assert_compaction_refused(fixture: &Fixture, options: CompactOptions, kind: ErrorKind, cause: &str) {
    let files_before = files_of(&fixture.store);
    let refusal = fixture.table.compact(options).expect_err(cause);
    assert!(refusal.kind() == kind && refusal.to_string().contains(cause), "{cause}: {refusal:?}");
    assert!(files_of(&fixture.store) == files_before, "{cause}: files changed");
}

/// Adds the next `schema` or `snapshot` file, as a changed copy of the newest.
fn add_next(fixture: &Fixture, kind: &str, change: impl FnOnce(&mut Value)) {
    let mut json = fixture.newest(kind);
    let id = json["id"].as_u64().unwrap() + 1;
    json["id"] = id.into();
    change(&mut json);
    fixture.store.put(&format!("{kind}/{kind}-{id}"), json.to_string().as_bytes()).unwrap();
}

#[test]
fn an_overflow_fails_as_in_java() {
    for_each_fixture(Fixture::fails_in_java, |fixture| {
        let last = fixture.table.batches(ReadOptions::default()).unwrap().last().unwrap();
        assert!(last.unwrap_err().to_string().contains("INT overflow"));
        assert_compaction_refused(fixture, CompactOptions::default(), ErrorKind::Corrupt, "INT overflow");
    });
}

#[test]
fn options_that_are_unknown_or_contradictory_are_refused() {
    let cases: [(&[(&str, &str)], ErrorKind); 7] = [
        (&[("data-file.path-directory", "../elsewhere")], ErrorKind::Unsupported),
        (&[("file-index.bloom-filter.columns", "absent")], ErrorKind::Unsupported),
        (&[("file.format.per.level", "0:avro,5:lance")], ErrorKind::Unsupported),
        (&[("force-lookup", "true"), ("changelog-producer", "full-compaction")], ErrorKind::Unsupported),
        (&[("deletion-vectors.enabled", "yes")], ErrorKind::Corrupt),
        (&[("record-level.expire-time", "1 fortnight")], ErrorKind::Corrupt),
        (&[("changelog-producer", "input"), ("merge-engine", "first-row")], ErrorKind::InvalidInput),
    ];
    for (options, kind) in cases {
        let fixture = Fixture::open("basic/single-bucket");
        add_next(&fixture, "schema", |schema| {
            for (key, value) in options {
                schema["options"][key] = json!(value);
            }
        });
        let (culprit, _) = options[0];
        assert_compaction_refused(&fixture, CompactOptions::default(), kind, culprit);
    }
}

#[test]
fn snapshots_of_a_newer_format_or_with_a_foreign_path_are_refused() {
    let cases = [
        ("version", json!(4), ErrorKind::Unsupported, "version 4"),
        ("futureState", json!("x"), ErrorKind::Unsupported, "futureState"),
        ("deltaManifestList", json!("../manifest-list"), ErrorKind::Corrupt, "not a plain file name"),
    ];
    for (field, value, kind, cause) in cases {
        let fixture = Fixture::open("basic/single-bucket");
        add_next(&fixture, "snapshot", |snapshot| snapshot[field] = value);
        assert_compaction_refused(&fixture, CompactOptions::default(), kind, cause);
    }
}

#[test]
fn plans_that_would_change_the_rows_are_refused() {
    type Edit = fn(&mut CompactionTask);
    let cases: [(Edit, &str); 4] = [
        (|task| drop(task.rewrites[0].pop()), "leaves out"),
        (|task| task.moves.extend(task.rewrites[0].pop()), "would overlap"),
        (|task| task.rewrites.push(task.rewrites[0].clone()), "twice"),
        (|task| task.output_level = 0, "above 0"),
    ];
    let fixture = Fixture::open("basic/single-bucket");
    for (edit, cause) in cases {
        let mut plan: CompactionPlan = fixture.table.plan(&FullPlanner::new()).unwrap();
        edit(&mut plan.tasks[0]);
        assert_compaction_refused(&fixture, CompactOptions::default().plan(plan), ErrorKind::InvalidInput, cause);
    }
}
