//! Partitions as users name them: by the values of some of their columns, as text.

use std::collections::BTreeMap;

use super::state::TableState;
use crate::collections::tree_of;
use crate::error::{Result, ensure};
use crate::spec::cast::Cast;
use crate::spec::datum::Datum;
use crate::spec::java_text;
use crate::spec::jvm::Jvm;
use crate::spec::schema::Schema;
use crate::spec::types::{Kind, UNBOUNDED};

/// It stands for every partition that has all these values. `None` is null.
pub(crate) type PartitionName = BTreeMap<String, Option<String>>;

pub(crate) fn of<'a>(values: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> PartitionName {
    values.into_iter().map(|(column, value)| (column.into(), value.map(Into::into))).collect()
}

pub(crate) fn ensure_valid(named: &[PartitionName], schema: &Schema) -> Result<()> {
    let keys = &schema.partition_keys;
    for column in named.iter().flat_map(BTreeMap::keys) {
        ensure!(!keys.is_empty(), InvalidInput, "the table has no partitions");
        let known = keys.join(", ");
        ensure!(keys.contains(column), InvalidInput, "{column:?} is not a partition column; the table has {known}");
    }
    Ok(())
}

/// Whether one of the names stands for the partition with these values.
pub(crate) fn includes(named: &[PartitionName], table: &TableState, values: &[Datum]) -> bool {
    let fields = table.schema.fields_at(&table.schema.partition_positions());
    let null_name = table.config().paths.partition_naming.as_ref().map(|naming| naming.default_name.clone()).ok();
    let jvm = table.jvm.or_usual();
    named.iter().any(|wanted| {
        fields.iter().zip(values).all(|(field, value)| match wanted.get(&field.name) {
            None => true,
            Some(text) if value.is_null() => text.is_none() || *text == null_name,
            Some(text) => text.as_ref().is_some_and(|text| is_spelling(field.kind(), value, text, &jvm)),
        })
    })
}

/// The name of the partition with these values.
pub(crate) fn name_of(schema: &Schema, values: &[Datum]) -> PartitionName {
    let fields = schema.fields_at(&schema.partition_positions()).into_iter();
    let named =
        fields.zip(values).map(|(field, value)| (field.name.clone(), java_text::cast_to_string(field.kind(), value)));
    tree_of(named)
}

/// As `info` shows the value, as its folder is named, or as SQL would cast it.
fn is_spelling(kind: &Kind, value: &Datum, text: &str, jvm: &Jvm) -> bool {
    let parsed = || Cast::between(&Kind::VarChar(UNBOUNDED), kind)?.apply(Datum::Bytes(text.into()), jvm);
    [java_text::cast_to_string, java_text::to_string].iter().any(|spell| spell(kind, value).as_deref() == Some(text))
        || !kind.is_text() && parsed().is_ok_and(|parsed| parsed == *value)
}
