//! Which concurrent changes a compaction survives. `testing::sketch` explains the notation.

use super::applies::ensure_applies;
use super::{Delta, ensure_unchanged};
use crate::ErrorKind;
use crate::message::{Change, CommitMessage};
use crate::testing::sketch::{file, table};

/// A compaction of the files `a` and `b`, which was planned under `options`.
struct Case {
    options: &'static str,
    planned: &'static str,
    new_file: &'static str,
}

impl Case {
    /// Each race has further options, the files at the time of the commit, and a part of the conflict's text.
    fn assert_races(&self, races: &[(&str, &str, Option<&str>)]) {
        let planned = table(self.options, self.planned);
        let bucket = &planned.buckets[0];
        let total = bucket.files[0].total_buckets;
        let mut message = CommitMessage::new(&planned, bucket.partition.clone(), bucket.number, total).unwrap();
        message.compact_increment.removed = bucket.files[..2].iter().map(|file| file.meta.clone()).collect();
        message
            .compact_increment
            .added
            .extend((!self.new_file.is_empty()).then(|| file(&planned.schema, self.new_file, 0)));
        let delta = Delta { messages: &[message], change: Change::Compaction };
        for (options, files, expected) in races {
            let latest = table(&format!("{} {options}", self.options), files);
            let outcome = ensure_unchanged(&planned, &latest, delta).and_then(|()| ensure_applies(&latest, delta));
            match (outcome, expected) {
                (Ok(()), None) => {}
                (Err(found), Some(text)) if found.kind() == ErrorKind::Conflict && found.cause().contains(text) => {}
                (outcome, _) => panic!("{files} under {options:?}: {outcome:?}, not {expected:?}"),
            }
        }
    }
}

#[test]
fn a_keyed_bucket_takes_only_newer_files_at_level_zero() {
    Case { options: "bucket=1", planned: "a, b", new_file: "new L5" }.assert_races(&[
        ("", "a, b", None),
        ("", "a, b, c", None),
        ("", "a", Some("compacted or removed bucket-0/b.parquet")),
        ("", "a L5, b", Some("compacted or removed bucket-0/a.parquet")),
        ("", "a, b, c L3 k20-29", Some("has put bucket-0/c.parquet at level 3")),
        ("", "a, b, new", Some("has been committed already")),
        ("bucket=2", "a, b", Some("has been rescaled")),
    ]);
}

#[test]
fn new_files_may_not_overlap_their_level_or_pass_older_ones() {
    Case { options: "bucket=1", planned: "a, b, c L5 k9-19", new_file: "new L5" }.assert_races(&[(
        "",
        "a, b, c L5 k9-19",
        Some("would overlap at level 5"),
    )]);
    Case { options: "bucket=1", planned: "a, b, c L3", new_file: "new L5" }.assert_races(&[(
        "",
        "a, b, c L3",
        Some("has put bucket-0/c.parquet at level 3"),
    )]);
}

#[test]
fn only_an_ordered_append_bucket_minds_a_file_among_the_joined_ones() {
    let planned = "a s0-9, b s20-29";
    Case { options: "append bucket=1 bucket-key=id", planned, new_file: "new s0-29" }.assert_races(&[
        ("", "a s0-9, b s20-29, c s30-39", None),
        ("", "a s0-9, b s20-29, c s10-19", Some("among the files being joined")),
        ("bucket-append-ordered=false", "a s0-9, b s20-29, c s10-19", None),
    ]);
    Case { options: "append", planned, new_file: "new s0-29" }.assert_races(&[(
        "",
        "a s0-9, b s20-29, c s10-19",
        None,
    )]);
}

#[test]
fn tracked_rows_must_still_have_the_ids_that_were_copied() {
    Case { options: "append row-tracking.enabled=true", planned: "a r0, b r10", new_file: "new" }.assert_races(&[
        ("", "a r0, b r10, c r20", None),
        ("", "a r0, b r20, c r10", Some("bucket-0/b.parquet have been given other ids")),
    ]);
}

#[test]
fn an_update_of_columns_must_keep_its_range_of_rows() {
    let options = "append row-tracking.enabled=true data-evolution.enabled=true";
    Case { options, planned: "a r0, b r0", new_file: "new r0" }.assert_races(&[
        ("", "a r0, b r0, c r0", None),
        ("", "a r0, b r0, c r10", None),
        ("", "a r0, b r0, c r5", Some("the files of the rows from 5")),
    ]);
}

#[test]
fn assigning_postponed_rows_needs_the_real_buckets_unchanged() {
    Case { options: "bucket=-2", planned: "a waiting, b waiting, c L5", new_file: "" }.assert_races(&[
        ("", "a waiting, b waiting, d waiting, c L5", None),
        ("", "a waiting, b waiting, c L5, d", Some("the buckets that postponed rows were placed in")),
    ]);
}

#[test]
fn an_option_conflicts_if_it_changes_the_parsed_rules_for_rows() {
    const CHANGED: Option<&str> = Some("the options that decide how rows merge have changed");
    let case = Case { options: "bucket=1 merge-engine=aggregation", planned: "a, b", new_file: "new L5" };
    for (options, expected) in [
        ("merge-engine=deduplicate", CHANGED),
        ("fields.amount.aggregate-function=sum", CHANGED),
        ("fields.default-aggregate-function=max", CHANGED),
        ("fields.amount.ignore-retract=true", CHANGED),
        ("aggregation.remove-record-on-delete=true", CHANGED),
        ("sequence.field=amount", CHANGED),
        ("ignore-delete=true", CHANGED),
        ("partial-update.ignore-delete=true", CHANGED),
        ("changelog-producer=lookup", CHANGED),
        ("deletion-vectors.enabled=true", CHANGED),
        ("force-lookup=true", CHANGED),
        ("record-level.expire-time=1d record-level.time-field=amount", CHANGED),
        ("index-file-in-data-file-dir=true", CHANGED),
        ("sort-engine=min-heap", CHANGED),
        // These spell out what held already.
        ("merge-engine=AGGREGATION", None),
        ("fields.amount.aggregate-function=last_non_null_value", None),
        ("changelog-producer=none force-lookup=false", None),
        // These leave the rows alone.
        ("fields.amount.stats-mode=none", None),
        ("target-file-size=1mb file.compression=lz4 num-levels=9 write-only=true", None),
    ] {
        case.assert_races(&[(options, "a, b", expected)]);
    }
}
