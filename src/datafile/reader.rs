//! Reads a data file's records, and holds them to what its manifest says.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};

use super::layout::system_fields;
use super::parquet::{ParquetReader, ReadContext};
use crate::column::{Records, RowKind, build, datum_at};
use crate::error::{Result, ensure, error};
use crate::format::datum::Datum;
use crate::format::schema::Schema;
use crate::table::{Bucket, LiveFile, TableState};

pub(crate) struct DataFileReader<'a> {
    pub(crate) path: String,
    pub(crate) file: &'a LiveFile,
    pub(crate) rows_left: u64,
    schema: &'a Schema,
    /// For each of the table's columns, its value if the file does not supply it.
    constants: Vec<Option<Datum>>,
    parquet: ParquetReader,
}

impl<'a> DataFileReader<'a> {
    /// Like Java, it takes keys from the value columns and partition values from the manifest.
    pub(crate) async fn open(
        context: &ReadContext,
        table: &'a TableState,
        bucket: &Bucket,
        file: &'a LiveFile,
    ) -> Result<Self> {
        let (schema, path, rows) = (&table.schema, bucket.path_of(&file.meta), file.meta.row_count);
        let mut constants = vec![None; schema.fields.len()];
        for (position, value) in schema.partition_positions().into_iter().zip(&bucket.partition_values) {
            constants[position] = Some(value.clone());
        }
        let stored = schema.fields.iter().zip(&constants).filter(|(_, constant)| constant.is_none());
        let fields = system_fields().into_iter().chain(stored.map(|(field, _)| field.clone())).collect();
        let parquet =
            ParquetReader::open(context, &path, file.meta.file_size, fields).await.map_err(|e| e.in_file(&path))?;
        if parquet.row_count() != rows {
            return Err(
                error!(Corrupt, "it has {} rows, but its manifest says {rows}", parquet.row_count()).in_file(&path)
            );
        }
        Ok(Self { path, file, rows_left: rows, schema, constants, parquet })
    }

    /// Never an empty batch.
    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        let arrays = self.parquet.next_batch().await;
        let records = arrays.and_then(|arrays| arrays.map(|arrays| self.records(&arrays)).transpose());
        records.map_err(|cause| cause.in_file(&self.path))
    }

    fn records(&mut self, arrays: &[ArrayRef]) -> Result<Records> {
        let (numbers, kinds) = (&arrays[0], &arrays[1]);
        ensure!(numbers.null_count() + kinds.null_count() == 0, Corrupt, "a record lacks its sequence number or kind");
        let kinds = kinds.as_primitive::<Int32Type>().values();
        ensure!(kinds.iter().fold(0, |bits, kind| bits | kind) & !3 == 0, Corrupt, "a record is of no known kind");
        let mut stored = arrays[2..].iter();
        let mut columns = Vec::with_capacity(self.constants.len());
        for (field, constant) in self.schema.fields.iter().zip(&self.constants) {
            match constant {
                Some(value) => columns.push(build::repeated(field.kind(), value, kinds.len())?),
                None => columns.extend(stored.next().cloned()),
            }
        }
        let records = Records {
            sequence_numbers: numbers.as_primitive::<Int64Type>().values().to_vec(),
            kinds: kinds.iter().map(|kind| RowKind::ALL[*kind as usize & 3]).collect(),
            columns,
        };
        self.rows_left -= records.len() as u64;
        self.ensure_within_key_range(&records).map(|()| records)
    }

    /// Plans and merges rest on these ranges.
    fn ensure_within_key_range(&self, records: &Records) -> Result<()> {
        let positions = self.schema.key_positions();
        let key = |row| -> Vec<Datum> {
            positions.iter().map(|&at| datum_at(self.schema.fields[at].kind(), &records.columns[at], row)).collect()
        };
        let within = self.file.min_key <= key(0) && key(records.len() - 1) <= self.file.max_key;
        ensure!(within, Corrupt, "it holds keys outside the range that its manifest gives");
        Ok(())
    }
}
