//! The columns that Paimon adds to data files.

use crate::spec::schema::Schema;
use crate::spec::types::{DataType, Field, Kind};

const FIRST_KEY_ID: i32 = i32::MAX / 2;
const SEQUENCE_ID: i32 = i32::MAX - 1;
const SEQUENCE_NAME: &str = "_SEQUENCE_NUMBER";

pub(super) fn key_field(column: &Field) -> Field {
    Field::new(FIRST_KEY_ID.wrapping_add(column.id), format!("_KEY_{}", column.name), column.data_type.clone())
}

/// The sequence number, then the row kind; neither in an append table.
pub(crate) fn system_fields(schema: &Schema) -> Vec<Field> {
    let fields = [
        Field::new(SEQUENCE_ID, SEQUENCE_NAME, Kind::BigInt.not_null()),
        Field::new(i32::MAX - 2, "_VALUE_KIND", Kind::TinyInt.not_null()),
    ];
    if schema.primary_keys.is_empty() { Vec::new() } else { fields.into() }
}

/// With row tracking, the row's id and then its sequence number follow the table's columns. Only rewrites store them.
pub(super) fn tracking_fields(has_row_ids: bool) -> Vec<Field> {
    let field = |id, name| Field::new(id, name, DataType { kind: Kind::BigInt, nullable: true });
    let fields = [field(i32::MAX - 5, "_ROW_ID"), field(SEQUENCE_ID, SEQUENCE_NAME)];
    if has_row_ids { fields.into() } else { Vec::new() }
}

/// The ids of a map's key, and of its value or a list's element, so many levels within a field.
pub(crate) fn inner_field_ids(field_id: i32, depth: i32) -> [i32; 2] {
    const BASE: i32 = i32::MAX / 4;
    const IDS_PER_FIELD: i32 = 1024;
    let distance = field_id.wrapping_mul(IDS_PER_FIELD).wrapping_add(depth);
    [BASE.wrapping_sub(distance), BASE.wrapping_add(distance)]
}
