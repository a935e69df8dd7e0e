//! The `bitmap` index: for each distinct value, the rows that hold it.

use super::{java_bits, put_sizes};
use crate::collections::{Map, in_key_order};
use crate::spec::datum::Datum;
use crate::spec::roaring;
use crate::spec::types::Kind;

/// The estimated memory of a distinct value, in the map and in the finished index.
const BYTES_PER_VALUE: usize = 160;
const BYTES_PER_ROW: usize = 8;

pub(super) struct Bitmaps {
    version: u8,
    block_bytes: u64,
    /// Null sorts first, and its bitmap must come first.
    rows_of: Map<Datum, Vec<u32>>,
    rows: u32,
}

/// A run of values, each with its bitmap's offset and, in version 2, length.
struct Block {
    first_value: Vec<u8>,
    count: usize,
    entries: Vec<u8>,
}

impl Bitmaps {
    pub(super) fn new(version: u8, block_bytes: u64) -> Self {
        Self { version, block_bytes, rows_of: Map::default(), rows: 0 }
    }

    /// Adds the next row's value, and returns an estimate of the memory that it adds.
    pub(super) fn add(&mut self, value: Datum) -> usize {
        let if_new = BYTES_PER_VALUE + 2 * value.bytes().len();
        let rows = self.rows_of.entry(value).or_default();
        rows.push(self.rows);
        self.rows += 1;
        if rows.len() == 1 { if_new } else { BYTES_PER_ROW }
    }

    pub(super) fn finish(self, kind: &Kind) -> Vec<u8> {
        let has_blocks = self.version == 2;
        let has_null = self.rows_of.contains_key(&Datum::Null);
        let mut out = vec![self.version];
        let mut blocks = Vec::<Block>::new();
        let mut bitmaps = Vec::new();
        put_sizes(&mut out, &[self.rows as usize, self.rows_of.len() - usize::from(has_null)]);
        out.push(has_null.into());
        for (value, rows) in in_key_order(self.rows_of) {
            // A single row needs no bitmap: its complement stands in place of the offset.
            let bitmap = if rows.len() > 1 || value.is_null() { roaring::of_values(&rows) } else { Vec::new() };
            let length = if bitmap.is_empty() { usize::MAX } else { bitmap.len() };
            let location = [if let [only] = rows[..] { !only as usize } else { bitmaps.len() }, length];
            let location = &location[..usize::from(self.version)];
            bitmaps.extend(bitmap.into_iter().filter(|_| rows.len() > 1));
            if value.is_null() {
                put_sizes(&mut out, location);
                continue;
            }
            let value = stored_value(kind, &value);
            let fits = |block: &Block| (4 + block.entries.len() + value.len() + 8) as u64 <= self.block_bytes;
            let mut block = match blocks.pop_if(|block| !has_blocks || fits(block)) {
                Some(block) => block,
                None => Block { first_value: value.clone(), count: 0, entries: Vec::new() },
            };
            block.count += 1;
            block.entries.extend(value);
            put_sizes(&mut block.entries, location);
            blocks.push(block);
        }
        if has_blocks {
            put_directory(&mut out, &blocks);
        }
        for block in blocks {
            put_sizes(&mut out, &[block.count][..usize::from(has_blocks)]);
            out.extend(block.entries);
        }
        out.extend(bitmaps);
        out
    }
}

/// Each block's first value and start, then where the blocks end.
fn put_directory(out: &mut Vec<u8>, blocks: &[Block]) {
    put_sizes(out, &[blocks.len()]);
    let mut start = 0;
    for block in blocks {
        out.extend(&block.first_value);
        put_sizes(out, &[start]);
        start += 4 + block.entries.len();
    }
    put_sizes(out, &[start]);
}

fn stored_value(kind: &Kind, value: &Datum) -> Vec<u8> {
    let width = match kind {
        _ if kind.is_text() => return [&(value.bytes().len() as u32).to_be_bytes(), value.bytes()].concat(),
        Kind::Boolean | Kind::TinyInt => 1,
        Kind::SmallInt => 2,
        Kind::Int | Kind::Float | Kind::Date | Kind::Time(_) => 4,
        _ => 8,
    };
    java_bits(value).to_be_bytes()[8 - width..].to_vec()
}
