//! Reads numbers, dates and times from text, exactly.

use super::calendar::{NANOS_PER_DAY, day_number};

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

/// A number such as `12` or `-12.50`, of at most 18 digits. It is what programs write, and needs no allocation.
#[derive(Clone, Copy)]
pub(crate) struct ShortNumber {
    unscaled: i64,
    digits: u32,
    pub(crate) fraction_digits: u32,
}

impl ShortNumber {
    #[inline(always)]
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (sign, unsigned) = match text.as_bytes() {
            [b'-', rest @ ..] => (-1, rest),
            all => (1, all),
        };
        let mut magnitude = 0;
        let mut digits = 0;
        let mut whole_digits = None;
        for byte in unsigned {
            match byte {
                b'0'..=b'9' if digits < 18 => {
                    magnitude = 10 * magnitude + i64::from(byte - b'0');
                    digits += 1;
                }
                b'.' if digits > 0 && whole_digits.is_none() => whole_digits = Some(digits),
                _ => return None,
            }
        }
        let fraction_digits = digits - whole_digits.unwrap_or(digits);
        (digits > whole_digits.unwrap_or(0)).then_some(Self { unscaled: sign * magnitude, digits, fraction_digits })
    }

    /// The unscaled value, if it has at most `precision` digits as written and needs no rounding.
    #[inline(always)]
    pub(crate) fn at_scale(self, precision: u8, scale: u8) -> Option<i64> {
        let padding = u32::from(scale).checked_sub(self.fraction_digits)?;
        (self.digits + padding <= precision.min(18).into()).then(|| self.unscaled * 10i64.pow(padding))
    }
}

/// The day number of `2026-03-04`. A year may have a sign and more digits, as ISO 8601 allows.
pub(crate) fn date(text: &str) -> Option<i64> {
    let (year, [b'-', month @ .., b'-', tens, ones]) = text.as_bytes().split_last_chunk::<6>()? else { return None };
    let month = two_digits(month)?;
    let day = two_digits(&[*tens, *ones])?;
    let year = match year {
        [a, b, c, d] => 100 * two_digits(&[*a, *b])? + two_digits(&[*c, *d])?,
        _ => long_year(text.get(..year.len())?)?,
    };
    let days = day_number(year, month, day);
    let is_real = (1..=12).contains(&month) && day >= 1 && (day <= 28 || days < day_number(year, month + 1, 1));
    is_real.then_some(days)
}

/// Only a year that four digits cannot hold has a sign.
fn long_year(text: &str) -> Option<i64> {
    let year = text.parse::<i32>().ok().filter(|year| !(0..10_000).contains(year))?;
    (format!("{year:+05}") == text).then_some(year.into())
}

fn two_digits(bytes: &[u8]) -> Option<i64> {
    match bytes {
        [tens @ b'0'..=b'9', ones @ b'0'..=b'9'] => Some(i64::from(10 * (tens - b'0') + (ones - b'0'))),
        _ => None,
    }
}

/// The nanoseconds since midnight of `05:06`, `05:06:07` or `05:06:07.123456789`.
pub(crate) fn time(text: &str) -> Option<i128> {
    let bytes = text.as_bytes();
    let part = |at: usize, limit| two_digits(bytes.get(at..at + 2)?).filter(|value| *value < limit);
    let (seconds, fraction) = match bytes {
        [_, _, b':', _, _] => (0, &[][..]),
        [_, _, b':', _, _, b':', _, _] => (part(6, 60)?, &[][..]),
        [_, _, b':', _, _, b':', _, _, b'.', fraction @ ..] if is_digits(&text[9..]) => (part(6, 60)?, fraction),
        _ => return None,
    };
    let mut nanos = 3600 * part(0, 24)? + 60 * part(3, 60)? + seconds;
    for place in 0..9 {
        nanos = 10 * nanos + fraction.get(place).map_or(0, |digit| i64::from(digit - b'0'));
    }
    fraction.iter().skip(9).all(|digit| *digit == b'0').then_some(nanos.into())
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::calendar::push_date;
    use crate::testing::Random;

    #[test]
    fn a_date_is_read_exactly_if_some_day_prints_as_it() {
        let years =
            ["-0001", "0000", "1900", "2000", "2023", "2024", "9999", "+10000", "+2024", "-0000", "10000", "024"];
        for year in years {
            let first = day_number(year.parse().unwrap(), 1, 1);
            let printed = |days| {
                let mut text = String::new();
                push_date(&mut text, days);
                (text, days)
            };
            let real = std::collections::BTreeMap::from_iter((first..first + 366).map(printed));
            for (month, day) in itertools::iproduct!(0..=13, 0..=32) {
                let text = format!("{year}-{month:02}-{day:02}");
                assert_eq!(date(&text), real.get(&text).copied(), "{text}");
            }
        }
        assert_eq!(["2024-1-01", "2024-01-1", "2024-+1-01", "2024-01-0é", ""].map(date), [None; 5]);
    }

    #[test]
    fn a_time_has_two_digits_in_each_part_and_no_more_than_nanoseconds() {
        let read = ["05:06", "23:59:59.5", "00:00:00.0000000010"].map(time);
        assert_eq!(read, [Some(18_360_000_000_000), Some(86_399_500_000_000), Some(1)]);
        let wrong =
            ["5:06", "24:00", "05:60", "05:06:60", "05:06.5", "05:06:07.", "05:06:07.0000000001", "+5:06", "é:06"];
        assert_eq!(wrong.map(time), [None; 9]);
    }

    #[test]
    fn a_short_number_is_what_the_general_reading_gives() {
        let mut random = Random(1);
        let mut short = 0;
        for _ in 0..50_000 {
            let text: String =
                (0..random.below(21)).map(|_| b"0019999955.-e"[random.below(13) as usize] as char).collect();
            let scale = random.below(8) as u8;
            if let Some(unscaled) = ShortNumber::parse(&text).and_then(|number| number.at_scale(38, scale)) {
                assert_eq!(Number::parse(&text).unwrap().at_scale(scale), Some((unscaled.into(), true)), "{text}");
                short += 1;
            }
        }
        assert!(short > 5000);
    }
}
