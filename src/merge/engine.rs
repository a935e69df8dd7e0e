//! Folds each key's records into one, by the table's merge engine.

use super::KeyGroups;
use super::aggregate::{Adds, Folding};
use super::compare::{Column, RowOrder};
use super::program::{KeyError, Program, retraction_refused};
use crate::column::{Records, RowRef, datum_at};
use crate::error::{Error, Result};
use crate::spec::java_text::cast_to_string;
use crate::spec::types::Field;
use crate::table::TableSchema;
use crate::table::config::aggregate::Aggregate;
use crate::table::config::merge::{Engine, MergeOptions};

/// A table's record order and merge engine.
pub(crate) struct Merge<'a> {
    pub(super) fields: &'a [Field],
    pub(super) key_positions: Vec<usize>,
    pub(super) options: &'a MergeOptions,
}

impl<'a> Merge<'a> {
    pub(crate) fn new(schema: &'a TableSchema) -> Result<Self> {
        Ok(Self {
            fields: &schema.fields,
            key_positions: schema.key_positions(),
            options: schema.config().rows.merge.as_ref()?,
        })
    }

    /// Gives at most one record for each key. Retractions must be kept while older records of their keys may exist.
    pub(crate) fn fold(&self, sources: &[&Records], groups: &KeyGroups, keep_retractions: bool) -> Result<Records> {
        let mut folded = match &self.options.engine {
            Engine::Deduplicate | Engine::FirstRow => {
                let winners = self.winners(sources, groups, keep_retractions);
                return Records::gather(sources, &winners.map_err(|fault| self.error_at_key(sources, groups, fault))?);
            }
            Engine::Aggregation { columns, remove_on_delete } => {
                let program = Program::aggregation(sources, groups, *remove_on_delete);
                self.run(sources, groups, program, columns.iter().map(|aggregate| (0, aggregate)))
            }
            Engine::PartialUpdate(engine) => {
                let orders: Vec<_> =
                    engine.groups.iter().map(|g| RowOrder::new(self.fields, sources, &g.sequence, false)).collect();
                let columns =
                    engine.columns.iter().map(|(group, aggregate)| (group.map_or(0, |index| 1 + index), aggregate));
                Program::partial_update(sources, groups, engine, &orders, self.options.ignore_delete)
                    .and_then(|program| self.run(sources, groups, program, columns))
            }
        }
        .map_err(|fault| self.error_at_key(sources, groups, fault))?;
        if !keep_retractions && folded.kinds.iter().any(|kind| kind.is_retraction()) {
            let adds: Vec<RowRef> =
                (0..folded.len()).filter(|row| !folded.kinds[*row].is_retraction()).map(|row| (0, row)).collect();
            folded = Records::gather(&[&folded], &adds)?;
        }
        Ok(folded)
    }

    /// The record that deduplicate or first-row keeps for each key.
    fn winners(
        &self,
        sources: &[&Records],
        groups: &KeyGroups,
        keep_retractions: bool,
    ) -> Result<Vec<RowRef>, KeyError> {
        let is_add = |&(source, row): &RowRef| !sources[source].kinds[row].is_retraction();
        let takes_first = matches!(self.options.engine, Engine::FirstRow);
        let ignore_delete = self.options.ignore_delete;
        if !takes_first && !ignore_delete {
            let mut winners = groups.last_records();
            winners.retain(|winner| keep_retractions || is_add(winner));
            return Ok(winners);
        }
        let mut winners = Vec::with_capacity(groups.len());
        for (key, group) in groups.iter().enumerate() {
            let winner = match group {
                [only] => Some(*only),
                _ if takes_first && !ignore_delete && !group.iter().all(is_add) => {
                    return Err((key, retraction_refused("first-row")));
                }
                _ if takes_first => group.iter().copied().find(is_add),
                _ => group.iter().copied().rfind(is_add),
            };
            winners.extend(winner.filter(|winner| keep_retractions || is_add(winner)));
        }
        Ok(winners)
    }

    /// Folds every column. `columns` gives each one's index into the program's tracks, and its aggregate function.
    fn run<'b>(
        &self,
        sources: &[&Records],
        groups: &KeyGroups,
        program: Program,
        columns: impl Iterator<Item = (usize, &'b Aggregate)>,
    ) -> Result<Records, KeyError> {
        let adds = program.only_adds.then(|| Adds::new(groups, sources.len()));
        let fold = |(position, (track, aggregate)): (usize, (usize, &Aggregate))| {
            let field = &self.fields[position];
            let column = Column::new(self.fields, sources, position);
            let folding = Folding {
                field,
                column,
                aggregate,
                groups,
                steps: &program.tracks[track],
                adds: adds.as_ref().filter(|_| track == 0),
            };
            folding.run().map_err(|(key, cause)| (key, cause.in_column(&field.name)))
        };
        let columns = columns.enumerate().map(fold).collect::<Result<_, _>>()?;
        Ok(Records { sequence_numbers: program.sequence_numbers, kinds: program.kinds, columns })
    }

    #[cold]
    pub(super) fn error_at_key(&self, sources: &[&Records], groups: &KeyGroups, (key, cause): KeyError) -> Error {
        let Some(&[(source, row), ..]) = groups.iter().nth(key) else { return cause };
        let part = |&position: &usize| {
            let field = &self.fields[position];
            let value = datum_at(field.kind(), &sources[source].columns[position], row);
            format!("{}={}", field.name, cast_to_string(field.kind(), &value).unwrap_or_default())
        };
        cause.at(format_args!("key {}", self.key_positions.iter().map(part).collect::<Vec<_>>().join(", ")))
    }
}
