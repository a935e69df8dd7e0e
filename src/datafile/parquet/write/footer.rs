//! Describes the written chunks to the `parquet` crate, which writes the page index and the footer.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Encoding, EncodingMask, Type as Physical};
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::metadata::page_index::PageIndexBuilder;
use parquet::file::metadata::{
    ColumnChunkMetaData, ColumnChunkMetaDataBuilder, ColumnIndexBuilder, FileMetaData, OffsetIndexBuilder,
    PageEncodingStats, ParquetMetaDataBuilder, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::page_index::offset_index::OffsetIndexMetaData;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::file::writer::TrackedWrite;
use parquet::schema::types::{ColumnDescPtr, SchemaDescPtr};

use super::bounds::boundary_order;
use super::chunk::Chunk;
use super::crate_failure;
use super::page::DataPage;
use super::schema::physical_type;
use crate::datafile::parquet::compression::codec_of;
use crate::error::{Result, ensure};

/// Java ignores the statistics of strings unless this has the form that it parses.
const CREATED_BY: &str = concat!("lithify version ", env!("CARGO_PKG_VERSION"), " (build release)");
/// The crate counts offsets in a `usize`, so in wasm a longer file goes without a page index. No table's file is so long.
const MAX_INDEXED_BYTES: u64 = usize::MAX as u64 / 4 * 3;

pub(super) struct FooterBuilder {
    schema: SchemaDescPtr,
    row_groups: Vec<RowGroupMetaData>,
    /// The two parts of the page index, for each chunk in the order of the file.
    indexes: Vec<(Option<ColumnIndexMetaData>, OffsetIndexMetaData)>,
}

impl FooterBuilder {
    pub(super) fn new(schema: SchemaDescPtr) -> Self {
        Self { schema, row_groups: Vec::new(), indexes: Vec::new() }
    }

    pub(super) fn schema(&self) -> &SchemaDescPtr {
        &self.schema
    }

    /// Lays out a row group at `offset`, and returns its bytes. There is a chunk for each leaf of the schema.
    /// The bloom filters follow their row group, so that they need not be held until the file ends.
    pub(super) fn add_row_group(&mut self, rows: u64, chunks: &[&Chunk], offset: u64) -> Result<Vec<Bytes>> {
        let mut chunk_offset = offset;
        let mut filter_offset = offset + chunks.iter().map(|chunk| compressed_size(chunk)).sum::<u64>();
        let mut columns = Vec::with_capacity(chunks.len());
        for (chunk, descriptor) in chunks.iter().zip(self.schema.columns()) {
            let mut column = chunk_metadata(chunk, descriptor, chunk_offset)?;
            if let Some(filter) = &chunk.bloom_filter {
                column = column.set_bloom_filter_offset(Some(filter_offset as i64));
                column = column.set_bloom_filter_length(Some(filter.len() as i32));
                filter_offset += filter.len() as u64;
            }
            let column = column.build().map_err(crate_failure)?;
            self.indexes.push((column_index(chunk)?, offset_index(&chunk.pages, column.data_page_offset())));
            chunk_offset += compressed_size(chunk);
            columns.push(column);
        }
        let group = RowGroupMetaData::builder(self.schema.clone())
            .set_num_rows(rows as i64)
            .set_file_offset(offset as i64)
            .set_total_byte_size(columns.iter().map(ColumnChunkMetaData::uncompressed_size).sum())
            .set_column_metadata(columns);
        self.row_groups.push(group.build().map_err(crate_failure)?);
        let pages = chunks.iter().flat_map(|chunk| chunk.all_pages()).map(|page| &page.bytes);
        Ok(pages.chain(chunks.iter().flat_map(|chunk| &chunk.bloom_filter)).cloned().collect())
    }

    /// The rest of a file that has `offset` bytes so far.
    pub(super) fn finish(self, offset: u64) -> Result<Vec<u8>> {
        let leaves = self.schema.num_columns();
        let mut tail = self.serialize(offset).map_err(crate_failure)?;
        use_type_defined_orders(&mut tail, leaves)?;
        Ok(tail)
    }

    fn serialize(self, offset: u64) -> Result<Vec<u8>, ParquetError> {
        let leaves = self.schema.num_columns();
        let mut page_index = PageIndexBuilder::try_new(self.row_groups.len(), leaves)?;
        for (position, (column_index, offset_index)) in self.indexes.into_iter().enumerate() {
            if let Some(column_index) = column_index {
                page_index.try_put_column_index(column_index, position / leaves, position % leaves)?;
            }
            page_index.try_put_offset_index(offset_index, position / leaves, position % leaves)?;
        }
        let rows = self.row_groups.iter().map(RowGroupMetaData::num_rows).sum();
        let file = FileMetaData::new(1, rows, Some(CREATED_BY.into()), None, self.schema, None);
        let mut metadata = ParquetMetaDataBuilder::new(file).set_row_groups(self.row_groups);
        let mut tail = Tail { to_discard: 0, bytes: Vec::new() };
        if offset <= MAX_INDEXED_BYTES {
            metadata = metadata.set_page_index(Some(Arc::new(page_index.try_build()?)));
            tail.to_discard = offset as usize;
        }
        ParquetMetaDataWriter::new_with_tracked(tail.writer()?, &metadata.build()).finish()?;
        Ok(tail.bytes)
    }
}

/// The end of a file. The crate learns the offsets of the page index only by counting what it writes, so it is first
/// given as many zeros as the file has bytes already, which are discarded.
struct Tail {
    to_discard: usize,
    bytes: Vec<u8>,
}

impl Tail {
    fn writer(&mut self) -> io::Result<TrackedWrite<&mut Self>> {
        let offset = self.to_discard;
        let zeros = vec![0; offset.min(64 << 10)];
        let mut writer = TrackedWrite::new(self);
        while writer.bytes_written() < offset {
            writer.write_all(&zeros[..zeros.len().min(offset - writer.bytes_written())])?;
        }
        Ok(writer)
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let discarded = self.to_discard.min(bytes.len());
        self.to_discard -= discarded;
        self.bytes.extend_from_slice(&bytes[discarded..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The crate always names the newer column orders for floats and INT96. Readers that predate them, Java Paimon among
/// them, then ignore those statistics or reject the file. The orders end the footer, and take three bytes each.
fn use_type_defined_orders(tail: &mut [u8], leaves: usize) -> Result<()> {
    const TYPE_DEFINED_ORDER: u8 = 0x1c;
    // After them come the byte that ends the footer, its length and the magic number.
    let end = tail.len() - 9;
    for order in tail[end - 3 * leaves..end].as_chunks_mut().0 {
        ensure!(matches!(order, [0x1c | 0x2c | 0x3c, 0, 0]), Internal, "a Parquet footer does not end with its orders");
        order[0] = TYPE_DEFINED_ORDER;
    }
    Ok(())
}

fn compressed_size(chunk: &Chunk) -> u64 {
    chunk.all_pages().map(|page| page.bytes.len() as u64).sum()
}

fn chunk_metadata(chunk: &Chunk, descriptor: &ColumnDescPtr, offset: u64) -> Result<ColumnChunkMetaDataBuilder> {
    let dictionary_bytes = chunk.dictionary.as_ref().map_or(0, |page| page.bytes.len());
    let mut encodings: Vec<Encoding> = chunk.all_pages().map(|page| page.encoding).chain([Encoding::RLE]).collect();
    let mut column = ColumnChunkMetaData::builder(descriptor.clone())
        .set_compression_codec(codec_of(chunk.options.compression))
        .set_num_values(chunk.pages.iter().map(|page| (page.values + page.nulls) as i64).sum())
        .set_total_compressed_size(compressed_size(chunk) as i64)
        .set_total_uncompressed_size(chunk.all_pages().map(|page| page.uncompressed_size as i64).sum())
        .set_dictionary_page_offset(chunk.dictionary.is_some().then_some(offset as i64))
        .set_data_page_offset(offset as i64 + dictionary_bytes as i64)
        .set_statistics(statistics(chunk)?);
    // No reader filters by a dictionary if PLAIN is listed and the pages are not counted.
    if chunk.hides_dictionary() {
        encodings.push(Encoding::PLAIN);
    } else {
        column = column.set_page_encoding_stats(page_counts(chunk));
    }
    Ok(column.set_encodings_mask(EncodingMask::new_from_encodings(encodings.iter())))
}

fn page_counts(chunk: &Chunk) -> Vec<PageEncodingStats> {
    let mut counts: Vec<PageEncodingStats> = Vec::new();
    for page in chunk.all_pages() {
        match counts.iter_mut().find(|found| found.page_type == page.page_type && found.encoding == page.encoding) {
            Some(found) => found.count += 1,
            None => counts.push(PageEncodingStats { page_type: page.page_type, encoding: page.encoding, count: 1 }),
        }
    }
    counts
}

/// A footer stores the bounds of every type as bytes, so the crate is given them in that form.
fn statistics(chunk: &Chunk) -> Result<Statistics> {
    let nulls = chunk.extremes.null_count().map(|nulls| nulls as u64);
    let Some(bounds) = chunk.extremes.footer_bounds(&chunk.kind, chunk.options.footer_bound_bytes) else {
        return Ok(Statistics::ByteArray(ValueStatistics::new(None, None, None, nulls, false)));
    };
    let [min, max] = bounds.encode(&chunk.kind)?.map(|bytes| Some(ByteArray::from(bytes)));
    // Old readers know only the deprecated fields, whose signed order is right for numbers alone.
    let is_number = !matches!(physical_type(&chunk.kind), Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY);
    let statistics = ValueStatistics::new(min, max, None, nulls, false)
        .with_min_is_exact(bounds.is_min_exact && chunk.has_exact_extremes)
        .with_max_is_exact(bounds.is_max_exact && chunk.has_exact_extremes)
        .with_backwards_compatible_min_max(is_number);
    Ok(Statistics::ByteArray(statistics))
}

/// `None` if some page has values but no safe bounds.
fn column_index(chunk: &Chunk) -> Result<Option<ColumnIndexMetaData>> {
    let physical = physical_type(&chunk.kind);
    let lacks_bounds = |page: &DataPage| page.values > 0 && page.bounds.is_none();
    // Binary pages that each have bounds may still be ordered in two ways among one another.
    if !chunk.options.has_bounds || chunk.is_unbounded_binary() || chunk.pages.iter().any(lacks_bounds) {
        return Ok(None);
    }
    let mut index = ColumnIndexBuilder::new(physical);
    for page in &chunk.pages {
        let [min, max] = page.bounds.as_ref().map(|bounds| bounds.encode(&chunk.kind)).transpose()?.unwrap_or_default();
        index.append(page.values == 0, min, max, page.nulls as i64, None);
    }
    let bounds: Vec<_> = chunk.pages.iter().flat_map(|page| &page.bounds).collect();
    index.set_boundary_order(boundary_order(&bounds, chunk.options.requires_signed_order));
    index.build().map(Some).map_err(crate_failure)
}

fn offset_index(pages: &[DataPage], mut offset: i64) -> OffsetIndexMetaData {
    let mut index = OffsetIndexBuilder::new();
    for DataPage { page, rows, .. } in pages {
        index.append_offset_and_size(offset, page.bytes.len() as i32);
        index.append_row_count(*rows as i64);
        offset += page.bytes.len() as i64;
    }
    index.build()
}
