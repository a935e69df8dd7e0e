//! The dictionaries that an Arrow stream has sent so far.
//!
//! `arrow-ipc` has `read_dictionary` for this, but that links the kernels of `arrow-select`: 40 KB of gzipped wasm.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, make_array};
use arrow_buffer::Buffer;
use arrow_data::transform::MutableArrayData;
use arrow_ipc::reader::read_record_batch;
use arrow_ipc::{DictionaryBatch, MetadataVersion};
use arrow_schema::{ArrowError, DataType as ArrowType, Field, FieldRef, Schema};

use super::damaged;
use super::guard::check_batch;
use crate::collections::Map;
use crate::error::Result;

#[derive(Default)]
pub(super) struct Dictionaries {
    pub(super) by_id: HashMap<i64, ArrayRef>,
    value_types: Map<i64, ArrowType>,
}

impl Dictionaries {
    /// `schema` was made from `stored`, which alone has the ids.
    pub(super) fn of(stored: arrow_ipc::Schema, schema: &Schema) -> Self {
        let mut value_types = Map::default();
        let mut fields = Vec::from_iter(stored.fields().into_iter().flatten().zip(&schema.fields()[..]));
        while let Some((stored, field)) = fields.pop() {
            if let (Some(dictionary), ArrowType::Dictionary(_, values)) = (stored.dictionary(), field.data_type()) {
                value_types.insert(dictionary.id(), values.as_ref().clone());
            }
            fields.extend(stored.children().into_iter().flatten().zip(children_of(field.data_type())));
        }
        Self { by_id: HashMap::new(), value_types }
    }

    pub(super) fn are_all_known(&self) -> bool {
        self.by_id.len() == self.value_types.len()
    }

    /// Replaces a dictionary, or lengthens it.
    pub(super) fn learn(&mut self, header: DictionaryBatch, body: &[u8], version: MetadataVersion) -> Result<()> {
        let batch = header.data().ok_or_else(|| damaged("a dictionary has no values"))?;
        check_batch(batch, body)?;
        let value_type = self.value_types.get(&header.id()).ok_or_else(|| damaged("a dictionary has no column"))?;
        let schema = Arc::new(Schema::new(vec![Field::new("", value_type.clone(), true)]));
        let batch = read_record_batch(&Buffer::from(body), batch, schema, &self.by_id, None, &version);
        let mut values = batch.map_err(damaged)?.column(0).clone();
        if header.isDelta() {
            let known = self.by_id.get(&header.id()).ok_or_else(|| damaged("a dictionary lacks its beginning"))?;
            values = joined(known, &values).map_err(damaged)?;
        }
        self.by_id.insert(header.id(), values);
        Ok(())
    }
}

fn children_of(data_type: &ArrowType) -> &[FieldRef] {
    match data_type {
        ArrowType::List(item)
        | ArrowType::LargeList(item)
        | ArrowType::ListView(item)
        | ArrowType::FixedSizeList(item, _)
        | ArrowType::Map(item, _) => std::slice::from_ref(item),
        ArrowType::Struct(parts) => parts,
        ArrowType::Dictionary(_, values) => children_of(values),
        _ => &[],
    }
}

fn joined(first: &ArrayRef, second: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let parts = [first.to_data(), second.to_data()];
    let mut whole = MutableArrayData::try_new(Vec::from_iter(&parts), false, 0)?;
    for (index, part) in parts.iter().enumerate() {
        whole.try_extend(index, 0, part.len())?;
    }
    Ok(make_array(whole.into_builder().build()?))
}
