//! Carries a column's new name into every option that names it. Java does so for only a few.

use itertools::Itertools;

use super::columns::ColumnChange;
use super::options::{IMMUTABLE, OptionMap};
use crate::collections::tree_of;
use crate::error::{Result, ensure};

/// The options whose value lists columns, beside all that end in `.columns` or `.sequence-group`.
const LISTS: [&str; 14] = [
    "blob-descriptor-field",
    "blob-field",
    "blob-view-field",
    "blob.stored-descriptor-fields",
    "bucket-key",
    "changelog-producer.row-deduplicate-ignore-fields",
    "orc.column.encoding.direct",
    "partial-update.remove-record-on-sequence-group",
    "record-level.time-field",
    "rowkind.field",
    "sequence.field",
    "sink.clustering.by-columns",
    "upsert-key",
    "vector-field",
];
/// How the options of a column of rows end whose value lists fields of those rows.
const NESTED_LISTS: [&str; 3] = [".nested-key", ".nested-sequence-field", ".ts-field"];

pub(super) fn carry(change: &ColumnChange, options: &mut OptionMap) {
    let ColumnChange::Rename(path, new) = change else { return };
    let carried = |(key, value): (String, String)| match &path[..] {
        [old] if LISTS.contains(&&*key) || key.ends_with(".columns") || key.ends_with(".sequence-group") => {
            (in_key(&key, old, new), in_list(&value, old, new))
        }
        [old] => (in_key(&key, old, new), value),
        [column, inner, old] if matches!(&**inner, "element" | "value") && lists_fields_of(&key, column) => {
            (key, in_list(&value, old, new))
        }
        _ => (in_parquet_key(&key, path, new), value),
    };
    *options = tree_of(std::mem::take(options).into_iter().map(carried));
}

/// A server runs Java's own rename, which cannot be asked to carry more, and confuses columns with fields inside them.
pub(super) fn ensure_server_carries(changes: &[ColumnChange], options: &OptionMap) -> Result<()> {
    for change in changes {
        let ColumnChange::Rename(path, new) = change else { continue };
        let mut carried = options.clone();
        carry(&ColumnChange::Rename(path[..1].to_vec(), format!("{new}'")), &mut carried);
        for (key, value) in options {
            let names_column = carried.get(key) != Some(value);
            let is_nested = path.len() > 1;
            let is_fixed = IMMUTABLE.contains(&&**key) && key != "bucket-key";
            let is_mistaken = key.ends_with(".nested-key") && in_list(value, &path[0], "") != *value;
            ensure!(
                !(names_column && (is_nested || is_fixed) || is_mistaken),
                Unsupported,
                "a catalog would leave {key} wrong after renaming {:?}",
                path.join(".")
            );
        }
    }
    Ok(())
}

fn lists_fields_of(key: &str, column: &str) -> bool {
    key.strip_prefix("fields.")
        .and_then(|rest| rest.strip_prefix(column))
        .is_some_and(|ending| NESTED_LISTS.contains(&ending))
}

/// An item may have blanks around it, and `[key]` after it for one key of a map.
fn in_list(list: &str, old: &str, new: &str) -> String {
    let is_old =
        |item: &str| item.trim().strip_prefix(old).is_some_and(|rest| rest.is_empty() || rest.starts_with('['));
    list.split(',').map(|item| if is_old(item) { item.replacen(old, new, 1) } else { item.into() }).join(",")
}

/// `fields.NAMES.SETTING`, `file-index.TYPE.NAME.SETTING` and `parquet.SETTING#NAME`.
fn in_key(key: &str, old: &str, new: &str) -> String {
    if let Some((names, setting)) = key.strip_prefix("fields.").and_then(|rest| rest.split_once('.')) {
        return format!("fields.{}.{setting}", in_list(names, old, new));
    }
    if let Some((kind, rest)) = key.strip_prefix("file-index.").and_then(|rest| rest.split_once('.'))
        && let Some((name, setting)) = rest.rsplit_once('.')
    {
        return format!("file-index.{kind}.{}.{setting}", in_list(name, old, new));
    }
    in_parquet_key(key, &[old.into()], new)
}

fn in_parquet_key(key: &str, path: &[String], new: &str) -> String {
    let renamed = key.split_once('#').filter(|_| key.starts_with("parquet.")).and_then(|(setting, column)| {
        let inside = column.strip_prefix(&path.join(".")).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
        let outer: String = path[..path.len() - 1].iter().flat_map(|name| [name, "."]).collect();
        Some(format!("{setting}#{outer}{new}{inside}"))
    });
    renamed.unwrap_or_else(|| key.into())
}
