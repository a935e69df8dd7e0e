//! Collects one leaf's pages for a row group.

use arrow_array::Array;

use super::bounds::Extremes;
use super::dictionary_choice::{DictionaryChoice, DictionaryPool, PageValues};
use super::schema::Leaf;
use super::shred::Shredded;
use super::{WriterOptions, plain};
use crate::column::View;
use crate::datafile::parquet::compression::Compressor;
use crate::datafile::parquet::hybrid;
use crate::datafile::parquet::page_header::{self, PLAIN, PLAIN_DICTIONARY};
use crate::error::Result;
use crate::spec::stats::ColumnStats;
use crate::spec::types::Kind;

pub(super) struct ChunkWriter {
    pub(super) leaf: Leaf,
    options: WriterOptions,
    open: OpenPage,
    pages: Vec<Page>,
    page_bytes: usize,
    dictionary: DictionaryChoice,
    extremes: Extremes,
}

/// What the leaves of one file share.
pub(super) struct PageEncoder {
    pub(super) compressor: Compressor,
    pub(super) dictionaries: DictionaryPool,
    /// An open page ends at this size, which may be below the table's.
    pub(super) page_bytes: usize,
}

#[derive(Default)]
struct OpenPage {
    definitions: Vec<u8>,
    repetitions: Vec<u8>,
    plain: Vec<u8>,
    values: usize,
    rows: usize,
    extremes: Option<Extremes>,
}

pub(super) struct Page {
    /// The header, then the compressed body.
    pub(super) bytes: Vec<u8>,
    pub(super) uncompressed_size: usize,
    pub(super) uses_dictionary: bool,
    pub(super) rows: usize,
    /// Values and nulls.
    pub(super) levels: usize,
    pub(super) stats: ColumnStats,
}

pub(super) struct Chunk {
    pub(super) kind: Kind,
    pub(super) dictionary: Option<Page>,
    pub(super) pages: Vec<Page>,
    pub(super) extremes: Extremes,
}

impl ChunkWriter {
    pub(super) fn new(leaf: Leaf, options: WriterOptions) -> Self {
        let dictionary = DictionaryChoice::new(&leaf.kind, options);
        let (open, pages) = Default::default();
        Self { leaf, options, open, pages, page_bytes: 0, dictionary, extremes: Extremes::EMPTY }
    }

    pub(super) fn buffered_bytes(&self) -> usize {
        self.page_bytes + self.dictionary.entries().plain.len() + self.open.bytes()
    }

    pub(super) fn append(
        &mut self,
        array: &dyn Array,
        new: &Shredded,
        rows: usize,
        encoder: &mut PageEncoder,
    ) -> Result<()> {
        let page = &mut self.open;
        page.definitions.extend_from_slice(&new.definitions);
        page.repetitions.extend_from_slice(&new.repetitions);
        plain::push(&self.leaf.kind, View::of(array), &new.rows, &mut page.plain)?;
        page.values += new.rows.len();
        page.rows += rows;
        let levels = new.definitions.len().max(new.rows.len());
        let mut extremes = Extremes::measure(&self.leaf.kind, array, &new.rows, levels);
        if self.leaf.kind.is_binary() && !self.options.bounds_binary {
            extremes = extremes.without_bounds();
        }
        page.extremes.get_or_insert(Extremes::EMPTY).include(&extremes);
        if page.rows >= self.options.page_rows || page.bytes() + page.definitions.len() >= encoder.page_bytes {
            self.finish_page(encoder, false)?;
        }
        Ok(())
    }

    /// `may_be_last` says that few rows or none follow in this chunk.
    pub(super) fn finish_page(&mut self, encoder: &mut PageEncoder, may_be_last: bool) -> Result<()> {
        let Some(extremes) = self.open.extremes.take() else { return Ok(()) };
        self.extremes.include(&extremes);
        let OpenPage { ref plain, values, rows, .. } = self.open;
        let indices =
            self.dictionary.indices(PageValues { plain, values, rows, may_be_last }, &mut encoder.dictionaries);
        let open = &mut self.open;
        let mut body = Vec::with_capacity(indices.as_ref().map_or(open.plain.len(), Vec::len) + open.definitions.len());
        push_levels(&open.repetitions, self.leaf.most_repetition, &mut body);
        push_levels(&open.definitions, self.leaf.most_definition, &mut body);
        match &indices {
            Some(indices) => body.extend_from_slice(indices),
            None if self.leaf.kind == Kind::Boolean => body.extend(hybrid::nonzero_bits(&open.plain)),
            None => body.extend_from_slice(&open.plain),
        }
        let (levels, encoding) =
            (open.definitions.len().max(open.values), if indices.is_some() { PLAIN_DICTIONARY } else { PLAIN });
        open.clear(encoder.page_bytes);
        let stats = extremes.page_stats(&self.leaf.kind);
        let page = Page { rows, stats, ..Page::seal(false, encoding, levels, &body, &mut encoder.compressor)? };
        self.page_bytes += page.bytes.len();
        self.pages.push(page);
        Ok(())
    }

    /// Hands over the pages, and starts afresh for the next row group.
    pub(super) fn finish_chunk(&mut self, encoder: &mut PageEncoder) -> Result<Chunk> {
        self.finish_page(encoder, true)?;
        let fresh = Self::new(self.leaf.clone(), self.options);
        let Self { leaf, pages, dictionary, extremes, .. } = std::mem::replace(self, fresh);
        let entries = dictionary.finish(&mut encoder.dictionaries);
        let seal = || Page::seal(true, PLAIN_DICTIONARY, entries.len(), &entries.plain, &mut encoder.compressor);
        let dictionary = (entries.len() > 0).then(seal).transpose()?;
        Ok(Chunk { kind: leaf.kind, dictionary, pages, extremes })
    }
}

impl OpenPage {
    fn bytes(&self) -> usize {
        self.plain.len() + (self.definitions.len() + self.repetitions.len()) / 8
    }

    /// Gives back what a long row took beyond a page of the usual size.
    fn clear(&mut self, page_bytes: usize) {
        for buffer in [&mut self.definitions, &mut self.repetitions, &mut self.plain] {
            buffer.clear();
            buffer.shrink_to(4 * page_bytes.max(64 << 10));
        }
        (self.values, self.rows) = (0, 0);
    }
}

impl Page {
    fn seal(
        is_dictionary: bool,
        encoding: i64,
        levels: usize,
        body: &[u8],
        compressor: &mut Compressor,
    ) -> Result<Self> {
        let stored = compressor.compress(body)?;
        let header = page_header::write(is_dictionary, encoding, levels, body.len(), &stored);
        let (uncompressed_size, uses_dictionary) = (header.len() + body.len(), encoding == PLAIN_DICTIONARY);
        let bytes = [header, stored].concat();
        Ok(Self { bytes, uncompressed_size, uses_dictionary, rows: 0, levels, stats: ColumnStats::UNKNOWN })
    }
}

fn push_levels(levels: &[u8], greatest: u8, body: &mut Vec<u8>) {
    if greatest > 0 {
        let mut encoded = Vec::new();
        hybrid::encode(levels, hybrid::bit_width(greatest.into()), &mut encoded);
        body.extend((encoded.len() as u32).to_le_bytes());
        body.extend(encoded);
    }
}
