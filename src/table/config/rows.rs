//! The options that decide what a compaction's new files hold.

use super::changes::{ChangeRules, compared_columns};
use super::merge::{Engine, MergeOptions, ignores_deletes};
use super::{Options, Setting};
use crate::error::{Result, ensure, error};
use crate::spec::schema::Schema;
use crate::spec::types::Kind;

/// A compaction conflicts with any concurrent change to these, so an option that can change its result belongs here.
#[derive(Debug, PartialEq)]
pub(crate) struct RowRules {
    pub(crate) merge: Setting<MergeOptions>,
    pub(crate) changes: ChangeRules,
    /// An update that changes none of these columns is left out of the changelog. `None` if every update is in it.
    pub(crate) compared_columns: Setting<Option<Vec<usize>>>,
    /// `None` if records never expire.
    pub(crate) expiry: Setting<Option<ExpiryRule>>,
    /// `sort-engine=min-heap`, which orders records that tie differently from the loser tree.
    pub(crate) uses_min_heap: bool,
    pub(crate) ignores_deletes: Setting<bool>,
    /// Each row of the append table has an id and a sequence number.
    pub(crate) tracks_rows: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ExpiryRule {
    /// The position of the column that holds each record's time.
    pub(crate) position: usize,
    pub(crate) millis: u64,
}

impl RowRules {
    pub(super) fn of(schema: &Schema) -> Self {
        let options = Options(schema);
        Self {
            merge: MergeOptions::of(schema).into(),
            changes: ChangeRules::of(options),
            compared_columns: compared_columns(options).into(),
            expiry: ExpiryRule::of(options).into(),
            uses_min_heap: options.is("sort-engine", "min-heap"),
            ignores_deletes: ignores_deletes(options).into(),
            tracks_rows: tracks_rows(options),
        }
    }

    /// True also if the option for it has a value that is not valid.
    pub(crate) fn may_expire_records(&self) -> bool {
        self.expiry.ok() != Some(&None)
    }

    /// Whether a key's newest record replaces the older ones, instead of being folded into them.
    pub(crate) fn deduplicates(&self) -> bool {
        self.merge.ok().is_some_and(|merge| merge.engine == Engine::Deduplicate)
    }

    /// Whether sequence numbers alone order a key's records, with no `sequence.field` before them.
    pub(crate) fn orders_by_sequence_number(&self) -> bool {
        self.merge.ok().is_some_and(|merge| merge.sequence.is_empty())
    }
}

/// Whether a compaction gives the same result under the options of both schemas.
///
/// The parsed rules name columns by position, so both sets of options are parsed against the same columns: once against
/// each schema's. Adding, dropping or moving a column that no option names thus changes nothing.
#[cfg(feature = "data")]
pub(crate) fn compact_alike(planned: &Schema, latest: &Schema) -> bool {
    let parts = |columns: &Schema, settings: &Schema| {
        let schema = Schema { options: settings.options.clone(), ..columns.clone() };
        let options = Options(&schema);
        (
            super::TableKind::of(options),
            RowRules::of(&schema),
            super::paths::PathOptions::of(options).keeps_indexes_beside_data,
        )
    };
    planned.options == latest.options
        || [planned, latest].into_iter().all(|columns| parts(columns, planned) == parts(columns, latest))
}

pub(super) fn tracks_rows(options: Options) -> bool {
    options.0.is_append() && options.is("row-tracking.enabled", "true")
}

impl ExpiryRule {
    /// Java ignores the option in an append table.
    fn of(options: Options) -> Result<Option<Self>> {
        const FIELD: &str = "record-level.time-field";
        let schema = options.0;
        let Some(millis) = options.duration_millis("record-level.expire-time")?.filter(|_| !schema.is_append()) else {
            return Ok(None);
        };
        let position = options.text(FIELD).and_then(|name| schema.position(name));
        let position = position.ok_or_else(|| error!(InvalidInput, "{FIELD} must name a column"))?;
        let is_time = matches!(schema.fields[position].kind(), Kind::Int | Kind::BigInt | Kind::Timestamp { .. });
        ensure!(is_time, InvalidInput, "{FIELD} must name a column of type INT, BIGINT or TIMESTAMP");
        Ok(Some(Self { position, millis }))
    }
}
