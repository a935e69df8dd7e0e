//! Paimon's casts, by which a file's old columns are read under a newer schema.

mod value;

use self::value::{cast, rounded};
use super::datum::Datum;
use super::float_text::Jdk;
use super::java_text::{cast_to_string, cast_to_string_on};
use super::jvm::Jvm;
use super::literal::Number;
use super::types::{Kind, UNBOUNDED};
use crate::error::{Result, error};

/// Padding is not counted against the memory budget, so its length is limited.
const MOST_PADDED_LENGTH: u32 = 16 << 10;

#[derive(Debug, PartialEq)]
pub(crate) enum Cast<'a> {
    /// Names and nullability may differ; the values do not.
    Same,
    Value(&'a Kind, &'a Kind),
    Items(Box<Cast<'a>>),
    /// For each new part of a row or map entry, the old part that it comes from.
    Parts(Vec<Option<(usize, Cast<'a>)>>),
}

impl<'a> Cast<'a> {
    /// The fields of rows are matched by id.
    pub(crate) fn between(from: &'a Kind, to: &'a Kind) -> Result<Self> {
        let items = |cast: Self| if cast == Self::Same { cast } else { Self::Items(Box::new(cast)) };
        let parts = |old_count: usize, parts: Vec<Option<(usize, Self)>>| {
            let in_place =
                parts.iter().enumerate().all(|(at, part)| matches!(part, Some((old, Self::Same)) if *old == at));
            if in_place && parts.len() == old_count { Self::Same } else { Self::Parts(parts) }
        };
        Ok(match (from, to) {
            _ if from == to => Self::Same,
            (Kind::Row(old), Kind::Row(new)) => {
                let sources = new.iter().map(|field| {
                    let found = old.iter().position(|other| other.id == field.id);
                    found.map(|at| Self::between(old[at].kind(), field.kind()).map(|cast| (at, cast))).transpose()
                });
                parts(old.len(), sources.collect::<Result<_>>()?)
            }
            (Kind::Array(old), Kind::Array(new)) => items(Self::between(&old.kind, &new.kind)?),
            (Kind::Multiset(old), Kind::Multiset(new)) if old.kind == new.kind => Self::Same,
            (Kind::Map(old_key, old), Kind::Map(new_key, new)) if old_key.kind == new_key.kind => {
                items(parts(2, vec![Some((0, Self::Same)), Some((1, Self::between(&old.kind, &new.kind)?))]))
            }
            (Kind::Vector(old, old_length), Kind::Vector(new, length))
                if old.kind == new.kind && old_length == length =>
            {
                Self::Same
            }
            (Kind::Time(_), Kind::Time(_)) => Self::Same,
            (_, Kind::VarChar(UNBOUNDED) | Kind::VarBinary(UNBOUNDED)) if from.is_text() || from.is_binary() => {
                Self::Same
            }
            (_, Kind::Char(length) | Kind::Binary(length)) if *length > MOST_PADDED_LENGTH => {
                return Err(error!(Unsupported, "padding stored {from} values to {to} is not supported"));
            }
            _ if has_cast(from, to) => Self::Value(from, to),
            _ => return Err(error!(Unsupported, "the change of type from {from} to {to} is not supported")),
        })
    }

    pub(crate) fn apply(&self, value: Datum, jvm: &Jvm) -> Result<Datum> {
        match self {
            _ if value.is_null() => Ok(value),
            Self::Same => Ok(value),
            Self::Value(from, to) => cast_on(jvm, from, to, &value)?.ok_or_else(|| {
                let text = cast_to_string(from, &value).unwrap_or_default();
                error!(Unsupported, "casting the stored {from} value {text:.60?} to {to} is not supported")
            }),
            Self::Items(item) => {
                value.into_items().into_iter().map(|old| item.apply(old, jvm)).collect::<Result<_>>().map(Datum::List)
            }
            Self::Parts(parts) => {
                let part = |source: &Option<(usize, Self)>| {
                    source.as_ref().map_or(Ok(Datum::Null), |(at, cast)| cast.apply(value.item(*at).clone(), jvm))
                };
                parts.iter().map(part).collect::<Result<_>>().map(Datum::List)
            }
        }
    }

    /// Whether its result depends on the JVM's time zone.
    pub(crate) fn needs_zone(&self) -> bool {
        match self {
            Self::Same => false,
            Self::Value(from, to) => shift_of(from, to).is_some() || from.holds_instants() && to.is_text(),
            Self::Items(item) => item.needs_zone(),
            Self::Parts(parts) => parts.iter().flatten().any(|(_, cast)| cast.needs_zone()),
        }
    }
}

/// Where in a cast Java applies its time zone.
enum Shift {
    InputToLocalTime,
    InputToInstant,
    ResultToLocalTime,
    ResultToInstant,
}

fn shift_of(from: &Kind, to: &Kind) -> Option<Shift> {
    match (from, to) {
        (Kind::Timestamp { zoned: true, .. }, Kind::Timestamp { zoned: false, .. } | Kind::Date | Kind::Time(_)) => {
            Some(Shift::InputToLocalTime)
        }
        (Kind::Timestamp { zoned: false, .. }, Kind::Timestamp { zoned: true, .. }) => Some(Shift::InputToInstant),
        // Java takes the seconds for an instant, and then keeps its local time as if that were one.
        (Kind::Int | Kind::BigInt, Kind::Timestamp { zoned: true, .. }) => Some(Shift::ResultToLocalTime),
        (Kind::Date | Kind::Char(_) | Kind::VarChar(_), Kind::Timestamp { zoned: true, .. }) => {
            Some(Shift::ResultToInstant)
        }
        _ => None,
    }
}

/// Casts one value, with the JVM's time zone and its spelling of floats where those matter.
fn cast_on(jvm: &Jvm, from: &Kind, to: &Kind, value: &Datum) -> Result<Option<Datum>> {
    if let Some(shift) = shift_of(from, to) {
        let zone = jvm.zone_for("a cast to or from a local-zoned timestamp")?;
        let shifted = |time: Datum| match (time, &shift) {
            (Datum::Timestamp(nanos), Shift::InputToLocalTime | Shift::ResultToLocalTime) => {
                Datum::Timestamp(zone.local_time(nanos))
            }
            (Datum::Timestamp(nanos), _) => Datum::Timestamp(zone.instant(nanos)),
            (other, _) => other,
        };
        return Ok(match shift {
            Shift::InputToLocalTime | Shift::InputToInstant => cast(from, to, &shifted(value.clone())),
            Shift::ResultToLocalTime | Shift::ResultToInstant => cast(from, to, value).map(shifted),
        });
    }
    let by_its_text = |double: f64| {
        jvm.on_any_jdk(&double, |jdk: Jdk| Number::parse(&jdk.double_text(double)).map(|number| rounded(&number, to)))
    };
    match (value, to) {
        (_, Kind::Char(length) | Kind::VarChar(length)) if !from.is_binary() => {
            let is_fitted = from.is_text() || from.is_numeric() || *from == Kind::Boolean;
            let padding = std::iter::repeat_n(' ', if matches!(to, Kind::Char(_)) { *length as usize } else { 0 });
            let fitted = |text: String| text.chars().chain(padding).take(*length as usize).collect::<String>();
            let text = cast_to_string_on(jvm, from, value)?;
            Ok((if is_fitted { text.map(fitted) } else { text }).map(|text| Datum::Bytes(text.into_bytes())))
        }
        (Datum::Float(number), Kind::Decimal { .. }) => by_its_text((*number).into()),
        (Datum::Double(number), Kind::Decimal { .. }) => by_its_text(*number),
        _ => Ok(cast(from, to, value)),
    }
}

/// Whether Paimon has a cast between these types.
fn has_cast(from: &Kind, to: &Kind) -> bool {
    let is_bytes = |kind: &Kind| kind.is_text() || kind.is_binary();
    match (from, to) {
        _ if from.lacks_casts() || to.lacks_casts() => false,
        (Kind::Multiset(_), _) => false,
        _ if to.is_text() => true,
        _ if from.is_text() => !to.is_nested(),
        _ if is_bytes(from) || is_bytes(to) => is_bytes(from) && is_bytes(to),
        (Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::BigInt, Kind::Boolean) => true,
        (Kind::Int | Kind::BigInt | Kind::Date | Kind::Time(_) | Kind::Timestamp { .. }, Kind::Timestamp { .. }) => {
            true
        }
        (Kind::Timestamp { .. }, Kind::Int | Kind::BigInt | Kind::Date | Kind::Time(_)) => true,
        _ => (from.is_numeric() || *from == Kind::Boolean) && to.is_numeric(),
    }
}
