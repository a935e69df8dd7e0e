//! Where each of a table's columns comes from in a file that was written under another schema.

use crate::error::{Result, ensure};
use crate::spec::cast::Cast;
use crate::spec::schema::Schema;
use crate::spec::types::Field;

/// For each column of `current`: the file's field with the same id and its cast, or `None` for a newer column.
pub(crate) fn sources<'a>(stored: &'a Schema, current: &'a Schema) -> Result<Vec<Option<(&'a Field, Cast<'a>)>>> {
    let source = |field: &'a Field| {
        let found = stored.fields.iter().find(|old| old.id == field.id);
        let source = found.map(|old| Cast::between(old.kind(), field.kind()).map(|cast| (old, cast))).transpose()?;
        let is_key = current.primary_keys.contains(&field.name) || current.partition_keys.contains(&field.name);
        // Manifests hold keys and partitions in the type that they were written in.
        ensure!(
            !is_key || matches!(source, Some((_, Cast::Same))),
            Unsupported,
            "a change to a key's type is not supported"
        );
        Ok(source)
    };
    current.fields.iter().map(|field| source(field).map_err(|cause| cause.in_column(&field.name))).collect()
}

/// Whether files of `stored` hold a column, at any depth, that `current` has dropped.
pub(crate) fn has_dropped_columns(stored: &Schema, current: &Schema) -> bool {
    let kept = Field::all_ids(&current.fields);
    Field::all_ids(&stored.fields).iter().any(|id| !kept.contains(id))
}
