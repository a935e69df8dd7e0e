//! Which statistics a data file's manifest entry gets.

use super::layout::{key_field, system_fields};
use super::parquet::MOST_BOUND_LENGTH;
use crate::error::Result;
use crate::spec::schema::Schema;
use crate::spec::stats::{ColumnStats, Stats, StatsMode};
use crate::spec::types::{Field, Kind};
use crate::table::options::Options;
use crate::table::{LiveFile, TableState};

const KEY_MODE: StatsMode = StatsMode::Truncate(128);

pub(super) struct StatsPolicy {
    /// Each key column's position and mode.
    keys: Vec<(usize, StatsMode)>,
    values: Vec<StatsMode>,
    dense: bool,
    pub(super) bounds_binary: bool,
}

pub(super) struct FileStats {
    pub(super) keys: Stats,
    pub(super) values: Stats,
    pub(super) value_columns: Option<Vec<String>>,
}

impl StatsPolicy {
    pub(super) fn new(schema: &Schema, level: i32, thin: bool) -> Result<Self> {
        let (options, key_positions) = (Options(schema), schema.key_positions());
        let table_mode = options.stats_mode(level)?;
        let limit = options.number::<i64>("metadata.stats-keep-first-n-columns")?.filter(|limit| *limit >= 0);
        // Java counts the file's columns in order, leaving out those that get the key mode.
        let mut counted = 0;
        let mut mode_of = |field: &Field, is_system: bool| {
            let own = options.column_stats_mode(&field.name)?;
            let past_limit = limit.is_some_and(|limit| counted >= limit);
            counted += i64::from(own.is_some() || !is_system);
            Ok(own.unwrap_or(if is_system {
                KEY_MODE
            } else if past_limit {
                StatsMode::None
            } else {
                table_mode
            }))
        };
        let mut keys = Vec::new();
        for &position in key_positions.iter().filter(|_| !thin) {
            keys.push((position, mode_of(&key_field(&schema.fields[position]), true)?));
        }
        system_fields(schema).iter().try_for_each(|field| mode_of(field, true).map(drop))?;
        let value_mode = |(position, field)| mode_of(field, thin && key_positions.contains(&position));
        let values: Vec<StatsMode> = schema.fields.iter().enumerate().map(value_mode).collect::<Result<_>>()?;
        keys.extend(key_positions.iter().filter(|_| thin).map(|&position| (position, values[position])));
        Ok(Self { keys, values, dense: options.flag("metadata.stats-dense-store", true)?, bounds_binary: true })
    }

    /// `exact` has an item for each of `fields`.
    pub(super) fn apply(&self, fields: &[Field], exact: &[ColumnStats]) -> FileStats {
        let reduced = |position: usize, mode| {
            let field = &fields[position];
            // Java takes its bounds from the Parquet footer, which has none for INT96.
            let is_int96 = matches!(field.kind(), Kind::Timestamp { precision: 7.., .. });
            let mode = match mode {
                StatsMode::None => mode,
                _ if is_int96 || field.kind().is_binary() && !self.bounds_binary => StatsMode::Counts,
                StatsMode::Counts => mode,
                StatsMode::Truncate(length) => StatsMode::Truncate(length.min(MOST_BOUND_LENGTH)),
                StatsMode::Full => StatsMode::Truncate(MOST_BOUND_LENGTH),
            };
            (field, exact[position].reduced(field.kind(), mode))
        };
        let values = self.values.iter().enumerate().map(|(position, mode)| reduced(position, *mode));
        let values: Vec<_> = values.filter(|(_, stats)| !self.dense || *stats != ColumnStats::UNKNOWN).collect();
        FileStats {
            keys: Stats::new(self.keys.iter().map(|&(position, mode)| reduced(position, mode))),
            value_columns: (values.len() < fields.len()).then(|| values.iter().map(|(f, _)| f.name.clone()).collect()),
            values: Stats::new(values),
        }
    }
}

/// Whether the table shows signs of a Java before 2.0, which gives binary columns no bounds and a snapshot no uuid.
/// It compares a filter's value with bounds as signed bytes, so it would skip a file of ASCII for `< X'FF'`.
pub(super) fn may_have_signed_readers<'f>(table: &TableState, mut files: impl Iterator<Item = &'f LiveFile>) -> bool {
    let lacks_bounds = |file: &LiveFile| {
        let (meta, schema) = (&file.meta, table.schema_of(&file.meta).ok()?);
        let listed = |name: &String| schema.position(name).map(|position| schema.fields[position].clone());
        let fields: Vec<Field> = match &meta.value_stats_cols {
            Some(names) => names.iter().map(listed).collect::<Option<_>>()?,
            None => schema.fields.clone(),
        };
        let (least, nulls) =
            (meta.value_stats.min_values.decode(&fields).ok()?, meta.value_stats.null_counts.as_ref()?);
        let has_values = |nulls: &Option<i64>| *nulls != Some(meta.row_count as i64);
        let mut columns = fields.iter().zip(&least).zip(nulls);
        Some(columns.any(|((field, least), nulls)| field.kind().is_binary() && least.is_null() && has_values(nulls)))
    };
    table.schema.fields.iter().any(|field| field.kind().is_binary())
        && (table.snapshot.as_ref().is_some_and(|snapshot| snapshot.uuid.is_none())
            || files.any(|file| lacks_bounds(file) == Some(true)))
}
