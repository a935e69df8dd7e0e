//! Values as Java prints them. Partition folders are named this way.

use super::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND, push_date, push_decimal, push_time, push_timestamp};
use super::datum::{Datum, NANOS_PER_MILLI};
use super::types::Kind;

/// Paimon's cast to STRING, on a JVM whose zone is UTC. `None` for null.
pub(crate) fn cast_to_string(kind: &Kind, value: &Datum) -> Option<String> {
    let mut out = String::new();
    match (value, kind) {
        (Datum::Null, _) => return None,
        (Datum::List(items), _) => out = nested_text(kind, items),
        (Datum::Boolean(value), _) => out = value.to_string(),
        (Datum::Int(days), Kind::Date) => push_date(&mut out, *days),
        (Datum::Int(millis), Kind::Time(precision)) => {
            let nanos = (i128::from(*millis) * NANOS_PER_MILLI).rem_euclid(NANOS_PER_DAY);
            push_time(&mut out, nanos as u64, needed_digits(nanos).max(1).min(*precision));
        }
        (Datum::Int(value), _) => out = value.to_string(),
        (Datum::Float(value), _) => out = float_text(&format!("{value:e}")),
        (Datum::Double(value), _) => out = float_text(&format!("{value:e}")),
        (Datum::Decimal(value), Kind::Decimal { scale, .. }) => push_decimal(&mut out, *value, *scale),
        (Datum::Timestamp(nanos), Kind::Timestamp { precision, .. }) => {
            push_timestamp(&mut out, *nanos, ' ', needed_digits(*nanos).max(*precision));
        }
        (Datum::Decimal(value) | Datum::Timestamp(value), _) => out = value.to_string(),
        (Datum::Bytes(bytes), _) => out = String::from_utf8_lossy(bytes).into_owned(),
    }
    Some(out)
}

/// `toString` of Paimon's in-memory value, in which a date is its day number. `None` for null.
pub(crate) fn to_string(kind: &Kind, value: &Datum) -> Option<String> {
    match value {
        Datum::Int(number) => Some(number.to_string()),
        Datum::Timestamp(nanos) => {
            let mut out = String::new();
            push_timestamp(&mut out, *nanos, 'T', needed_digits(*nanos).next_multiple_of(3));
            if nanos % (60 * NANOS_PER_SECOND) == 0 {
                out.truncate(out.len() - ":00".len());
            }
            Some(out)
        }
        _ => cast_to_string(kind, value),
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

fn nested_text(kind: &Kind, items: &[Datum]) -> String {
    let text = |kind: &Kind, value: &Datum| cast_to_string(kind, value).unwrap_or_else(|| "null".into());
    let parts: Vec<String> = match (kind, kind.entry_types()) {
        (Kind::Array(element), _) => items.iter().map(|item| text(&element.kind, item)).collect(),
        (_, Some([key, value])) => items
            .iter()
            .map(|entry| format!("{} -> {}", text(&key.kind, entry.item(0)), text(&value.kind, entry.item(1))))
            .collect(),
        _ => kind
            .row_fields()
            .unwrap_or_default()
            .iter()
            .zip(items)
            .map(|(field, item)| text(field.kind(), item))
            .collect(),
    };
    if matches!(kind, Kind::Array(_)) { format!("[{}]", parts.join(", ")) } else { format!("{{{}}}", parts.join(", ")) }
}

/// Fraction digits up to the last that is not zero.
fn needed_digits(nanos: i128) -> u8 {
    (0..9).find(|&digits| nanos % 10i128.pow(9 - u32::from(digits)) == 0).unwrap_or(9)
}

/// Rewrites Rust's `{:e}` in the notation of `Double.toString`.
fn float_text(scientific: &str) -> String {
    let Some((mantissa, exponent)) = scientific.split_once('e') else { return scientific.replace("inf", "Infinity") };
    let sign = if mantissa.starts_with('-') { "-" } else { "" };
    let digits = mantissa.replace(['-', '.'], "");
    let pointed = |whole: usize| {
        let padded = format!("{digits:0<width$}", width = whole + 1);
        format!("{sign}{}.{}", &padded[..whole], &padded[whole..])
    };
    match exponent.parse::<i32>() {
        Ok(exponent @ 0..7) => pointed(exponent as usize + 1),
        Ok(exponent @ -3..0) => format!("{sign}0.{}{digits}", "0".repeat((-1 - exponent) as usize)),
        _ => format!("{}E{exponent}", pointed(1)),
    }
}
