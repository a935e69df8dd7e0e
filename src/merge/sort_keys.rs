//! Keys in a form that sorts as Java sorts them, by plain comparison.

use std::cmp::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryArray};

use crate::column::{View, build, bytes, bytes_of};
use crate::error::Result;
use crate::spec::datum::ordered_bits;

pub(crate) enum SortKeys {
    /// Keys of a fixed width of up to eight bytes, one word each.
    Packed(Vec<u64>),
    /// Any other keys. If the key is a single string column, this is that column, without a copy.
    Bytes(BinaryArray),
}

/// One row's key. Those of one table are all of the same variant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key<B> {
    Packed(u64),
    Bytes(B),
}

impl Key<&[u8]> {
    pub(crate) fn to_owned(self) -> Key<Vec<u8>> {
        match self {
            Self::Packed(word) => Key::Packed(word),
            Self::Bytes(bytes) => Key::Bytes(bytes.to_vec()),
        }
    }

    /// Gives the same order as `cmp`, but is quicker in wasm.
    #[inline]
    pub(super) fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Bytes(a), Self::Bytes(b)) => bytes::compare(a, b),
            _ => self.cmp(&other),
        }
    }

    /// How many leading bytes every key from this one to `last` has in common.
    pub(super) fn shared_with(self, last: Self) -> usize {
        match (self, last) {
            (Self::Bytes(first), Self::Bytes(last)) => first.iter().zip(last).take_while(|(a, b)| a == b).count(),
            _ => 0,
        }
    }
}

impl SortKeys {
    /// The columns must not be nested, or hold nulls.
    pub(super) fn new(columns: &[&dyn Array], rows: usize) -> Result<Self> {
        let views: Vec<View> = columns.iter().map(|column| View::of(*column)).collect();
        let bits: Option<u32> = views.iter().map(|view| word_bits(*view)).sum();
        if bits.is_some_and(|bits| bits <= 64) {
            let mut words = vec![0u64; rows];
            for view in views {
                let bits = word_bits(view).unwrap_or(0);
                append_words(&mut words, view, bits);
            }
            return Ok(Self::Packed(words));
        }
        if let [View::Bytes(only)] = views[..] {
            return Ok(Self::Bytes(only.clone()));
        }
        if let Some(bits) = bits {
            return of_fixed_width(&views, bits as usize / 8, rows).map(Self::Bytes);
        }
        let mut data = Vec::new();
        let mut ends = Vec::with_capacity(rows);
        for row in 0..rows {
            for (index, view) in views.iter().enumerate() {
                push_value(&mut data, *view, row, index + 1 == views.len());
            }
            ends.push(data.len());
        }
        Ok(Self::Bytes(build::bytes(&ends, data, None)?.as_binary().clone()))
    }

    #[inline]
    pub(super) fn key(&self, row: usize) -> Key<&[u8]> {
        match self {
            Self::Packed(words) => Key::Packed(words[row]),
            Self::Bytes(keys) => Key::Bytes(value_at(keys, row)),
        }
    }

    /// The eight bytes of a key after the first `shared`, which settle most comparisons.
    #[inline(always)]
    pub(super) fn prefix(&self, row: usize, shared: usize) -> u64 {
        match self {
            Self::Packed(words) => words[row],
            Self::Bytes(keys) => {
                let offsets = keys.value_offsets();
                let start = offsets[row] as usize + shared;
                let length = (offsets[row + 1] as usize).saturating_sub(start);
                bytes::cut(bytes::word_at(keys.value_data(), start), length).swap_bytes()
            }
        }
    }

    pub(super) fn rise_strictly(&self) -> bool {
        match self {
            Self::Packed(words) => words.is_sorted_by(|a, b| a < b),
            Self::Bytes(keys) => {
                (1..keys.len()).all(|row| bytes::compare(value_at(keys, row - 1), value_at(keys, row)).is_lt())
            }
        }
    }

    pub(super) fn memory_size(&self) -> usize {
        match self {
            Self::Packed(words) => size_of_val(&**words),
            Self::Bytes(keys) => bytes_of(keys),
        }
    }
}

/// Arrow's own is compiled for size, and is not inlined.
#[inline(always)]
fn value_at(keys: &BinaryArray, row: usize) -> &[u8] {
    let offsets = keys.value_offsets();
    &keys.value_data()[offsets[row] as usize..offsets[row + 1] as usize]
}

/// As [`push_value`] would make them, but a column at a time.
fn of_fixed_width(views: &[View], width: usize, rows: usize) -> Result<BinaryArray> {
    let mut data = vec![0; rows * width];
    let mut words = vec![0; rows];
    let mut start = 0;
    for view in views {
        let bits = word_bits(*view).unwrap_or(0);
        words.fill(0);
        append_words(&mut words, *view, bits);
        for (key, word) in data.chunks_exact_mut(width).zip(&words) {
            match bits {
                64 => key[start..start + 8].copy_from_slice(&word.to_be_bytes()),
                32 => key[start..start + 4].copy_from_slice(&(*word as u32).to_be_bytes()),
                _ => key[start] = *word as u8,
            }
        }
        start += bits as usize / 8;
    }
    let ends = Vec::from_iter((1..rows + 1).map(|count| count * width));
    Ok(build::bytes(&ends, data, None)?.as_binary().clone())
}

fn word_bits(view: View) -> Option<u32> {
    match view {
        View::Boolean(_) => Some(8),
        View::Int32(_) => Some(32),
        View::Int64(_) | View::Float32(_) | View::Float64(_) => Some(64),
        _ => None,
    }
}

fn append_words(keys: &mut [u64], view: View, bits: u32) {
    match view {
        View::Int64(values) => keys.iter_mut().zip(values).for_each(|(key, value)| *key = *value as u64 ^ 1 << 63),
        _ => keys.iter_mut().enumerate().for_each(|(row, key)| *key = key.unbounded_shl(bits) | word(view, row)),
    }
}

#[inline(always)]
fn word(view: View, row: usize) -> u64 {
    match view {
        View::Boolean(values) => values.value(row).into(),
        View::Int32(values) => (values[row] as u32 ^ 1 << 31).into(),
        View::Int64(values) => values[row] as u64 ^ 1 << 63,
        View::Float32(values) => ordered_bits(values[row].into()),
        View::Float64(values) => ordered_bits(values[row]),
        _ => 0,
    }
}

fn push_value(out: &mut Vec<u8>, view: View, row: usize, is_last: bool) {
    match (view, word_bits(view)) {
        (_, Some(bits)) => out.extend_from_slice(&word(view, row).to_be_bytes()[8 - bits as usize / 8..]),
        (View::Int128(values), _) => out.extend((values[row] as u128 ^ 1 << 127).to_be_bytes()),
        (View::Bytes(values), _) if is_last => out.extend_from_slice(values.value(row)),
        // A zero within the value is escaped, and two zeros end it, so it sorts before any longer value that it begins.
        (View::Bytes(values), _) => {
            for (index, part) in values.value(row).split(|byte| *byte == 0).enumerate() {
                out.extend_from_slice(if index > 0 { &[0, 1] } else { &[] });
                out.extend_from_slice(part);
            }
            out.extend([0, 0]);
        }
        _ => {}
    }
}
