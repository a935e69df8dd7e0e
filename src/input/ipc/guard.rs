//! Checks Arrow IPC for what would make `arrow-ipc` panic, or allocate far more than the input's size.

use arrow_ipc::{Endianness, RecordBatch as BatchHeader};
use arrow_schema::{DataType as ArrowType, Schema};
use flatbuffers::VerifierOptions;

use super::damaged;
use crate::error::{Result, ensure, error};
use crate::input::arrow::values::unsupported;

pub(super) const MOST_BATCH_BYTES: usize = 1 << 30;
/// Columns of the type Null take no bytes, so a few more rows than bits are let through.
const SPARE_ROWS: i64 = 1 << 20;
/// The parts of a header may share their bytes, so a small one could hold any number of fields.
const MOST_HEADER_EXPANSION: usize = 16;

pub(super) fn header_limits(header: &[u8]) -> VerifierOptions {
    VerifierOptions { max_apparent_size: header.len().saturating_mul(MOST_HEADER_EXPANSION), ..Default::default() }
}

pub(super) fn checked_schema(stored: arrow_ipc::Schema) -> Result<Schema> {
    ensure!(stored.endianness() == Endianness::Little, Unsupported, "big-endian Arrow data is not supported");
    let schema = arrow_ipc::convert::try_fb_to_schema(stored).map_err(damaged)?;
    for field in schema.fields() {
        check_type(field.data_type()).map_err(|cause| cause.in_column(field.name()))?;
    }
    Ok(schema)
}

fn check_type(data_type: &ArrowType) -> Result<()> {
    match data_type {
        ArrowType::Union(..) | ArrowType::RunEndEncoded(..) | ArrowType::LargeListView(_) => {
            Err(unsupported(data_type))
        }
        ArrowType::FixedSizeList(_, ..0) => Err(damaged("a list has a negative length")),
        ArrowType::Map(entries, _) => match entries.data_type() {
            ArrowType::Struct(parts) if parts.len() == 2 => check_type(entries.data_type()),
            _ => Err(damaged("a map's entries are not pairs")),
        },
        ArrowType::List(item)
        | ArrowType::LargeList(item)
        | ArrowType::ListView(item)
        | ArrowType::FixedSizeList(item, _) => check_type(item.data_type()),
        ArrowType::Struct(parts) => parts.iter().try_for_each(|part| check_type(part.data_type())),
        ArrowType::Dictionary(_, values) => check_type(values),
        _ => Ok(()),
    }
}

pub(super) fn check_batch(header: BatchHeader, body: &[u8]) -> Result<()> {
    let mut plain_bytes = 0i64;
    for buffer in header.buffers().into_iter().flatten() {
        let start = usize::try_from(buffer.offset()).ok();
        let length = usize::try_from(buffer.length()).ok();
        let stored = start.zip(length).and_then(|(start, length)| body.get(start..)?.get(..length));
        let stored = stored.ok_or_else(|| damaged("a buffer lies outside its batch"))?;
        // A compressed buffer begins with its plain size, or with -1 if it was left plain.
        let stated = stored.first_chunk().filter(|_| header.compression().is_some()).copied().map(i64::from_le_bytes);
        plain_bytes = plain_bytes.saturating_add(stated.unwrap_or(0).max(buffer.length()));
    }
    ensure_batch_within(plain_bytes)?;
    let most_rows = (8 * plain_bytes + SPARE_ROWS).min(i32::MAX.into());
    let is_plausible = |length: i64| (0..=most_rows).contains(&length);
    let mut columns = header.nodes().into_iter().flatten();
    let is_sound = is_plausible(header.length())
        && columns.all(|column| is_plausible(column.length()) && (0..=column.length()).contains(&column.null_count()));
    if is_sound { Ok(()) } else { Err(damaged("it has more rows than bits")) }
}

pub(super) fn ensure_batch_within(bytes: i64) -> Result<()> {
    if bytes <= MOST_BATCH_BYTES as i64 {
        return Ok(());
    }
    Err(error!(Unsupported, "an Arrow batch above 1 GiB is not supported").with_hint("Save it in smaller batches."))
}
