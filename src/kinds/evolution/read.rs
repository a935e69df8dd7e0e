//! Streams the rows of a table with data evolution, each column from the newest file that has it.

use super::dedicated::DedicatedColumn;
use super::row_ranges::{RowRange, row_ranges};
use crate::column::{Records, build};
use crate::datafile::{DataFileReader, MemoryBudget, Projection, ReadContext};
use crate::error::{Result, ensure, error};
use crate::io::{Io, try_join};
use crate::read::filtered::DeletedRows;
use crate::read::{Deletes, read_vector};
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct JoinedReader<'a> {
    pub(crate) context: ReadContext,
    table: &'a TableState,
    bucket: &'a Bucket,
    waiting: std::vec::IntoIter<RowRange<'a>>,
    /// Of every row: that of the newest file, as in the file that would replace them all.
    sequence_number: i64,
    /// The open range's newest file comes first.
    parts: Vec<Part<'a>>,
    dedicated: Vec<DedicatedColumn<'a>>,
    /// How many files the open range has, needed or not.
    range_files: usize,
    /// A row's id follows from its place, so a rewrite must keep the deleted ones.
    keeps_deletes: bool,
    deleted: Option<DeletedRows>,
    /// Of the next row, within the open range.
    position: u64,
}

struct Part<'a> {
    reader: DataFileReader<'a>,
    /// Of the columns that it gives.
    positions: Vec<usize>,
    batch: Option<Records>,
    used: usize,
}

impl<'a> JoinedReader<'a> {
    pub(crate) fn new(
        io: &Io,
        memory: &MemoryBudget,
        table: &'a TableState,
        bucket: &'a Bucket,
        files: Vec<&'a LiveFile>,
        deletes: Deletes,
    ) -> Result<Self> {
        let ranges = row_ranges(files).map_err(|cause| cause.in_file(&bucket.directory))?;
        let sequence_number = ranges.iter().map(|range| range.files[0].meta.max_sequence_number).max().unwrap_or(0);
        let most_open = ranges
            .iter()
            .map(|range| range.files.len() + range.dedicated.len())
            .max()
            .unwrap_or(1)
            .min(table.schema.fields.len());
        let context = ReadContext::new(io, memory, most_open);
        let waiting = ranges.into_iter();
        let parts = Vec::new();
        let range_files = 0;
        let deleted = None;
        let position = 0;
        Ok(Self {
            context,
            table,
            bucket,
            waiting,
            sequence_number,
            parts,
            dedicated: Vec::new(),
            range_files,
            keeps_deletes: deletes == Deletes::Kept,
            deleted,
            position,
        })
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        loop {
            self.context.io.checkpoint().await?;
            try_join(self.parts.iter_mut().map(Part::fill)).await?;
            let mut rows = self.parts.iter().map(Part::rows_at_hand).min().unwrap_or(0);
            for column in &mut self.dedicated {
                rows = column.fill(&self.context, rows).await?;
            }
            if let Some(mut records) = self.join(rows) {
                for column in &mut self.dedicated {
                    records.columns[column.position] = column.take(rows)?;
                }
                self.context.io.advance(records.len() * self.range_files);
                match self.undeleted(records)? {
                    None => continue,
                    some => return Ok(some),
                }
            }
            if let Some(part) = self.parts.iter().find(|part| part.batch.is_some()) {
                return Err(
                    error!(Corrupt, "it has more rows than the other files of its range").in_file(&part.reader.path)
                );
            }
            self.parts.clear();
            self.dedicated.clear();
            let Some(range) = self.waiting.next() else { return Ok(None) };
            self.open(&range).await?;
        }
    }

    async fn open(&mut self, range: &RowRange<'a>) -> Result<()> {
        let schema = &self.table.schema;
        self.deleted = None;
        self.position = 0;
        if !self.keeps_deletes {
            let ReadContext { io, memory, .. } = &self.context;
            let vector = read_vector(io, memory, self.table, self.bucket, range.anchor()).await?;
            self.deleted = vector.map(|vector| DeletedRows::new(&self.context, &vector)).transpose()?;
        }
        let is_wanted =
            |position: &usize| self.context.pushdown.as_ref().is_none_or(|own| own.columns.contains(position));
        let mut missing: Vec<usize> = (0..schema.fields.len()).filter(is_wanted).collect();
        for file in &range.files {
            let is_held = |at: &usize| matches!(self.table.stored_column(&file.meta, &schema.fields[*at]), Ok(Some(_)));
            let positions: Vec<usize>;
            (positions, missing) = missing.into_iter().partition(is_held);
            if self.parts.is_empty() || !positions.is_empty() {
                let wanted = Projection::NullsExcept(&positions);
                let reader = DataFileReader::open_some(&self.context, self.table, self.bucket, file, wanted).await?;
                self.parts.push(Part { reader, positions, batch: None, used: 0 });
            }
        }
        self.range_files = range.files.len();
        for position in missing {
            let field = &schema.fields[position];
            let column = DedicatedColumn::of(self.table, self.bucket, range, position)?;
            // A rewrite is given none of the files of blobs and vectors.
            let is_elsewhere =
                column.is_some() || self.keeps_deletes && schema.config().blobs.dedicated.contains(&position);
            self.dedicated.extend(column);
            let name = &field.name;
            let is_known = is_elsewhere || field.data_type.nullable || schema.partition_keys.contains(name);
            ensure!(is_known, Corrupt, "no file of the rows from {} has the NOT NULL column {name:?}", range.ids.0);
        }
        Ok(())
    }

    fn undeleted(&mut self, records: Records) -> Result<Option<Records>> {
        let first = self.position;
        self.position += records.len() as u64;
        let Some(deleted) = &mut self.deleted else { return Ok(Some(records)) };
        records.filtered(&mut |row| !deleted.holds(first + row as u64))
    }

    /// Every part must have so many rows at hand.
    fn join(&mut self, rows: usize) -> Option<Records> {
        let mut records = self.parts.first().filter(|_| rows > 0)?.batch.as_ref()?.slice(self.parts[0].used, rows);
        for part in &mut self.parts {
            for &position in &part.positions {
                records.columns[position] = part.batch.as_ref()?.columns[position].slice(part.used, rows);
            }
            part.used += rows;
        }
        records.sequence_numbers.fill(self.sequence_number);
        *records.columns.last_mut()? = build::primitives(records.sequence_numbers.clone(), None);
        Some(records)
    }
}

impl Part<'_> {
    fn rows_at_hand(&self) -> usize {
        self.batch.as_ref().map_or(0, |batch| batch.len() - self.used)
    }

    async fn fill(&mut self) -> Result<()> {
        if self.rows_at_hand() == 0 {
            self.batch = self.reader.next().await?;
            self.used = 0;
        }
        Ok(())
    }
}
