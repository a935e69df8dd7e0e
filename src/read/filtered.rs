//! Reads a data file without the rows that its deletion vector names, that have expired, or that a scan rules out.

use std::iter::Peekable;

use super::vectors::read_vector;
use crate::column::{Records, datum_at};
use crate::datafile::{DataFileReader, ReadContext, Reservation};
use crate::error::Result;
use crate::spec::deletion_vector::DeletionVector;
use crate::spec::types::Field;
use crate::table::record_expiry::RecordExpiry;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct FilteredReader<'a> {
    pub(crate) stored: DataFileReader<'a>,
    context: ReadContext,
    fields: &'a [Field],
    deleted: Option<DeletedRows>,
    expiry: Option<RecordExpiry>,
}

/// Walks a vector along with its file.
pub(crate) struct DeletedRows {
    positions: Peekable<Box<dyn Iterator<Item = u64>>>,
    _memory: Reservation,
}

impl<'a> FilteredReader<'a> {
    pub(crate) async fn open(
        context: &ReadContext,
        table: &'a TableState,
        bucket: &Bucket,
        file: &'a LiveFile,
        expiry: Option<RecordExpiry>,
    ) -> Result<Self> {
        let vector = read_vector(&context.io, &context.memory, table, bucket, file).await?;
        let deleted = vector.map(|vector| DeletedRows::new(context, &vector)).transpose()?;
        let stored = DataFileReader::open(context, table, bucket, file).await?;
        Ok(Self { stored, context: context.clone(), fields: &table.schema.fields, deleted, expiry })
    }

    /// Never an empty batch.
    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        loop {
            let Some(records) = self.stored.next().await? else { return Ok(None) };
            let first = self.stored.position_of(&records);
            let predicate = self.context.predicate();
            if self.deleted.is_none() && self.expiry.is_none() && predicate.is_none() {
                return Ok(Some(records));
            }
            let kept = records.filtered(&mut |row| {
                !self.deleted.as_mut().is_some_and(|deleted| deleted.holds(first + row as u64))
                    && !is_expired(self.expiry, self.fields, &records, row)
                    && predicate.is_none_or(|predicate| predicate.matches(self.fields, &records.columns, row))
            })?;
            self.context.io.advance(records.len() - kept.as_ref().map_or(0, Records::len));
            if kept.is_some() {
                return Ok(kept);
            }
            self.context.io.checkpoint().await?;
        }
    }
}

impl DeletedRows {
    pub(crate) fn new(context: &ReadContext, vector: &DeletionVector) -> Result<Self> {
        let mut memory = context.memory.reservation();
        memory.resize(vector.memory_size())?;
        let positions: Box<dyn Iterator<Item = u64>> = Box::new(vector.positions());
        Ok(Self { positions: positions.peekable(), _memory: memory })
    }

    /// Positions must be asked for in rising order.
    pub(crate) fn holds(&mut self, position: u64) -> bool {
        while self.positions.next_if(|deleted| *deleted < position).is_some() {}
        self.positions.peek() == Some(&position)
    }
}

pub(crate) fn is_expired(expiry: Option<RecordExpiry>, fields: &[Field], records: &Records, row: usize) -> bool {
    expiry.is_some_and(|expiry| {
        expiry.has_passed(&datum_at(fields[expiry.position].kind(), &records.columns[expiry.position], row))
    })
}
