//! Which changes of type Java allows.

use std::mem::discriminant;

use crate::error::{Result, ensure, error};
use crate::spec::cast::Cast;
use crate::spec::types::{DataType, Kind, UNBOUNDED};
use crate::table::config::Options;

/// Says whether every stored value is sure to fit the new type.
pub(super) fn check_change(old: &DataType, new: &DataType, options: Options) -> Result<bool> {
    const NULL_RULE: &str = "alter-column-null-to-not-null.disabled";
    const CAST_RULE: &str = "disable-explicit-type-casting";
    let from = &old.kind;
    let to = &new.kind;
    let loses_null = old.nullable && !new.nullable;
    ensure!(
        !loses_null || !options.flag(NULL_RULE, true)?,
        InvalidInput,
        "it can become NOT NULL only under {NULL_RULE}=false"
    );
    if to.is_nested() {
        return Err(error!(InvalidInput, "a column cannot be changed to {to} as a whole")
            .with_hint("Name the part that changes, such as address.zip, items.element or scores.value."));
    }
    ensure!(
        Cast::between(from, to).is_ok() && java_has_cast(from, to),
        InvalidInput,
        "there is no cast from {from} to {to}"
    );
    let is_implicit = is_implicit(from, to) && !loses_null;
    ensure!(
        is_implicit || !options.flag(CAST_RULE, false)?,
        InvalidInput,
        "under {CAST_RULE}, {old} cannot become {new}"
    );
    Ok(!loses_null && holds_every_value(from, to))
}

/// Java's `ALTER TABLE` lacks a few of the casts by which files are read.
fn java_has_cast(from: &Kind, to: &Kind) -> bool {
    match (from, to) {
        _ if from.lacks_casts() || to.lacks_casts() => false,
        (Kind::Time(_), Kind::Time(_)) => from == to,
        (Kind::Date | Kind::Time(_) | Kind::Timestamp { .. }, _) if to.is_text() => *to == Kind::VarChar(UNBOUNDED),
        _ => true,
    }
}

/// The width of an integer type, in bytes.
fn width(kind: &Kind) -> Option<u8> {
    [(Kind::TinyInt, 1), (Kind::SmallInt, 2), (Kind::Int, 4), (Kind::BigInt, 8)]
        .into_iter()
        .find(|(own, _)| own == kind)
        .map(|(_, bytes)| bytes)
}

/// Java goes by the type's name alone, so a shorter VARCHAR counts too.
fn is_implicit(from: &Kind, to: &Kind) -> bool {
    discriminant(from) == discriminant(to)
        || match to {
            Kind::VarChar(_) => from.is_text(),
            Kind::VarBinary(_) => from.is_binary(),
            Kind::Decimal { .. } | Kind::Double => from.is_numeric(),
            Kind::Float => from.is_numeric() && *from != Kind::Double,
            Kind::Date | Kind::Time(_) => matches!(from, Kind::Timestamp { zoned: false, .. }),
            _ => width(from).zip(width(to)).is_some_and(|(old, new)| old < new),
        }
}

fn holds_every_value(from: &Kind, to: &Kind) -> bool {
    match (from, to) {
        (_, Kind::VarChar(UNBOUNDED) | Kind::VarBinary(UNBOUNDED)) | (Kind::Float, Kind::Double) => true,
        (Kind::Char(old) | Kind::VarChar(old), Kind::VarChar(new)) => old <= new,
        (Kind::Decimal { precision: old, scale: old_scale }, Kind::Decimal { precision, scale }) => {
            old_scale <= scale && old - old_scale <= precision - scale
        }
        (Kind::Timestamp { precision: old, .. }, Kind::Timestamp { precision, .. }) => old <= precision,
        (Kind::TinyInt | Kind::SmallInt | Kind::Int, Kind::Double) => true,
        _ => from == to || width(from).zip(width(to)).is_some_and(|(old, new)| old < new),
    }
}
