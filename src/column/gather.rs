//! Builds a column from selected rows of several source columns.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer, NullBuffer};

use super::build::{self, Primitive};
use super::bytes::{SPARE_BYTES, copy_ahead};
use super::{Bits, RowRef, View, item_range};
use crate::error::Result;

/// Where the ranges are shorter than this on average, copying row by row is quicker.
const MIN_MEAN_RANGE_ROWS: usize = 16;

/// A source's number, and a range of its rows.
type SourceRange = (usize, Range<usize>);

/// Rows, in the order that they are wanted in.
pub(super) struct Selection<'a> {
    rows: &'a [RowRef],
    /// The same rows as ranges, if those are long enough to be copied as blocks.
    ranges: Option<Vec<SourceRange>>,
}

/// There must be at least one source, and all must have the same layout.
pub(crate) fn gather(sources: &[&dyn Array], rows: &[RowRef]) -> Result<ArrayRef> {
    Selection::new(rows).column(sources)
}

impl<'a> Selection<'a> {
    pub(super) fn new(rows: &'a [RowRef]) -> Self {
        let most = rows.len() / MIN_MEAN_RANGE_ROWS;
        let mut ranges = Vec::new();
        for rows in rows.chunk_by(|a, b| (a.0, a.1 + 1) == *b).take(most + 1) {
            ranges.push((rows[0].0, rows[0].1..rows[0].1 + rows.len()));
        }
        Self { rows, ranges: (ranges.len() <= most).then_some(ranges) }
    }

    pub(super) fn column(&self, sources: &[&dyn Array]) -> Result<ArrayRef> {
        let nulls = self.nulls(sources);
        Ok(match View::of(sources[0]) {
            View::Boolean(_) => {
                let bits: Vec<_> = sources.iter().map(|array| Some(array.as_boolean().values())).collect();
                build::bits(self.bits(&bits), nulls)
            }
            View::Int32(_) => self.primitives::<i32>(sources, nulls),
            View::Int64(_) => self.primitives::<i64>(sources, nulls),
            View::Int128(_) => self.primitives::<i128>(sources, nulls),
            View::Float32(_) => self.primitives::<f32>(sources, nulls),
            View::Float64(_) => self.primitives::<f64>(sources, nulls),
            View::Bytes(_) => self.bytes(sources, nulls)?,
            View::List(_) => self.lists(sources, nulls)?,
            View::Struct(first) => {
                let part = |index| {
                    self.column(&sources.iter().map(|array| &**array.as_struct().column(index)).collect::<Vec<_>>())
                };
                build::structs(self.rows.len(), (0..first.num_columns()).map(part).collect::<Result<_>>()?, nulls)?
            }
        })
    }

    pub(super) fn values<T: Copy>(&self, sources: &[&[T]]) -> Vec<T> {
        let Some(ranges) = &self.ranges else {
            return self.rows.iter().map(|&(source, row)| sources[source][row]).collect();
        };
        let mut values = Vec::with_capacity(self.rows.len());
        ranges.iter().for_each(|(source, rows)| values.extend_from_slice(&sources[*source][rows.clone()]));
        values
    }

    fn primitives<T: Primitive>(&self, sources: &[&dyn Array], nulls: Option<NullBuffer>) -> ArrayRef {
        let values: Vec<&[T]> = sources.iter().map(|array| &**array.as_primitive::<T::Arrow>().values()).collect();
        build::primitives(self.values(&values), nulls)
    }

    fn nulls(&self, sources: &[&dyn Array]) -> Option<NullBuffer> {
        let bits: Vec<_> = sources.iter().map(|array| array.nulls().map(NullBuffer::inner)).collect();
        let nulls = bits.iter().any(Option::is_some).then(|| NullBuffer::new(self.bits(&bits)));
        nulls.filter(|nulls| nulls.null_count() > 0)
    }

    /// A source without bits has all of them set.
    fn bits(&self, sources: &[Option<&BooleanBuffer>]) -> BooleanBuffer {
        let Some(ranges) = &self.ranges else {
            let words = single_bits(&sources.iter().copied().map(Bits::of).collect::<Vec<_>>(), self.rows);
            return BooleanBuffer::new(Buffer::from_vec(words), 0, self.rows.len());
        };
        let mut all = BooleanBufferBuilder::new(self.rows.len());
        for (source, rows) in ranges {
            match sources[*source] {
                Some(bits) => {
                    all.append_packed_range(bits.offset() + rows.start..bits.offset() + rows.end, bits.values())
                }
                None => all.append_n(rows.len(), true),
            }
        }
        all.finish()
    }

    fn bytes(&self, sources: &[&dyn Array], nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let arrays = sources.iter().map(|array| array.as_binary::<i32>());
        let sources: Vec<(&[i32], &[u8])> = arrays.map(|array| (array.value_offsets(), array.value_data())).collect();
        let mut offsets = vec![0; self.rows.len() + 1];
        let mut total = 0u64;
        for (end, &(source, row)) in offsets[1..].iter_mut().zip(self.rows) {
            let starts = sources[source].0;
            total += (starts[row + 1] - starts[row]) as u64;
            *end = total as i32;
        }
        let total = build::batch_bytes(total)?;
        let mut data = vec![0; total + SPARE_BYTES];
        match &self.ranges {
            None => copy_rows(&sources, self.rows, &offsets, &mut data),
            Some(ranges) => {
                let mut at = 0;
                for (source, rows) in ranges {
                    let (starts, values) = sources[*source];
                    let range = &values[starts[rows.start] as usize..starts[rows.end] as usize];
                    data[at..at + range.len()].copy_from_slice(range);
                    at += range.len();
                }
            }
        }
        data.truncate(total);
        build::bytes_between(offsets, data, nulls)
    }

    fn lists(&self, sources: &[&dyn Array], nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let lists: Vec<_> = sources.iter().map(|array| array.as_list::<i32>()).collect();
        let mut items = Vec::new();
        let mut ends = Vec::with_capacity(self.rows.len());
        for &(source, row) in self.rows {
            items.extend(item_range(lists[source], row).map(|item| (source, item)));
            ends.push(items.len());
        }
        build::lists(&ends, gather(&lists.iter().map(|list| &**list.values()).collect::<Vec<_>>(), &items)?, nulls)
    }
}

fn copy_rows(sources: &[(&[i32], &[u8])], rows: &[RowRef], offsets: &[i32], data: &mut [u8]) {
    for (to, &(source, row)) in offsets.windows(2).zip(rows) {
        let (starts, values) = sources[source];
        copy_ahead(&mut data[to[0] as usize..], &values[starts[row] as usize..], (to[1] - to[0]) as usize);
    }
}

fn single_bits(sources: &[Bits], rows: &[RowRef]) -> Vec<u64> {
    let mut words = vec![0; rows.len().div_ceil(64)];
    for (slot, rows) in words.iter_mut().zip(rows.chunks(64)) {
        let mut word = 0u64;
        for &(source, row) in rows.iter().rev() {
            word = word << 1 | u64::from(sources[source].get(row));
        }
        *slot = word.to_le();
    }
    words
}

#[cfg(test)]
mod tests {
    use crate::column::{RowRef, build, datum_at};
    use crate::spec::datum::Datum;
    use crate::spec::type_text::parse;
    use crate::spec::types::{DataType, Field, Kind};
    use crate::testing::Random;

    #[test]
    fn single_rows_and_stretches_of_every_layout_keep_their_values() {
        let plain = ["BOOLEAN", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(30, 2)", "STRING"];
        let mut types: Vec<DataType> = plain.iter().map(|text| parse(text).unwrap()).collect();
        let row = Kind::Row(vec![Field::new(0, "a", types[0].clone()), Field::new(1, "b", types[6].clone())]);
        types.push(DataType { kind: row, nullable: true });
        types.push(DataType { kind: Kind::Array(Box::new(types[7].clone())), nullable: true });
        let mut random = Random(1);
        for data_type in types {
            let kind = &data_type.kind;
            // One source has no nulls, and none starts at the start of its buffers.
            let mut source = |nullable| -> Vec<Datum> {
                (0..300).map(|_| random.datum(&DataType { nullable, ..data_type.clone() }, u64::MAX)).collect()
            };
            let values = [true, false, true].map(&mut source);
            let arrays =
                values.each_ref().map(|all| build::from_datums(kind, &Vec::from_iter(all)).unwrap().slice(3, 297));
            for longest in [0, 1, 5, 200] {
                let mut range = |_| {
                    let source = random.below(3) as usize;
                    let start = random.below(97) as usize;
                    (start..start + random.below(longest + 1) as usize).map(move |row| (source, row))
                };
                let rows: Vec<RowRef> = (0..150).flat_map(&mut range).collect();
                let gathered = super::gather(&arrays.each_ref().map(|array| &**array), &rows).unwrap();
                assert_eq!(gathered.len(), rows.len());
                for (at, (source, row)) in rows.into_iter().enumerate() {
                    assert_eq!(datum_at(kind, &gathered, at), values[source][row + 3], "{kind}");
                }
            }
        }
    }
}
