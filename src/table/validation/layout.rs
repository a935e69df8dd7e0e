//! Buckets, row tracking, clustering, chain tables and the order of manifests.

use super::{Danger, Review};

const NO_KEY: &str = "a table without a primary key";

pub(super) fn check(review: &mut Review) {
    check_buckets(review);
    check_bucket_key(review);
    check_row_tracking(review);
    check_clustering(review);
    check_chain(review);
    check_manifest_sort(review);
}

fn check_buckets(review: &mut Review) {
    let count = review.bucket_count();
    if count == -1 {
        review.require(!review.is_set("bucket-key"), "bucket-key needs a number of buckets: set bucket too");
        if review.is_set("full-compaction.delta-commits") {
            review.require_for("full-compaction.delta-commits", &[(review.has_key(), "a primary key or buckets")]);
        }
    } else if count < 1 && !(count == -2 && review.has_key()) {
        review.report(Danger::None, format!("bucket={count} is not a number of buckets"));
    } else if !review.has_key() {
        // Up to Paimon 0.7, one bucket was the default.
        let is_old_default = count == 1 && review.schema.version == 1;
        review.require(
            is_old_default || !bucket_key(review).is_empty(),
            "a table with buckets and no primary key needs a bucket-key",
        );
    }
}

fn bucket_key<'a>(review: &Review<'a>) -> Vec<&'a str> {
    let is_blank = review.options.text("bucket-key").is_none_or(|names| names.trim().is_empty());
    if is_blank { Vec::new() } else { review.options.untrimmed_names("bucket-key") }
}

fn check_bucket_key(review: &mut Review) {
    let schema = review.schema;
    for name in bucket_key(review) {
        let Some(field) = review.column("bucket-key", name) else { continue };
        let needs = [
            (!field.kind().is_nested(), "columns that are not nested"),
            (!schema.partition_keys.contains(&field.name), "columns that are not partition columns"),
            (!review.has_key() || schema.primary_keys.contains(&field.name), "columns of the primary key"),
        ];
        review.require_for("bucket-key", &needs);
    }
}

fn check_row_tracking(review: &mut Review) {
    const TRACKING: &str = "row-tracking.enabled";
    if review.is_on(TRACKING) {
        review.require_for(TRACKING, &[(!review.has_key(), NO_KEY), (review.bucket_count() == -1, "bucket=-1")]);
    }
    if review.is_on("data-evolution.enabled") {
        let needs = [
            (review.is_on(TRACKING), "row-tracking.enabled=true"),
            (!review.is_on("clustering.incremental"), "clustering.incremental=false"),
        ];
        review.require_for("data-evolution.enabled", &needs);
    }
}

fn check_clustering(review: &mut Review) {
    let has_vectors = review.is_on("deletion-vectors.enabled");
    if review.is_on("clustering.incremental") {
        let is_unaware = review.bucket_count() == -1;
        let needs = [
            (!review.has_key(), NO_KEY),
            (is_unaware || review.options.is("bucket-append-ordered", "false"), "bucket-append-ordered=false"),
            (is_unaware || !has_vectors, "bucket=-1 to go with deletion-vectors.enabled"),
        ];
        review.require_for("clustering.incremental", &needs);
    }
    if review.is_on("pk-clustering-override") {
        let needs = [
            (review.options.text("clustering.columns").is_some_and(|names| !names.is_empty()), "clustering.columns"),
            (has_vectors || review.engine_is(&["first-row"]), "deletion-vectors.enabled=true"),
            (!review.is_set("record-level.expire-time"), "a table without record-level.expire-time"),
            (review.engine_is(&["deduplicate", "first-row"]), "merge-engine=deduplicate or first-row"),
            (!review.is_set("sequence.field"), "a table without sequence.field"),
            (review.producer_is(&["none", "input"]), "changelog-producer=none or input"),
        ];
        review.require_for("pk-clustering-override", &needs);
    }
}

fn check_chain(review: &mut Review) {
    const CHAIN_KEYS: &str = "chain-table.chain-partition-keys";
    if !review.is_on("chain-table.enabled") {
        return;
    }
    let partition_keys: Vec<&str> = review.schema.partition_keys.iter().map(String::as_str).collect();
    let expires_by_values = review.options.text("partition.expiration-strategy").is_none_or(|by| by == "values-time");
    let needs = [
        (review.is_among("type", "table", &["table"]), "type=table"),
        (review.has_key(), "a primary key"),
        (!partition_keys.is_empty(), "partition columns"),
        (review.bucket_count() > 0, "a number of buckets"),
        (review.is_set("sequence.field"), "sequence.field"),
        (review.producer_is(&["none", "input"]), "changelog-producer=none or input"),
        (
            !review.is_on("deletion-vectors.enabled") || review.engine_is(&["deduplicate"]),
            "merge-engine=deduplicate to go with deletion-vectors.enabled",
        ),
        (review.is_set("partition.timestamp-pattern"), "partition.timestamp-pattern"),
        (review.is_set("partition.timestamp-formatter"), "partition.timestamp-formatter"),
        (!review.is_set("partition.expiration-time") || expires_by_values, "partition.expiration-strategy=values-time"),
    ];
    review.require_for("chain-table.enabled", &needs);
    let chained = review.options.names(CHAIN_KEYS);
    let is_suffix = chained == [""] || partition_keys.ends_with(&chained);
    review.require_for(CHAIN_KEYS, &[(is_suffix, "the last partition columns, in their order")]);
}

fn check_manifest_sort(review: &mut Review) {
    const FIELD: &str = "manifest-sort.partition-field";
    if !review.is_on("manifest-sort.enabled") {
        return;
    }
    let partition_keys = &review.schema.partition_keys;
    let has_order = !partition_keys.is_empty() || review.is_on("data-evolution.enabled");
    review.require_for("manifest-sort.enabled", &[(has_order, "partition columns")]);
    let name = review.options.text(FIELD).filter(|name| !name.is_empty());
    if let Some(field) = name.and_then(|name| review.column(FIELD, name)) {
        review.require_for(FIELD, &[(partition_keys.contains(&field.name), "a partition column")]);
    }
}
