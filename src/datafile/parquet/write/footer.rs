//! Builds the page index and the footer.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{BoundaryOrder, CompressionCodec, Encoding, PageType, Type as Physical};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::page_index::PageIndexBuilder;
use parquet::file::metadata::{
    ColumnChunkMetaData, ColumnIndexBuilder, FileMetaData, OffsetIndexBuilder, PageEncodingStats,
    ParquetMetaDataBuilder, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::page_index::offset_index::OffsetIndexMetaData;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::file::writer::TrackedWrite;
use parquet::schema::types::SchemaDescPtr;

use super::bounds::{self, StoredBounds};
use super::chunk::{Chunk, Page};
use crate::column::bytes::word_at;
use crate::error::{Error, Result, error};

/// Java ignores the statistics of strings unless this has the form that it parses.
const CREATED_BY: &str = concat!("lithify version ", env!("CARGO_PKG_VERSION"), " (build release)");

pub(super) struct FooterBuilder {
    schema: SchemaDescPtr,
    row_groups: Vec<(u64, Vec<WrittenChunk>)>,
}

struct WrittenChunk {
    metadata: ColumnChunkMetaData,
    column_index: Option<ColumnIndexMetaData>,
    offset_index: OffsetIndexMetaData,
}

impl FooterBuilder {
    pub(super) fn new(schema: SchemaDescPtr) -> Self {
        Self { schema, row_groups: Vec::new() }
    }

    pub(super) fn begin_row_group(&mut self, rows: u64) {
        self.row_groups.push((rows, Vec::new()));
    }

    /// Chunks come in the order of the schema's leaves.
    pub(super) fn add_chunk(&mut self, chunk: &Chunk, offset: u64, codec: CompressionCodec) -> Result<()> {
        let Some((_, written)) = self.row_groups.last_mut() else { return Err(error!(Internal, "no row group")) };
        let column = self.schema.column(written.len());
        let all_pages = || chunk.dictionary.iter().chain(&chunk.pages);
        let data_offset = offset as i64 + chunk.dictionary.as_ref().map_or(0, |page| page.bytes.len() as i64);
        let page_counts = page_counts(chunk);
        let stats =
            statistics(column.physical_type(), bounds::stored(&chunk.kind, &chunk.stats)?, chunk.stats.null_count);
        let metadata = ColumnChunkMetaData::builder(column.clone())
            .set_compression_codec(codec)
            .set_encodings(page_counts.iter().map(|count| count.encoding).chain([Encoding::RLE]).collect())
            .set_page_encoding_stats(page_counts)
            .set_num_values(chunk.pages.iter().map(|page| page.levels as i64).sum())
            .set_total_compressed_size(all_pages().map(|page| page.bytes.len() as i64).sum())
            .set_total_uncompressed_size(all_pages().map(|page| page.uncompressed_size as i64).sum())
            .set_dictionary_page_offset(chunk.dictionary.as_ref().map(|_| offset as i64))
            .set_data_page_offset(data_offset)
            .set_statistics(stats);
        written.push(WrittenChunk {
            metadata: metadata.build().map_err(unwritable)?,
            column_index: column_index(chunk, column.physical_type())?,
            offset_index: offset_index(&chunk.pages, data_offset),
        });
        Ok(())
    }

    /// The rest of a file that has `offset` bytes so far.
    pub(super) fn finish(self, offset: u64) -> Result<Vec<u8>> {
        let leaves = self.schema.num_columns();
        let mut bytes = self.encode(offset).map_err(unwritable)?;
        use_type_defined_orders(&mut bytes, leaves)?;
        Ok(bytes)
    }

    fn encode(self, offset: u64) -> ParquetResult<Vec<u8>> {
        let mut index = PageIndexBuilder::new(self.row_groups.len(), self.schema.num_columns());
        let mut groups = Vec::new();
        let rows = self.row_groups.iter().map(|(rows, _)| *rows as i64).sum();
        for (group, (rows, chunks)) in self.row_groups.into_iter().enumerate() {
            let size = chunks.iter().map(|chunk| chunk.metadata.uncompressed_size()).sum();
            let mut builder =
                RowGroupMetaData::builder(self.schema.clone()).set_num_rows(rows as i64).set_total_byte_size(size);
            for (column, chunk) in chunks.into_iter().enumerate() {
                builder = builder.add_column_metadata(chunk.metadata);
                index.try_put_offset_index(chunk.offset_index, group, column)?;
                if let Some(column_index) = chunk.column_index {
                    index.try_put_column_index(column_index, group, column)?;
                }
            }
            groups.push(builder.build()?);
        }
        let file = FileMetaData::new(1, rows, Some(CREATED_BY.into()), None, self.schema, None);
        let metadata =
            ParquetMetaDataBuilder::new(file).set_row_groups(groups).set_page_index(Some(Arc::new(index.build())));
        // The writer takes the page index's offsets from its own count, so that is first run up to where we are.
        let mut tail = Tail { skip: offset, bytes: Vec::new() };
        let mut counted = TrackedWrite::new(&mut tail);
        let filler = vec![0; offset.min(1 << 16) as usize];
        while (counted.bytes_written() as u64) < offset {
            counted.write_all(&filler[..filler.len().min(offset as usize - counted.bytes_written())])?;
        }
        ParquetMetaDataWriter::new_with_tracked(counted, &metadata.build()).finish()?;
        Ok(tail.bytes)
    }
}

/// The parquet crate declares newer sort orders for floats and INT96, and readers that predate them ignore the
/// statistics or reject the file. Our bounds hold under the original order, whose list ends the footer.
fn use_type_defined_orders(footer: &mut [u8], leaves: usize) -> Result<()> {
    const TYPE_DEFINED_ORDER: u8 = 0x1c;
    const STOP_LENGTH_AND_MAGIC: usize = 9;
    let end = footer.len() - STOP_LENGTH_AND_MAGIC;
    for order in footer[end - 3 * leaves..end].as_chunks_mut().0 {
        match order {
            [member @ (0x1c | 0x2c | 0x3c), 0, 0] => *member = TYPE_DEFINED_ORDER,
            _ => return Err(error!(Internal, "the footer does not end in its column orders")),
        }
    }
    Ok(())
}

fn page_counts(chunk: &Chunk) -> Vec<PageEncodingStats> {
    let with_dictionary = chunk.pages.iter().filter(|page| page.uses_dictionary).count();
    let counts = [
        (PageType::DICTIONARY_PAGE, Encoding::PLAIN_DICTIONARY, chunk.dictionary.iter().count()),
        (PageType::DATA_PAGE, Encoding::PLAIN_DICTIONARY, with_dictionary),
        (PageType::DATA_PAGE, Encoding::PLAIN, chunk.pages.len() - with_dictionary),
    ];
    let present = counts.into_iter().filter(|(.., count)| *count > 0);
    present.map(|(page_type, encoding, count)| PageEncodingStats { page_type, encoding, count: count as i32 }).collect()
}

fn statistics(physical: Physical, bounds: Option<StoredBounds>, nulls: Option<i64>) -> Statistics {
    fn of<T>(bounds: Option<StoredBounds>, nulls: Option<i64>, value: fn(Vec<u8>) -> T) -> ValueStatistics<T> {
        let are_exact = bounds.as_ref().is_some_and(|bounds| bounds.are_exact);
        let (min, max) = bounds.map(|bounds| (value(bounds.min), value(bounds.max))).unzip();
        let stats = ValueStatistics::new(min, max, None, nulls.map(|count| count as u64), false);
        stats.with_min_is_exact(are_exact).with_max_is_exact(are_exact)
    }
    match physical {
        Physical::BOOLEAN => Statistics::Boolean(of(bounds, nulls, |bytes| bytes == [1])),
        Physical::INT32 => Statistics::Int32(of(bounds, nulls, |bytes| word_at(&bytes, 0) as i32)),
        Physical::INT64 => Statistics::Int64(of(bounds, nulls, |bytes| word_at(&bytes, 0) as i64)),
        Physical::INT96 => Statistics::Int96(of(bounds, nulls, |_| Default::default())),
        Physical::FLOAT => Statistics::Float(of(bounds, nulls, |bytes| f32::from_bits(word_at(&bytes, 0) as u32))),
        Physical::DOUBLE => Statistics::Double(of(bounds, nulls, |bytes| f64::from_bits(word_at(&bytes, 0)))),
        Physical::BYTE_ARRAY => Statistics::ByteArray(of(bounds, nulls, Into::into)),
        Physical::FIXED_LEN_BYTE_ARRAY => Statistics::FixedLenByteArray(of(bounds, nulls, Into::into)),
    }
}

/// `None` if some page has values but no safe bounds.
fn column_index(chunk: &Chunk, physical: Physical) -> Result<Option<ColumnIndexMetaData>> {
    let mut builder = ColumnIndexBuilder::new(physical);
    for page in &chunk.pages {
        let nulls = page.stats.null_count.unwrap_or(0);
        match bounds::stored(&chunk.kind, &page.stats)? {
            Some(bounds) => builder.append(false, bounds.min, bounds.max, nulls, None),
            None if page.stats.min.is_null() && physical != Physical::INT96 => {
                builder.append(true, Vec::new(), Vec::new(), nulls, None);
            }
            None => return Ok(None),
        }
    }
    builder.set_boundary_order(BoundaryOrder::UNORDERED);
    builder.build().map(Some).map_err(unwritable)
}

fn offset_index(pages: &[Page], mut offset: i64) -> OffsetIndexMetaData {
    let mut builder = OffsetIndexBuilder::new();
    for page in pages {
        builder.append_offset_and_size(offset, page.bytes.len() as i32);
        builder.append_row_count(page.rows as i64);
        offset += page.bytes.len() as i64;
    }
    builder.build()
}

fn unwritable(cause: ParquetError) -> Error {
    error!(Internal, "cannot write a Parquet footer: {cause}")
}

/// Keeps what is written after the first `skip` bytes.
struct Tail {
    skip: u64,
    bytes: Vec<u8>,
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let skipped = self.skip.min(bytes.len() as u64);
        self.skip -= skipped;
        self.bytes.extend_from_slice(&bytes[skipped as usize..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
