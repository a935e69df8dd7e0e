//! Casts a single value from one plain type to another, as Java does.

use crate::spec::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND};
use crate::spec::datum::{Datum, NANOS_PER_MILLI};
use crate::spec::java_text::cast_to_string;
use crate::spec::literal::{self, Number, is_digits};
use crate::spec::types::Kind;

const MILLIS_PER_DAY: i64 = 86_400_000;

/// The casts that do not depend on the JVM. `None` where Java fails, or accepts a spelling that lithify does not.
pub(super) fn cast(from: &Kind, to: &Kind, value: &Datum) -> Option<Datum> {
    Some(match (value, to) {
        (Datum::Bytes(bytes), Kind::Binary(length) | Kind::VarBinary(length)) => {
            let mut bytes = bytes.clone();
            bytes.resize(
                if matches!(to, Kind::Binary(_)) { *length as usize } else { bytes.len().min(*length as usize) },
                0,
            );
            Datum::Bytes(bytes)
        }
        (Datum::Bytes(_), _) if from.is_binary() => value.clone(),
        (Datum::Bytes(bytes), _) => from_text(str::from_utf8(bytes).ok()?, to)?,
        (Datum::Boolean(flag), _) => cast(&Kind::Int, to, &Datum::Int((*flag).into()))?,
        (Datum::Int(number), Kind::Boolean) => Datum::Boolean(*number != 0),
        (Datum::Int(number), Kind::Timestamp { .. }) => Datum::Timestamp(
            i128::from(*number)
                * match from {
                    Kind::Date => NANOS_PER_DAY,
                    Kind::Time(_) => NANOS_PER_MILLI,
                    _ => NANOS_PER_SECOND,
                },
        ),
        (Datum::Timestamp(nanos), _) => from_timestamp(from, to, *nanos),
        _ => from_number(from, to, value)?,
    })
}

fn from_number(from: &Kind, to: &Kind, value: &Datum) -> Option<Datum> {
    let old_scale = if let Kind::Decimal { scale, .. } = from { *scale } else { 0 };
    let double = match *value {
        Datum::Int(number) => number as f64,
        Datum::Float(number) => number.into(),
        Datum::Double(number) => number,
        Datum::Decimal(unscaled) if matches!(from, Kind::Decimal { precision: ..=18, .. }) => {
            unscaled as f64 / 10i64.pow(old_scale.into()) as f64
        }
        _ => cast_to_string(from, value)?.parse().ok()?,
    };
    Some(match (value, to) {
        (Datum::Int(number), Kind::Float) => Datum::Float(*number as f32),
        (_, Kind::Float) => Datum::Float(double as f32),
        (_, Kind::Double) => Datum::Double(double),
        (Datum::Int(number), Kind::Decimal { .. }) => rounded(&Number::of_decimal((*number).into(), 0), to),
        (Datum::Decimal(unscaled), Kind::Decimal { .. }) => {
            rounded(&Number::of_decimal(*unscaled, old_scale.into()), to)
        }
        (Datum::Int(number), _) => wrapped(*number, to),
        (Datum::Decimal(unscaled), _) => wrapped((unscaled / 10i128.pow(old_scale.into())) as i64, to),
        (_, Kind::BigInt) => Datum::Int(double as i64),
        _ => wrapped((double as i32).into(), to),
    })
}

fn from_timestamp(from: &Kind, to: &Kind, nanos: i128) -> Datum {
    let millis = nanos.div_euclid(NANOS_PER_MILLI) as i64;
    match (from, to) {
        (Kind::Timestamp { precision: old, .. }, Kind::Timestamp { precision, .. }) if precision < old => {
            let unit = 10i128.pow(9 - u32::from(*precision));
            // Java rounds the milliseconds towards 1970, and anything finer down.
            let floored = nanos - nanos.rem_euclid(unit.min(NANOS_PER_MILLI));
            Datum::Timestamp(floored - floored % unit)
        }
        (_, Kind::Timestamp { .. }) => Datum::Timestamp(nanos),
        (Kind::Timestamp { zoned: true, .. }, Kind::Date) => Datum::Int(millis.div_euclid(MILLIS_PER_DAY)),
        (_, Kind::Date) => Datum::Int(millis / MILLIS_PER_DAY),
        (_, Kind::Time(_)) => Datum::Int(millis.rem_euclid(MILLIS_PER_DAY)),
        _ => wrapped(millis / 1000, to),
    }
}

fn from_text(text: &str, to: &Kind) -> Option<Datum> {
    let float =
        || Some(text.trim()).filter(|t| Number::parse(t).is_some() || matches!(*t, "NaN" | "Infinity" | "-Infinity"));
    Some(match to {
        Kind::Boolean => match text.to_ascii_lowercase().as_str() {
            "t" | "true" | "y" | "yes" | "1" => Datum::Boolean(true),
            "f" | "false" | "n" | "no" | "0" => Datum::Boolean(false),
            _ => return None,
        },
        Kind::Float => Datum::Float(float()?.parse().ok()?),
        Kind::Double => Datum::Double(float()?.parse().ok()?),
        Kind::Decimal { .. } => rounded(&Number::parse(text)?, to),
        Kind::Date | Kind::Time(_) if is_digits(text) => Datum::Int(text.parse::<i32>().ok()?.into()),
        Kind::Date => Datum::Int(literal::date(text)?),
        Kind::Time(_) => {
            Datum::Int((literal::time(text).filter(|nanos| nanos % NANOS_PER_MILLI == 0)? / NANOS_PER_MILLI) as i64)
        }
        Kind::Timestamp { precision, .. } => {
            let (nanos, None) = literal::timestamp(text)? else { return None };
            Datum::Timestamp(nanos - nanos.rem_euclid(10i128.pow(9 - u32::from(*precision))))
        }
        _ => {
            let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
            let is_valid =
                |number: &i64| to.holds_integer((*number).into()) && (fraction.is_empty() || is_digits(fraction));
            Datum::Int(whole.parse().ok().filter(is_valid)?)
        }
    })
}

/// Rounds a number to a DECIMAL type. As in Java, the result is null if it has too many digits.
pub(super) fn rounded(number: &Number, to: &Kind) -> Datum {
    let Kind::Decimal { precision, scale } = *to else { return Datum::Null };
    let fitting = number.at_scale(scale).filter(|(unscaled, _)| unscaled.abs() < 10i128.pow(precision.into()));
    fitting.map_or(Datum::Null, |(unscaled, _)| Datum::Decimal(unscaled))
}

/// Narrows an integer as Java does, by dropping its high bits.
fn wrapped(number: i64, to: &Kind) -> Datum {
    Datum::Int(match to {
        Kind::TinyInt => (number as i8).into(),
        Kind::SmallInt => (number as i16).into(),
        Kind::Int => (number as i32).into(),
        _ => number,
    })
}
