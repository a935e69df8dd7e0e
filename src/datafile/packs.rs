//! With a primary key, a column of blobs holds descriptors. The blobs lie in packs, which compactions leave alone.

use arrow_array::ArrayRef;

use super::MemoryBudget;
use crate::collections::Set;
use crate::column::{Records, build, datum_at};
use crate::error::{Result, ensure};
use crate::io::{Io, compiled_once, try_join};
use crate::spec::blob::{self, BYTES_AROUND_PAYLOAD, BYTES_BEFORE_PAYLOAD, Descriptor, blobs_in};
use crate::spec::cursor::to_size;
use crate::spec::datum::Datum;
use crate::spec::paths::ensure_plain_name;
use crate::spec::types::Field;
use crate::table::TableSchema;

/// Adds the addresses of the packs that the records use in the columns at `positions`. A retraction uses none.
pub(super) fn add_used(packs: &mut Set<String>, fields: &[Field], positions: &[usize], records: &Records) {
    for &position in positions {
        for row in (0..records.len()).filter(|row| !records.kinds[*row].is_retraction()) {
            let kind = fields[position].kind();
            for bytes in blobs_in(kind, &mut datum_at(kind, &records.columns[position], row)) {
                packs.extend(Descriptor::of_pack(bytes).map(|descriptor| descriptor.address.to_owned()));
            }
        }
    }
}

/// Takes rows from the front of `columns`, as many as a batch may hold, and gives them with their blobs in place of
/// descriptors. `fields` name the columns.
#[compiled_once(?Send)]
pub(crate) async fn take_resolved(
    io: &Io,
    memory: &MemoryBudget,
    schema: &TableSchema,
    fields: &[Field],
    columns: &mut [ArrayRef],
) -> Result<Vec<ArrayRef>> {
    let is_packed = |field: &Field| schema.config().blobs.packed.iter().any(|at| schema.fields[*at].name == field.name);
    let mut packed = Vec::from_iter((0..fields.len()).filter(|at| is_packed(&fields[*at])).map(|at| (at, Vec::new())));
    let mut rows = 0;
    let mut bytes = 0u64;
    while rows < columns[0].len() && bytes < memory.bytes_per_file(1) as u64 {
        for (position, values) in &mut packed {
            let kind = fields[*position].kind();
            let mut value = datum_at(kind, &columns[*position], rows);
            for descriptor in blobs_in(kind, &mut value).into_iter().filter_map(|bytes| Descriptor::of_pack(bytes)) {
                bytes = bytes.saturating_add(descriptor.length);
            }
            values.push(value);
        }
        rows += 1;
    }
    let mut held = memory.reservation();
    held.resize(usize::try_from(bytes).unwrap_or(usize::MAX))?;
    let mut taken = Vec::new();
    for column in columns {
        taken.push(column.slice(0, rows));
        *column = column.slice(rows, column.len() - rows);
    }
    for (position, mut values) in packed {
        let kind = fields[position].kind();
        let blobs: Vec<_> = values.iter_mut().flat_map(|value: &mut Datum| blobs_in(kind, value)).collect();
        try_join(blobs.into_iter().map(|bytes| resolve(io, schema, bytes))).await?;
        taken[position] = build::from_datums(kind, &Vec::from_iter(&values))?;
    }
    Ok(taken)
}

async fn resolve(io: &Io, schema: &TableSchema, bytes: &mut Vec<u8>) -> Result<()> {
    let Some(Descriptor { address, offset, length }) = Descriptor::of_pack(bytes) else { return Ok(()) };
    let path = path_in_table(schema, address)?;
    let start = offset.saturating_sub(BYTES_BEFORE_PAYLOAD);
    let record = io.get_range(&path, start, to_size(length + BYTES_AROUND_PAYLOAD)?).await?;
    *bytes = blob::payload_of(&record).map_err(|cause| cause.in_file(&path))?.into();
    Ok(())
}

/// The address is the one under which the writer saw the table. Only its end counts, so it leads nowhere else.
fn path_in_table(schema: &TableSchema, address: &str) -> Result<String> {
    let depth = schema.partition_keys.len() + 2;
    let mut names: Vec<&str> = address.rsplit('/').take(depth).collect();
    ensure!(names.len() == depth, Corrupt, "a blob lies outside the table");
    names.reverse();
    names.iter().try_for_each(|name| ensure_plain_name(name))?;
    Ok(format!("{}{}", schema.config().paths.data_folder.as_ref()?, names.join("/")))
}
