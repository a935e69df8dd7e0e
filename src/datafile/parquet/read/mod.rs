//! Reads columns in batches while holding one page of each, whatever the size of a row group.

mod assemble;
mod convert;
mod delta;
mod footer;
mod footer_check;
mod leaf;
mod page;
mod shape;
mod values;

use std::rc::Rc;

use arrow_array::ArrayRef;
use parquet::schema::types::Type;

use self::footer::{Footer, RowGroup};
use self::leaf::LeafReader;
use self::shape::{Leaf, Shape};
use crate::datafile::ReadContext;
use crate::datafile::window::Source;
use crate::error::{Result, ensure};
use crate::spec::types::Field;

pub(crate) struct ParquetReader {
    source: Rc<Source>,
    row_groups: Vec<RowGroup>,
    /// `None` for a column that the file lacks.
    columns: Vec<(Field, Option<Shape>)>,
    leaves: Vec<Leaf>,
    readers: Vec<LeafReader>,
    next_row_group: usize,
    rows_left_in_group: u64,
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
        let Footer { schema, row_groups } = Footer::read(&source).await?;
        let mut leaves = Vec::new();
        let mut columns = Vec::new();
        for field in choose(&schema)? {
            let shape = Shape::of_column(&schema, &field, context.names, &mut leaves);
            let shape = shape.map_err(|cause| cause.in_column(&field.name))?;
            columns.push((field, shape));
        }
        Ok(Self { source, row_groups, columns, leaves, readers: Vec::new(), next_row_group: 0, rows_left_in_group: 0 })
    }

    pub(crate) fn row_count(&self) -> u64 {
        self.row_groups.iter().fold(0, |sum, group| sum.saturating_add(group.rows))
    }

    /// The number of rows, and the columns.
    pub(crate) async fn next_batch(&mut self) -> Result<Option<(usize, Vec<ArrayRef>)>> {
        while self.rows_left_in_group == 0 {
            if !self.begin_row_group()? {
                return Ok(None);
            }
        }
        let rows = self.choose_batch_rows().await?;
        self.rows_left_in_group -= rows as u64;
        let mut decoded = Vec::with_capacity(self.readers.len());
        let mut memory = self.source.context.memory.reservation();
        for (reader, leaf) in self.readers.iter_mut().zip(&self.leaves) {
            let mut batch = reader.read(rows, &mut memory).await;
            if self.rows_left_in_group == 0 {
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

    fn begin_row_group(&mut self) -> Result<bool> {
        self.readers.clear();
        let Some(group) = self.row_groups.get(self.next_row_group) else { return Ok(false) };
        self.next_row_group += 1;
        self.rows_left_in_group = group.rows;
        let window_bytes = (self.source.context.bytes_per_file / self.leaves.len().max(1)).max(4 << 10);
        for leaf in self.leaves.iter().filter(|_| group.rows > 0) {
            self.readers.push(LeafReader::new(
                &self.source,
                leaf,
                &group.chunks[leaf.index],
                group.rows,
                window_bytes,
            )?);
        }
        Ok(true)
    }

    async fn choose_batch_rows(&mut self) -> Result<usize> {
        let mut rows = self.rows_left_in_group.min(self.source.context.memory.batch_rows as u64) as usize;
        let mut row_bytes = 1usize;
        for (reader, leaf) in self.readers.iter_mut().zip(&self.leaves) {
            let estimate = reader.estimate(rows).await.map_err(|cause| cause.in_column(&leaf.column))?;
            rows = estimate.rows;
            row_bytes = row_bytes.saturating_add(estimate.bytes_per_row);
        }
        Ok(rows.min(self.source.context.bytes_per_file / row_bytes).max(1))
    }
}
