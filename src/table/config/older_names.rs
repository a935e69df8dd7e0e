//! The names that earlier releases of Paimon gave to options. A table keeps them until somebody alters it.

use crate::spec::schema::Schema;

/// Each option with an older name. Where it has several, the first that a table sets counts.
const OLDER_NAMES: &[(&str, &str)] = &[
    ("blob-descriptor-field", "blob.stored-descriptor-fields"),
    ("clustering.columns", "sink.clustering.by-columns"),
    ("clustering.strategy", "sink.clustering.strategy"),
    ("file-operation.thread-num", "delete-file.thread-num"),
    ("ignore-delete", "first-row.ignore-delete"),
    ("ignore-delete", "deduplicate.ignore-delete"),
    ("ignore-delete", "partial-update.ignore-delete"),
    ("lookup-wait", "changelog-producer.lookup-wait"),
    ("metadata.iceberg.storage", ICEBERG_FLAG),
    ("scan.mode", "log.scan"),
    ("scan.timestamp-millis", "log.scan.timestamp-millis"),
    ("snapshot.clean-empty-directories", "snapshot.expire.clean-empty-directories"),
    ("variant.shreddingSchema", "parquet.variant.shreddingSchema"),
    ("write-only", "write.compaction-skip"),
    ("write.batch-size", "orc.write.batch-size"),
];

/// Paimon 0.9 had a flag where later releases name a place.
const ICEBERG_FLAG: &str = "metadata.iceberg-compatible";

/// The name under which the table sets an option, or else `key` itself.
pub(in crate::table) fn stored_name<'k>(schema: &Schema, key: &'k str) -> &'k str {
    let older = OLDER_NAMES.iter().filter(|(current, _)| *current == key).map(|(_, older)| *older);
    std::iter::once(key).chain(older).find(|name| schema.options.contains_key(*name)).unwrap_or(key)
}

pub(in crate::table) fn current_name(key: &str) -> &str {
    OLDER_NAMES.iter().find(|(_, older)| *older == key).map_or(key, |(current, _)| current)
}

/// The value of an option under any of its names, in the words that the current one takes.
pub(super) fn value_of<'a>(schema: &'a Schema, key: &str) -> Option<&'a str> {
    let name = stored_name(schema, key);
    let value = schema.options.get(name)?;
    if name != ICEBERG_FLAG || key == ICEBERG_FLAG {
        return Some(value);
    }
    Some(if value.eq_ignore_ascii_case("false") { "disabled" } else { "table-location" })
}
