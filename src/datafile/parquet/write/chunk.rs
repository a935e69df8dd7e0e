//! Collects one leaf's pages for a row group.

use arrow_array::{Array, ArrayRef};
use bytes::Bytes;
use parquet::bloom_filter::Sbbf;

use super::bounds::Extremes;
use super::dictionary_choice::{DictionaryChoice, DictionaryPool, PageValues};
use super::page::{DataPage, OpenPage, Page, PageBody};
use super::schema::{Leaf, physical_type};
use super::shred::Shredded;
use super::{bloom, crate_failure, plain};
use crate::column::View;
use crate::datafile::parquet::compression::Compressor;
use crate::error::Result;
use crate::spec::types::Kind;
use crate::table::config::files::Compression;
use crate::table::config::parquet::WriterVersion;

/// A page of this size ends even if it has too few rows for Java to check it, since readers must hold it in memory.
const LARGE_PAGE_BYTES: usize = 1 << 20;

/// The table's options as they apply to one leaf.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ChunkOptions {
    pub(super) version: WriterVersion,
    pub(super) compression: Compression,
    pub(super) page_bytes: usize,
    pub(super) page_rows: usize,
    pub(super) min_rows_between_checks: usize,
    pub(super) max_rows_between_checks: usize,
    pub(super) uses_dictionary: bool,
    pub(super) dictionary_bytes: usize,
    pub(super) bloom_filter_bytes: Option<usize>,
    pub(super) has_bounds: bool,
    pub(super) requires_signed_order: bool,
    pub(super) footer_bound_bytes: usize,
    pub(super) page_bound_bytes: usize,
}

/// What the leaves of one file share.
pub(super) struct PageEncoder {
    pub(super) compressor: Compressor,
    pub(super) dictionaries: DictionaryPool,
    /// The memory of each leaf's open page, which may be less than the table's page size.
    pub(super) max_page_bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PageEnd {
    /// The page has reached its size or its number of rows.
    Full,
    /// Few rows or none follow in this chunk.
    MaybeLast,
}

pub(super) struct ChunkWriter {
    leaf: Leaf,
    options: ChunkOptions,
    open: OpenPage,

    /// How many rows like the latest ones fill a page. It is zero at first.
    rows_per_page: usize,
    pages: Vec<DataPage>,
    finished_bytes: usize,
    dictionary: DictionaryChoice,
    /// It is made for the first page that does not use the dictionary.
    bloom_filter: Option<Sbbf>,
    extremes: Extremes,
}

pub(super) struct Chunk {
    pub(super) kind: Kind,
    pub(super) options: ChunkOptions,
    pub(super) dictionary: Option<Page>,
    pub(super) pages: Vec<DataPage>,
    pub(super) bloom_filter: Option<Bytes>,
    pub(super) extremes: Extremes,
    /// If not, they are only bounds, which another file's footer gave.
    pub(super) has_exact_extremes: bool,
}

impl PageEncoder {
    /// Another with the same limits.
    pub(super) fn fresh(&self) -> Self {
        Self { compressor: Compressor::default(), dictionaries: self.dictionaries.clone(), ..*self }
    }
}

impl ChunkWriter {
    pub(super) fn new(leaf: Leaf, options: ChunkOptions) -> Self {
        Self {
            dictionary: DictionaryChoice::new(&leaf.kind, options),
            leaf,
            options,
            open: OpenPage::default(),

            rows_per_page: 0,
            pages: Vec::new(),
            finished_bytes: 0,
            bloom_filter: None,
            extremes: Extremes::EMPTY,
        }
    }

    /// An empty one for the same leaf.
    pub(super) fn fresh(&self) -> Self {
        Self::new(self.leaf.clone(), self.options)
    }

    pub(super) fn options(&self) -> ChunkOptions {
        self.options
    }

    pub(super) fn buffered_bytes(&self) -> usize {
        self.finished_bytes + self.dictionary.entries().plain.len() + self.open.bytes()
    }

    /// Adds the leaf's values in `column`. `shredded` is only a buffer to reuse.
    pub(super) fn write(
        &mut self,
        column: &ArrayRef,
        shredded: &mut Shredded,
        encoder: &mut PageEncoder,
    ) -> Result<()> {
        let page_bytes = self.options.page_bytes.min(encoder.max_page_bytes);
        let mut start = 0;
        while start < column.len() {
            let rows = self.rows_until_check().min(column.len() - start);
            if rows == column.len() {
                self.append(column, shredded)?;
            } else {
                self.append(&column.slice(start, rows), shredded)?;
            }
            start += rows;
            let held_bytes = self.open.bytes() + self.open.definitions.len();
            let rows_per_page = (page_bytes as u64 * self.open.rows as u64).div_ceil(held_bytes.max(1) as u64);
            self.rows_per_page = rows_per_page.min(self.options.page_rows as u64) as usize;
            let is_checked = self.open.rows >= self.options.min_rows_between_checks
                || held_bytes >= LARGE_PAGE_BYTES.min(encoder.max_page_bytes);
            if self.open.rows >= self.options.page_rows || is_checked && held_bytes >= page_bytes {
                self.finish_page(encoder, PageEnd::Full)?;
            }
        }
        Ok(())
    }

    /// Like Java, it estimates when the page will be full, within the table's limits on the rows between two checks.
    fn rows_until_check(&self) -> usize {
        let estimate = self.rows_per_page.saturating_sub(self.open.rows);
        let min_rows = self.options.min_rows_between_checks;
        let rows = estimate.max(min_rows - self.open.rows % min_rows).min(self.options.max_rows_between_checks);
        rows.min(self.options.page_rows - self.open.rows)
    }

    fn append(&mut self, column: &dyn Array, shredded: &mut Shredded) -> Result<()> {
        let array = shredded.fill(&self.leaf, column)?;
        let page = &mut self.open;
        page.definitions.extend_from_slice(&shredded.definitions);
        page.repetitions.extend_from_slice(&shredded.repetitions);
        plain::push(&self.leaf.kind, View::of(array), shredded.rows(), &mut page.plain)?;
        page.values += shredded.rows().map_or(array.len(), <[_]>::len);
        page.rows += column.len();
        Ok(())
    }

    pub(super) fn finish_page(&mut self, encoder: &mut PageEncoder, end: PageEnd) -> Result<()> {
        let OpenPage { ref plain, values, rows, .. } = self.open;
        if rows == 0 {
            return Ok(());
        }
        let nulls = self.open.levels() - values;
        let indexed = self.dictionary.indices(PageValues { plain, values, rows, end }, &mut encoder.dictionaries);
        let (indices, distinct) = indexed.map_or((None, None), |page| (Some(page.body), page.distinct));
        let measured = distinct.as_ref().unwrap_or(plain);
        let extremes = Extremes::measure(&self.leaf.kind, measured, values, nulls, &self.options);
        self.extremes.include(&extremes);
        if let (None, Some(bytes)) = (&indices, self.options.bloom_filter_bytes) {
            let filter = self.bloom_filter.get_or_insert_with(|| Sbbf::new_with_num_of_bytes(bytes));
            bloom::insert(filter, physical_type(&self.leaf.kind), plain, values);
        }
        let body = self.open.encode(&self.leaf, indices.as_deref(), &self.options);
        self.open.clear(self.options.page_bytes.min(encoder.max_page_bytes));
        let page = body.finish(&self.options, &mut encoder.compressor)?;
        self.finished_bytes += page.bytes.len();
        let bounds = extremes.bounds(&self.leaf.kind, self.options.page_bound_bytes);
        self.pages.push(DataPage { page, rows, values, nulls, bounds });
        Ok(())
    }

    /// Hands over the pages, and starts afresh for the next row group.
    pub(super) fn finish_chunk(&mut self, encoder: &mut PageEncoder) -> Result<Chunk> {
        self.finish_page(encoder, PageEnd::MaybeLast)?;
        let fresh = self.fresh();
        let Self { leaf, options, pages, dictionary, bloom_filter, extremes, .. } = std::mem::replace(self, fresh);
        let dictionary = dictionary.finish(&mut encoder.dictionaries);
        let mut chunk = Chunk {
            kind: leaf.kind,
            options,
            dictionary: None,
            pages,
            bloom_filter: None,
            extremes,
            has_exact_extremes: true,
        };
        // As in Java, a chunk has no filter if readers can learn all its values from its dictionary.
        let for_hidden_dictionary = options.bloom_filter_bytes.filter(|_| chunk.hides_dictionary());
        if let Some(mut filter) = bloom_filter.or_else(|| for_hidden_dictionary.map(Sbbf::new_with_num_of_bytes)) {
            bloom::insert(&mut filter, physical_type(&chunk.kind), &dictionary.plain, dictionary.len());
            let mut bytes = Vec::new();
            filter.write(&mut bytes).map_err(crate_failure)?;
            chunk.bloom_filter = Some(bytes.into());
        }
        let entries = dictionary.len();
        if entries > 0 {
            let body = PageBody::dictionary(dictionary.plain, entries, &options);
            chunk.dictionary = Some(body.finish(&options, &mut encoder.compressor)?);
        }
        Ok(chunk)
    }
}

impl Chunk {
    /// Its pages in the order of the file.
    pub(super) fn all_pages(&self) -> impl Iterator<Item = &Page> {
        self.dictionary.iter().chain(self.pages.iter().map(|data| &data.page))
    }

    /// Whether readers must be kept from filtering by its dictionary, because Java before 2.0 would skip matching rows.
    /// That orders binary values as signed bytes, and 1.4 looks for a wide decimal without its padding.
    pub(super) fn hides_dictionary(&self) -> bool {
        let is_misread = matches!(self.kind, Kind::Decimal { precision: 19.., .. }) || self.is_unbounded_binary();
        is_misread && self.pages.iter().any(|data| data.page.uses_dictionary())
    }

    pub(super) fn is_unbounded_binary(&self) -> bool {
        self.kind.is_binary() && self.extremes.stats().min.is_null()
    }
}
