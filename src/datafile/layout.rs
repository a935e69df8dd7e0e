//! The columns that Paimon adds to the data files of a primary-key table.

use crate::format::schema::Schema;
use crate::format::types::{Field, Kind};

const FIRST_KEY_ID: i32 = i32::MAX / 2;

pub(super) fn key_field(column: &Field) -> Field {
    Field::new(FIRST_KEY_ID.wrapping_add(column.id), format!("_KEY_{}", column.name), column.data_type.clone())
}

/// The sequence number, then the row kind; neither in an append table.
pub(super) fn system_fields(schema: &Schema) -> Vec<Field> {
    let fields = [
        Field::new(i32::MAX - 1, "_SEQUENCE_NUMBER", Kind::BigInt.not_null()),
        Field::new(i32::MAX - 2, "_VALUE_KIND", Kind::TinyInt.not_null()),
    ];
    if schema.primary_keys.is_empty() { Vec::new() } else { fields.into() }
}
