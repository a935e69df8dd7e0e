//! Reads whole row groups without decoding their pages, so that another file can take them as they are.

use std::rc::Rc;

use bytes::Bytes;
use parquet::basic::CompressionCodec;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::schema::types::SchemaDescriptor;

use super::footer::{Chunk, Footer, RowGroup};
use super::page_index::{column_index, page_bounds};
use super::shape::{Leaf, Shape};
use crate::datafile::parquet::page_header::{PageHeader, PageKind};
use crate::datafile::window::{Source, Window};
use crate::datafile::{ReadContext, Reservation};
use crate::error::{Error, Result, ensure};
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
    pub(crate) pages: Vec<(EncodedPage, ColumnStats)>,
    pub(crate) stats: ColumnStats,
    /// If not, the bounds of text may have been cut short.
    pub(crate) has_exact_bounds: bool,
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
        let mut leaves = Vec::new();
        fields.iter().try_for_each(|field| Shape::of_column(&own, field, context.names, &mut leaves).map(drop))?;
        let columns = fields.iter().map(|field| field.kind().clone()).zip(leaves).collect();
        Ok(Some(Self { source, row_groups, metadata, columns }))
    }

    /// The stored size of each row group. It fails unless they have `rows` together.
    pub(crate) fn group_sizes(&self, rows: u64) -> Result<Vec<u64>> {
        let own = self.row_groups.iter().fold(0u64, |sum, group| sum.saturating_add(group.rows));
        if own != rows {
            return Err(Error::miscount(&own, rows));
        }
        let size = |group: &RowGroup| group.chunks.iter().map(Chunk::size).fold(0, u64::saturating_add);
        Ok(self.row_groups.iter().map(size).collect())
    }

    /// `None` if a page lacks a checksum or bounds. Without decoding, nothing could then vouch for it.
    pub(crate) async fn group(&self, number: usize) -> Result<Option<EncodedGroup>> {
        let (group, described) = (&self.row_groups[number], self.metadata.row_group(number).columns());
        let stats = self.columns.iter().zip(described).map(|(column, chunk)| self.stats_of(column, chunk, group.rows));
        let Some(stats) = try_join(stats).await?.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
        let mut memory = self.source.context.memory.reservation();
        group.chunks.iter().try_for_each(|chunk| memory.grow(to_size(chunk.size())?))?;
        let stored =
            try_join(group.chunks.iter().map(|chunk| Window::fetch(&self.source, chunk.range.clone()))).await?;
        let mut chunks = Vec::new();
        for ((chunk, (_, leaf)), (stats, bytes)) in
            group.chunks.iter().zip(&self.columns).zip(stats.into_iter().zip(stored))
        {
            let encoded = stats.with_pages(chunk, bytes, group.rows).map_err(|cause| cause.in_column(&leaf.column))?;
            let Some(encoded) = encoded else { return Ok(None) };
            chunks.push(encoded);
        }
        Ok(Some(EncodedGroup { rows: group.rows, chunks, _memory: memory }))
    }

    async fn stats_of(
        &self,
        (kind, leaf): &(Kind, Leaf),
        chunk: &ColumnChunkMetaData,
        rows: u64,
    ) -> Result<Option<ChunkStats>> {
        let Some(whole) = chunk.statistics().filter(|stats| stats.nan_count_opt().unwrap_or(0) == 0) else {
            return Ok(None);
        };
        let Some(index) = column_index(&self.source, chunk).await? else { return Ok(None) };
        let decoded = |bounds: [Option<&[u8]>; 2], null_count: Option<i64>| {
            let datum = |bytes| leaf.conversion.datum(kind, bytes).filter(|datum| !datum.is_nan());
            let [min, max] = bounds.map(|bound| bound.and_then(datum).unwrap_or(Datum::Null));
            ColumnStats { min, max, null_count }
        };
        // The older fields order bytes as signed.
        let bounds = [whole.min_bytes_opt(), whole.max_bytes_opt()];
        let bounds = bounds.map(|bound| bound.filter(|_| !whole.is_min_max_deprecated()));
        let stats = ChunkStats {
            whole: decoded(bounds, whole.null_count_opt().map(|count| count as i64)),
            pages: (0..index.num_pages() as usize)
                .map(|page| decoded(page_bounds(&index, page), index.null_count(page)))
                .collect(),
            is_text: kind.is_text(),
            has_exact_bounds: !kind.is_text() || whole.min_is_exact() && whole.max_is_exact(),
        };
        Ok(is_complete(&stats.whole, rows).then_some(stats))
    }
}

struct ChunkStats {
    whole: ColumnStats,
    pages: Vec<ColumnStats>,
    is_text: bool,
    has_exact_bounds: bool,
}

impl ChunkStats {
    fn with_pages(self, chunk: &Chunk, mut rest: Bytes, rows: u64) -> Result<Option<EncodedChunk>> {
        let mut pages = Vec::new();
        while !rest.is_empty() {
            let mut cursor = Cursor(&rest);
            let header = PageHeader::read(&mut cursor)?;
            let body = cursor.take(header.compressed_size)?;
            if header.checksum.is_none() {
                return Ok(None);
            }
            header.ensure_intact(body)?;
            let length = rest.len() - cursor.0.len();
            pages.push(EncodedPage { header, bytes: rest.split_to(length) });
        }
        let has_dictionary = pages.first().is_some_and(|page| matches!(page.header.kind, PageKind::Dictionary));
        let dictionary = has_dictionary.then(|| pages.remove(0));
        let values: u64 = pages.iter().map(|page| page.header.values as u64).sum();
        ensure!(values == rows && chunk.values == rows, Corrupt, "its values do not match its rows");
        ensure!(pages.len() == self.pages.len(), Corrupt, "its page index has another number of pages");
        let pages: Vec<_> = pages.into_iter().zip(self.pages).collect();
        let is_known = pages.iter().all(|(page, stats)| is_complete(stats, page.header.values as u64));
        if !is_known {
            return Ok(None);
        }
        // A footer has no checksum, so it must agree with the page index. There long text is cut short.
        let mut stats = ColumnStats::EMPTY;
        pages.iter().for_each(|(_, page)| stats.include(page));
        let agrees = is_same(&stats.min, &self.whole.min) && is_same(&stats.max, &self.whole.max);
        let covers = self.is_text && stats.min <= self.whole.min && self.whole.max <= stats.max;
        let is_sound = (agrees || covers) && stats.null_count == self.whole.null_count;
        let has_exact_bounds = agrees && self.has_exact_bounds;
        Ok(is_sound.then_some(EncodedChunk { codec: chunk.codec, dictionary, pages, stats, has_exact_bounds }))
    }
}

/// Writers widen a bound at either zero to cover both, but not everywhere.
fn is_same(a: &Datum, b: &Datum) -> bool {
    a == b || [a, b].iter().all(|bound| matches!(bound, Datum::Float(0.0) | Datum::Double(0.0)))
}

/// Whether the nulls are counted, and any other values have bounds.
fn is_complete(stats: &ColumnStats, rows: u64) -> bool {
    match stats.null_count.and_then(|nulls| rows.checked_sub(nulls.try_into().ok()?)) {
        None => false,
        Some(0) => stats.min.is_null() && stats.max.is_null(),
        Some(_) => !stats.min.is_null() && stats.min <= stats.max,
    }
}
