//! Collects one leaf's pages for a row group.

use arrow_array::Array;

use super::dictionary::Dictionary;
use super::schema::Leaf;
use super::shred::Shredded;
use super::{WriterOptions, bounds, plain};
use crate::column::{Layout, View};
use crate::datafile::parquet::compression::Compressor;
use crate::datafile::parquet::hybrid;
use crate::datafile::parquet::page_header::{self, PLAIN, PLAIN_DICTIONARY};
use crate::error::Result;
use crate::format::stats::ColumnStats;
use crate::format::types::Kind;

pub(super) struct ChunkWriter {
    pub(super) leaf: Leaf,
    options: WriterOptions,
    open: OpenPage,
    pages: Vec<Page>,
    page_bytes: usize,
    dictionary: Dictionary,
    /// Once false, the chunk's remaining pages are PLAIN.
    tries_dictionary: bool,
}

#[derive(Default)]
struct OpenPage {
    definitions: Vec<u8>,
    repetitions: Vec<u8>,
    plain: Vec<u8>,
    values: usize,
    rows: usize,
    stats: Option<ColumnStats>,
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
    pub(super) stats: ColumnStats,
}

impl ChunkWriter {
    pub(super) fn new(leaf: Leaf, options: WriterOptions) -> Self {
        let tries_dictionary = options.dictionary_bytes > 0 && leaf.kind != Kind::Boolean;
        let (open, dictionary) = Default::default();
        Self { leaf, options, open, pages: Vec::new(), page_bytes: 0, dictionary, tries_dictionary }
    }

    pub(super) fn buffered_bytes(&self) -> usize {
        self.page_bytes + self.dictionary.plain.len() + self.open.bytes()
    }

    #[inline(never)]
    pub(super) fn append(
        &mut self,
        array: &dyn Array,
        new: &Shredded,
        rows: usize,
        compressor: &mut Compressor,
    ) -> Result<()> {
        let page = &mut self.open;
        page.definitions.extend_from_slice(&new.definitions);
        page.repetitions.extend_from_slice(&new.repetitions);
        plain::push(&self.leaf.kind, View::of(array), &new.rows, &mut page.plain)?;
        page.values += new.rows.len();
        page.rows += rows;
        let stats = bounds::measure(&self.leaf.kind, array, &new.rows, new.definitions.len().max(new.rows.len()));
        page.stats.get_or_insert(ColumnStats::EMPTY).include(&stats);
        if page.rows >= self.options.page_rows || page.bytes() + page.definitions.len() >= self.options.page_bytes {
            self.finish_page(compressor)?;
        }
        Ok(())
    }

    pub(super) fn finish_page(&mut self, compressor: &mut Compressor) -> Result<()> {
        let Some(stats) = self.open.stats.take() else { return Ok(()) };
        let indices = self.dictionary_indices();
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
        let page = Page { rows: open.rows, stats, ..Page::seal(false, encoding, levels, &body, compressor)? };
        self.page_bytes += page.bytes.len();
        self.pages.push(page);
        open.clear();
        Ok(())
    }

    /// Hands over the pages, and starts afresh for the next row group.
    pub(super) fn finish_chunk(&mut self, compressor: &mut Compressor) -> Result<Chunk> {
        self.finish_page(compressor)?;
        let Self { leaf, pages, dictionary, .. } = std::mem::replace(self, Self::new(self.leaf.clone(), self.options));
        let seal = || Page::seal(true, PLAIN_DICTIONARY, dictionary.len(), &dictionary.plain, compressor);
        let dictionary = (dictionary.len() > 0).then(seal).transpose()?;
        let mut stats = ColumnStats::EMPTY;
        pages.iter().for_each(|page| stats.include(&page.stats));
        Ok(Chunk { kind: leaf.kind, dictionary, pages, stats })
    }

    /// The first page with values decides whether a dictionary pays, so a column without repeats costs one trial.
    fn dictionary_indices(&mut self) -> Option<Vec<u8>> {
        if !self.tries_dictionary || self.open.values == 0 {
            return None;
        }
        let is_trial = self.dictionary.len() == 0;
        let length_prefixed = Layout::of(&self.leaf.kind) == Layout::Bytes;
        let indices = self.dictionary.encode(&self.open.plain, self.open.values, length_prefixed);
        if is_trial && indices.len() + self.dictionary.plain.len() >= self.open.plain.len() {
            (self.dictionary, self.tries_dictionary) = (Dictionary::default(), false);
            return None;
        }
        self.tries_dictionary = self.dictionary.plain.len() < self.options.dictionary_bytes;
        Some(indices)
    }
}

impl OpenPage {
    fn bytes(&self) -> usize {
        self.plain.len() + (self.definitions.len() + self.repetitions.len()) / 8
    }

    fn clear(&mut self) {
        self.definitions.clear();
        self.repetitions.clear();
        self.plain.clear();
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
