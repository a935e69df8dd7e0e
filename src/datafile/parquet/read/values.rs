//! Stored values of any physical type, as bytes.

use std::ops::Range;

use crate::column::build::batch_bytes;
use crate::column::bytes::{SPARE_BYTES, append_zeros, copy_ahead};
use crate::error::Result;
use crate::spec::cursor::{Cursor, cut_short};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Width {
    /// A boolean, which takes a bit in the file and a byte in memory.
    Bit,
    Fixed(usize),
    Variable,
}

impl Width {
    pub(super) fn bytes(self) -> Option<usize> {
        match self {
            Self::Bit => Some(1),
            Self::Fixed(bytes) => Some(bytes),
            Self::Variable => None,
        }
    }
}

/// Values back to back, without nulls.
#[derive(Default)]
pub(super) struct Values {
    pub(super) data: Vec<u8>,
    /// Where each ends, if their width varies.
    pub(super) ends: Vec<usize>,
}

impl Values {
    pub(super) fn push_plain(&mut self, plain: &mut Cursor, width: Width, count: usize) -> Result<()> {
        if let Some(bytes) = width.bytes() {
            self.data.extend_from_slice(plain.take(bytes.checked_mul(count).ok_or_else(cut_short)?)?);
            return Ok(());
        }
        self.push_prefixed(plain, count)
    }

    fn push_prefixed(&mut self, plain: &mut Cursor, count: usize) -> Result<()> {
        let stored = plain.0;
        let first = self.ends.len();
        let mut end = self.data.len();
        if count > stored.len() / 4 {
            return Err(cut_short());
        }
        self.ends.resize(first + count, 0);
        let mut rest = stored;
        for slot in &mut self.ends[first..] {
            let (length, value) = rest.split_first_chunk().ok_or_else(cut_short)?;
            let length = u32::from_le_bytes(*length) as usize;
            rest = value.get(length..).ok_or_else(cut_short)?;
            end += length;
            *slot = end;
        }
        plain.0 = rest;
        let mut from = 0;
        self.fill(first, |_, length| {
            from += 4 + length;
            &stored[from - length..]
        });
        Ok(())
    }

    /// The indices must lie within the dictionary.
    pub(super) fn push_entries(&mut self, dictionary: &Self, width: Width, indices: &[u32]) -> Result<()> {
        match width.bytes() {
            Some(4) => self.push_fixed::<4>(dictionary, indices),
            Some(8) => self.push_fixed::<8>(dictionary, indices),
            Some(bytes) => {
                indices.iter().for_each(|&i| self.data.extend(&dictionary.data[i as usize * bytes..][..bytes]))
            }
            None => return self.push_varying(dictionary, indices),
        }
        Ok(())
    }

    /// As [`push_entries`](Self::push_entries) in one pass, for entries of varying width that are at most `longest`.
    pub(super) fn push_short_entries(&mut self, dictionary: &Self, longest: usize, indices: &[u32]) {
        let first = self.ends.len();
        let mut end = self.data.len();
        self.ends.resize(first + indices.len(), 0);
        append_zeros(&mut self.data, longest * indices.len() + SPARE_BYTES);
        let data = &mut self.data[..];
        for (slot, index) in self.ends[first..].iter_mut().zip(indices) {
            let Range { start, end: entry_end } = dictionary.range(*index as usize);
            copy_ahead(&mut data[end..], &dictionary.data[start..], entry_end - start);
            end += entry_end - start;
            *slot = end;
        }
        self.data.truncate(end);
    }

    pub(super) fn longest(&self) -> usize {
        (0..self.ends.len()).map(|index| self.range(index).len()).max().unwrap_or(0)
    }

    fn push_varying(&mut self, dictionary: &Self, indices: &[u32]) -> Result<()> {
        let first = self.ends.len();
        let mut end = self.data.len() as u64;
        self.ends.resize(first + indices.len(), 0);
        for (slot, index) in self.ends[first..].iter_mut().zip(indices) {
            end += dictionary.range(*index as usize).len() as u64;
            *slot = end as usize;
        }
        batch_bytes(end)?;
        self.fill(first, |at, _| &dictionary.data[dictionary.range(indices[at] as usize).start..]);
        Ok(())
    }

    /// Adds the bytes of the values from `first` on, whose ends are known. `source` gets each one's number among them
    /// and its length, and gives bytes that start with it.
    #[inline(always)]
    fn fill<'a>(&mut self, first: usize, mut source: impl FnMut(usize, usize) -> &'a [u8]) {
        let mut start = self.data.len();
        let total = self.ends.last().copied().unwrap_or(0);
        self.data.resize(total + SPARE_BYTES, 0);
        let data = &mut self.data[..];
        for (at, &end) in self.ends[first..].iter().enumerate() {
            copy_ahead(&mut data[start..], source(at, end - start), end - start);
            start = end;
        }
        self.data.truncate(total);
    }

    fn push_fixed<const N: usize>(&mut self, dictionary: &Self, indices: &[u32]) {
        let entries = dictionary.data.as_chunks::<N>().0;
        let slots = append_zeros(&mut self.data, N * indices.len()).as_chunks_mut().0;
        for (slot, index) in slots.iter_mut().zip(indices) {
            *slot = entries[*index as usize];
        }
    }

    /// Fills in `ends` for values of a fixed width.
    pub(super) fn mark_ends(&mut self, width: Width) {
        if let Some(bytes) = width.bytes() {
            self.ends = (1..=self.data.len() / bytes).map(|count| count * bytes).collect();
        }
    }

    #[inline]
    pub(super) fn value(&self, index: usize) -> &[u8] {
        &self.data[self.range(index)]
    }

    #[inline(always)]
    fn range(&self, index: usize) -> Range<usize> {
        // The first start is zero; a branch for it would be mispredicted in small dictionaries.
        self.ends[index.saturating_sub(1)] * usize::from(index > 0)..self.ends[index]
    }
}
