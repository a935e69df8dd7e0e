//! Turns stored values, which leave out the nulls, into columns.

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;

use crate::column::build::{self, Primitive};
use crate::column::{Bits, Layout, nanos_per_unit};
use crate::error::{Error, Result, error};
use crate::spec::types::Kind;

/// A column of booleans, or of integers of 32 or 64 bits. `dense` has a value for each row that is not null.
pub(super) fn integers(kind: &Kind, dense: Vec<i64>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    Ok(match Layout::of(kind) {
        Layout::Boolean => build::booleans(&spread(dense.iter().map(|value| *value != 0).collect(), &nulls), nulls),
        Layout::Int32 => {
            let narrow: Result<_, _> = dense.into_iter().map(i32::try_from).collect();
            column(narrow.map_err(|_| too_large())?, nulls)
        }
        _ => column(dense, nulls),
    })
}

pub(super) fn timestamps(kind: &Kind, nanos: Vec<i128>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let unit = if let Kind::Timestamp { precision, .. } = kind { nanos_per_unit(*precision) } else { 1 };
    counted_in(unit, nanos, nulls)
}

/// A column of timestamps whose unit is `unit` nanoseconds.
pub(super) fn counted_in(unit: i128, nanos: Vec<i128>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    if unit == 1 {
        return Ok(column(nanos, nulls));
    }
    let counts: Result<_, _> = nanos.iter().map(|nanos| i64::try_from(nanos.div_euclid(unit))).collect();
    Ok(column(counts.map_err(|_| too_large())?, nulls))
}

/// `dense` holds the values as little-endian bytes.
pub(super) fn floats(kind: &Kind, dense: &[u8], nulls: Option<NullBuffer>) -> ArrayRef {
    match kind {
        Kind::Float => column(dense.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect(), nulls),
        _ => column(dense.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes)).collect(), nulls),
    }
}

pub(super) fn column<T: Primitive>(dense: Vec<T>, nulls: Option<NullBuffer>) -> ArrayRef {
    build::primitives(spread(dense, &nulls), nulls)
}

/// Puts a default value at each null.
pub(super) fn spread<T: Copy + Default>(dense: Vec<T>, nulls: &Option<NullBuffer>) -> Vec<T> {
    match nulls {
        Some(nulls) => spread_with(&dense, nulls, |value| value),
        None => dense,
    }
}

/// As [`spread`], reading each value on the way.
pub(super) fn spread_with<S: Copy, T: Copy + Default>(
    dense: &[S],
    nulls: &NullBuffer,
    read: impl Fn(S) -> T,
) -> Vec<T> {
    let mut all = vec![T::default(); nulls.len().next_multiple_of(64)];
    let mut dense = dense.iter();
    for (slots, mut word) in all.as_chunks_mut::<64>().0.iter_mut().zip(nulls.inner().bit_chunks().iter_padded()) {
        while word != 0
            && let Some(value) = dense.next()
        {
            slots[word.trailing_zeros() as usize % 64] = read(*value);
            word &= word - 1;
        }
    }
    all.truncate(nulls.len());
    all
}

/// Makes each null end where the value before it does.
pub(super) fn spread_ends(dense: Vec<usize>, nulls: &Option<NullBuffer>) -> Vec<usize> {
    let Some(nulls) = nulls else { return dense };
    let validity = Bits::of(Some(nulls.inner()));
    let mut ends = vec![0; nulls.len()];
    let mut values = 0usize;
    for (row, end) in ends.iter_mut().enumerate() {
        values += usize::from(validity.get(row));
        *end = dense.get(values.wrapping_sub(1)).map_or(0, |end| *end);
    }
    ends
}

pub(super) fn mismatch(kind: &Kind) -> Error {
    error!(Corrupt, "the file does not store it as {kind}")
}

pub(super) fn too_large() -> Error {
    error!(Corrupt, "a value is too large for the column")
}

#[test]
fn a_time_that_its_unit_cannot_count_is_refused_and_not_wrapped() {
    let micros = |count: i128| counted_in(1000, vec![count * 1000], None);
    assert!(micros(i64::MAX.into()).is_ok());
    assert_eq!(micros(i128::from(i64::MAX) + 1).unwrap_err().kind(), crate::ErrorKind::Corrupt);
}
