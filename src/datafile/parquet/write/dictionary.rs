//! Dictionary encoding, over PLAIN bytes so that one table serves every type.

use crate::column::bytes::{compare, cut, word_at};
use crate::datafile::parquet::hybrid;

const MIN_SLOTS: usize = 64;
/// A table up to this size is kept nearly empty. Among a few values, one collision would slow a large share of the rows.
const MOST_SPARSE_SLOTS: usize = 4096;
const EMPTY: u32 = u32::MAX;
/// A [`Sample`] holds all of a value of this size.
const SAMPLED_BYTES: usize = 24;

#[derive(Default)]
pub(super) struct Dictionary {
    /// The entries, as the dictionary page holds them.
    pub(super) plain: Vec<u8>,
    count: usize,
    /// It stays empty for values of four or eight bytes, which are compared where they lie in `plain`.
    entries: Vec<Entry>,
    /// Open addressing, at most half full.
    slots: Vec<u32>,
}

/// The first, middle and last eight bytes of a value.
type Sample = [u64; 3];

struct Entry {
    sample: Sample,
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

    /// The index of each of `count` values. Unless they are `length_prefixed`, all are equally wide.
    pub(super) fn index(&mut self, values: &[u8], count: usize, length_prefixed: bool) -> Vec<u32> {
        let mut indices = vec![0; count];
        if self.slots.is_empty() {
            self.slots = vec![EMPTY; MIN_SLOTS];
        }
        match (!length_prefixed).then(|| values.len() / count.max(1)) {
            Some(4) => self.index_words::<4>(values, &mut indices),
            Some(8) => self.index_words::<8>(values, &mut indices),
            width => self.index_long(values, width, &mut indices),
        }
        indices
    }

    /// The body of a data page.
    pub(super) fn encode(&self, indices: &[u32]) -> Vec<u8> {
        let bit_width = hybrid::bit_width(self.len().saturating_sub(1) as u32);
        let mut body = vec![bit_width];
        hybrid::encode(indices, bit_width, &mut body);
        body
    }

    /// The distinct values at `indices`, as PLAIN bytes. `None` unless the dictionary has few, and keeps their places.
    pub(super) fn few_distinct(&self, indices: &[u32]) -> Option<Vec<u8>> {
        if self.entries.is_empty() || self.entries.len() > indices.len() / 2 {
            return None;
        }
        let mut is_used = vec![false; self.entries.len()];
        for index in indices {
            is_used[*index as usize] = true;
        }
        let mut distinct = Vec::new();
        for (index, entry) in self.entries.iter().enumerate().filter(|(index, _)| is_used[*index]) {
            let end = self.entries.get(index + 1).map_or(self.plain.len(), |next| next.start as usize);
            distinct.extend_from_slice(&self.plain[entry.start as usize..end]);
        }
        Some(distinct)
    }

    fn index_words<const N: usize>(&mut self, values: &[u8], indices: &mut [u32]) {
        for (index, value) in indices.iter_mut().zip(values.as_chunks::<N>().0) {
            let word = word_of(value);
            let words = self.plain.as_chunks::<N>().0;
            *index = match find(&self.slots, words, hash_of(word), |entry| word_of(entry) == word) {
                Ok(found) => found,
                Err(slot) => {
                    self.plain.extend_from_slice(value);
                    self.insert(slot)
                }
            };
        }
    }

    fn index_long(&mut self, values: &[u8], width: Option<usize>, indices: &mut [u32]) {
        let mut start = 0;
        for index in indices {
            let head = word_at(values, start);
            let length = width.unwrap_or(4 + head as u32 as usize);
            let value = &values[start..start + length];
            let last = length.saturating_sub(8);
            let mask = cut(u64::MAX, length);
            let sample = [head & mask, word_at(values, start + last / 2) & mask, word_at(values, start + last) & mask];
            let mut state = mix(mix(sample[0]) ^ sample[1]);
            if length > SAMPLED_BYTES {
                state =
                    value[8..].as_chunks().0.iter().fold(state, |state, word| mix(state ^ u64::from_le_bytes(*word)));
            }
            let hash = hash_of(state ^ sample[2]);
            // Equal samples mean equal lengths.
            let is_same = |Entry { sample: other, start, .. }: &Entry| {
                (other[0] ^ sample[0]) | (other[1] ^ sample[1]) | (other[2] ^ sample[2]) == 0
                    && (length <= SAMPLED_BYTES || compare(&self.plain[*start as usize..][..length], value).is_eq())
            };
            *index = match find(&self.slots, &self.entries, hash, is_same) {
                Ok(found) => found,
                Err(slot) => {
                    self.entries.push(Entry { sample, hash, start: self.plain.len() as u32 });
                    self.plain.extend_from_slice(value);
                    self.insert(slot)
                }
            };
            start += length;
        }
    }

    /// Gives the value that was last added its slot, and returns its index.
    fn insert(&mut self, slot: usize) -> u32 {
        self.slots[slot] = self.count as u32;
        self.count += 1;
        let slots_for_each = if self.slots.len() < MOST_SPARSE_SLOTS { 32 } else { 2 };
        if slots_for_each * self.count > self.slots.len() {
            self.grow();
        }
        self.count as u32 - 1
    }

    fn grow(&mut self) {
        self.slots = vec![EMPTY; 4 * self.slots.len()];
        let width = self.plain.len() / self.count;
        for index in 0..self.count {
            let hash = match self.entries.get(index) {
                Some(entry) => entry.hash,
                None => hash_of(cut(word_at(&self.plain, index * width), width)),
            };
            let mut slot = first_slot(&self.slots, hash);
            while self.slots[slot] != EMPTY {
                slot = (slot + 1) & (self.slots.len() - 1);
            }
            self.slots[slot] = index as u32;
        }
    }
}

/// The entry's index, or else the slot for it.
#[inline(always)]
fn find<T>(slots: &[u32], entries: &[T], hash: u32, is_same: impl Fn(&T) -> bool) -> Result<u32, usize> {
    let mut slot = first_slot(slots, hash);
    loop {
        match entries.get(slots[slot] as usize) {
            None => return Err(slot),
            Some(entry) if is_same(entry) => return Ok(slots[slot]),
            Some(_) => slot = (slot + 1) & (slots.len() - 1),
        }
    }
}

#[inline(always)]
fn first_slot(slots: &[u32], hash: u32) -> usize {
    ((u64::from(hash) * slots.len() as u64) >> 32) as usize
}

#[inline(always)]
fn word_of<const N: usize>(value: &[u8; N]) -> u64 {
    let mut word = [0; 8];
    word[..N].copy_from_slice(value);
    u64::from_le_bytes(word)
}

#[inline(always)]
fn hash_of(word: u64) -> u32 {
    (mix(word) >> 32) as u32
}

#[inline(always)]
fn mix(word: u64) -> u64 {
    (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[test]
fn values_share_an_index_exactly_if_they_are_equal() {
    let mut random = crate::testing::Random(1);
    for width in [Some(4), Some(8), Some(9), Some(12), Some(16), None] {
        // Values of every length differ in one byte, which may be any.
        let mut value = |_| {
            let mut bytes = vec![7; width.unwrap_or(random.below(50) as usize)];
            let at = random.below(bytes.len() as u64 + 1) as usize;
            bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte = random.below(250) as u8);
            let prefix = (bytes.len() as u32).to_le_bytes();
            [if width.is_none() { &prefix[..] } else { &[] }, &bytes].concat()
        };
        let values: Vec<Vec<u8>> = (0..30_000).map(&mut value).collect();
        let mut dictionary = Dictionary::default();
        let mut model = std::collections::BTreeMap::new();
        for page in values.chunks(7000) {
            for (value, index) in page.iter().zip(dictionary.index(&page.concat(), page.len(), width.is_none())) {
                let next = model.len() as u32;
                assert_eq!(index, *model.entry(value).or_insert(next), "{value:?}");
            }
        }
    }
}
