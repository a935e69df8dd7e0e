//! Which options may be set and reset once a table has rows.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::AlterOptions;
use super::columns::ColumnChange;
use crate::error::{Result, ensure};
use crate::spec::schema::Schema;
use crate::table::config::{NOT_FIXED, Options, POSTPONE_BUCKET};
use crate::write::create::ensure_option_applies;

pub(super) type OptionMap = BTreeMap<String, String>;

/// Stored files would be misread under another value of these.
pub(super) const IMMUTABLE: [&str; 19] = [
    "aggregation.remove-record-on-delete",
    "blob-descriptor-field",
    "blob-field",
    "blob-view-field",
    "bucket-function.type",
    "bucket-key",
    "data-evolution.enabled",
    "data-file.path-directory",
    "dynamic-bucket.initial-buckets",
    "force-lookup",
    "index-file-in-data-file-dir",
    "manifest.format",
    "merge-engine",
    "partial-update.remove-record-on-delete",
    "partial-update.remove-record-on-sequence-group",
    "pk-clustering-override",
    "row-tracking.enabled",
    "rowkind.field",
    "sequence.snapshot-ordering",
];

/// Unlike Java, it holds a reset to the same rules as setting the default.
pub(super) fn apply(request: &AlterOptions, old: &Schema, has_snapshot: bool, options: &mut OptionMap) -> Result<()> {
    let before = Schema { options: options.clone(), ..old.clone() };
    options.retain(|key, _| !request.reset.contains(key));
    options.extend(request.set.clone());
    let after = Schema { options: options.clone(), ..old.clone() };
    for key in
        request.reset.iter().chain(request.set.keys()).filter(|key| before.options.get(*key) != options.get(*key))
    {
        ensure!(!key.trim().is_empty(), InvalidInput, "an option needs a name");
        ensure!(key != "type", InvalidInput, "the option type cannot be changed");
        ensure!(
            !has_snapshot || !IMMUTABLE.contains(&&**key),
            InvalidInput,
            "{key} cannot be changed once the table has a snapshot"
        );
        if options.contains_key(key) {
            ensure_option_applies(&after, key)?;
        }
    }
    if has_snapshot { ensure_rows_keep_meaning(Options(&before), Options(&after)) } else { Ok(()) }
}

fn ensure_rows_keep_meaning(before: Options, after: Options) -> Result<()> {
    const VECTORS: &str = "deletion-vectors.enabled";
    let [old_count, new_count] = [before.number_or("bucket", NOT_FIXED)?, after.number_or("bucket", NOT_FIXED)?];
    let stays_fixed = old_count != NOT_FIXED && (new_count > 0 || new_count == POSTPONE_BUCKET);
    ensure!(old_count == new_count || stays_fixed, InvalidInput, "bucket cannot be reset, nor change to or from -1");
    ensure!(
        before.is(VECTORS, "true") == after.is(VECTORS, "true") || before.is("deletion-vectors.modifiable", "true"),
        InvalidInput,
        "{VECTORS} can change only after a full compaction, and under deletion-vectors.modifiable"
    );
    for key in ["ignore-delete", "ignore-update-before"] {
        ensure!(after.is(key, "true") || !before.is(key, "true"), InvalidInput, "{key} cannot be turned off again");
    }
    Ok(())
}

/// The changes of options, as a REST catalog takes them. It carries `bucket-key` along by itself, and lets nobody else.
pub(super) fn actions(old: &OptionMap, new: &OptionMap, changes: &[ColumnChange]) -> Vec<Value> {
    let mut carried = old.clone();
    changes.iter().for_each(|change| super::carried::carry(change, &mut carried));
    let is_left_to_server = |key: &String| key == "bucket-key" && carried.get(key) == new.get(key);
    let removed =
        old.keys().filter(|key| !new.contains_key(*key)).map(|key| json!({ "action": "removeOption", "key": key }));
    let set = new.iter().filter(|(key, value)| old.get(*key) != Some(value) && !is_left_to_server(key));
    removed.chain(set.map(|(key, value)| json!({ "action": "setOption", "key": key, "value": value }))).collect()
}
