//! The columns' names and types, and the options that name columns.

use super::{Danger, Review, not_a_column};
use crate::spec::types::{Field, Kind};

const RESERVED_NAMES: [&str; 5] = ["_SEQUENCE_NUMBER", "_VALUE_KIND", "_LEVEL", "_ROW_ID", "rowkind"];

pub(super) fn check(review: &mut Review) {
    let schema = review.schema;
    for field in &schema.fields {
        if RESERVED_NAMES.contains(&&*field.name) || field.name.starts_with("_KEY_") {
            review.report(Danger::None, format!("Paimon reserves the column name {:?}", field.name));
        }
        if schema.primary_keys.contains(&field.name) || schema.partition_keys.contains(&field.name) {
            check_key_type(review, field);
        }
    }
    for key in schema.options.keys().filter(|key| key.starts_with("fields")) {
        check_column_option(review, key);
    }
    check_upsert_key(review);
    check_time_field(review);
    check_file_formats(review);
    if let Some(name) = review.options.text("rowkind.field") {
        review.column("rowkind.field", name);
    }
}

/// Java opens a table whose lists name a missing column. But such a name is one that a rename has left behind.
pub(super) fn check_lists_that_java_overlooks(review: &mut Review) {
    for key in ["changelog-producer.row-deduplicate-ignore-fields", "clustering.columns"] {
        for name in review.options.names(key).into_iter().filter(|name| !name.is_empty()) {
            review.column(key, name);
        }
    }
}

fn check_key_type(review: &mut Review, field: &Field) {
    if field.kind().is_nested() && *field.kind() != Kind::Variant {
        review.report(Danger::None, format!("column {:?}: {} cannot be a key", field.name, field.kind()));
    }
}

/// Checks a key of the form `fields.NAMES.SETTING`.
fn check_column_option(review: &mut Review, key: &str) {
    let parts: Vec<&str> = key.split('.').collect();
    let Some(names) = parts.get(1) else {
        return review.report(Danger::None, format!("{key} names no column"));
    };
    let has_dotted_column = || {
        let rest = key.strip_prefix("fields.").and_then(|rest| rest.rsplit_once('.'));
        rest.is_some_and(|(names, _)| names.split(',').all(|name| review.field(name).is_some()))
    };
    if parts.len() > 3 && has_dotted_column() && review.field(names).is_none() {
        return review.report(Danger::None, format!("{key}: Java takes no option for a column with a dot in its name"));
    }
    let is_merge_setting = !key.ends_with(".stats-mode") && !key.ends_with(".default-value");
    let decides_rows = is_merge_setting && review.has_key() && review.engine_is(&["aggregation", "partial-update"]);
    for name in names.split(',').filter(|name| *name != "default-aggregate-function") {
        match review.field(name).map(Field::kind) {
            None if decides_rows => review.report(Danger::ToRows, not_a_column(key, name)),
            None => review.report(Danger::ToNewFiles, not_a_column(key, name)),
            Some(Kind::Row(_)) if parts.len() > 3 && name == *names => {
                review.report(Danger::ToNewFiles, format!("{key} names a field inside a ROW, which is not a column"));
            }
            Some(_) => {}
        }
    }
}

fn check_upsert_key(review: &mut Review) {
    const KEY: &str = "upsert-key";
    if review.options.text(KEY).is_none_or(str::is_empty) {
        return;
    }
    review.require_for(KEY, &[(!review.has_key(), "a table without a primary key")]);
    for name in review.options.untrimmed_names(KEY) {
        if let Some(field) = review.column(KEY, name) {
            check_key_type(review, field);
        }
    }
}

fn check_time_field(review: &mut Review) {
    const KEY: &str = "record-level.time-field";
    let name = review.options.text(KEY);
    if review.has_key() && review.is_set("record-level.expire-time") {
        review.require_for("record-level.expire-time", &[(name.is_some(), KEY)]);
    }
    if let Some(field) = name.and_then(|name| review.column(KEY, name)) {
        let is_time = matches!(field.kind(), Kind::Int | Kind::BigInt | Kind::Timestamp { .. });
        review.require_for(KEY, &[(is_time, "a column of type INT, BIGINT or TIMESTAMP")]);
    }
}

/// lithify writes Parquet whatever these options say, and Parquet holds every type.
fn check_file_formats(review: &mut Review) {
    let options = review.options;
    let mut formats = vec![("file.format", options.text("file.format").unwrap_or("parquet"))];
    if review.has_key() {
        formats.extend(options.text("changelog-file.format").map(|name| ("changelog-file.format", name)));
    }
    formats.extend(options.by_level("file.format.per.level").iter().map(|(_, name)| ("file.format.per.level", *name)));
    for (key, format) in formats {
        let is_beyond = |kind: &Kind| match format.to_ascii_lowercase().as_str() {
            "avro" => {
                *kind == Kind::Variant || matches!(kind, Kind::Timestamp { precision: 7.., .. } | Kind::Time(4..))
            }
            "orc" => {
                *kind == Kind::Variant
                    || matches!(kind, Kind::Vector(..)) && options.text("vector.file.format").is_none()
            }
            _ => false,
        };
        for field in &review.schema.fields {
            if let Some(kind) = field.kind().find(&is_beyond) {
                review
                    .report(Danger::None, format!("{key}: {format} cannot hold {kind}, as in column {:?}", field.name));
            }
        }
    }
}
