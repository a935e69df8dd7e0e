//! Reads a data file's records under the table's schema, and holds them to what its manifest says.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{ArrayRef, BooleanArray, Int64Array};

use super::Pushdown;
use super::ReadContext;
use super::columns::ColumnReader;
use super::layout::{system_fields, tracking_fields};
use super::orc_text::KeyForm;
use super::parquet::Subject;
use crate::column::{Records, RowKind, build, datum_at};
use crate::error::{Result, ensure, error};
use crate::predicate::{Condition, Predicate};
use crate::spec::cast::Cast;
use crate::spec::datum::Datum;
use crate::spec::jvm::Jvm;
use crate::spec::types::{Field, Kind};
use crate::table::TableSchema;
use crate::table::config::TableKind;
use crate::table::{Bucket, LiveFile, TableState, evolution};

pub(crate) struct DataFileReader<'a> {
    pub(crate) path: String,
    pub(crate) file: &'a LiveFile,
    pub(crate) rows_left: u64,
    /// It is set if the file is ORC, which may have changed its keys.
    pub(crate) key_form: Option<KeyForm>,
    schema: &'a TableSchema,
    jvm: &'a Jvm,
    /// One for each of the table's columns.
    sources: Vec<Source<'a>>,
    stored: ColumnReader,
}

/// The columns to decode, by their positions in the table. The others keep their places.
#[derive(Clone, Copy)]
pub(crate) enum Projection<'p> {
    All,
    /// The others come as placeholders of another type, which must not be read.
    Only(&'p [usize]),
    /// The others read as null.
    NullsExcept(&'p [usize]),
}

enum Source<'a> {
    /// A partition's value, or null for a column that the file does not hold.
    Constant(Datum),
    Stored(&'a Field, Cast<'a>),
    /// Nobody will look at it, so it takes two bits a row whatever its type.
    Skipped,
}

impl<'a> DataFileReader<'a> {
    /// Like Java, it takes keys from the value columns and partition values from the manifest. It decodes what the
    /// context's pushdown asks for, and may leave out records that cannot match that.
    pub(crate) async fn open(
        context: &ReadContext,
        table: &'a TableState,
        bucket: &Bucket,
        file: &'a LiveFile,
    ) -> Result<Self> {
        let projection = match context.pushdown.as_deref() {
            None => Projection::All,
            Some(Pushdown { columns, folds_columns: true, .. }) => Projection::NullsExcept(columns),
            Some(Pushdown { columns, .. }) => Projection::Only(columns),
        };
        let mut reader = Self::open_some(context, table, bucket, file, projection).await?;
        if let Some(predicate) = context.predicate() {
            reader.skip_by(predicate);
        }
        Ok(reader)
    }

    pub(crate) async fn open_some(
        context: &ReadContext,
        table: &'a TableState,
        bucket: &Bucket,
        file: &'a LiveFile,
        projection: Projection<'_>,
    ) -> Result<Self> {
        let schema = &table.schema;
        let path = bucket.path_of(&file.meta);
        let rows = file.meta.row_count;
        let own_schema = table.schema_of(&file.meta)?;
        let found = evolution::sources(own_schema, schema)?.into_iter();
        let written = file.meta.write_cols.as_ref().filter(|_| table.kind() == TableKind::Evolution);
        let is_written = |field: &Field| written.is_none_or(|names| names.contains(&field.name));
        let source = |(position, found)| match (projection, found) {
            (Projection::Only(wanted), _) if !wanted.contains(&position) => Source::Skipped,
            (Projection::NullsExcept(wanted), _) if !wanted.contains(&position) => Source::Constant(Datum::Null),
            (_, Some((field, cast))) if is_written(field) => Source::Stored(field, cast),
            _ => Source::Constant(Datum::Null),
        };
        let mut sources: Vec<Source> = found.enumerate().map(source).collect();
        for (position, value) in schema.partition_positions().into_iter().zip(&bucket.partition_values) {
            if !matches!(sources[position], Source::Skipped) {
                sources[position] = Source::Constant(value.clone());
            }
        }
        let stored = sources
            .iter()
            .filter_map(|source| if let Source::Stored(field, _) = source { Some((*field).clone()) } else { None });
        let config = table.config();
        let fields =
            system_fields(schema).into_iter().chain(stored).chain(tracking_fields(config.rows.tracks_rows)).collect();
        let stored =
            ColumnReader::open(context, &config.decoding, &table.jvm, own_schema, &path, &file.meta, fields).await;
        let mut stored = stored.map_err(|cause| cause.in_file(&path))?;
        match (&mut stored, &file.only_rows) {
            (_, None) => {}
            (ColumnReader::Parquet(reader), Some(rows)) => reader.restrict_to(Range::clone(rows)),
            (_, Some(_)) => return Err(error!(Internal, "only Parquet can be read in part").in_file(&path)),
        }
        let key_form = KeyForm::of_file(own_schema, &file.meta);
        Ok(Self { path, file, rows_left: rows, key_form, schema, jvm: &table.jvm, sources, stored })
    }

    fn skip_by(&mut self, predicate: &Rc<Predicate>) {
        let ColumnReader::Parquet(reader) = &mut self.stored else { return };
        let stored_before =
            |position| self.sources[..position].iter().filter(|source| matches!(source, Source::Stored(..))).count();
        let subject = |Condition { position, test }: &Condition| match &self.sources[*position] {
            Source::Constant(value) => Subject::Known(test.holds(value)),
            Source::Stored(field, _) if field.kind() == self.schema.fields[*position].kind() => {
                Subject::Stored(system_fields(self.schema).len() + stored_before(*position))
            }
            Source::Stored(..) | Source::Skipped => Subject::Known(true),
        };
        reader.skip_by(predicate, predicate.conditions.iter().map(subject).collect());
    }

    /// The position in the file of the first of `records`, which are the last batch.
    pub(crate) fn position_of(&self, records: &Records) -> u64 {
        self.file.meta.row_count - self.rows_left - records.len() as u64
    }

    /// Never an empty batch. The records of an append table are inserts; only row tracking gives them numbers.
    pub(crate) async fn next(&mut self) -> Result<Option<Records>> {
        let Some((rows, arrays)) = self.stored.next_batch().await.map_err(|cause| cause.in_file(&self.path))? else {
            self.rows_left = 0;
            return Ok(None);
        };
        self.records(rows, &arrays).map(Some).map_err(|cause| cause.in_file(&self.path))
    }

    fn records(&mut self, rows: usize, arrays: &[ArrayRef]) -> Result<Records> {
        self.rows_left = match &self.stored {
            ColumnReader::Parquet(reader) => self.file.meta.row_count - reader.position(),
            ColumnReader::Orc(_) | ColumnReader::Avro(_) => self.rows_left - rows as u64,
        };
        let rows_before = self.file.meta.row_count - self.rows_left - rows as u64;
        if self.schema.primary_keys.is_empty() {
            let mut records = Records::inserts(rows, self.columns(rows, arrays)?);
            if let ([.., ids, numbers], true) = (arrays, self.schema.config().rows.tracks_rows) {
                self.track(&mut records, ids, numbers, rows_before);
            }
            return Ok(records);
        }
        let numbers = &arrays[0];
        let kinds = &arrays[1];
        ensure!(numbers.null_count() + kinds.null_count() == 0, Corrupt, "a record lacks its sequence number or kind");
        let kinds = kinds.as_primitive::<Int32Type>().values();
        ensure!(kinds.iter().fold(0, |bits, kind| bits | kind) & !3 == 0, Corrupt, "a record is of no known kind");
        let records = Records {
            sequence_numbers: numbers.as_primitive::<Int64Type>().values().to_vec(),
            kinds: kinds.iter().map(|kind| RowKind::ALL[*kind as usize & 3]).collect(),
            columns: self.columns(rows, &arrays[2..])?,
        };
        self.ensure_within_key_range(&records).map(|()| records)
    }

    /// What a row does not store follows from its position in the file.
    fn track(&self, records: &mut Records, ids: &ArrayRef, numbers: &ArrayRef, rows_before: u64) {
        let meta = &self.file.meta;
        let id = |(stored, row): (Option<i64>, u64)| stored.or_else(|| meta.first_row_id?.checked_add_unsigned(row));
        let ids: Int64Array = ids.as_primitive::<Int64Type>().iter().zip(rows_before..).map(id).collect();
        let numbers = numbers.as_primitive::<Int64Type>().iter();
        records.sequence_numbers = numbers.map(|stored| stored.unwrap_or(meta.max_sequence_number)).collect();
        records.columns.extend([Arc::new(ids), build::primitives(records.sequence_numbers.clone(), None)]);
    }

    fn columns(&self, rows: usize, stored: &[ArrayRef]) -> Result<Vec<ArrayRef>> {
        let mut columns = Vec::with_capacity(self.sources.len());
        let mut next = 0;
        for (field, source) in self.schema.fields.iter().zip(&self.sources) {
            columns.push(match source {
                Source::Constant(value) => build::repeated(field.kind(), value, rows)?,
                Source::Skipped => Arc::new(BooleanArray::new_null(rows)),
                Source::Stored(old, cast) => {
                    next += 1;
                    cast_column(&stored[next - 1], old.kind(), cast, field.kind(), self.jvm)
                        .map_err(|cause| cause.in_column(&field.name))?
                }
            });
        }
        Ok(columns)
    }

    /// Plans and merges rely on the manifest's key range, so a file that leaves it is corrupt.
    fn ensure_within_key_range(&self, records: &Records) -> Result<()> {
        let key = |row| records.values_at(&self.schema.fields, &self.schema.key_positions(), row);
        let min_key = &self.file.min_key;
        let max_key = &self.file.max_key;
        let first = key(0);
        let last = key(records.len() - 1);
        let within = match &self.key_form {
            _ if min_key.is_empty() => true,
            Some(form) => {
                // Only the file's ends are known: a changed key between them may lie anywhere.
                let is_inside = |key: &[Datum]| form.may_have_changed(key) || **min_key <= *key && *key <= **max_key;
                let starts_file = self.rows_left + records.len() as u64 == self.file.meta.row_count;
                (if starts_file { form.as_read(min_key) <= first } else { is_inside(&first) })
                    && (if self.rows_left == 0 { last <= form.as_read(max_key) } else { is_inside(&last) })
            }
            None => *min_key <= first && last <= *max_key,
        };
        ensure!(within, Corrupt, "it holds keys outside the range that its manifest gives");
        Ok(())
    }
}

fn cast_column(array: &ArrayRef, from: &Kind, cast: &Cast, to: &Kind, jvm: &Jvm) -> Result<ArrayRef> {
    if *cast == Cast::Same {
        return Ok(array.clone());
    }
    let values: Vec<Datum> =
        (0..array.len()).map(|row| cast.apply(datum_at(from, array, row), jvm)).collect::<Result<_>>()?;
    build::from_datums(to, &values.iter().collect::<Vec<_>>())
}
