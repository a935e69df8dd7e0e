//! File indexes, and the indexes of a primary-key table's other columns.

use super::dedicated_files::is_shredded;
use super::{Danger, Review};
use crate::collections::Set;
use crate::spec::types::Kind;

pub(super) fn check(review: &mut Review) {
    for key in review.schema.options.keys() {
        let Some(rest) = key.strip_prefix("file-index.") else { continue };
        if let Some(index_type) = rest.strip_suffix(".columns") {
            for name in review.options.names(key) {
                check_file_index(review, key, index_type, name);
            }
        } else if let [index_type, name, _] = rest.split('.').collect::<Vec<_>>()[..] {
            let list = format!("file-index.{index_type}.columns");
            let is_listed = review.options.names(&list).iter().any(|listed| *listed == name || parts(listed).0 == name);
            if review.column(key, parts(name).0).is_some() {
                review.require_for(key, &[(is_listed, &format!("its column in {list}"))]);
            }
        }
    }
    let mut indexed = Set::default();
    for index_type in ["vector", "btree", "bitmap", "full-text"] {
        check_key_table_index(review, index_type, &mut indexed);
    }
}

/// The column of `column[key]`, and whether there is such a key.
fn parts(name: &str) -> (&str, bool) {
    let nested = name.strip_suffix(']').and_then(|rest| rest.split_once('['));
    nested.map_or((name, false), |(column, _)| (column, true))
}

fn check_file_index(review: &mut Review, key: &str, index_type: &str, name: &str) {
    if name.is_empty() {
        return review.report(Danger::None, format!("{key} holds an empty name"));
    }
    let (column, has_map_key) = parts(name);
    let Some(field) = review.column(key, column) else { return };
    let kind = match field.kind() {
        kind if !has_map_key => kind,
        Kind::Map(map_key, value) if map_key.kind.is_text() && !is_shredded(review, column) => &value.kind,
        _ => return review.report(Danger::None, format!("{key}: {name} needs an unshredded MAP whose keys are text")),
    };
    let is_plain = kind.has_order();
    let is_decimal = matches!(kind, Kind::Decimal { .. });
    let covers = match index_type {
        "bloom-filter" => is_plain && !is_decimal && *kind != Kind::Boolean,
        "bitmap" => is_plain && !is_decimal && !kind.is_binary(),
        "bsi" => {
            let is_exact = kind.is_numeric() && !matches!(kind, Kind::Float | Kind::Double);
            is_exact || matches!(kind, Kind::Date | Kind::Time(_) | Kind::Timestamp { .. })
        }
        "range-bitmap" => {
            let is_wide =
                matches!(kind, Kind::Decimal { precision: 19.., .. } | Kind::Timestamp { precision: 7.., .. });
            is_plain && !is_wide && !kind.is_binary()
        }
        // A plugin may give Java other types of index.
        _ => true,
    };
    if !covers {
        review.report(Danger::None, format!("{key}: such an index cannot cover {name:?} of type {kind}"));
    }
}

fn check_key_table_index<'a>(review: &mut Review<'a>, index_type: &str, indexed: &mut Set<&'a str>) {
    let key = &format!("pk-{index_type}.index.columns");
    if !review.is_set(key) {
        return;
    }
    let names = review.options.names(key);
    let is_sorted = matches!(index_type, "btree" | "bitmap");
    let has_vectors = review.is_on("deletion-vectors.enabled");
    let needs = [
        (review.has_key(), "a primary key"),
        (is_sorted || names.len() == 1, "exactly one column"),
        (names.iter().all(|name| indexed.insert(name)), "columns that have no other such index"),
        (has_vectors || !is_sorted && review.engine_is(&["first-row"]), "deletion-vectors.enabled=true"),
        (!has_vectors || !review.is_on("deletion-vectors.merge-on-read"), "deletion-vectors.merge-on-read=false"),
        (matches!(review.bucket_count(), -2 | 1..), "fixed or postponed buckets"),
        (!review.is_on("pk-clustering-override"), "pk-clustering-override=false"),
    ];
    review.require_for(key, &needs);
    for name in names {
        let Some(field) = review.column(key, name) else { continue };
        let setting = |setting: &str| review.options.text(&format!("fields.{name}.pk-vector.{setting}"));
        let needs = match index_type {
            "vector" => vec![
                (matches!(field.kind(), Kind::Vector(..)), "a VECTOR column"),
                (
                    setting("index.type").is_some_and(|name| !name.trim().is_empty()),
                    "the column's pk-vector.index.type",
                ),
                (
                    setting("distance.metric").is_none_or(|metric| {
                        ["l2", "cosine", "inner_product"].contains(&&*metric.to_ascii_lowercase().replace('-', "_"))
                    }),
                    "a pk-vector.distance.metric of l2, cosine or inner_product",
                ),
            ],
            "full-text" => vec![(field.kind().is_text(), "a column of text")],
            _ => vec![(!field.kind().is_nested(), "columns that are not nested")],
        };
        review.require_for(key, &needs);
    }
}
