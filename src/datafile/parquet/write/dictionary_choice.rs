//! Decides which pages of a column chunk use its dictionary.

use parquet::basic::Type as Physical;

use super::chunk::{ChunkOptions, PageEnd};
use super::dictionary::Dictionary;
use super::schema::physical_type;
use crate::column::Layout;
use crate::spec::types::Kind;
use crate::table::config::parquet::WriterVersion;

/// The memory of all the dictionaries of a row group. A column may take what the others leave idle.
#[derive(Clone)]
pub(super) struct DictionaryPool {
    capacity: usize,
    used: usize,
    /// A dictionary below this size grows even in a full pool, so that large ones do not push out the small.
    guaranteed: usize,
}

pub(super) struct DictionaryChoice {
    dictionary: Dictionary,
    options: ChunkOptions,
    is_length_prefixed: bool,
    /// Where Java tries a dictionary on fixed-length values, it counts a length for each, though it stores none.
    unstored_bytes_per_value: usize,
    /// Once false, the chunk's remaining pages do not use the dictionary.
    is_open: bool,
    /// Java keeps a dictionary if it shrinks the first page. This is `None` once that many values have been seen.
    trial: Option<Trial>,
    pooled_bytes: usize,
}

/// The sums of the pages so far.
#[derive(Default)]
struct Trial {
    rows: usize,
    plain_bytes: usize,
    index_bytes: usize,
}

pub(super) struct PageValues<'a> {
    pub(super) plain: &'a [u8],
    pub(super) values: usize,
    pub(super) rows: usize,
    pub(super) end: PageEnd,
}

pub(super) struct IndexedPage {
    /// The encoded indices.
    pub(super) body: Vec<u8>,
    /// For binary values and text that repeat much, each of the page's once, as PLAIN bytes.
    pub(super) distinct: Option<Vec<u8>>,
}

impl DictionaryPool {
    pub(super) fn new(capacity: usize, leaves: usize) -> Self {
        Self { capacity, used: 0, guaranteed: capacity / 4 / leaves }
    }
}

impl DictionaryChoice {
    pub(super) fn new(kind: &Kind, options: ChunkOptions) -> Self {
        Self {
            dictionary: Dictionary::default(),
            options,
            is_length_prefixed: Layout::of(kind) == Layout::Bytes,
            unstored_bytes_per_value: match (physical_type(kind), options.version) {
                (Physical::INT96, _) | (Physical::FIXED_LEN_BYTE_ARRAY, WriterVersion::V2) => 4,
                _ => 0,
            },
            is_open: options.uses_dictionary && *kind != Kind::Boolean,
            trial: Some(Trial::default()),
            pooled_bytes: 0,
        }
    }

    pub(super) fn entries(&self) -> &Dictionary {
        &self.dictionary
    }

    /// The page's values as indices, or `None` if it does not use the dictionary.
    pub(super) fn indices(&mut self, page: PageValues, pool: &mut DictionaryPool) -> Option<IndexedPage> {
        let is_first = self.dictionary.len() == 0;
        if !self.is_open || is_first && page.values == 0 {
            return None;
        }
        let indices = self.dictionary.index(page.plain, page.values, self.is_length_prefixed);
        let distinct = self.is_length_prefixed.then(|| self.dictionary.few_distinct(&indices)).flatten();
        let indexed = IndexedPage { body: self.dictionary.encode(&indices), distinct };
        // A page of nulls uses the dictionary too, since readers filter by it only if every page does.
        if page.values == 0 {
            return Some(indexed);
        }
        let saves_space = self.saves_space(&page, indexed.body.len());
        if is_first && !saves_space {
            self.dictionary = Dictionary::default();
            self.is_open = false;
            return None;
        }
        self.update_pool(pool);
        let has_room = pool.used < pool.capacity || self.pooled_bytes < pool.guaranteed;
        self.is_open = saves_space && has_room && self.dictionary.plain.len() < self.options.dictionary_bytes;
        if !self.is_open {
            self.dictionary.close();
            self.update_pool(pool);
        }
        Some(indexed)
    }

    pub(super) fn finish(self, pool: &mut DictionaryPool) -> Dictionary {
        pool.used -= self.pooled_bytes;
        self.dictionary
    }

    /// Whether the dictionary saves space. A small memory budget makes pages shorter than the table asks, and repeats are
    /// rarer in a short sample, so the saving is scaled up to a page of the table's size.
    fn saves_space(&mut self, page: &PageValues, index_bytes: usize) -> bool {
        let Some(trial) = &mut self.trial else { return true };
        trial.rows += page.rows;
        trial.plain_bytes += page.plain.len() + page.values * self.unstored_bytes_per_value;
        trial.index_bytes += index_bytes;
        let scale = (self.options.page_bytes / trial.plain_bytes).min(self.options.page_rows / trial.rows);
        let scale = if page.end == PageEnd::MaybeLast { 1 } else { scale.max(1) };
        let saves_space = (trial.plain_bytes - self.dictionary.plain.len()).saturating_mul(scale) > trial.index_bytes;
        if scale == 1 {
            self.trial = None;
        }
        saves_space
    }

    fn update_pool(&mut self, pool: &mut DictionaryPool) {
        pool.used -= self.pooled_bytes;
        self.pooled_bytes = self.dictionary.memory_size();
        pool.used += self.pooled_bytes;
    }
}
