//! Rules out data files, by the statistics in their manifest entries and by their indexes.

use bytes::Bytes;

use super::holds_in_partition;
use crate::datafile::index_may_hold;
use crate::datafile::orc_text::is_orc;
use crate::error::Result;
use crate::io::Io;
use crate::predicate::{Condition, Predicate, Test};
use crate::spec::datum::{Datum, NANOS_PER_MILLI};
use crate::spec::stats::ColumnStats;
use crate::spec::types::{Field, Kind, UNBOUNDED};
use crate::table::config::TableSchema;
use crate::table::state::{Bucket, LiveFile, TableState};

/// Whether a stored record can match. `files` are one file or, with data evolution, those of one range of rows.
pub(crate) async fn may_match(
    io: &Io,
    table: &TableState,
    bucket: &Bucket,
    files: &[&LiveFile],
    predicate: &Predicate,
) -> Result<bool> {
    if !holds_in_partition(&table.schema, predicate, &bucket.partition_values, true) {
        return Ok(false);
    }
    let partition = table.schema.partition_positions();
    let mut verdicts = Vec::new();
    let mut indexed = Vec::new();
    for (index, Condition { position, test }) in predicate.conditions.iter().enumerate() {
        let own_value = partition.iter().zip(&bucket.partition_values).find(|(at, _)| *at == position);
        let field = &table.schema.fields[*position];
        verdicts.push(match (own_value, StoredColumn::of(table, files, field)?) {
            (Some((_, value)), _) => test.holds(value),
            (None, None) => test.holds(&Datum::Null),
            (None, Some(column)) if column.field.kind() != field.kind() || !column.is_as_described() => true,
            (None, Some(column)) => {
                let may_hold = column.may_hold(test);
                indexed.extend((may_hold && column.is_indexed()).then_some((index, column)));
                may_hold
            }
        });
    }
    let mut fetched: Option<(String, Bytes)> = None;
    for (index, column) in indexed {
        if !predicate.evaluate(&mut |index, _| verdicts[index]) {
            break;
        }
        let meta = &column.file.meta;
        let test = &predicate.conditions[index].test;
        if let Some(embedded) = &meta.embedded_file_index {
            verdicts[index] =
                index_may_hold(embedded, column.field, test).map_err(|cause| cause.in_file(&bucket.path_of(meta)))?;
        } else if let Some(path) = meta.extra_paths_in(&bucket.directory).find(|path| path.ends_with(".index")) {
            let bytes = match fetched.take().filter(|(known, _)| *known == path) {
                Some((_, bytes)) => bytes,
                None => io.get(&path).await?,
            };
            verdicts[index] = index_may_hold(&bytes, column.field, test).map_err(|cause| cause.in_file(&path))?;
            fetched = Some((path, bytes));
        }
    }
    Ok(predicate.evaluate(&mut |index, _| verdicts[index]))
}

/// One of the table's columns, in the file that it is read from.
struct StoredColumn<'a> {
    file: &'a LiveFile,
    schema: &'a TableSchema,
    field: &'a Field,
}

impl<'a> StoredColumn<'a> {
    /// `None` if none of the files has it, so that it reads as null.
    fn of(table: &'a TableState, files: &[&'a LiveFile], current: &Field) -> Result<Option<Self>> {
        for file in files {
            if let Some(field) = table.stored_column(&file.meta, current)? {
                return Ok(Some(Self { file, schema: table.schema_of(&file.meta)?, field }));
            }
        }
        Ok(None)
    }

    /// Statistics and indexes describe values as they were given. ORC cuts and trims text, and shifts dates and times.
    fn is_as_described(&self) -> bool {
        match self.field.kind() {
            Kind::VarChar(UNBOUNDED) => true,
            Kind::Char(_) | Kind::VarChar(_) | Kind::Date | Kind::Timestamp { .. } => !is_orc(&self.file.meta),
            kind => kind.has_order(),
        }
    }

    fn is_indexed(&self) -> bool {
        let indexes = self.schema.config().data_files.indexes.ok();
        indexes.is_none_or(|indexes| indexes.iter().any(|index| index.name == self.field.name))
    }

    fn may_hold(&self, test: &Test) -> bool {
        let rows = self.file.meta.row_count;
        self.key_range().is_none_or(|range| test.may_hold(&range, rows)) && test.may_hold(&self.statistics(), rows)
    }

    /// A file's first and last key bound a column of the key if they agree in all the columns before it.
    fn key_range(&self) -> Option<ColumnStats> {
        let part = self.schema.key_positions().iter().position(|at| self.schema.fields[*at].id == self.field.id)?;
        let first = self.file.min_key.get(..=part)?;
        let last = self.file.max_key.get(..=part)?;
        (first[..part] == last[..part]).then(|| ColumnStats {
            min: first[part].clone(),
            max: last[part].clone(),
            null_count: None,
        })
    }

    fn statistics(&self) -> ColumnStats {
        let stats = self.file.meta.stats_of(self.schema, self.field).unwrap_or(ColumnStats::UNKNOWN);
        match (&stats.min, &stats.max) {
            // Java's releases disagree on the order of binary values.
            _ if self.field.kind().is_binary() => ColumnStats { null_count: stats.null_count, ..ColumnStats::UNKNOWN },
            // A file and its manifest entry may each have cut a time short in another way.
            (Datum::Timestamp(min), Datum::Timestamp(max)) => ColumnStats {
                min: Datum::Timestamp(min - NANOS_PER_MILLI),
                max: Datum::Timestamp(max + NANOS_PER_MILLI),
                ..stats
            },
            _ => stats,
        }
    }
}
