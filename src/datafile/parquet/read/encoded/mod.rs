//! Reads row groups, or stretches of them, without decoding their pages, so that another file can take them as they are.

mod index;

use std::ops::Range;
use std::rc::Rc;

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;
use bytes::Bytes;
use parquet::basic::CompressionCodec;
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::SchemaDescriptor;

use self::index::ChunkIndex;
pub(crate) use self::index::{GroupIndex, Stretch};
use super::assemble::validity;
use super::footer::{Chunk, Footer, RowGroup};
use super::page::{DataPage, PageDecoder};
use super::shape::{Leaf, Shape};
use super::values::Values;
use crate::column::datum_at;
use crate::datafile::parquet::page_header::{PageHeader, PageKind};
use crate::datafile::parquet::uses_dictionary;
use crate::datafile::window::{Source, Window};
use crate::datafile::{ReadContext, Reservation};
use crate::error::{Error, Result, ensure, error};
use crate::io::try_join;
use crate::spec::cursor::{Cursor, to_size};
use crate::spec::datum::Datum;
use crate::spec::stats::ColumnStats;
use crate::spec::types::{Field, Kind};

/// Other writers' bounds may leave NaN out, and then a new file's would too.
const TRUSTED_WRITERS: [&str; 2] = ["parquet-mr version ", "lithify version "];

/// A file of plain columns.
pub(crate) struct EncodedFile {
    source: Rc<Source>,
    row_groups: Vec<RowGroup>,
    metadata: ParquetMetaData,
    columns: Vec<(Kind, Leaf)>,
}

pub(crate) struct EncodedGroup {
    pub(crate) rows: u64,
    pub(in crate::datafile::parquet) chunks: Vec<EncodedChunk>,
    _memory: Reservation,
}

pub(in crate::datafile::parquet) struct EncodedChunk {
    pub(crate) codec: CompressionCodec,
    pub(crate) dictionary: Option<EncodedPage>,
    /// There is at least one.
    pub(crate) pages: Vec<(EncodedPage, ColumnStats)>,
    pub(crate) stats: ColumnStats,
    /// If not, the bounds of text may have been cut short.
    pub(crate) has_exact_bounds: bool,
    /// Whether its dictionary also holds values of the rows that are left behind. Those may be deleted ones.
    pub(crate) has_foreign_entries: bool,
}

pub(in crate::datafile::parquet) struct EncodedPage {
    pub(in crate::datafile::parquet) header: PageHeader,
    /// The header, then the compressed body.
    pub(crate) bytes: Bytes,
}

impl EncodedFile {
    /// `None` unless the file has exactly the columns of `schema`, which is that of `fields`.
    pub(in crate::datafile::parquet) async fn open(
        context: &ReadContext,
        path: &str,
        size: u64,
        fields: &[Field],
        schema: &SchemaDescriptor,
    ) -> Result<Option<Self>> {
        let source = Rc::new(Source::open(context, path, size).await?);
        let Footer { schema: own, row_groups, metadata } = Footer::read(&source, true).await?;
        let is_trusted = |metadata: &ParquetMetaData| {
            let writer = metadata.file_metadata().created_by().unwrap_or_default();
            TRUSTED_WRITERS.iter().any(|trusted| writer.starts_with(trusted))
        };
        let is_alike = own.is_group() && own.get_fields() == schema.root_schema().get_fields();
        let Some(metadata) = metadata.filter(|metadata| is_alike && is_trusted(metadata)) else { return Ok(None) };
        // The page indexes lie together before the footer.
        let chunks = metadata.row_groups().iter().flat_map(|group| group.columns());
        let indexes_start = chunks.filter_map(|chunk| u64::try_from(chunk.column_index_offset()?).ok()).min();
        let source = Source::with_tail_from(source, indexes_start.unwrap_or(size)).await?;
        let mut leaves = Vec::new();
        fields.iter().try_for_each(|field| Shape::of_column(&own, field, context.names, &mut leaves).map(drop))?;
        let columns = fields.iter().map(|field| field.kind().clone()).zip(leaves).collect();
        Ok(Some(Self { source, row_groups, metadata, columns }))
    }

    /// The rows and the stored size of each row group. It fails unless they have `rows` together.
    pub(crate) fn group_sizes(&self, rows: u64) -> Result<Vec<(u64, u64)>> {
        let own = self.row_groups.iter().fold(0u64, |sum, group| sum.saturating_add(group.rows));
        if own != rows {
            return Err(Error::miscount(&own, rows));
        }
        let size = |group: &RowGroup| (group.rows, group.chunks.iter().map(Chunk::size).fold(0, u64::saturating_add));
        Ok(self.row_groups.iter().map(size).collect())
    }

    /// `None` unless every page has bounds that can be trusted.
    pub(crate) async fn index(&self, number: usize) -> Result<Option<GroupIndex>> {
        let rows = self.row_groups[number].rows;
        let described = self.metadata.row_group(number).columns();
        let read = |(column, chunk)| ChunkIndex::read(&self.source, column, chunk, rows);
        let chunks: Option<_> = try_join(self.columns.iter().zip(described).map(read)).await?.into_iter().collect();
        Ok(chunks.map(|chunks| GroupIndex { number, chunks }))
    }

    /// `rows` are all of the group's, or stretches that follow each other. `None` if a page lacks a checksum.
    pub(crate) async fn fetch(&self, index: &GroupIndex, rows: Range<u64>) -> Result<Option<EncodedGroup>> {
        let group = &self.row_groups[index.number];
        let is_whole = rows == (0..group.rows);
        let mut memory = self.source.context.memory.reservation();
        let ranges =
            |(chunk, pages): (&Chunk, &ChunkIndex)| [chunk.range.start..pages.data_start(), pages.bytes_of(&rows)];
        let ranges = Vec::from_iter(group.chunks.iter().zip(&index.chunks).map(ranges));
        ranges.iter().flatten().try_for_each(|range| memory.grow(to_size(range.end.saturating_sub(range.start))?))?;
        let stored = try_join(ranges.into_iter().map(|ranges| self.fetch_both(ranges))).await?;
        let mut chunks = Vec::new();
        for (column, stored) in stored.iter().enumerate() {
            let named = |cause: Error| cause.in_column(&self.columns[column].1.column);
            let chunk = EncodedChunk::of(group.chunks[column].codec, &index.chunks[column], &rows, stored, is_whole);
            let Some(mut chunk) = chunk.map_err(named)? else { return Ok(None) };
            if !is_whole {
                chunk
                    .dictionary
                    .take_if(|_| chunk.pages.iter().all(|(page, _)| !uses_dictionary(page.header.encoding)));
                chunk.has_foreign_entries = !self.uses_whole_dictionary(column, &chunk).map_err(named)?;
            }
            chunks.push(chunk);
        }
        Ok(Some(EncodedGroup { rows: rows.end - rows.start, chunks, _memory: memory }))
    }

    /// The first and the last value of a column.
    pub(crate) fn ends(&self, group: &EncodedGroup, column: usize) -> Result<[Datum; 2]> {
        let chunk = &group.chunks[column];
        let kind = &self.columns[column].0;
        let mut decoder = self.decoder(column, chunk)?;
        let first = self.decoded(column, &chunk.pages[0].0, &mut decoder)?;
        let last = self.decoded(column, &chunk.pages[chunk.pages.len() - 1].0, &mut decoder)?;
        Ok([datum_at(kind, &first, 0), datum_at(kind, &last, last.len() - 1)])
    }

    /// Hands over the values of a column, a page at a time.
    pub(in crate::datafile::parquet) fn decode_all(
        &self,
        column: usize,
        chunk: &EncodedChunk,
        take: &mut dyn FnMut(ArrayRef) -> Result<()>,
    ) -> Result<()> {
        let mut decoder = self.decoder(column, chunk)?;
        chunk.pages.iter().try_for_each(|(page, _)| take(self.decoded(column, page, &mut decoder)?))
    }

    fn decoded(&self, column: usize, page: &EncodedPage, decoder: &mut PageDecoder) -> Result<ArrayRef> {
        let mut page = page.decode(decoder)?;
        let mut values = Values::default();
        let nulls = validity(&page.definitions, 1);
        let count = page.length - nulls.as_ref().map_or(0, NullBuffer::null_count);
        self.source.context.memory.reservation().resize(decoder.decoded_bytes(&page, count))?;
        decoder.take_values(&mut page, count, &mut values)?;
        self.columns[column].1.conversion.apply(values, nulls)
    }

    /// In one request, if they adjoin.
    async fn fetch_both(&self, [first, second]: [Range<u64>; 2]) -> Result<[Bytes; 2]> {
        if first.start <= first.end && first.end == second.start && second.start <= second.end {
            let mut both = Window::fetch(&self.source, first.start..second.end).await?;
            return Ok([both.split_to((first.end - first.start) as usize), both]);
        }
        Ok([Window::fetch(&self.source, first).await?, Window::fetch(&self.source, second).await?])
    }

    fn uses_whole_dictionary(&self, column: usize, chunk: &EncodedChunk) -> Result<bool> {
        let Some(dictionary) = &chunk.dictionary else { return Ok(true) };
        let mut decoder = self.decoder(column, chunk)?;
        let mut is_used = vec![false; dictionary.header.values];
        for (page, _) in chunk.pages.iter().filter(|(page, _)| uses_dictionary(page.header.encoding)) {
            page.decode(&mut decoder)?.indices().iter().for_each(|index| is_used[*index as usize] = true);
            if !is_used.contains(&false) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn decoder(&self, column: usize, chunk: &EncodedChunk) -> Result<PageDecoder> {
        let mut decoder = PageDecoder::new(&self.source.context, &self.columns[column].1, chunk.codec);
        if let Some(page) = &chunk.dictionary {
            decoder.decode(&page.header, page.body())?;
        }
        Ok(decoder)
    }
}

impl EncodedChunk {
    /// `None` if a page lacks a checksum.
    fn of(
        codec: CompressionCodec,
        index: &ChunkIndex,
        rows: &Range<u64>,
        [before_data, data]: &[Bytes; 2],
        is_whole: bool,
    ) -> Result<Option<Self>> {
        let (Some(mut dictionaries), Some(pages)) = (EncodedPage::all_in(before_data)?, EncodedPage::all_in(data)?)
        else {
            return Ok(None);
        };
        let is_dictionary = |page: &EncodedPage| matches!(page.header.kind, PageKind::Dictionary);
        let dictionary = dictionaries.pop_if(|page| is_dictionary(page));
        let described = index.pages_in(rows);
        let agrees = dictionaries.is_empty()
            && pages.len() == described.len()
            && pages.iter().zip(described).all(|(page, (place, _))| {
                !is_dictionary(page) && page.header.values as u64 == place.rows.end - place.rows.start
            });
        ensure!(agrees, Corrupt, "its pages are not as its page index says");
        let pages = pages.into_iter().zip(described).map(|(page, (_, stats))| (page, stats.clone())).collect();
        let has_exact_bounds = index.has_exact_bounds(is_whole);
        Ok(Some(Self {
            codec,
            dictionary,
            pages,
            stats: index.stats_in(rows),
            has_exact_bounds,
            has_foreign_entries: false,
        }))
    }
}

impl EncodedPage {
    /// `None` if one lacks a checksum.
    fn all_in(stored: &Bytes) -> Result<Option<Vec<Self>>> {
        let mut pages = Vec::new();
        let mut rest = stored.clone();
        while !rest.is_empty() {
            let mut cursor = Cursor(&rest);
            let header = PageHeader::read(&mut cursor)?;
            let body = cursor.take(header.compressed_size)?;
            if header.checksum.is_none() {
                return Ok(None);
            }
            header.ensure_intact(body)?;
            let length = rest.len() - cursor.0.len();
            pages.push(Self { header, bytes: rest.split_to(length) });
        }
        Ok(Some(pages))
    }

    fn body(&self) -> Bytes {
        self.bytes.slice(self.bytes.len() - self.header.compressed_size..)
    }

    fn decode(&self, decoder: &mut PageDecoder) -> Result<DataPage> {
        decoder.decode(&self.header, self.body())?.ok_or_else(|| error!(Corrupt, "it has a second dictionary"))
    }
}
