//! Reads numbers, dates and times from text, exactly.

use super::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND, push_date};

/// A decimal number as written: `digits` × 10 ^ `exponent`.
pub(crate) struct Number {
    is_negative: bool,
    /// Without leading zeros.
    digits: String,
    pub(crate) exponent: i64,
}

impl Number {
    /// Plain or scientific notation.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = [whole, fraction].concat();
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
        is_digits(&digits).then(|| Self {
            is_negative: text.starts_with('-'),
            digits: digits.trim_start_matches('0').into(),
            exponent,
        })
    }

    pub(crate) fn of_decimal(unscaled: i128, scale: i64) -> Self {
        let digits = if unscaled == 0 { String::new() } else { unscaled.unsigned_abs().to_string() };
        Self { is_negative: unscaled < 0, digits, exponent: -scale }
    }

    /// The greatest unscaled value that is not above it, and whether that is exact. Beyond 38 digits it saturates.
    pub(crate) fn floor_at_scale(&self, scale: u8) -> (i128, bool) {
        let kept =
            (self.digits.len() as i64 + self.exponent + i64::from(scale)).clamp(0, self.digits.len() as i64) as usize;
        let is_exact = self.digits[kept..].bytes().all(|digit| digit == b'0');
        let exponent = self.exponent + (self.digits.len() - kept) as i64;
        match (Self { digits: self.digits[..kept].into(), exponent, ..*self }).at_scale(scale) {
            Some((truncated, _)) => (truncated - i128::from(self.is_negative && !is_exact), is_exact),
            None => (if self.is_negative { i128::MIN } else { i128::MAX }, false),
        }
    }

    /// The unscaled value, with halves rounded away from zero, and whether it is exact. `None` beyond 38 digits.
    pub(crate) fn at_scale(&self, scale: u8) -> Option<(i128, bool)> {
        let kept = self.digits.len() as i64 + self.exponent + i64::from(scale);
        if self.digits.is_empty() || kept < 0 {
            return Some((0, self.digits.is_empty()));
        }
        let kept = usize::try_from(kept).ok().filter(|kept| *kept <= 38)?;
        let (head, dropped) = self.digits.split_at(kept.min(self.digits.len()));
        let head =
            if head.is_empty() { 0 } else { head.parse::<i128>().ok()? * 10i128.pow((kept - head.len()) as u32) };
        let magnitude = head + i128::from(dropped >= "5");
        Some((if self.is_negative { -magnitude } else { magnitude }, dropped.bytes().all(|digit| digit == b'0')))
    }
}

/// The day number of `2026-03-04`. A year may have a sign and more digits, as ISO 8601 allows.
pub(crate) fn date(text: &str) -> Option<i64> {
    let mut parts = text.rsplitn(3, '-').map(|part| part.parse::<i32>().ok().map(i64::from));
    let (day, month, year) = (parts.next()??, parts.next()??, parts.next()??);
    let (year, shifted_month) = (year - i64::from(month <= 2), (month + 9) % 12);
    let day_of_year = (153 * shifted_month + 2) / 5 + day - 1;
    let days = 365 * year + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) + day_of_year - 719_468;
    // Only a real date, in the usual form, prints as it was given.
    let mut printed = String::new();
    push_date(&mut printed, days);
    (printed == text).then_some(days)
}

/// The nanoseconds since midnight of `05:06`, `05:06:07` or `05:06:07.123456789`.
pub(crate) fn time(text: &str) -> Option<i128> {
    let (clock, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let part = |text: &str, limit| {
        text.parse::<i128>().ok().filter(|value| text.len() == 2 && is_digits(text) && *value < limit)
    };
    let seconds = match clock.split(':').collect::<Vec<_>>()[..] {
        [hours, minutes] if clock == text => 3600 * part(hours, 24)? + 60 * part(minutes, 60)?,
        [hours, minutes, seconds] => 3600 * part(hours, 24)? + 60 * part(minutes, 60)? + part(seconds, 60)?,
        _ => return None,
    };
    let nanos = Number::parse(&format!("0.{fraction}"))
        .filter(|_| is_digits(fraction))?
        .at_scale(9)
        .filter(|(_, exact)| *exact)?;
    Some(seconds * NANOS_PER_SECOND + nanos.0)
}

/// A date, with or without a time after `T` or a space: its nanoseconds as written, and its zone's offset if it has
/// one.
pub(crate) fn timestamp(text: &str) -> Option<(i128, Option<i128>)> {
    let (day, rest) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
    let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
    let offset = match zone.split_at_checked(1) {
        None => None,
        Some(("Z", "")) => Some(0),
        Some(("Z", _)) => return None,
        Some((sign, amount)) => {
            let (hours, minutes) = amount.split_at_checked(2)?;
            let minutes = if minutes.is_empty() { "00" } else { minutes.strip_prefix(':').unwrap_or(minutes) };
            Some(time(&format!("{hours}:{minutes}"))? * if sign == "-" { -1 } else { 1 })
        }
    };
    Some((i128::from(date(day)?) * NANOS_PER_DAY + time(clock.trim_end())?, offset))
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The usual spelling of a UUID's 16 bytes.
pub(crate) fn uuid_text(bytes: &[u8]) -> String {
    let digits = |(at, byte)| format!("{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" });
    bytes.iter().enumerate().map(digits).collect()
}
