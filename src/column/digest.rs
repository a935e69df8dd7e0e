//! A digest of records, which does not depend on where batches end.

use std::hash::Hasher;

use arrow_array::{Array, ArrayRef};
use twox_hash::XxHash64;

use super::{Records, View, item_range};

/// One hash for the sequence numbers, one for the kinds, then one for each column.
#[derive(Default)]
pub(crate) struct Digest {
    rows: u64,
    hashers: Vec<XxHash64>,
    /// Where the order does not count, the sum of the rows' hashes takes the place of those.
    sum: Option<u64>,
}

impl Digest {
    pub(crate) fn new(is_ordered: bool) -> Self {
        Self { sum: (!is_ordered).then_some(0), ..Self::default() }
    }

    pub(crate) fn is_ordered(&self) -> bool {
        self.sum.is_none()
    }

    pub(crate) fn add(&mut self, records: &Records) {
        self.rows += records.len() as u64;
        if let Some(sum) = &mut self.sum {
            let hashes = (0..records.len()).map(|row| XxHash64::oneshot(0, &row_bytes(&records.columns, row)));
            *sum = hashes.fold(*sum, u64::wrapping_add);
            return;
        }
        self.hashers.resize_with(2 + records.columns.len(), XxHash64::default);
        records.sequence_numbers.iter().for_each(|number| self.hashers[0].write_i64(*number));
        records.kinds.iter().for_each(|kind| self.hashers[1].write_u8(*kind as u8));
        let mut bytes = Vec::new();
        for (hasher, column) in self.hashers[2..].iter_mut().zip(&records.columns) {
            bytes.clear();
            push_values(&mut bytes, column, 0..column.len());
            hasher.write(&bytes);
        }
    }

    /// The number of rows and their hash.
    pub(crate) fn finish(&self) -> (u64, u64) {
        let hashes: Vec<u8> = self.hashers.iter().flat_map(|hasher| hasher.finish().to_le_bytes()).collect();
        (self.rows, self.sum.unwrap_or_else(|| XxHash64::oneshot(0, &hashes)))
    }
}

fn push_values(out: &mut Vec<u8>, array: &dyn Array, rows: std::ops::Range<usize>) {
    let view = View::of(array);
    let nulls = array.nulls();
    for row in rows {
        let is_null = nulls.is_some_and(|nulls| nulls.is_null(row));
        out.push(is_null.into());
        match view {
            _ if is_null => {}
            View::Boolean(values) => out.push(values.value(row).into()),
            View::Int32(values) => out.extend(values[row].to_le_bytes()),
            View::Int64(values) => out.extend(values[row].to_le_bytes()),
            View::Int128(values) => out.extend(values[row].to_le_bytes()),
            View::Float32(values) => out.extend(values[row].to_le_bytes()),
            View::Float64(values) => out.extend(values[row].to_le_bytes()),
            View::Bytes(values) => {
                out.extend(values.value_length(row).to_le_bytes());
                out.extend_from_slice(values.value(row));
            }
            View::List(list) => {
                out.extend(list.value_length(row).to_le_bytes());
                push_values(out, list.values(), item_range(list, row));
            }
            View::Struct(parts) => parts.columns().iter().for_each(|part| push_values(out, part, row..row + 1)),
        }
    }
}

/// Two rows of the same columns have the same bytes exactly if their values are the same.
pub(crate) fn row_bytes(columns: &[ArrayRef], row: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    columns.iter().for_each(|column| push_values(&mut bytes, column, row..row + 1));
    bytes
}
