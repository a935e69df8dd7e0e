//! Joins the rows of two states by key.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Diff, Group, gather};
use crate::column::digest::row_bytes;
use crate::column::{Records, RowKind, RowRef};
use crate::error::Result;
use crate::read::BucketReader;
use crate::spec::datum::Datum;
use crate::spec::schema::Schema;

pub(super) struct Join<'a> {
    schema: &'a Schema,
    /// Those of the old state come first.
    cursors: Vec<Cursor<'a>>,
    old_cursors: usize,
    /// The next key of each cursor that has a row at hand.
    keys: BinaryHeap<Reverse<(Vec<Datum>, usize)>>,
    /// The cursors that need their next batch.
    empty: Vec<usize>,
}

struct Cursor<'a> {
    reader: BucketReader<'a>,
    batch: Option<Records>,
    row: usize,
}

impl<'a> Join<'a> {
    pub(super) fn new(diff: &'a Diff, [old, new]: &Group<'a>) -> Result<Self> {
        let count = old.len() + new.len();
        let cursor = |part| Ok(Cursor { reader: diff.open(part)?.sharing_memory(count), batch: None, row: 0 });
        Ok(Self {
            schema: &diff.states[0].schema,
            cursors: old.iter().chain(new).map(cursor).collect::<Result<_>>()?,
            old_cursors: old.len(),
            keys: BinaryHeap::new(),
            empty: (0..count).collect(),
        })
    }

    pub(super) async fn next(&mut self) -> Result<Option<Records>> {
        let key = self.schema.key_positions();
        loop {
            while let Some(index) = self.empty.pop() {
                let cursor = &mut self.cursors[index];
                if let Some(batch) = cursor.reader.next().await? {
                    cursor.batch = Some(batch);
                    cursor.row = 0;
                    self.queue(index, &key);
                }
            }
            if self.keys.is_empty() {
                return Ok(None);
            }
            let changes = self.changes_at_hand(&key);
            if let Some(((first, _), _)) = changes.first() {
                // A cursor that never had a batch needs some stand-in, to keep the numbers of the others.
                let batch = |index: usize| self.cursors[index].batch.as_ref();
                let sources: Vec<&Records> =
                    (0..self.cursors.len()).filter_map(|index| batch(index).or(batch(*first))).collect();
                return gather(&sources, changes).map(Some);
            }
        }
    }

    /// Goes on until some cursor's batch ends.
    fn changes_at_hand(&mut self, key: &[usize]) -> Vec<(RowRef, RowKind)> {
        let mut changes = Vec::new();
        while self.empty.is_empty()
            && let Some(Reverse((least, index))) = self.keys.pop()
        {
            let is_old = index < self.old_cursors;
            let is_newer_version =
                |Reverse((next, other)): &Reverse<_>| is_old && *other >= self.old_cursors && least == *next;
            let newer = if self.keys.peek().is_some_and(is_newer_version) { self.keys.pop() } else { None };
            let row = self.take(index, key);
            match newer.map(|Reverse((_, other))| self.take(other, key)) {
                Some(newer) if self.bytes_of(row) == self.bytes_of(newer) => {}
                Some(newer) => changes.extend([(row, RowKind::UpdateBefore), (newer, RowKind::UpdateAfter)]),
                None => changes.push((row, if is_old { RowKind::Delete } else { RowKind::Insert })),
            }
        }
        changes
    }

    fn take(&mut self, index: usize, key: &[usize]) -> RowRef {
        self.cursors[index].row += 1;
        self.queue(index, key);
        (index, self.cursors[index].row - 1)
    }

    fn queue(&mut self, index: usize, key: &[usize]) {
        let Cursor { batch, row, .. } = &self.cursors[index];
        match batch.as_ref().filter(|batch| *row < batch.len()) {
            Some(batch) => self.keys.push(Reverse((batch.values_at(&self.schema.fields, key, *row), index))),
            None => self.empty.push(index),
        }
    }

    fn bytes_of(&self, (index, row): RowRef) -> Option<Vec<u8>> {
        self.cursors[index].batch.as_ref().map(|batch| row_bytes(&batch.columns, row))
    }
}
