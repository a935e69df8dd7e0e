//! The options that tell Java's readers where to start.

use super::{Danger, Review};

const TIMES: &[&str] = &["scan.timestamp-millis", "scan.timestamp"];
const FILE_TIME: &[&str] = &["scan.file-creation-time-millis"];
const SNAPSHOT: &[&str] = &["scan.snapshot-id"];
const VERSIONS: &[&str] = &["scan.snapshot-id", "scan.tag-name", WATERMARK];
const RANGES: &[&str] = &["incremental-between", "incremental-between-timestamp", "incremental-to-auto-tag"];
const WATERMARK: &str = "scan.watermark";

/// The modes that start from an option, each with the options of which it needs exactly one.
const MODES: &[(&str, &[&str])] = &[
    ("from-timestamp", TIMES),
    ("from-file-creation-time", FILE_TIME),
    ("from-snapshot", VERSIONS),
    ("from-snapshot-full", SNAPSHOT),
    ("incremental", RANGES),
];

pub(super) fn check(review: &mut Review) {
    let mode = mode_of(review);
    let starts = MODES.iter().find(|(name, _)| mode.eq_ignore_ascii_case(name)).map_or(&[][..], |(_, starts)| starts);
    if !starts.is_empty() && starts.iter().filter(|key| review.is_set(key)).count() != 1 {
        review.report(Danger::None, format!("scan.mode={mode} needs exactly one of {}", starts.join(", ")));
    }
    // Java lets these pass.
    let is_overlooked = |key: &str| key == WATERMARK || key == "scan.timestamp" && starts == FILE_TIME;
    for key in [TIMES, FILE_TIME, VERSIONS, RANGES].concat() {
        if review.is_set(key) && !starts.contains(&key) && !is_overlooked(key) {
            review.report(Danger::None, format!("{key} cannot be used with scan.mode={mode}"));
        }
    }
}

pub(super) fn check_new_table(review: &mut Review) {
    for key in ["scan.fallback-branch", "scan.primary-branch"] {
        let is_blank = review.options.text(key).is_none_or(|name| name.trim().is_empty());
        review.require_for(key, &[(is_blank, "a branch, and a new table has none")]);
    }
}

/// Where the table names no mode, the other options imply one.
fn mode_of<'a>(review: &Review<'a>) -> &'a str {
    let named = review.options.text("scan.mode");
    if let Some(mode) = named.filter(|mode| !mode.eq_ignore_ascii_case("default")) {
        return mode;
    }
    let sets = |keys: &[&str]| keys.iter().any(|key| review.is_set(key));
    let if_absent = [
        (TIMES, "from-timestamp"),
        (FILE_TIME, "from-file-creation-time"),
        (SNAPSHOT, "from-snapshot"),
        (RANGES, "incremental"),
    ];
    let if_default = [
        (TIMES, "from-timestamp"),
        (VERSIONS, "from-snapshot"),
        (FILE_TIME, "from-file-creation-time"),
        (&["scan.creation-time-millis"][..], "from-creation-timestamp"),
        (&RANGES[..2], "incremental"),
    ];
    let mut implied = if_absent.iter().filter(|_| named.is_none()).chain(&if_default);
    implied.find(|(keys, _)| sets(keys)).map_or("latest-full", |(_, mode)| mode)
}
