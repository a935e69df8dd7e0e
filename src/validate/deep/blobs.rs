//! Reads every blob, which holds it to its checksum.

use super::as_fault;
use crate::column::Records;
use crate::datafile::{BlobReader, ReadContext, take_resolved};
use crate::error::{Result, error};
use crate::history::Fault;
use crate::spec::manifest::DataFileMeta;
use crate::table::TableSchema;

/// `written` has only the columns that the file holds.
pub(super) async fn check_blob_file(
    context: &ReadContext,
    path: &str,
    written: &TableSchema,
    meta: &DataFileMeta,
) -> Result<()> {
    let [field] = &written.fields[..] else { return Err(error!(Corrupt, "a file of blobs must hold one column")) };
    let mut reader = BlobReader::open(context, path, meta).await?;
    for _ in 0..meta.row_count {
        reader.next(field.kind()).await?;
        context.io.advance(1);
        context.io.checkpoint().await?;
    }
    Ok(())
}

/// A pack that is damaged is blamed itself, since the rest of the records is sound.
pub(super) async fn check_packed_blobs(
    context: &ReadContext,
    schema: &TableSchema,
    records: &Records,
    faults: &mut Vec<Fault>,
) -> Result<()> {
    let Some(Records { mut columns, .. }) = records.filtered(&mut |row| !records.kinds[row].is_retraction())? else {
        return Ok(());
    };
    while !columns[0].is_empty() {
        if let Err(cause) = take_resolved(&context.io, &context.memory, schema, &schema.fields, &mut columns).await {
            let Some(pack) = cause.file().map(str::to_owned) else { return Err(cause) };
            if faults.iter().all(|fault| fault.file != pack) {
                as_fault::<()>(Err(cause), &pack, faults)?;
            }
        }
        context.io.checkpoint().await?;
    }
    Ok(())
}
