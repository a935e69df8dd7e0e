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

pub(super) use self::encoded::{EncodedChunk, EncodedFile, EncodedGroup, EncodedPage};
use self::footer::{Footer, RowGroup};
use self::leaf::LeafReader;
use self::page_index::{ChosenPages, pages_of};
use self::shape::Node;
use self::shape::{Leaf, Shape};
use self::skipping::Skipper;
pub(crate) use self::skipping::Subject;
use crate::datafile::ReadContext;
use crate::datafile::window::Source;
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
        let ends_group = self.skipper.is_none() && self.rows.is_empty();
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
        if self.skipper.is_some() {
            let first = self.rows.start;
            let seeks = self.readers.iter_mut().zip(&self.leaves).map(|(reader, leaf)| async move {
                reader.seek(first).await.map_err(|cause| cause.in_column(&leaf.column))
            });
            try_join(seeks).await?;
        }
        Ok(true)
    }

    async fn begin_row_group(&mut self) -> Result<()> {
        let (number, source) = (self.next_row_group, &self.source);
        let group = &self.row_groups[number];
        self.rows_before_group += number.checked_sub(1).map_or(0, |previous| self.row_groups[previous].rows);
        self.next_row_group += 1;
        let mut ranges = Vec::from_iter((group.rows > 0).then_some(0..group.rows));
        let mut pages = Vec::new();
        if let Some(skipper) = self.skipper.as_ref().filter(|_| group.rows > 0) {
            ranges = skipper.rows_in(source, &self.leaves, number).await?;
            if ranges.first().is_some_and(|first| *first != (0..group.rows)) {
                let chunks = skipper.metadata.row_group(number);
                pages =
                    try_join(self.leaves.iter().map(|leaf| pages_of(source, chunks.column(leaf.index), group.rows)))
                        .await?;
            }
        }
        let window_bytes = (source.context.bytes_per_file / self.leaves.len().max(1)).max(4 << 10);
        let mut pages = pages.into_iter();
        for leaf in self.leaves.iter().filter(|_| !ranges.is_empty()) {
            let chunk = &group.chunks[leaf.index];
            let chosen = pages.next().flatten().map(|pages| ChosenPages::holding(pages, chunk.range.start, &ranges));
            self.readers.push(LeafReader::new(source, leaf, chunk, group.rows, window_bytes, chosen)?);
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
        Ok(rows.min(self.source.context.bytes_per_file / row_bytes).max(1))
    }
}
