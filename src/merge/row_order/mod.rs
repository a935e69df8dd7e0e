//! Gives each row a key of bytes, by which an append table's rows are sorted or clustered.

mod hilbert;
mod ranks;

use self::ranks::Ranks;
pub(crate) use self::ranks::Sample;
use crate::column::{Records, datum_at};
use crate::spec::datum::Datum;
use crate::spec::types::Field;

pub(crate) struct RowKeys<'a> {
    fields: &'a [Field],
    positions: Vec<usize>,
    /// For clustering, one for each column.
    ranks: Option<Vec<Ranks>>,
}

/// Records, and their keys back to back.
pub(crate) struct KeyedRecords {
    pub(crate) records: Records,
    bytes: Vec<u8>,
    /// Where each key begins, and where the last ends.
    bounds: Vec<usize>,
}

impl<'a> RowKeys<'a> {
    /// By each column in turn.
    pub(crate) fn rising(fields: &'a [Field], positions: Vec<usize>) -> Self {
        Self { fields, positions, ranks: None }
    }

    /// Along a curve through the values' ranks. So each column gets an equal share, whatever its range or common prefix.
    pub(crate) fn clustered(self, sample: Sample) -> Self {
        Self { ranks: Some(sample.into_ranks()), ..self }
    }

    pub(crate) fn attach(&self, records: Records) -> KeyedRecords {
        let mut bytes = Vec::new();
        let mut bounds = vec![0];
        let mut value = Vec::new();
        let mut point = Vec::new();
        for row in 0..records.len() {
            if let Some(ranks) = &self.ranks {
                point.clear();
                for (position, ranks) in self.positions.iter().zip(ranks) {
                    value.clear();
                    self.push_value(&mut value, &records, *position, row);
                    point.push(ranks.of(&value));
                }
                hilbert::push_place(&mut bytes, &mut point);
            } else {
                self.positions.iter().for_each(|position| self.push_value(&mut bytes, &records, *position, row));
            }
            bounds.push(bytes.len());
        }
        KeyedRecords { records, bytes, bounds }
    }

    fn push_value(&self, out: &mut Vec<u8>, records: &Records, position: usize, row: usize) {
        push_in_order(out, &datum_at(self.fields[position].kind(), &records.columns[position], row));
    }
}

impl KeyedRecords {
    pub(crate) fn key(&self, row: usize) -> &[u8] {
        &self.bytes[self.bounds[row]..self.bounds[row + 1]]
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.records.memory_size() + self.bytes.capacity() + size_of_val(&self.bounds[..])
    }
}

/// Bytes that compare as the values do, and of which none is the beginning of another.
fn push_in_order(out: &mut Vec<u8>, value: &Datum) {
    let float = |value: f64| {
        let bits = if value.is_nan() { f64::NAN.abs() } else { value }.to_bits();
        if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }.to_be_bytes()
    };
    out.push((!value.is_null()).into());
    match value {
        Datum::Null | Datum::List(_) => {}
        Datum::Boolean(flag) => out.push((*flag).into()),
        Datum::Int(number) => out.extend((number ^ i64::MIN).to_be_bytes()),
        Datum::Decimal(number) | Datum::Timestamp(number) => out.extend((number ^ i128::MIN).to_be_bytes()),
        Datum::Float(number) => out.extend(float((*number).into())),
        Datum::Double(number) => out.extend(float(*number)),
        Datum::Bytes(bytes) => {
            for byte in bytes {
                out.push(*byte);
                out.extend((*byte == 0).then_some(0xff));
            }
            out.extend([0, 0]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::column_list;
    use crate::testing::Random;

    #[test]
    fn keys_compare_as_their_values_do() {
        let columns = "a BOOLEAN, b BIGINT, c FLOAT, d DOUBLE, e DECIMAL(30, 2), f BYTES, g TIMESTAMP(9)";
        let fields = column_list::parse(columns).unwrap();
        let mut random = Random(1);
        for _ in 0..20_000 {
            let types = [0; 2].map(|_| &random.pick(&fields).data_type);
            let [a, b] = [0; 2].map(|_| types.map(|data_type| random.datum(data_type, 40)));
            let key = |values: &[Datum]| {
                let mut bytes = Vec::new();
                values.iter().for_each(|value| push_in_order(&mut bytes, value));
                bytes
            };
            assert_eq!(key(&a).cmp(&key(&b)), a.cmp(&b), "{a:?} {b:?}");
        }
    }
}
