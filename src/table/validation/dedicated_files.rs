//! Columns that are stored in a way of their own: blobs, vectors and shredded maps.

use super::{Danger, Review};
use crate::spec::types::{Field, Kind};

const DESCRIPTORS: &str = "blob-descriptor-field";
const VIEWS: &str = "blob-view-field";

pub(super) fn check(review: &mut Review) {
    check_blob_options(review);
    check_blob_columns(review);
    check_vectors(review);
    check_map_layouts(review);
}

fn is_blob(kind: &Kind) -> bool {
    *kind == Kind::Blob
}

fn listed<'a>(review: &Review<'a>, key: &str) -> Vec<&'a str> {
    review.options.names(key).into_iter().filter(|name| !name.is_empty()).collect()
}

fn check_blob_options(review: &mut Review) {
    for key in ["blob-field", DESCRIPTORS, VIEWS] {
        for name in listed(review, key) {
            let Some(field) = review.column(key, name) else { continue };
            let suits = if key == "blob-field" { field.kind().holds_blobs() } else { is_blob(field.kind()) };
            let is_in_both = key == VIEWS && listed(review, DESCRIPTORS).contains(&name);
            review.require_for(key, &[(suits, "BLOB columns"), (!is_in_both, "columns that are not descriptors too")]);
        }
    }
}

fn check_blob_columns(review: &mut Review) {
    let schema = review.schema;
    let has_other_columns = !schema.fields.iter().all(|field| field.kind().holds_blobs());
    for field in schema.fields.iter().filter(|field| field.kind().find(&is_blob).is_some()) {
        let name = &*field.name;
        let subject = format!("the BLOB in column {:?}", field.name);
        let needs = [
            (field.kind().holds_blobs(), "to be the column itself, an ARRAY's element or a MAP's value"),
            (review.has_key() || review.is_on("data-evolution.enabled"), "data-evolution.enabled=true"),
            (has_other_columns, "a column of another type beside it"),
            (!schema.partition_keys.contains(&field.name), "to stay out of the partition"),
        ];
        review.require_for(&subject, &needs);
        let is_inline = listed(review, DESCRIPTORS).contains(&name) || listed(review, VIEWS).contains(&name);
        if review.has_key() && !is_inline {
            let needs = [
                (!schema.primary_keys.contains(&field.name), "to stay out of the primary key"),
                (!listed(review, "sequence.field").contains(&name), "to stay out of sequence.field"),
                (review.engine_is(&["deduplicate"]), "merge-engine=deduplicate"),
                (review.producer_is(&["none"]), "changelog-producer=none"),
                (!review.is_set("data-file.external-paths"), "a table without data-file.external-paths"),
                (!review.is_on("pk-clustering-override"), "pk-clustering-override=false"),
            ];
            review.require_for(&subject, &needs);
        }
    }
}

fn check_vectors(review: &mut Review) {
    let schema = review.schema;
    let is_vector = |field: &Field| matches!(field.kind(), Kind::Vector(..));
    for name in listed(review, "vector-field") {
        if let Some(field) = review.column("vector-field", name) {
            review.require_for("vector-field", &[(is_vector(field), "VECTOR columns")]);
        }
    }
    if review.is_set("vector.file.format") {
        let needs = [
            (!schema.fields.iter().all(is_vector), "a column that is not a VECTOR"),
            (review.is_on("data-evolution.enabled"), "data-evolution.enabled=true"),
        ];
        review.require_for("vector.file.format", &needs);
    }
}

pub(super) fn is_shredded(review: &Review, column: &str) -> bool {
    review.options.is(&format!("fields.{column}.map.storage-layout"), "shared-shredding")
}

fn check_map_layouts(review: &mut Review) {
    for key in review.schema.options.keys() {
        let name = key.strip_prefix("fields.").and_then(|rest| rest.strip_suffix(".map.storage-layout"));
        let Some(field) = name.and_then(|name| review.column(key, name)) else { continue };
        let Kind::Map(map_key, value) = field.kind() else {
            review.report(Danger::None, format!("{key} needs a MAP"));
            continue;
        };
        if !is_shredded(review, &field.name) {
            review.require_for(key, &[(review.options.is(key, "default"), "the value default or shared-shredding")]);
            continue;
        }
        let is_unshreddable = |kind: &Kind| matches!(kind, Kind::Variant | Kind::Multiset(_));
        let setting = |setting: &str| format!("fields.{}.map.shared-shredding.{setting}", field.name);
        let needs = [
            (matches!(map_key.kind, Kind::VarChar(_)) && !map_key.nullable, "keys of type STRING NOT NULL"),
            (
                value.kind.find(&|kind| matches!(kind, Kind::Blob | Kind::Vector(..))).is_none(),
                "values without BLOB or VECTOR",
            ),
            (
                review.schema.fields.iter().all(|field| field.kind().find(&is_unshreddable).is_none()),
                "a table without VARIANT or MULTISET",
            ),
            (review.integer(&setting("max-columns")).is_none_or(|count| count > 0), "max-columns of at least 1"),
            (
                review.is_among(&setting("column-placement-policy"), "plain", &["plain", "sequential", "lru"]),
                "a column-placement-policy of plain, sequential or lru",
            ),
            (all_files_use(review, "format", &["parquet", "orc"]), "Parquet or ORC files"),
            (all_files_use(review, "compression", &["none", "lz4", "zstd"]), "the compression none, lz4 or zstd"),
            (review.bucket_count() != -2, "buckets that are not postponed"),
        ];
        review.require_for(key, &needs);
    }
}

/// Whether data files at every level, and changelog files, have one of these formats or compressions.
fn all_files_use(review: &Review, setting: &str, allowed: &[&str]) -> bool {
    let general = [format!("file.{setting}"), format!("changelog-file.{setting}")];
    let by_level = review.options.by_level(&format!("file.{setting}.per.level"));
    let mut used = general.iter().filter_map(|key| review.options.text(key)).chain(by_level.iter().map(|pair| pair.1));
    used.all(|name| name.is_empty() || allowed.contains(&&*name.to_ascii_lowercase()))
}
