//! Finds the rows that one state has more often than the other. Without a key, a row is known only by its values.

use sha2::{Digest, Sha256};

use super::{Diff, Group, Part, gather};
use crate::collections::Map;
use crate::column::digest::row_bytes;
use crate::column::{Records, RowKind};
use crate::error::Result;
use crate::memory::Reservation;
use crate::read::BucketReader;

/// With room for the map to grow.
const BYTES_PER_COUNT: usize = 80;

/// By the hash of a row, how many more copies the new state has. No count is zero.
type Counts = Map<u128, i64>;

pub(super) struct Surplus<'a> {
    /// `None` if one state has no rows here, so that every row is a change.
    counts: Option<Counts>,
    sides: [Rows<'a>; 2],
    _memory: Reservation,
}

struct Rows<'a> {
    diff: &'a Diff<'a>,
    parts: std::slice::Iter<'a, Part<'a>>,
    reader: Option<BucketReader<'a>>,
}

impl<'a> Surplus<'a> {
    /// Reads the two states in step. Rows that were only copied then cancel out as they come, and take no memory.
    pub(super) async fn count(diff: &'a Diff<'a>, group: &'a Group<'a>) -> Result<Self> {
        let open = || group.each_ref().map(|parts| Rows { diff, parts: parts.iter(), reader: None });
        let mut memory = diff.memory.reservation();
        if group.iter().any(Vec::is_empty) {
            return Ok(Self { counts: None, sides: open(), _memory: memory });
        }
        let mut counts = Counts::default();
        let mut sides = open();
        let mut rows_read = [Some(0), Some(0)];
        while let Some(side) = (0..2).filter(|side| rows_read[*side].is_some()).min_by_key(|side| rows_read[*side]) {
            let records = sides[side].next().await?;
            rows_read[side] =
                rows_read[side].zip(records.as_ref()).map(|(before, records)| before + records.len() as u64);
            let Some(records) = records else { continue };
            let room = memory.resize((counts.len() + records.len()) * BYTES_PER_COUNT);
            room.map_err(|cause| {
                cause.with_hint("Raise the budget. A diff holds a hash of each row that differs in a partition.")
            })?;
            (0..records.len()).for_each(|row| add(&mut counts, hash(&records, row), sign(side)));
        }
        Ok(Self { counts: Some(counts), sides: open(), _memory: memory })
    }

    /// The rows that have gone, and then the new ones.
    pub(super) async fn next(&mut self) -> Result<Option<Records>> {
        for (side, kind) in [RowKind::Delete, RowKind::Insert].into_iter().enumerate() {
            while self.counts.as_ref().is_none_or(|counts| !counts.is_empty())
                && let Some(records) = self.sides[side].next().await?
            {
                let is_surplus = |row: &usize| {
                    let Some(counts) = &mut self.counts else { return true };
                    let hash = hash(&records, *row);
                    let is_surplus = counts.get(&hash).is_some_and(|count| count.signum() == sign(side));
                    if is_surplus {
                        add(counts, hash, -sign(side));
                    }
                    is_surplus
                };
                let changes: Vec<_> = (0..records.len()).filter(is_surplus).map(|row| ((0, row), kind)).collect();
                if !changes.is_empty() {
                    return gather(&[&records], changes).map(Some);
                }
            }
        }
        Ok(None)
    }
}

impl Rows<'_> {
    async fn next(&mut self) -> Result<Option<Records>> {
        loop {
            if let Some(reader) = &mut self.reader
                && let Some(mut records) = reader.next().await?
            {
                // Row tracking's columns are no part of a row.
                records.columns.truncate(self.diff.states[0].schema.fields.len());
                return Ok(Some(records));
            }
            self.reader = None;
            let Some(part) = self.parts.next() else { return Ok(None) };
            self.reader = Some(self.diff.open(part)?);
        }
    }
}

fn sign(side: usize) -> i64 {
    [-1, 1][side]
}

fn add(counts: &mut Counts, hash: u128, change: i64) {
    let count = counts.remove(&hash).unwrap_or(0) + change;
    counts.extend((count != 0).then_some((hash, count)));
}

/// Nobody can make up two rows with one such hash.
fn hash(records: &Records, row: usize) -> u128 {
    Sha256::digest(row_bytes(&records.columns, row)).iter().fold(0, |hash, byte| hash << 8 | u128::from(*byte))
}
