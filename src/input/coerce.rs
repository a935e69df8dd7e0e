//! Fits one input value, from JSON or Arrow, to a column's type.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::names::Names;
use super::variant;
use crate::error::{Error, Result, ensure, error};
use crate::spec::calendar::{NANOS_PER_DAY, push_decimal};
use crate::spec::datum::{Datum, NANOS_PER_MILLI};
use crate::spec::java_text::cast_to_string;
use crate::spec::literal::{self, Number, ShortNumber};
use crate::spec::types::{DataType, Kind};

/// Spreadsheets print integers from here on as a few digits and an exponent.
const LEAST_ROUNDED: u128 = 100_000_000_000;

/// A value as it was given.
pub(super) enum Given<'a> {
    Null,
    Boolean(bool),
    Text(Cow<'a, str>),
    /// A JSON number or boolean as it was spelt, or a value of Arrow's JSON type. Only a VARIANT tells it from text.
    Json(&'a str),
    Bytes(&'a [u8]),
    /// Its 16 bytes, which a column of text takes in their usual spelling.
    Uuid(&'a [u8]),
    /// With its scale, which is zero for an integer.
    Exact(i128, i8),
    Float(f64),
    /// Nanoseconds since 1970; also a date's.
    Moment(i128),
    /// Nanoseconds since midnight.
    Clock(i128),
    List(Vec<Given<'a>>),
    Object(Vec<(Cow<'a, str>, Given<'a>)>),
}

/// A null column is left to the writer, which knows the defaults.
pub(super) fn coerce(kind: &Kind, given: Given) -> Result<Datum> {
    match (given, kind, kind.entry_types()) {
        (Given::Null, ..) => Ok(Datum::Null),
        (given, Kind::Variant, _) => variant::stored(given).map_err(Error::blaming_input),
        (Given::Json(text), ..) => coerce(kind, Given::Text(text.into())),
        (Given::List(items), Kind::Vector(element, length), _) => {
            ensure!(items.len() == *length as usize, InvalidInput, "{} items do not fit {kind}", items.len());
            // Java keeps a vector as bare numbers.
            let element = element.kind.clone().not_null();
            list(items.into_iter().map(|item| part(&element, item)))
        }
        (Given::List(items), Kind::Array(element), _) => list(items.into_iter().map(|item| part(element, item))),
        (Given::List(pairs), _, Some(types)) => entries(types, pairs.into_iter().map(pair)),
        (Given::Object(members), _, Some(types)) => {
            entries(types, members.into_iter().map(|(key, value)| Ok([Given::Text(key), value])))
        }
        (Given::Object(members), Kind::Row(fields), _) => {
            let mut values: Vec<Given> = fields.iter().map(|_| Given::Null).collect();
            let positions = Names::of_nested(fields).positions(members.iter().map(|(name, _)| &**name))?;
            positions.into_iter().zip(members).for_each(|(position, (_, value))| values[position] = value);
            list(
                fields
                    .iter()
                    .zip(values)
                    .map(|(field, value)| part(&field.data_type, value).map_err(|cause| cause.at(&field.name))),
            )
        }
        (given, ..) => plain(kind, &given)
            .ok_or_else(|| error!(InvalidInput, "{} does not fit {kind}{}", describe(&given), form(kind))),
    }
}

fn part(data_type: &DataType, given: Given) -> Result<Datum> {
    ensure!(data_type.nullable || !matches!(given, Given::Null), InvalidInput, "null does not fit {data_type}");
    coerce(&data_type.kind, given)
}

fn list(items: impl Iterator<Item = Result<Datum>>) -> Result<Datum> {
    items.collect::<Result<_>>().map(Datum::List)
}

fn pair(given: Given) -> Result<[Given; 2]> {
    let parts = match given {
        Given::List(parts) => parts,
        Given::Object(members) if members.iter().map(|(name, _)| &**name).eq(["key", "value"]) => {
            members.into_iter().map(|(_, value)| value).collect()
        }
        _ => Vec::new(),
    };
    parts.try_into().map_err(|_| error!(InvalidInput, "a map's entries must be [key, value] pairs"))
}

fn entries<'a>(
    [key_type, value_type]: [&DataType; 2],
    pairs: impl Iterator<Item = Result<[Given<'a>; 2]>>,
) -> Result<Datum> {
    list(pairs.map(|pair| {
        let [key, value] = pair?;
        ensure!(!matches!(key, Given::Null), InvalidInput, "a map's key cannot be null");
        Ok(Datum::List(vec![coerce(&key_type.kind, key)?, part(value_type, value)?]))
    }))
}

fn plain(kind: &Kind, given: &Given) -> Option<Datum> {
    Some(match (kind, given) {
        (Kind::Boolean, Given::Boolean(flag)) => Datum::Boolean(*flag),
        (Kind::Boolean, Given::Text(text)) => Datum::Boolean(text.parse().ok()?),
        (Kind::Float, Given::Text(text)) => {
            Datum::Float(text.parse().ok().filter(|value: &f32| is_as_spelt((*value).into(), text))?)
        }
        (Kind::Float, _) => {
            Datum::Float(double(given).filter(|value| (*value as f32).is_finite() == value.is_finite())? as f32)
        }
        (Kind::Double, _) => Datum::Double(double(given)?),
        (Kind::Decimal { precision, scale }, _) => Datum::Decimal(
            exact(given, *scale).filter(|unscaled| unscaled.unsigned_abs() < 10u128.pow((*precision).into()))?,
        ),
        _ if kind.is_numeric() => Datum::Int(exact(given, 0).filter(|number| kind.holds_integer(*number))? as i64),
        (Kind::Char(length) | Kind::VarChar(length), _) => {
            let text: &str = match given {
                Given::Text(text) => text,
                Given::Bytes(bytes) => str::from_utf8(bytes).ok()?,
                Given::Exact(_, 0..=38) | Given::Uuid(_) => &describe(given),
                _ => return None,
            };
            (text.len() <= *length as usize || text.chars().count() <= *length as usize)
                .then(|| Datum::Bytes(text.into()))?
        }
        (Kind::Binary(length) | Kind::VarBinary(length), _) => {
            let bytes = match given {
                Given::Bytes(bytes) | Given::Uuid(bytes) => bytes.to_vec(),
                Given::Text(text) => STANDARD.decode(&**text).ok()?,
                _ => return None,
            };
            (bytes.len() <= *length as usize).then_some(Datum::Bytes(bytes))?
        }
        (Kind::Date, _) => {
            Datum::Int(i32::try_from(exact_quotient(moment(given, false)?, NANOS_PER_DAY)?).ok()?.into())
        }
        (Kind::Time(_), Given::Clock(nanos @ 0..NANOS_PER_DAY)) => {
            Datum::Int(exact_quotient(*nanos, NANOS_PER_MILLI)? as i64)
        }
        (Kind::Time(_), Given::Text(text)) => Datum::Int(exact_quotient(literal::time(text)?, NANOS_PER_MILLI)? as i64),
        (Kind::Timestamp { precision, zoned }, _) => {
            let nanos = moment(given, *zoned)?;
            exact_quotient(nanos, 10i128.pow(9 - u32::from(*precision)))?;
            // Java counts microseconds in 64 bits.
            i64::try_from(nanos / 1000).ok().map(|_| Datum::Timestamp(nanos))?
        }
        _ => return None,
    })
}

fn exact_quotient(nanos: i128, unit: i128) -> Option<i128> {
    (nanos % unit == 0).then(|| nanos / unit)
}

/// False for a number so large that it became infinite.
fn is_as_spelt(value: f64, text: &str) -> bool {
    value.is_finite() || Number::parse(text).is_none()
}

fn double(given: &Given) -> Option<f64> {
    match given {
        Given::Float(value) => Some(*value),
        Given::Text(text) => text.parse().ok().filter(|value| is_as_spelt(*value, text)),
        Given::Exact(unscaled, scale) => format!("{unscaled}e{}", -i32::from(*scale)).parse().ok(),
        _ => None,
    }
}

fn exact(given: &Given, scale: u8) -> Option<i128> {
    let number = match given {
        Given::Exact(unscaled, given_scale) if i32::from(*given_scale) == i32::from(scale) => return Some(*unscaled),
        Given::Text(text)
            if let Some(unscaled) = ShortNumber::parse(text).and_then(|number| number.at_scale(18, scale)) =>
        {
            return Some(unscaled.into());
        }
        Given::Exact(unscaled, given_scale) => Number::of_decimal(*unscaled, (*given_scale).into()),
        Given::Text(text) => Number::parse(text)?,
        // From here on a double stands for several integers.
        Given::Float(value) if value.abs() < 2f64.powi(53) => Number::parse(&value.to_string())?,
        _ => return None,
    };
    let (unscaled, is_exact) = number.at_scale(scale)?;
    let whole_part = unscaled.unsigned_abs() / 10u128.pow(scale.into());
    let is_scientific = matches!(given, Given::Text(text) if text.contains(['e', 'E']));
    let may_be_rounded = is_scientific && (whole_part >= 1 << 53 || number.exponent > 0 && whole_part >= LEAST_ROUNDED);
    (is_exact && !may_be_rounded).then_some(unscaled)
}

/// Text without an offset is in UTC. A column without a zone takes no offset but UTC's.
fn moment(given: &Given, zoned: bool) -> Option<i128> {
    match given {
        Given::Moment(nanos) => Some(*nanos),
        Given::Text(text) => match literal::timestamp(text)? {
            (nanos, None | Some(0)) => Some(nanos),
            (nanos, Some(offset)) => zoned.then_some(nanos - offset),
        },
        // The parts in which `read` gives a nanosecond timestamp as Arrow.
        Given::Object(parts) => match &parts[..] {
            [(_, Given::Moment(millis)), (name, Given::Exact(nanos @ 0..NANOS_PER_MILLI, 0))] if name == "nanos" => {
                Some(millis + nanos)
            }
            _ => None,
        },
        _ => None,
    }
}

fn describe(given: &Given) -> String {
    let mut text = String::new();
    match given {
        Given::Null => text += "null",
        Given::Boolean(flag) => text += &flag.to_string(),
        Given::Text(long) if long.chars().count() > 60 => {
            text = format!("{:?}…", long.chars().take(60).collect::<String>())
        }
        Given::Text(short) => text = format!("{short:?}"),
        Given::Bytes(bytes) => text = format!("a value of {} bytes", bytes.len()),
        Given::Uuid(bytes) => text = literal::uuid_text(bytes),
        Given::Json(spelt) => text += spelt,
        Given::Exact(unscaled, scale @ 0..) => push_decimal(&mut text, *unscaled, *scale as u8),
        Given::Exact(unscaled, scale) => text = format!("{unscaled}e{}", scale.unsigned_abs()),
        Given::Float(value) => text = format!("{value:?}"),
        Given::Moment(nanos) => {
            text.extend(cast_to_string(&Kind::Timestamp { precision: 0, zoned: false }, &Datum::Timestamp(*nanos)))
        }
        Given::Clock(nanos) => text = format!("the time of {nanos} nanoseconds"),
        Given::List(_) => text += "an array",
        Given::Object(_) => text += "an object",
    }
    text
}

/// What a value of the type looks like, where that is not plain.
fn form(kind: &Kind) -> &'static str {
    match kind {
        Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt => {
            " (a whole number within its range, with every digit)"
        }
        Kind::Date => " (such as 2026-03-04)",
        Kind::Time(_) => " (such as 05:06:07, to the millisecond)",
        Kind::Timestamp { zoned: false, .. } => {
            " (such as 2026-03-04T05:06:07, within its precision and with no offset)"
        }
        Kind::Timestamp { zoned: true, .. } => " (such as 2026-03-04T05:06:07Z, within its precision)",
        Kind::Binary(_) | Kind::VarBinary(_) => " (base64 in text)",
        _ => "",
    }
}
