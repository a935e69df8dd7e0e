//! Reads an Avro data file a block at a time.

mod blocks;
mod column;

use std::rc::Rc;

use arrow_array::ArrayRef;

use self::blocks::Blocks;
use self::column::Row;
use super::UNKNOWN_ROW_COUNT;
use super::window::Source;
use super::{MemoryBudget, ReadContext};
use crate::error::{Error, Result, ensure};
use crate::spec::avro::Shape;
use crate::spec::cursor::Cursor;
use crate::spec::types::Field;

pub(super) struct AvroReader {
    blocks: Blocks,
    row: Row,
    /// Java up to 1.0 wrote each record as the second branch of a union with null.
    is_in_union: bool,
    memory: MemoryBudget,
    batch_bytes: usize,
    batch_rows: usize,
    /// The block being read, the bytes taken from it, and its records still to come.
    block: Vec<u8>,
    position: usize,
    rows_left_in_block: u64,
    rows_read: u64,
    rows_expected: u64,
}

impl AvroReader {
    pub(super) async fn open(
        context: &ReadContext,
        path: &str,
        size: u64,
        rows_expected: u64,
        fields: Vec<Field>,
    ) -> Result<Self> {
        let (blocks, shape) = Blocks::open(&Rc::new(Source::open_without_footer(context, path, size).await?)).await?;
        let (record, is_in_union) = match &shape {
            Shape::Union(branches) if matches!(branches[..], [Shape::Null, _]) => (&branches[1], true),
            record => (record, false),
        };
        let mut reader = Self {
            blocks,
            row: Row::new(record, fields)?,
            is_in_union,
            memory: context.memory.clone(),
            batch_bytes: context.bytes_per_file,
            batch_rows: context.memory.batch_rows / 4,
            block: Vec::new(),
            position: 0,
            rows_left_in_block: 0,
            rows_read: 0,
            rows_expected,
        };
        reader.turn_block().await?;
        Ok(reader)
    }

    pub(super) async fn next_batch(&mut self) -> Result<Option<(usize, Vec<ArrayRef>)>> {
        let mut rows = 0;
        let mut bytes = 0;
        let mut has_room = true;
        let mut memory = self.memory.reservation();
        while has_room && self.rows_left_in_block > 0 {
            let mut cursor = Cursor(&self.block[self.position..]);
            ensure!(!self.is_in_union || cursor.zigzag()? == 1, Corrupt, "an Avro record is null");
            self.row.read(&mut cursor)?;
            let length = self.block.len() - self.position - cursor.0.len();
            rows += 1;
            bytes += length + self.row.fixed_bytes();
            memory.resize(bytes)?;
            has_room = rows < self.batch_rows && bytes < self.batch_bytes;
            self.position += length;
            self.rows_left_in_block -= 1;
            if self.rows_left_in_block == 0 {
                self.turn_block().await?;
            }
        }
        if rows == 0 { Ok(None) } else { Ok(Some((rows, self.row.finish(rows)?))) }
    }

    /// Looks ahead, so that a wrong number of rows is found before the last batch is handed out.
    async fn turn_block(&mut self) -> Result<()> {
        let expected = self.rows_expected;
        while self.rows_left_in_block == 0 {
            ensure!(self.position == self.block.len(), Corrupt, "an Avro block holds more than its records");
            self.block = Vec::new();
            self.position = 0;
            let Some((rows, block)) = self.blocks.next().await? else {
                return if [self.rows_read, UNKNOWN_ROW_COUNT].contains(&expected) {
                    Ok(())
                } else {
                    Err(Error::miscount(&self.rows_read, expected))
                };
            };
            self.rows_read = self.rows_read.saturating_add(rows);
            if self.rows_read > expected {
                return Err(Error::miscount(&format_args!("at least {}", self.rows_read), expected));
            }
            self.rows_left_in_block = rows;
            self.block = block;
        }
        Ok(())
    }
}
