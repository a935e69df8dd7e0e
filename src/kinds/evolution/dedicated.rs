//! Streams one column of a range of rows out of the files of blobs or vectors that tile it.

use std::cmp::Reverse;
use std::collections::VecDeque;

use arrow_array::ArrayRef;

use super::row_ranges::RowRange;
use crate::collections::Arrange;
use crate::column::{build, datum_at};
use crate::datafile::{BlobReader, DataFileReader, Projection, ReadContext};
use crate::error::Result;
use crate::io::{compiled_once, out_of_line};
use crate::spec::cursor::cut_short;
use crate::spec::datum::Datum;
use crate::spec::file_format::is_blob_file;
use crate::spec::types::Kind;
use crate::table::{Bucket, LiveFile, TableState};

pub(super) struct DedicatedColumn<'a> {
    table: &'a TableState,
    bucket: &'a Bucket,
    pub(super) position: usize,
    /// By their first rows.
    waiting: VecDeque<&'a LiveFile>,
    /// Those that have the next row. The first that has a value for it counts.
    open: Vec<(&'a LiveFile, Values<'a>)>,
    next_id: i64,
    /// The values of the last rows, which no batch has taken yet.
    ready: Vec<Datum>,
}

enum Values<'a> {
    Blobs(Box<BlobReader>),
    /// With what is left of its batch.
    Vectors(Box<DataFileReader<'a>>, std::vec::IntoIter<Datum>),
}

impl<'a> DedicatedColumn<'a> {
    /// `None` if the range has no such file for the column.
    pub(super) fn of(
        table: &'a TableState,
        bucket: &'a Bucket,
        range: &RowRange<'a>,
        position: usize,
    ) -> Result<Option<Self>> {
        let mut waiting = VecDeque::new();
        for file in &range.dedicated {
            waiting.extend(table.stored_column(&file.meta, &table.schema.fields[position])?.map(|_| *file));
        }
        let column =
            Self { table, bucket, position, waiting, open: Vec::new(), next_id: range.ids.0, ready: Vec::new() };
        Ok(Some(column).filter(|column| !column.waiting.is_empty()))
    }

    /// Reads ahead up to so many rows, or fewer if they are large, and says how many.
    #[compiled_once(?Send)]
    pub(super) async fn fill(&mut self, context: &ReadContext, rows: usize) -> Result<usize> {
        let mut bytes: usize = self.ready.iter().map(bytes_of).sum();
        while self.ready.len() < rows && bytes < context.bytes_per_file {
            let value = self.next_value(context).await?;
            bytes += bytes_of(&value);
            self.ready.push(value);
        }
        Ok(self.ready.len().min(rows))
    }

    pub(super) fn take(&mut self, rows: usize) -> Result<ArrayRef> {
        let column = build::from_datums(self.kind(), &Vec::from_iter(&self.ready[..rows]));
        self.ready.drain(..rows);
        column
    }

    fn kind(&self) -> &'a Kind {
        self.table.schema.fields[self.position].kind()
    }

    async fn next_value(&mut self, context: &ReadContext) -> Result<Datum> {
        let id = self.next_id;
        let kind = self.kind();
        self.next_id += 1;
        self.open.retain(|(file, _)| file.meta.row_ids().is_some_and(|(_, end)| id < end));
        while let Some(file) = self.waiting.pop_front_if(|file| file.meta.first_row_id <= Some(id)) {
            let values = out_of_line(self.open_file(context, file)).await;
            self.open.push((file, values.map_err(|cause| cause.in_file(&self.bucket.path_of(&file.meta)))?));
            // Of vectors that were written under several schemas, Java reads those of the oldest.
            let schema = |file: &LiveFile| if is_blob_file(&file.meta.file_name) { 0 } else { file.meta.schema_id };
            self.open.arrange_by_key(|(file, _)| (schema(file), Reverse(file.meta.max_sequence_number)));
        }
        let mut found = None;
        for (file, values) in &mut self.open {
            let value = values.next(kind, self.position, found.is_none()).await;
            found = found.or(value.map_err(|cause| cause.in_file(&self.bucket.path_of(&file.meta)))?);
        }
        Ok(found.unwrap_or(Datum::Null))
    }

    async fn open_file(&self, context: &ReadContext, file: &'a LiveFile) -> Result<Values<'a>> {
        if is_blob_file(&file.meta.file_name) {
            return Ok(Values::Blobs(
                BlobReader::open(context, &self.bucket.path_of(&file.meta), &file.meta).await?.into(),
            ));
        }
        let wanted = Projection::Only(&[self.position]);
        let reader = DataFileReader::open_some(context, self.table, self.bucket, file, wanted).await?;
        Ok(Values::Vectors(reader.into(), Default::default()))
    }
}

impl Values<'_> {
    /// Passes one row. `None` if it has no value of its own there, or none is wanted.
    async fn next(&mut self, kind: &Kind, position: usize, is_wanted: bool) -> Result<Option<Datum>> {
        match self {
            Self::Blobs(reader) if is_wanted => reader.next(kind).await,
            Self::Blobs(reader) => {
                reader.skip();
                Ok(None)
            }
            Self::Vectors(reader, batch) => {
                if batch.len() == 0 {
                    let records = out_of_line(reader.next()).await?.ok_or_else(cut_short)?;
                    let values = (0..records.len()).map(|row| datum_at(kind, &records.columns[position], row));
                    *batch = values.collect::<Vec<_>>().into_iter();
                }
                Ok(batch.next())
            }
        }
    }
}

fn bytes_of(value: &Datum) -> usize {
    size_of::<Datum>() + value.bytes().len() + value.items().iter().map(bytes_of).sum::<usize>()
}
