//! Which statistics a data file's manifest entry gets.

use super::bounds_rule::BoundsRule;
use super::layout::{key_field, system_fields};
use super::parquet::MAX_BOUND_LENGTH;
use crate::error::Result;
use crate::spec::schema::Schema;
use crate::spec::stats::{ColumnStats, Stats, StatsMode};
use crate::spec::types::Field;
use crate::table::config::encoding::EncodingOptions;

const KEY_MODE: StatsMode = StatsMode::Truncate(128);

pub(super) struct StatsPolicy {
    /// Each key column's position and mode.
    keys: Vec<(usize, StatsMode)>,
    values: Vec<StatsMode>,
    dense: bool,
}

pub(super) struct FileStats {
    pub(super) keys: Stats,
    pub(super) values: Stats,
    pub(super) value_columns: Option<Vec<String>>,
}

impl StatsPolicy {
    pub(super) fn new(schema: &Schema, options: &EncodingOptions, table_mode: StatsMode) -> Result<Self> {
        let key_positions = schema.key_positions();
        let thin = options.is_thin;
        let limit = options.max_stats_columns;
        // Java counts the file's columns in order, leaving out those that get the key mode.
        let mut counted = 0;
        let mut mode_of = |field: &Field, is_system: bool| {
            let own = options.stats_mode_of(&field.name)?;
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
        Ok(Self { keys, values, dense: options.has_dense_stats })
    }

    /// `exact` has an item for each of `fields`.
    pub(super) fn apply(&self, fields: &[Field], exact: &[ColumnStats], bounds: BoundsRule) -> FileStats {
        let reduced = |position: usize, mode| {
            let field = &fields[position];
            let mode = match mode {
                StatsMode::None => mode,
                _ if !bounds.allows_in_manifest(field.kind()) => StatsMode::Counts,
                StatsMode::Counts => mode,
                StatsMode::Truncate(length) => StatsMode::Truncate(length.min(MAX_BOUND_LENGTH)),
                StatsMode::Full => StatsMode::Truncate(MAX_BOUND_LENGTH),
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
