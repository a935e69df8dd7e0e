//! Merge engines, sequence fields and groups, changelogs and deletion vectors.

use super::{Danger, Review};
use crate::collections::Set;
use crate::error::ErrorKind;
use crate::table::config::aggregate::Aggregate;

const PRODUCER: &str = "changelog-producer";
const VECTORS: &str = "deletion-vectors.enabled";
const SEQUENCE: &str = "sequence.field";

pub(super) fn check(review: &mut Review) {
    check_sequence_field(review);
    check_changelog(review);
    check_snapshot_ordering(review);
    if !review.has_key() {
        return;
    }
    if let Err(cause) = review.schema.config().rows.merge.as_ref()
        && cause.kind() == ErrorKind::InvalidInput
    {
        review.report_failure(&cause);
    }
    check_function_settings(review);
    if review.engine_is(&["partial-update"]) {
        check_sequence_groups(review);
    }
}

/// Only a new table is held to this, since a plugin may give Java other functions.
pub(super) fn check_function_names(review: &mut Review) {
    if !review.has_key() || !review.engine_is(&["aggregation", "partial-update"]) {
        return;
    }
    for field in &review.schema.fields {
        let Some(name) = Aggregate::name_for(review.options, field) else { continue };
        if !Aggregate::is_known(review.options, field, name) {
            review.report(Danger::None, format!("column {:?}: {name:?} is not an aggregate-function", field.name));
        }
    }
}

fn check_sequence_field(review: &mut Review) {
    let schema = review.schema;
    if !review.is_set(SEQUENCE) {
        return;
    }
    let mut named = Set::default();
    for name in review.options.names(SEQUENCE) {
        review.column(SEQUENCE, name);
        review.require(named.insert(name), "sequence.field names a column twice");
        let function = format!("fields.{name}.aggregate-function");
        if review.is_set(&function) {
            // Releases that allowed this differ in whether they apply the function.
            let is_open =
                review.has_key() && review.engine_is(&["aggregation"]) && !review.options.is(&function, "last_value");
            let danger = if is_open { Danger::ToNewFiles } else { Danger::None };
            review.report(danger, format!("{function}: the sequence field {name:?} cannot have a function"));
        }
    }
    review.require(!review.engine_is(&["first-row"]), "sequence.field cannot be used with the first-row engine");
    let crosses = review.has_key() && schema.partition_keys.iter().any(|key| !schema.primary_keys.contains(key));
    review.require_for(SEQUENCE, &[(!crosses, "a primary key that holds every partition column")]);
}

fn check_changelog(review: &mut Review) {
    let has_key = (review.has_key(), "a primary key");
    if !review.producer_is(&["none"]) {
        review.require_for(PRODUCER, &[has_key]);
    }
    if review.is_on("table-read.sequence-number.enabled") {
        review.require_for("table-read.sequence-number.enabled", &[has_key]);
    }
    if review.is_on("streaming-read-overwrite") {
        let suits = !review.producer_is(&["lookup", "full-compaction"]);
        review.require_for("streaming-read-overwrite", &[has_key, (suits, "changelog-producer=none or input")]);
    }
    review.require(
        !(review.is_set("full-compaction.delta-commits") && review.producer_is(&["lookup"])),
        "full-compaction.delta-commits cannot be used with changelog-producer=lookup",
    );
    let is_first_row = review.engine_is(&["first-row"]);
    if is_first_row {
        let suits = review.producer_is(&["none", "lookup"]);
        review.require(suits, "under first-row, changelog-producer must be none or lookup");
    }
    if review.is_on(VECTORS) {
        let needs = [
            (!review.producer_is(&["full-compaction"]), "a changelog-producer other than full-compaction"),
            (!is_first_row || review.is_on("pk-clustering-override"), "a merge-engine other than first-row"),
        ];
        review.require_for(VECTORS, &needs);
    }
}

fn check_snapshot_ordering(review: &mut Review) {
    if review.is_on("sequence.snapshot-ordering") {
        let needs = [
            (review.has_key(), "a primary key"),
            (!review.is_set(SEQUENCE), "a table without sequence.field"),
            (review.is_on("write-only"), "write-only=true"),
        ];
        review.require_for("sequence.snapshot-ordering", &needs);
    }
}

/// Java makes a function for key columns too, and so reads their settings.
fn check_function_settings(review: &mut Review) {
    const REMOVES: &str = "aggregation.remove-record-on-delete";
    if !review.engine_is(&["aggregation", "partial-update"]) {
        return;
    }
    for field in &review.schema.fields {
        let has_function = review.engine_is(&["aggregation"])
            || review.schema.primary_keys.contains(&field.name)
            || Aggregate::name_for(review.options, field).is_some();
        match review.options.flag(&format!("fields.{}.ignore-retract", field.name), false) {
            Ok(true) if has_function && review.is_on(REMOVES) => {
                review.report(Danger::None, format!("{REMOVES} cannot be used with ignore-retract"));
            }
            Err(cause) if has_function => review.report_failure(&cause),
            _ => {}
        }
    }
}

fn check_sequence_groups(review: &mut Review) {
    const REMOVERS: &str = "partial-update.remove-record-on-sequence-group";
    let mut members = Set::default();
    let is_group = |key: &&String| key.starts_with("fields.") && key.ends_with(".sequence-group");
    for key in review.schema.options.keys().filter(is_group) {
        for name in review.options.untrimmed_names(key) {
            if !members.insert(name) {
                review.report(Danger::None, format!("{key} names {name:?}, which is in a sequence group already"));
            }
        }
    }
    let has_spaces = review.options.untrimmed_names(REMOVERS) != review.options.names(REMOVERS);
    review.require_for(REMOVERS, &[(!has_spaces, "names without spaces around them")]);
}
