//! Chooses the Arrow types that a file's columns are decoded to.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Schema};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::{LogicalType, Type as PhysicalType};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};

use crate::Result;

const INT96_BYTES: i32 = 12;

/// The same schema with each INT96 as its twelve bytes, which are encoded alike; `None` if it has no INT96.
///
/// The crate would turn one into 64 bits of nanoseconds, which silently wrap outside the years 1677 to 2262.
pub(crate) fn with_raw_int96(stored: &SchemaDescriptor) -> Result<Option<SchemaDescriptor>> {
    if stored.columns().iter().all(|column| column.physical_type() != PhysicalType::INT96) {
        return Ok(None);
    }
    Ok(Some(SchemaDescriptor::new(raw_int96(&stored.root_schema_ptr())?)))
}

fn raw_int96(node: &TypePtr) -> Result<TypePtr> {
    Ok(Arc::new(match &**node {
        Type::GroupType { basic_info, fields } => Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(raw_int96).collect::<Result<_>>()?,
        },
        Type::PrimitiveType { basic_info, physical_type: PhysicalType::INT96, .. } => {
            Type::primitive_type_builder(basic_info.name(), PhysicalType::FIXED_LEN_BYTE_ARRAY)
                .with_repetition(basic_info.repetition())
                .with_length(INT96_BYTES)
                .build()?
        }
        Type::PrimitiveType { .. } => return Ok(node.clone()),
    }))
}

/// `decoded` is `stored` after [`with_raw_int96`]. An Arrow schema in the file's metadata is not used: it changes only
/// how values are laid out.
pub(crate) fn arrow_schema(decoded: &SchemaDescriptor, stored: &SchemaDescriptor) -> Result<Schema> {
    let mut leaves = stored.columns().iter();
    let plain = parquet_to_arrow_schema(decoded, None)?;
    Ok(Schema::new(plain.fields().iter().map(|field| adapted(field, &mut leaves)).collect::<Vec<_>>()))
}

fn adapted<'a>(field: &Field, leaves: &mut impl Iterator<Item = &'a ColumnDescPtr>) -> FieldRef {
    let mut extension = None;
    let data_type = match field.data_type() {
        DataType::List(item) => DataType::List(adapted(item, leaves)),
        DataType::Map(entries, is_sorted) => DataType::Map(adapted(entries, leaves), *is_sorted),
        DataType::Struct(parts) => DataType::Struct(parts.iter().map(|part| adapted(part, leaves)).collect()),
        leaf => {
            extension = leaves.next().and_then(extension_name);
            // Views share a dictionary's values, so a long one that is repeated takes its memory once.
            match leaf {
                DataType::Utf8 => DataType::Utf8View,
                DataType::Binary => DataType::BinaryView,
                other => other.clone(),
            }
        }
    };
    let mut metadata: HashMap<String, String> = field.metadata().iter().map(|(k, v)| (k.clone(), v.clone())).collect();
    metadata.extend(extension.map(|name| ("ARROW:extension:name".to_owned(), name.to_owned())));
    Arc::new(Field::new(field.name(), data_type, field.is_nullable()).with_metadata(metadata))
}

fn extension_name(column: &ColumnDescPtr) -> Option<&'static str> {
    match (column.physical_type(), column.logical_type_ref()) {
        (PhysicalType::INT96, _) => Some("parquet.int96"),
        (_, Some(LogicalType::Uuid)) => Some("arrow.uuid"),
        _ => None,
    }
}
