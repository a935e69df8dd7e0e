//! Dictionary encoding, over PLAIN bytes so that one table serves every type.

use hashbrown::HashTable;

use crate::datafile::parquet::hybrid::{self, word_at};

#[derive(Default)]
pub(super) struct Dictionary {
    /// The entries, as the dictionary page holds them.
    pub(super) plain: Vec<u8>,
    table: HashTable<Entry>,
}

struct Entry {
    /// The first eight bytes, which for most values is all of them.
    head: u64,
    start: u32,
    length: u32,
    index: u32,
}

impl Dictionary {
    pub(super) fn len(&self) -> usize {
        self.table.len()
    }

    /// The body of a data page for `count` values. Unless they are `length_prefixed`, all are equally wide.
    pub(super) fn encode(&mut self, values: &[u8], count: usize, length_prefixed: bool) -> Vec<u8> {
        let (mut indices, mut start, width) = (Vec::with_capacity(count), 0, values.len() / count.max(1));
        for _ in 0..count {
            let word = word_at(values, start);
            let length = if length_prefixed { 4 + word as u32 as usize } else { width };
            let head = if length < 8 { word & ((1 << (8 * length)) - 1) } else { word };
            indices.push(self.index_of(head, &values[start..start + length]));
            start += length;
        }
        let bit_width = hybrid::bit_width(self.len().saturating_sub(1) as u32);
        let mut body = vec![bit_width];
        hybrid::encode(&indices, bit_width, &mut body);
        body
    }

    #[inline]
    fn index_of(&mut self, head: u64, value: &[u8]) -> u32 {
        let stored = |entry: &Entry| &self.plain[entry.start as usize..][..entry.length as usize];
        let value_hash = hash(head, value);
        let is_same = |entry: &Entry| entry.head == head && (value.len() <= 8 || stored(entry) == value);
        if let Some(entry) = self.table.find(value_hash, is_same) {
            return entry.index;
        }
        let index = self.table.len() as u32;
        let entry = Entry { head, start: self.plain.len() as u32, length: value.len() as u32, index };
        self.table.insert_unique(value_hash, entry, |entry| hash(entry.head, stored(entry)));
        self.plain.extend_from_slice(value);
        index
    }
}

#[inline]
fn hash(head: u64, value: &[u8]) -> u64 {
    let mix = |state: u64| {
        let product = (state ^ state >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    };
    // Each later word, the last one ending where the value does.
    (8..value.len()).step_by(8).fold(mix(head), |state, start| mix(state ^ word_at(value, start.min(value.len() - 8))))
}
