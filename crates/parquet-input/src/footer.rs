//! Finds and checks a file's footer, and plans the reading of each row group.

use std::ops::Range;
use std::sync::Arc;

use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Compression;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    FileMetaData, FooterTail, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
    RowGroupMetaData,
};

use crate::{Error, Result, damaged, schema};

const MOST_FOOTER_BYTES: u64 = 256 << 20;
/// About what a batch holds, going by the footer's sizes.
const BATCH_BYTES: u64 = 8 << 20;
const MOST_BATCH_ROWS: u64 = 32_768;
/// What each value takes once decoded, however few bits it is stored in.
const BYTES_PER_VALUE: u64 = 8;

pub(crate) fn tail_range(file_bytes: u64) -> Result<Range<u64>> {
    Ok(file_bytes.checked_sub(FOOTER_SIZE as u64).ok_or_else(not_parquet)?..file_bytes)
}

pub(crate) fn range(tail: &[u8], file_bytes: u64) -> Result<Range<u64>> {
    let tail = FooterTail::try_from(tail).map_err(|_| not_parquet())?;
    if tail.is_encrypted_footer() {
        return Err(encrypted());
    }
    let end = tail_range(file_bytes)?.start;
    let start = end.checked_sub(tail.metadata_length() as u64).ok_or_else(not_parquet)?;
    if end - start > MOST_FOOTER_BYTES {
        return Err(Error::Unsupported("a Parquet footer above 256 MiB is not supported".into()));
    }
    Ok(start..end)
}

pub(crate) fn open(footer: &[u8]) -> Result<ArrowReaderMetadata> {
    let options = ParquetMetaDataOptions::new().with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let mut metadata = ParquetMetaDataReader::decode_metadata_with_options(footer, Some(&options))?;
    let stored = metadata.file_metadata().schema_descr_ptr();
    if let Some(raw) = schema::with_raw_int96(&stored)? {
        let options = options.with_schema(Arc::new(raw));
        metadata = ParquetMetaDataReader::decode_metadata_with_options(footer, Some(&options))?;
    }
    let decoded = metadata.file_metadata().schema_descr_ptr();
    let groups = metadata.into_builder().take_row_groups();
    let mut rows = 0i64;
    for group in &groups {
        if u32::try_from(group.num_rows()).is_err() {
            return Err(damaged(format!("a row group has {} rows", group.num_rows())));
        }
        if group.columns().iter().any(|column| column.compression() == Compression::LZO) {
            return Err(Error::Unsupported("the Parquet codec LZO is not supported".into()));
        }
        rows = rows.checked_add(group.num_rows()).ok_or_else(|| damaged("it has too many rows"))?;
    }
    let reading = ArrowReaderOptions::new().with_schema(Arc::new(schema::arrow_schema(&decoded, &stored)?));
    // Some writers leave the file's own count of rows at zero, and the crate would then read none.
    let metadata = ParquetMetaData::new(FileMetaData::new(1, rows, None, None, decoded, None), groups);
    Ok(ArrowReaderMetadata::try_new(metadata.into(), reading)?)
}

/// The bytes that hold all the pages of a row group.
pub(crate) fn pages_of(group: &RowGroupMetaData, footer_start: u64) -> Result<Range<u64>> {
    let mut all: Option<Range<u64>> = None;
    for column in group.columns() {
        let start = u64::try_from(column.dictionary_page_offset().unwrap_or(column.data_page_offset())).ok();
        let length = u64::try_from(column.compressed_size()).ok();
        let range = start.zip(length).map(|(start, length)| start..start + length);
        let Some(range) = range.filter(|range| range.end <= footer_start) else {
            return Err(damaged(format!("column {} lies outside the file", column.column_path())));
        };
        all = Some(all.map_or(range.clone(), |all| all.start.min(range.start)..all.end.max(range.end)));
    }
    all.ok_or_else(|| damaged("a row group has no columns"))
}

/// How many of the row group's rows make a batch.
pub(crate) fn batch_rows(group: &RowGroupMetaData) -> usize {
    let sizes = group.columns().iter().map(|column| {
        let values = column.num_values().unsigned_abs().saturating_mul(BYTES_PER_VALUE);
        values.saturating_add(column.uncompressed_size().unsigned_abs())
    });
    let row_bytes = sizes.fold(0, u64::saturating_add) / group.num_rows().unsigned_abs().max(1);
    (BATCH_BYTES / row_bytes.max(1)).clamp(1, MOST_BATCH_ROWS) as usize
}

fn not_parquet() -> Error {
    Error::Invalid("not a Parquet file, or cut short".into())
}

fn encrypted() -> Error {
    Error::Unsupported("encrypted Parquet is not supported".into())
}
