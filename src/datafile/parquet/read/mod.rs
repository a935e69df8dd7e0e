//! Reads columns in batches while holding one page of each, whatever the size of a row group.

mod assemble;
mod convert;
mod delta;
mod encoded;
mod footer;
mod footer_check;
mod leaf;
mod page;
mod page_index;
mod shape;
mod shredded;
mod skipping;
mod values;

use std::rc::Rc;

use arrow_array::ArrayRef;
use parquet::schema::types::Type;

pub(super) use self::encoded::{EncodedChunk, EncodedPage};
pub(crate) use self::encoded::{EncodedFile, EncodedGroup, GroupIndex, Stretch};
use self::footer::{Footer, RowGroup};
use self::leaf::LeafReader;
use self::page_index::{ChosenPages, pages_of};
use self::shape::Node;
use self::shape::{Leaf, Shape};
use self::skipping::Skipper;
pub(crate) use self::skipping::Subject;
use crate::datafile::ReadContext;
use crate::datafile::window::{Source, WindowSize};
use crate::error::{Result, ensure};
use crate::io::{out_of_line, try_join};
use crate::predicate::Predicate;
use crate::spec::types::Field;
use parquet::file::metadata::ParquetMetaData;
use std::collections::VecDeque;
use std::ops::Range;

pub(crate) struct ParquetReader {
    source: Rc<Source>,
    row_groups: Vec<RowGroup>,
    /// `None` for a column that the file lacks.
    columns: Vec<(Field, Option<Shape>)>,
    leaves: Vec<Leaf>,
    readers: Vec<LeafReader>,
    next_row_group: usize,
    /// The number of rows in the row groups before the open one.
    rows_before_group: u64,
    /// What is left to read of the open row group: the rest of the range that has been begun, and the later ones.
    rows: Range<u64>,
    later_rows: VecDeque<Range<u64>>,
    /// The whole footer, until a predicate comes to use it.
    metadata: Option<Box<ParquetMetaData>>,
    skipper: Option<Box<Skipper>>,
    /// The file's rows outside these are left out.
    wanted_rows: Range<u64>,
}

impl ParquetReader {
    /// `choose` gets the file's schema and gives the columns to read. They are found by name, as Java finds them.
    pub(crate) async fn open(
        context: &ReadContext,
        path: &str,
        size: u64,
        choose: impl FnOnce(&Type) -> Result<Vec<Field>>,
    ) -> Result<Self> {
        let source = Rc::new(Source::open(context, path, size).await?);
        let Footer { schema, row_groups, metadata } = Footer::read(&source, context.predicate().is_some()).await?;
        let mut leaves = Vec::new();
        let mut columns = Vec::new();
        for field in choose(&schema)? {
            let shape = Shape::of_column(&schema, &field, context.names, &mut leaves);
            let shape = shape.map_err(|cause| cause.in_column(&field.name))?;
            columns.push((field, shape));
        }
        Ok(Self {
            source,
            row_groups,
            columns,
            leaves,
            readers: Vec::new(),
            next_row_group: 0,
            rows_before_group: 0,
            rows: 0..0,
            later_rows: VecDeque::new(),
            metadata: metadata.map(Box::new),
            skipper: None,
            wanted_rows: 0..u64::MAX,
        })
    }

    /// Has it leave out pages in which no row matches. `subjects` give the index of each condition's column.
    pub(crate) fn skip_by(&mut self, predicate: &Rc<Predicate>, subjects: Vec<Subject<usize>>) {
        let leaf_of = |subject| match subject {
            Subject::Known(answer) => Subject::Known(answer),
            Subject::Stored(column) => match &self.columns[column] {
                (field, Some(Shape { first_leaf, node: Node::Leaf, .. })) => {
                    Subject::Stored((*first_leaf, Field::kind(field).clone()))
                }
                _ => Subject::Known(true),
            },
        };
        let subjects = subjects.into_iter().map(leaf_of).collect();
        let skipper =
            |metadata: Box<_>| Box::new(Skipper { metadata: *metadata, predicate: predicate.clone(), subjects });
        self.skipper = self.metadata.take().map(skipper);
    }

    /// Has it read only these of the file's rows.
    pub(crate) fn restrict_to(&mut self, rows: Range<u64>) {
        self.wanted_rows = rows;
    }

    fn leaves_rows_out(&self) -> bool {
        self.skipper.is_some() || self.wanted_rows != (0..u64::MAX)
    }

    /// The number of the row after the last batch.
    pub(crate) fn position(&self) -> u64 {
        self.rows_before_group + self.rows.start
    }

    pub(crate) fn row_count(&self) -> u64 {
        self.row_groups.iter().fold(0, |sum, group| sum.saturating_add(group.rows))
    }

    /// The number of rows, and the columns.
    pub(crate) async fn next_batch(&mut self) -> Result<Option<(usize, Vec<ArrayRef>)>> {
        if self.rows.is_empty() && !out_of_line(self.begin_range()).await? {
            return Ok(None);
        }
        let rows = self.choose_batch_rows().await?;
        self.rows.start += rows as u64;
        let ends_group = !self.leaves_rows_out() && self.rows.is_empty();
        let mut decoded = Vec::with_capacity(self.readers.len());
        let mut memory = self.source.context.memory.reservation();
        for (reader, leaf) in self.readers.iter_mut().zip(&self.leaves) {
            let mut batch = reader.read(rows, &mut memory).await;
            if ends_group {
                batch = batch.and_then(|batch| reader.ensure_exhausted().map(|()| batch));
            }
            decoded.push(batch.map_err(|cause| cause.in_column(&leaf.column))?);
        }
        let mut assemble = |(field, shape): &(Field, Option<Shape>)| {
            let column = assemble::column(field.kind(), shape.as_ref(), &self.leaves, &mut decoded, rows)?;
            ensure!(column.len() == rows, Corrupt, "its levels do not match its rows");
            Ok(column)
        };
        let named = |column: &(Field, Option<Shape>)| assemble(column).map_err(|cause| cause.in_column(&column.0.name));
        self.columns.iter().map(named).collect::<Result<_>>().map(|columns| Some((rows, columns)))
    }

    /// False at the file's end.
    async fn begin_range(&mut self) -> Result<bool> {
        while self.later_rows.is_empty() {
            self.readers.clear();
            if self.next_row_group == self.row_groups.len() {
                return Ok(false);
            }
            self.begin_row_group().await?;
        }
        self.rows = self.later_rows.pop_front().unwrap_or_default();
        if self.leaves_rows_out() {
            let first = self.rows.start;
            let seeks = self.readers.iter_mut().zip(&self.leaves).map(|(reader, leaf)| async move {
                reader.seek(first).await.map_err(|cause| cause.in_column(&leaf.column))
            });
            try_join(seeks).await?;
        }
        Ok(true)
    }

    async fn begin_row_group(&mut self) -> Result<()> {
        let number = self.next_row_group;
        let source = &self.source;
        let group = &self.row_groups[number];
        self.rows_before_group += number.checked_sub(1).map_or(0, |previous| self.row_groups[previous].rows);
        self.next_row_group += 1;
        let within_group = |row: u64| row.saturating_sub(self.rows_before_group).min(group.rows);
        let wanted = within_group(self.wanted_rows.start)..within_group(self.wanted_rows.end);
        let mut ranges = match &self.skipper {
            Some(skipper) if !wanted.is_empty() => skipper.rows_in(source, &self.leaves, number).await?,
            _ => vec![wanted.clone()],
        };
        ranges.iter_mut().for_each(|rows| *rows = rows.start.max(wanted.start)..rows.end.min(wanted.end));
        ranges.retain(|rows| !rows.is_empty());
        let Some(first) = ranges.first() else { return Ok(()) };
        let chunks = Vec::from_iter(self.leaves.iter().map(|leaf| &group.chunks[leaf.index]));
        let mut pages = Vec::new();
        if *first != (0..group.rows) {
            pages =
                try_join(chunks.iter().map(|chunk| pages_of(source, chunk.offset_index.clone(), group.rows))).await?;
        }
        let mut pages = pages.into_iter();
        let sizes = WindowSize::for_streams(&source.context, &Vec::from_iter(chunks.iter().map(|chunk| chunk.size())));
        for ((leaf, chunk), size) in self.leaves.iter().zip(chunks).zip(sizes) {
            let chosen = pages.next().flatten().map(|pages| ChosenPages::holding(pages, chunk.range.start, &ranges));
            self.readers.push(LeafReader::new(source, leaf, chunk, group.rows, size, chosen)?);
        }
        self.later_rows = ranges.into();
        Ok(())
    }

    async fn choose_batch_rows(&mut self) -> Result<usize> {
        let mut rows = (self.rows.end - self.rows.start).min(self.source.context.memory.batch_rows as u64) as usize;
        let mut row_bytes = 1usize;
        for (reader, leaf) in self.readers.iter_mut().zip(&self.leaves) {
            let estimate = reader.estimate(rows).await.map_err(|cause| cause.in_column(&leaf.column))?;
            rows = estimate.rows;
            row_bytes = row_bytes.saturating_add(estimate.bytes_per_row);
        }
        let context = &self.source.context;
        Ok(rows.min(context.memory.batch_bytes(context.bytes_per_file) / row_bytes).max(1))
    }
}
