//! A column's aggregate function and its options, checked against its type.

use super::Options;
use crate::error::{ErrorKind, Result, ensure, error};
use crate::spec::types::{Field, Kind, UNBOUNDED};

#[derive(Debug, PartialEq)]
pub(crate) struct Aggregate {
    pub(crate) function: Function,
    pub(crate) ignores_retractions: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Function {
    /// A primary key column, the same in all of a key's records.
    Key,
    /// A sequence group's own sequence field.
    GroupSequence,
    /// A column in a sequence group that has no function.
    GroupMember,
    Last,
    LastNonNull,
    First,
    FirstNonNull,
    /// Also `bool_and`.
    Min,
    /// Also `bool_or`.
    Max,
    Sum,
    Product,
    ListAgg {
        delimiter: String,
        distinct: bool,
    },
    Collect {
        distinct: bool,
    },
    MergeMap,
    MergeMapWithKeyTime {
        time_field: usize,
    },
    NestedUpdate(Nested),
    NestedPartialUpdate(Nested),
    Roaring32,
    Roaring64,
    HllSketch,
    ThetaSketch,
}

/// How the rows of an `ARRAY<ROW<…>>` are matched. The positions are among the row's fields.
#[derive(Debug, PartialEq)]
pub(crate) struct Nested {
    pub(crate) key: Vec<usize>,
    pub(crate) sequence: Vec<usize>,
    pub(crate) null_keys: NullKeys,
    pub(crate) count_limit: usize,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum NullKeys {
    Merge,
    Ignore,
    Error,
}

impl Aggregate {
    pub(super) fn plain(function: Function) -> Self {
        Self { function, ignores_retractions: false }
    }

    /// The column's own function, else the table's default.
    pub(in crate::table) fn name_for<'a>(options: Options<'a>, field: &Field) -> Option<&'a str> {
        options.text(&key(field, "aggregate-function")).or(options.text("fields.default-aggregate-function"))
    }

    pub(super) fn parse(options: Options, field: &Field, name: &str) -> Result<Self> {
        let function = Function::parse(options, field, name).map_err(|cause| cause.in_column(&field.name))?;
        Ok(Self { function, ignores_retractions: options.flag(&key(field, "ignore-retract"), false)? })
    }

    /// Whether Paimon has a function of this name, be it one that does not suit the column.
    pub(in crate::table) fn is_known(options: Options, field: &Field, name: &str) -> bool {
        !Function::parse(options, field, name).is_err_and(|cause| cause.kind() == ErrorKind::Unsupported)
    }

    /// Where this is false, Java fails on a retraction.
    pub(crate) fn accepts_retractions(&self) -> bool {
        use Function::*;
        self.ignores_retractions
            || matches!(self.function, Key | GroupSequence | GroupMember | Last | LastNonNull | Sum | Product)
            || matches!(self.function, Collect { .. } | MergeMap | NestedUpdate(_))
    }
}

impl Function {
    fn parse(options: Options, field: &Field, name: &str) -> Result<Self> {
        let kind = field.kind();
        let needs = |what: &str| error!(InvalidInput, "{name} needs {what}, not {kind}");
        let on = |fits: bool, what: &str, function: Self| if fits { Ok(function) } else { Err(needs(what)) };
        let distinct = options.flag(&key(field, "distinct"), false)?;
        let nested = || match kind {
            Kind::Array(element) => {
                Nested::parse(options, field, element.kind.row_fields().ok_or_else(|| needs("an ARRAY of ROW"))?)
            }
            _ => Err(needs("an ARRAY of ROW")),
        };
        let binary = |function| on(matches!(kind, Kind::VarBinary(_)), "BYTES", function);
        let ordered = |function| on(kind.has_order() && *kind != Kind::Boolean, "a type with an order", function);
        match name {
            "primary-key" => Ok(Self::Key),
            "last_value" => Ok(Self::Last),
            "last_non_null_value" => Ok(Self::LastNonNull),
            "first_value" => Ok(Self::First),
            "first_non_null_value" | "first_not_null_value" => Ok(Self::FirstNonNull),
            "min" => ordered(Self::Min),
            "max" => ordered(Self::Max),
            "bool_and" => on(*kind == Kind::Boolean, "BOOLEAN", Self::Min),
            "bool_or" => on(*kind == Kind::Boolean, "BOOLEAN", Self::Max),
            "sum" => on(kind.is_numeric(), "a number", Self::Sum),
            "product" => on(kind.is_numeric(), "a number", Self::Product),
            "listagg" => {
                let delimiter = options.text(&key(field, "list-agg-delimiter")).unwrap_or(",").into();
                on(*kind == Kind::VarChar(UNBOUNDED), "STRING", Self::ListAgg { delimiter, distinct })
            }
            "collect" => on(matches!(kind, Kind::Array(_)), "an ARRAY", Self::Collect { distinct }),
            "merge_map" => on(matches!(kind, Kind::Map(..)), "a MAP", Self::MergeMap),
            "merge_map_with_keytime" => {
                let values = if let Kind::Map(_, value) = kind { value.kind.row_fields() } else { None };
                let parts = values
                    .filter(|parts| parts.len() > 1)
                    .ok_or_else(|| needs("a MAP to a ROW of two or more fields"))?;
                let time_field =
                    nested_positions(options, &key(field, "ts-field"), parts)?.pop().unwrap_or(parts.len() - 1);
                on(
                    parts[time_field].kind().is_text(),
                    "a time field that is text",
                    Self::MergeMapWithKeyTime { time_field },
                )
            }
            "nested_update" => nested().map(Self::NestedUpdate),
            "nested_partial_update" => {
                let nested = nested()?;
                ensure!(!nested.key.is_empty(), InvalidInput, "{name} needs {}", key(field, "nested-key"));
                Ok(Self::NestedPartialUpdate(nested))
            }
            "rbm32" => binary(Self::Roaring32),
            "rbm64" => binary(Self::Roaring64),
            "hll_sketch" => binary(Self::HllSketch),
            "theta_sketch" => binary(Self::ThetaSketch),
            _ => Err(error!(Unsupported, "the aggregate function {name:?} is not supported")),
        }
    }
}

impl Nested {
    fn parse(options: Options, field: &Field, parts: &[Field]) -> Result<Self> {
        let strategy = key(field, "nested-key-null-strategy");
        let null_keys = match options.text(&strategy).map(str::to_ascii_lowercase).as_deref() {
            None | Some("merge") => NullKeys::Merge,
            Some("ignore") => NullKeys::Ignore,
            Some("error") => NullKeys::Error,
            Some(_) => return Err(options.refusal(&strategy)),
        };
        let nested = Self {
            key: nested_positions(options, &key(field, "nested-key"), parts)?,
            sequence: nested_positions(options, &key(field, "nested-sequence-field"), parts)?,
            null_keys,
            count_limit: options
                .number::<i32>(&key(field, "count-limit"))?
                .map_or(usize::MAX, |limit| limit.max(0) as usize),
        };
        let needs_key = options.text(&strategy).is_some() || !nested.sequence.is_empty();
        ensure!(!needs_key || !nested.key.is_empty(), InvalidInput, "its nested options need a nested-key");
        let is_flat = nested.key.iter().chain(&nested.sequence).all(|position| !parts[*position].kind().is_nested());
        ensure!(is_flat, Unsupported, "a nested key or sequence field that is itself nested is not supported");
        Ok(nested)
    }
}

fn key(field: &Field, option: &str) -> String {
    format!("fields.{}.{option}", field.name)
}

fn nested_positions(options: Options, key: &str, parts: &[Field]) -> Result<Vec<usize>> {
    let find = |name| {
        let position = parts.iter().position(|part| part.name == name);
        position.ok_or_else(|| error!(InvalidInput, "{key} names {name:?}, which is not a field of its rows"))
    };
    options.names(key).into_iter().map(find).collect()
}
