//! Values as Java prints them. Partition folders are named this way.

use super::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND, push_date, push_decimal, push_time, push_timestamp};
use super::datum::{Datum, NANOS_PER_MILLI};
use super::float_text::Jdk;
use super::jvm::Jvm;
use super::types::Kind;
use crate::error::Result;

/// A value for display: its cast to STRING in UTC and on a current JDK. `None` for null.
pub(crate) fn cast_to_string(kind: &Kind, value: &Datum) -> Option<String> {
    cast_to_string_on(&Jvm::default().or_usual(), kind, value).ok()?
}

/// A value for display: its `toString` on a current JDK. `None` for null.
pub(crate) fn to_string(kind: &Kind, value: &Datum) -> Option<String> {
    to_string_on(&Jvm::default().or_usual(), kind, value).ok()?
}

/// Paimon's cast to STRING. `None` for null.
pub(crate) fn cast_to_string_on(jvm: &Jvm, kind: &Kind, value: &Datum) -> Result<Option<String>> {
    let mut out = String::new();
    match (value, kind) {
        (Datum::Null, _) => return Ok(None),
        (Datum::List(items), _) => out = nested_text(jvm, kind, items)?,
        (Datum::Boolean(value), _) => out = value.to_string(),
        (Datum::Int(days), Kind::Date) => push_date(&mut out, *days),
        (Datum::Int(millis), Kind::Time(precision)) => {
            let nanos = (i128::from(*millis) * NANOS_PER_MILLI).rem_euclid(NANOS_PER_DAY);
            push_time(&mut out, nanos as u64, needed_digits(nanos).max(1).min(*precision));
        }
        (Datum::Int(value), _) => out = value.to_string(),
        (Datum::Float(value), _) => out = jvm.on_any_jdk(value, |jdk: Jdk| jdk.float_text(*value))?,
        (Datum::Double(value), _) => out = jvm.on_any_jdk(value, |jdk: Jdk| jdk.double_text(*value))?,
        (Datum::Decimal(value), Kind::Decimal { scale, .. }) => push_decimal(&mut out, *value, *scale),
        (Datum::Timestamp(nanos), Kind::Timestamp { precision, zoned }) => {
            let local =
                if *zoned { jvm.zone_for("a local-zoned timestamp's text")?.local_time(*nanos) } else { *nanos };
            push_timestamp(&mut out, local, ' ', needed_digits(local).max(*precision));
        }
        (Datum::Decimal(value) | Datum::Timestamp(value), _) => out = value.to_string(),
        (Datum::Bytes(bytes), _) => out = String::from_utf8_lossy(bytes).into_owned(),
    }
    Ok(Some(out))
}

/// `toString` of Paimon's in-memory value, in which a date is its day number. `None` for null.
pub(crate) fn to_string_on(jvm: &Jvm, kind: &Kind, value: &Datum) -> Result<Option<String>> {
    match value {
        Datum::Int(number) => Ok(Some(number.to_string())),
        Datum::Timestamp(nanos) => {
            let mut out = String::new();
            push_timestamp(&mut out, *nanos, 'T', needed_digits(*nanos).next_multiple_of(3));
            if nanos % (60 * NANOS_PER_SECOND) == 0 {
                out.truncate(out.len() - ":00".len());
            }
            Ok(Some(out))
        }
        _ => cast_to_string_on(jvm, kind, value),
    }
}

/// Whether `Character.isWhitespace` holds for every character.
pub(crate) fn is_blank(text: &str) -> bool {
    text.chars().all(|c| match c {
        '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}' => false,
        '\u{1c}'..='\u{1f}' => true,
        _ => c.is_whitespace(),
    })
}

fn nested_text(jvm: &Jvm, kind: &Kind, items: &[Datum]) -> Result<String> {
    let text = |kind: &Kind, value: &Datum| -> Result<String> {
        Ok(cast_to_string_on(jvm, kind, value)?.unwrap_or_else(|| "null".into()))
    };
    let parts: Result<Vec<String>> = match (kind, kind.entry_types()) {
        (Kind::Array(element), _) => items.iter().map(|item| text(&element.kind, item)).collect(),
        (_, Some([key, value])) => items
            .iter()
            .map(|entry| Ok(format!("{} -> {}", text(&key.kind, entry.item(0))?, text(&value.kind, entry.item(1))?)))
            .collect(),
        _ => kind
            .row_fields()
            .unwrap_or_default()
            .iter()
            .zip(items)
            .map(|(field, item)| text(field.kind(), item))
            .collect(),
    };
    let parts = parts?.join(", ");
    Ok(if matches!(kind, Kind::Array(_)) { format!("[{parts}]") } else { format!("{{{parts}}}") })
}

/// Fraction digits up to the last that is not zero.
fn needed_digits(nanos: i128) -> u8 {
    (0..9).find(|&digits| nanos % 10i128.pow(9 - u32::from(digits)) == 0).unwrap_or(9)
}

/// In Java's modified UTF-8, which encodes each half of a surrogate pair, and a zero in two bytes.
#[cfg(feature = "data")]
pub(crate) fn put_utf(out: &mut Vec<u8>, text: &str) {
    let mut bytes = Vec::new();
    for unit in text.encode_utf16() {
        let [high, middle, low] = [unit >> 12, unit >> 6 & 0x3f, unit & 0x3f].map(|part| part as u8);
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xc0 | middle, 0x80 | low]),
            _ => bytes.extend([0xe0 | high, 0x80 | middle, 0x80 | low]),
        }
    }
    out.extend((bytes.len() as u16).to_be_bytes());
    out.extend(bytes);
}
