//! The options that decide how a key's records merge, checked against the columns.

use super::Options;
use super::aggregate::{Aggregate, Function};
use crate::error::{Result, ensure, error};
use crate::spec::paths;
use crate::spec::schema::Schema;
use crate::spec::types::Kind;

#[derive(Debug, PartialEq)]
pub(crate) struct MergeOptions {
    pub(crate) engine: Engine,
    /// The `sequence.field` columns.
    pub(crate) sequence: Vec<usize>,
    pub(crate) descending: bool,
    pub(crate) ignore_delete: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Engine {
    Deduplicate,
    FirstRow,
    PartialUpdate(PartialUpdate),
    /// With a function for each column.
    Aggregation {
        columns: Vec<Aggregate>,
        remove_on_delete: bool,
    },
}

#[derive(Debug, PartialEq)]
pub(crate) struct PartialUpdate {
    /// For each column, its sequence group if it has one, and its function.
    pub(crate) columns: Vec<(Option<usize>, Aggregate)>,
    pub(crate) groups: Vec<SequenceGroup>,
    pub(crate) remove_on_delete: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct SequenceGroup {
    pub(crate) sequence: Vec<usize>,
    /// A delete that is not older than the group removes the whole row.
    pub(crate) removes_row: bool,
}

const REMOVE_ON_DELETE: &str = "partial-update.remove-record-on-delete";
const REMOVE_ON_GROUP: &str = "partial-update.remove-record-on-sequence-group";

impl MergeOptions {
    /// Fails on whatever Java would reject, and on what is not implemented. Nothing falls back to another engine.
    pub(super) fn of(schema: &Schema) -> Result<Self> {
        Self::parse(Options(schema)).map_err(|cause| cause.in_file(&paths::schema(schema.id)))
    }

    fn parse(options: Options) -> Result<Self> {
        const ORDER: &str = "sequence.field.sort-order";
        let sequence = sequence_columns(options.0, "sequence.field", options.names("sequence.field"))?;
        let descending = options.is(ORDER, "descending");
        if !descending && options.text(ORDER).is_some() && !options.is(ORDER, "ascending") {
            return Err(options.refusal(ORDER));
        }
        let ignore_delete = ignores_deletes(options)?;
        let engine = match options.text("merge-engine").unwrap_or("deduplicate").to_ascii_lowercase().as_str() {
            "deduplicate" => Engine::Deduplicate,
            "first-row" => {
                ensure!(sequence.is_empty(), InvalidInput, "sequence.field cannot be used with the first-row engine");
                Engine::FirstRow
            }
            "partial-update" => Engine::PartialUpdate(PartialUpdate::parse(options, ignore_delete)?),
            "aggregation" => aggregation(options, &sequence)?,
            _ => return Err(options.refusal("merge-engine")),
        };
        Ok(Self { engine, sequence, descending, ignore_delete })
    }
}

pub(super) fn ignores_deletes(options: Options) -> Result<bool> {
    options.flag("ignore-delete", false)
}

fn aggregation(options: Options, sequence: &[usize]) -> Result<Engine> {
    let remove_on_delete = options.flag("aggregation.remove-record-on-delete", false)?;
    let mut columns = Vec::new();
    for (position, field) in options.0.fields.iter().enumerate() {
        let aggregate = if options.0.primary_keys.contains(&field.name) {
            Aggregate::plain(Function::Key)
        } else if sequence.contains(&position) {
            Aggregate::parse(options, field, "last_value")?
        } else {
            Aggregate::parse(options, field, Aggregate::name_for(options, field).unwrap_or("last_non_null_value"))?
        };
        let conflicts = remove_on_delete && aggregate.ignores_retractions;
        ensure!(!conflicts, InvalidInput, "aggregation.remove-record-on-delete cannot be used with ignore-retract");
        columns.push(aggregate);
    }
    Ok(Engine::Aggregation { columns, remove_on_delete })
}

impl PartialUpdate {
    fn parse(options: Options, ignore_delete: bool) -> Result<Self> {
        let schema = options.0;
        let removers = positions(schema, REMOVE_ON_GROUP, options.names(REMOVE_ON_GROUP))?;
        let mut groups = Vec::new();
        let mut group_of = vec![None; schema.fields.len()];
        for key in schema.options.keys() {
            let Some(names) = key.strip_prefix("fields.").and_then(|rest| rest.strip_suffix(".sequence-group")) else {
                continue;
            };
            let sequence = sequence_columns(schema, key, names.split(','))?;
            for &position in sequence.iter().chain(&positions(schema, key, options.untrimmed_names(key))?) {
                let name = &schema.fields[position].name;
                ensure!(!schema.primary_keys.contains(name), InvalidInput, "{key} holds the primary key {name:?}");
                let earlier = group_of[position].replace(groups.len());
                ensure!(
                    earlier.is_none_or(|group| group == groups.len()),
                    Unsupported,
                    "column {name:?} is in two sequence groups"
                );
            }
            groups
                .push(SequenceGroup { removes_row: sequence.iter().any(|column| removers.contains(column)), sequence });
        }
        let is_sequence = |position: &usize| groups.iter().any(|group| group.sequence.contains(position));
        let remove_on_delete = options.flag(REMOVE_ON_DELETE, false)?;
        ensure!(
            removers.iter().all(is_sequence),
            InvalidInput,
            "{REMOVE_ON_GROUP} must name sequence fields of groups"
        );
        ensure!(
            !remove_on_delete || groups.is_empty(),
            InvalidInput,
            "{REMOVE_ON_DELETE} cannot be used with sequence groups"
        );
        let removes = remove_on_delete || !removers.is_empty();
        ensure!(!(removes && ignore_delete), InvalidInput, "ignore-delete cannot be used with a remove-record option");

        let mut columns = Vec::new();
        for ((position, field), group) in schema.fields.iter().enumerate().zip(group_of) {
            let aggregate = match (Aggregate::name_for(options, field), group) {
                _ if schema.primary_keys.contains(&field.name) => Aggregate::plain(Function::Key),
                _ if is_sequence(&position) => Aggregate::plain(Function::GroupSequence),
                (None, Some(_)) => Aggregate::plain(Function::GroupMember),
                (Some(name), Some(_)) => Aggregate::parse(options, field, name)?,
                (None | Some("last_non_null_value"), None) => Aggregate::plain(Function::LastNonNull),
                (Some(name), None) => {
                    return Err(error!(InvalidInput, "under partial-update, {name} needs a sequence group")
                        .in_column(&field.name));
                }
            };
            columns.push((group, aggregate));
        }
        Ok(Self { columns, groups, remove_on_delete })
    }
}

fn positions<'a>(schema: &Schema, option: &str, names: impl IntoIterator<Item = &'a str>) -> Result<Vec<usize>> {
    let find = |name| {
        schema.position(name).ok_or_else(|| error!(InvalidInput, "{option} names {name:?}, which is not a column"))
    };
    names.into_iter().map(find).collect()
}

fn sequence_columns<'a>(schema: &Schema, option: &str, names: impl IntoIterator<Item = &'a str>) -> Result<Vec<usize>> {
    let columns = positions(schema, option, names)?;
    for field in schema.fields_at(&columns) {
        let has_map = field.kind().find(&|kind: &Kind| kind.entry_types().is_some()).is_some();
        ensure!(
            !has_map,
            Unsupported,
            "{option}: ordering by column {:?} of type {} is not supported",
            field.name,
            field.kind()
        );
    }
    Ok(columns)
}
