//! Dictionary encoding, over PLAIN bytes so that one table serves every type.

use crate::column::bytes::{compare, cut, word_at};
use crate::datafile::parquet::hybrid;

const MIN_SLOTS: usize = 64;
const EMPTY: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Dictionary {
    /// The entries, as the dictionary page holds them.
    pub(super) plain: Vec<u8>,
    count: usize,
    entries: Vec<Entry>,
    /// Open addressing, at most half full.
    slots: Vec<u32>,
}

/// The first and last eight bytes, which for most values is all of them.
type Ends = (u64, u64);

struct Entry {
    ends: Ends,
    hash: u32,
    start: u32,
}

impl Dictionary {
    pub(super) fn len(&self) -> usize {
        self.count
    }

    pub(super) fn memory_size(&self) -> usize {
        self.plain.len() + size_of_val(&*self.entries) + size_of_val(&*self.slots)
    }

    /// Keeps only what the dictionary page needs. Nothing may be encoded afterwards.
    pub(super) fn close(&mut self) {
        self.entries = Vec::new();
        self.slots = Vec::new();
        self.plain.shrink_to_fit();
    }

    /// The body of a data page for `count` values. Unless they are `length_prefixed`, all are equally wide.
    pub(super) fn encode(&mut self, values: &[u8], count: usize, length_prefixed: bool) -> Vec<u8> {
        let mut indices = vec![0; count];
        let width = values.len() / count.max(1);
        if self.slots.is_empty() {
            self.rehash(MIN_SLOTS);
        }
        if length_prefixed || width > 8 {
            self.index_long(values, (!length_prefixed).then_some(width), &mut indices);
        } else {
            self.index_words(values, width, &mut indices);
        }
        let bit_width = hybrid::bit_width(self.len().saturating_sub(1) as u32);
        let mut body = vec![bit_width];
        hybrid::encode(&indices, bit_width, &mut body);
        body
    }

    fn index_words(&mut self, values: &[u8], width: usize, indices: &mut [u32]) {
        let mask = cut(u64::MAX, width);
        for (at, index) in indices.iter_mut().enumerate() {
            let word = word_at(values, at * width) & mask;
            let hash = (mix(word) >> 32) as u32;
            *index = match self.find(hash, |entry| entry.ends.0 == word) {
                Ok(found) => found,
                Err(slot) => self.insert(slot, hash, (word, 0), &values[at * width..][..width]),
            };
        }
    }

    fn index_long(&mut self, values: &[u8], width: Option<usize>, indices: &mut [u32]) {
        let mut start = 0;
        for index in indices {
            let head = word_at(values, start);
            let length = width.unwrap_or(4 + head as u32 as usize);
            let ends = (cut(head, length), cut(word_at(values, start + length.saturating_sub(8)), length));
            let value = &values[start..start + length];
            let mut state = mix(ends.0);
            let mut middle = 8;
            while middle + 8 < length {
                state = mix(state ^ word_at(value, middle));
                middle += 8;
            }
            let hash = (mix(state ^ ends.1) >> 32) as u32;
            // Equal ends mean equal lengths.
            let has_same_middle = |entry: &Entry| compare(&self.plain[entry.start as usize..][..length], value).is_eq();
            *index = match self.find(hash, |entry| entry.ends == ends && (length <= 16 || has_same_middle(entry))) {
                Ok(found) => found,
                Err(slot) => self.insert(slot, hash, ends, value),
            };
            start += length;
        }
    }

    /// The entry's index, or else the slot for it.
    #[inline(always)]
    fn find(&self, hash: u32, is_same: impl Fn(&Entry) -> bool) -> Result<u32, usize> {
        let mut slot = ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize;
        loop {
            match self.entries.get(self.slots[slot] as usize) {
                None => return Err(slot),
                Some(entry) if is_same(entry) => return Ok(self.slots[slot]),
                Some(_) => slot = (slot + 1) & (self.slots.len() - 1),
            }
        }
    }

    fn insert(&mut self, slot: usize, hash: u32, ends: Ends, value: &[u8]) -> u32 {
        let index = self.len() as u32;
        self.count += 1;
        self.slots[slot] = index;
        self.entries.push(Entry { ends, hash, start: self.plain.len() as u32 });
        self.plain.extend_from_slice(value);
        if 2 * self.len() > self.slots.len() {
            self.rehash(4 * self.slots.len());
        }
        index
    }

    fn rehash(&mut self, slots: usize) {
        self.slots = vec![EMPTY; slots];
        for (entry, index) in self.entries.iter().zip(0..) {
            if let Err(slot) = self.find(entry.hash, |_| false) {
                self.slots[slot] = index;
            }
        }
    }
}

#[inline(always)]
fn mix(word: u64) -> u64 {
    (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
