//! Decides which pages of a column chunk use its dictionary.

use super::WriterOptions;
use super::dictionary::Dictionary;
use crate::column::Layout;
use crate::spec::types::Kind;

/// The memory of all the dictionaries of a row group. A column may take what the others leave idle.
pub(super) struct DictionaryPool {
    capacity: usize,
    used: usize,
    /// A dictionary below this size grows even in a full pool, so that large ones do not push out the small.
    assured: usize,
}

pub(super) struct DictionaryChoice {
    dictionary: Dictionary,
    options: WriterOptions,
    is_length_prefixed: bool,
    /// Once false, the chunk's remaining pages are PLAIN.
    is_open: bool,
    /// `None` once the dictionary has paid over a page of the table's size, which is what Java judges by.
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
    pub(super) may_be_last: bool,
}

impl DictionaryPool {
    pub(super) fn new(capacity: usize, leaves: usize) -> Self {
        Self { capacity, used: 0, assured: capacity / 4 / leaves }
    }
}

impl DictionaryChoice {
    pub(super) fn new(kind: &Kind, options: WriterOptions) -> Self {
        Self {
            dictionary: Dictionary::default(),
            options,
            is_length_prefixed: Layout::of(kind) == Layout::Bytes,
            is_open: options.dictionary_bytes > 0 && *kind != Kind::Boolean,
            trial: Some(Trial::default()),
            pooled_bytes: 0,
        }
    }

    pub(super) fn entries(&self) -> &Dictionary {
        &self.dictionary
    }

    /// The page's values as indices, or `None` if it is to be PLAIN. A column without repeats costs one page's trial.
    pub(super) fn indices(&mut self, page: PageValues, pool: &mut DictionaryPool) -> Option<Vec<u8>> {
        if !self.is_open || page.values == 0 {
            return None;
        }
        let is_first = self.dictionary.len() == 0;
        let indices = self.dictionary.encode(page.plain, page.values, self.is_length_prefixed);
        let pays = self.pays(&page, indices.len());
        if is_first && !pays {
            (self.dictionary, self.is_open) = (Dictionary::default(), false);
            return None;
        }
        self.count_in(pool);
        let has_room = pool.used < pool.capacity || self.pooled_bytes < pool.assured;
        self.is_open = pays && has_room && self.dictionary.plain.len() < self.options.dictionary_bytes;
        if !self.is_open {
            self.dictionary.close();
            self.count_in(pool);
        }
        Some(indices)
    }

    pub(super) fn finish(self, pool: &mut DictionaryPool) -> Dictionary {
        pool.used -= self.pooled_bytes;
        self.dictionary
    }

    /// A small budget makes pages short. The share of repeats grows with the sample, so it is scaled up to a whole page.
    fn pays(&mut self, page: &PageValues, index_bytes: usize) -> bool {
        let Some(trial) = &mut self.trial else { return true };
        trial.rows += page.rows;
        trial.plain_bytes += page.plain.len();
        trial.index_bytes += index_bytes;
        let scale = (self.options.page_bytes / trial.plain_bytes).min(self.options.page_rows / trial.rows);
        let scale = if page.may_be_last { 1 } else { scale.max(1) };
        let pays = (trial.plain_bytes - self.dictionary.plain.len()).saturating_mul(scale) > trial.index_bytes;
        if scale == 1 {
            self.trial = None;
        }
        pays
    }

    fn count_in(&mut self, pool: &mut DictionaryPool) {
        pool.used -= self.pooled_bytes;
        self.pooled_bytes = self.dictionary.memory_size();
        pool.used += self.pooled_bytes;
    }
}
