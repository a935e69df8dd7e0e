//! Ranks values among a sample of their column.

use twox_hash::XxHash64;

use super::RowKeys;
use crate::collections::Arrange;
use crate::column::Records;
use crate::memory::MemoryBudget;

const MOST_ROWS: usize = 1 << 14;
/// Values that agree for this long share a rank.
const MOST_VALUE_BYTES: usize = 256;

pub(crate) struct Sample {
    /// For each column.
    values: Vec<Vec<Vec<u8>>>,
    /// One row in about this many is taken.
    step: u64,
    rows_seen: u64,
}

pub(super) struct Ranks {
    rising: Vec<Vec<u8>>,
}

impl Sample {
    pub(crate) fn new(keys: &RowKeys, rows: u64, memory: &MemoryBudget) -> Self {
        let columns = keys.positions.len();
        let wanted = (memory.sort_buffer_bytes() / 4 / (columns * MOST_VALUE_BYTES)).clamp(1, MOST_ROWS);
        Self { values: vec![Vec::new(); columns], step: rows.div_ceil(wanted as u64).max(1), rows_seen: 0 }
    }

    pub(crate) fn add(&mut self, keys: &RowKeys, records: &Records) {
        for row in 0..records.len() {
            self.rows_seen += 1;
            // Every so many rows could fall in step with a pattern in the data.
            if !XxHash64::oneshot(self.rows_seen, b"").is_multiple_of(self.step) {
                continue;
            }
            for (values, position) in self.values.iter_mut().zip(&keys.positions) {
                let mut value = Vec::new();
                keys.push_value(&mut value, records, *position, row);
                values.push(value[..value.len().min(MOST_VALUE_BYTES)].to_vec());
            }
        }
    }

    pub(super) fn into_ranks(mut self) -> Vec<Ranks> {
        self.values.iter_mut().for_each(|values| values.arrange_by(Ord::cmp));
        self.values.into_iter().map(|rising| Ranks { rising }).collect()
    }
}

impl Ranks {
    /// The share of the sample that lies below the value, with half of what equals it.
    pub(super) fn of(&self, value: &[u8]) -> u16 {
        let value = &value[..value.len().min(MOST_VALUE_BYTES)];
        let below = self.rising.partition_point(|own| &own[..] < value);
        let up_to = below + self.rising[below..].partition_point(|own| &own[..] == value);
        ((((below + up_to) as u64) << 15) / (self.rising.len() as u64 + 1)) as u16
    }
}
