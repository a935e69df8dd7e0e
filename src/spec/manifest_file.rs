//! Reads the records of a manifest, a manifest list or an index manifest, in whichever format it has.

use super::avro::{self, Record, Value};
use super::{limits, orc};
use crate::error::{Result, ensure};

pub(crate) fn is_orc(file: &[u8]) -> bool {
    file.starts_with(orc::structure::MAGIC)
}

/// Reads every record, after checking that its `_VERSION` is the given one. `own_field` is a field that only this kind
/// of file has.
pub(super) fn read_records<T>(
    file: &[u8],
    version: i32,
    own_field: &str,
    read: fn(&mut Record) -> Result<T>,
) -> Result<Vec<T>> {
    let mut records = Vec::new();
    for_each_record(file, version, own_field, &mut |record| read(record).map(|one| records.push(one))).map(|()| records)
}

/// As [`read_records`], without holding them. After an error, what `read` has seen is of no use.
pub(super) fn for_each_record(
    file: &[u8],
    version: i32,
    own_field: &str,
    read: &mut dyn FnMut(&mut Record) -> Result<()>,
) -> Result<()> {
    limits::MANIFEST_BYTES.check(file.len())?;
    // Only a manifest has this column. Any other Parquet file in a manifest's place is damage.
    let is_parquet = file.starts_with(b"PAR1") && file.windows(8).any(|name| name == b"_VERSION");
    ensure!(!is_parquet, Unsupported, "manifests in Parquet are not supported");
    let take = &mut |value: Value| {
        Record::read(value, |record| {
            let found: i32 = record.take("_VERSION")?;
            ensure!(found == version, Unsupported, "manifest format version {found} is not supported");
            read(record)
        })
    };
    if is_orc(file) { orc::for_each_value(file, own_field, take) } else { avro::for_each_value(file, own_field, take) }
}
