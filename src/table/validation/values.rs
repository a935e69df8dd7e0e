//! Each option's value by itself: that it parses, and lies within its bounds.

use super::forms::{FORMS, Form};
use super::{Danger, Review};
use crate::collections::Set;
use crate::table::config::Options;
use crate::table::config::older_names::stored_name;

/// Options with the least number that each takes.
const LEAST: &[(&str, i64)] = &[
    ("target-file-row-num", 1),
    ("snapshot.num-retained.min", 1),
    ("changelog.num-retained.min", 1),
    ("variant.shredding.maxInferBufferRow", 1),
];

pub(super) fn check(review: &mut Review) {
    for (form, keys) in FORMS {
        keys.split(' ').for_each(|key| check_form(review, form, key));
    }
    for (key, least) in LEAST {
        check_least(review, key, *least);
    }
    if review.has_key() {
        check_least(review, "sort-spill-threshold", 2);
        check_least(review, "num-levels", 2);
        if !review.is_set("num-levels") {
            check_least(review, "num-sorted-run.compaction-trigger", 1);
        }
        let size = |key: &str, default: u64| review.options.size(key).ok().flatten().unwrap_or(default);
        let has_room = size("write-buffer-size", 256 << 20) / 3 >= size("page-size", 64 << 10);
        review.require(has_room, "write-buffer-size must be at least three times page-size");
    }
    check_retention(review);
    check_variant_inference(review);
}

fn check_form(review: &mut Review, form: &Form, key: &str) {
    let options = review.options;
    let Some(text) = options.text(key) else { return };
    let expected = match form {
        Form::Flag if options.flag(key, false).is_err() => "true or false".into(),
        Form::Int if options.number::<i32>(key).is_err() => "a whole number of 32 bits".into(),
        Form::Long if options.number::<i64>(key).is_err() => "a whole number".into(),
        Form::Fraction if !is_fraction(options, key, text) => "a number".into(),
        Form::Size if !fits_a_long(options.size(key).ok().flatten()) => "a size such as 128 mb".into(),
        Form::Duration if options.duration_millis(key).is_err() => "a duration such as 7 d".into(),
        Form::ByLevel if !is_by_level(options, key) => "pairs such as 0:a,1:b, with each level once".into(),
        Form::Choice(words) if !words.split(' ').any(|word| word.eq_ignore_ascii_case(text)) => {
            format!("one of {}", words.replace(' ', ", "))
        }
        _ => return,
    };
    let key = stored_name(review.schema, key);
    review.report(Danger::None, format!("{text:?} is not a valid value of {key}, which takes {expected}"));
}

/// Rust also reads `inf` and `nan`, in any case.
fn is_fraction(options: Options, key: &str, text: &str) -> bool {
    let is_javas = |number: f64| number.is_finite() || text.contains("Infinity") || text.contains("NaN");
    options.fraction(key).is_ok_and(|number| number.is_some_and(is_javas))
}

fn fits_a_long(size: Option<u64>) -> bool {
    size.is_some_and(|size| i64::try_from(size).is_ok())
}

fn is_by_level(options: Options, key: &str) -> bool {
    let pairs = options.by_level(key);
    let items = options.names(key).into_iter().filter(|item| !item.is_empty());
    let levels: Set<i32> = pairs.iter().map(|(level, _)| *level).collect();
    levels.len() == items.count() && pairs.iter().all(|(_, value)| !value.is_empty() && !value.contains(':'))
}

fn check_least(review: &mut Review, key: &str, least: i64) {
    if review.integer(key).is_some_and(|number| number < least) {
        review.report(Danger::None, format!("{key} must be at least {least}"));
    }
}

fn check_retention(review: &mut Review) {
    let mut least = 10;
    let mut most = i64::from(i32::MAX);
    for subject in ["snapshot", "changelog"] {
        let [min, max] = ["min", "max"].map(|bound| format!("{subject}.num-retained.{bound}"));
        // The bounds for changelogs default to those for snapshots.
        least = review.integer(&min).unwrap_or(least);
        most = review.integer(&max).unwrap_or(most);
        if least > most && (review.is_set(&min) || review.is_set(&max)) {
            review.report(Danger::None, format!("{min} is above {max}: {least} against {most}"));
        }
    }
}

fn check_variant_inference(review: &mut Review) {
    const ADMISSION: &str = "variant.shredding.minFieldCardinalityRatio";
    const RETENTION: &str = "variant.shredding.adaptive.retentionRatio";
    let options = review.options;
    let ratio = |key: &str, default: f64| options.fraction(key).ok().flatten().unwrap_or(default);
    let admission = ratio(ADMISSION, 0.1);
    review.require_for(ADMISSION, &[((0.0..=1.0).contains(&admission), "a number from 0 to 1")]);
    if options.is("variant.shredding.inferenceMode", "adaptive") {
        check_least(review, "variant.shredding.adaptive.maxInferBufferRow", 1);
        let is_within = (0.0..=admission).contains(&ratio(RETENTION, 0.05));
        review.require_for(RETENTION, &[(is_within, &format!("a number from 0 to {ADMISSION}"))]);
    }
}
