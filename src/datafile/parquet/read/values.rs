//! Stored values of any physical type, as bytes.

use crate::error::{Result, error};
use crate::format::cursor::{Cursor, cut_short};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Width {
    /// A bit in the file; a byte here.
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
        self.ends.reserve(count.min(plain.0.len() / 4));
        for _ in 0..count {
            let length = u32::from_le_bytes(plain.array()?);
            self.data.extend_from_slice(plain.take(length as usize)?);
            self.ends.push(self.data.len());
        }
        Ok(())
    }

    /// The indices must have passed [`ensure_within`].
    pub(super) fn push_entries(&mut self, dictionary: &Self, width: Width, indices: &[u32]) {
        match width.bytes() {
            Some(4) => self.push_fixed::<4>(dictionary, indices),
            Some(8) => self.push_fixed::<8>(dictionary, indices),
            Some(bytes) => {
                indices.iter().for_each(|&i| self.data.extend(&dictionary.data[i as usize * bytes..][..bytes]))
            }
            None => self.ends.extend(indices.iter().map(|&index| {
                self.data.extend_from_slice(dictionary.value(index as usize));
                self.data.len()
            })),
        }
    }

    fn push_fixed<const N: usize>(&mut self, dictionary: &Self, indices: &[u32]) {
        let (entries, start) = (dictionary.data.as_chunks::<N>().0, self.data.len());
        self.data.resize(start + N * indices.len(), 0);
        for (slot, index) in self.data[start..].as_chunks_mut().0.iter_mut().zip(indices) {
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
        &self.data[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}

pub(super) fn ensure_within(indices: &[u32], entries: usize) -> Result<()> {
    match indices.iter().copied().max() {
        Some(index) if index as usize >= entries => {
            Err(error!(Corrupt, "a page points past the end of its dictionary"))
        }
        _ => Ok(()),
    }
}
