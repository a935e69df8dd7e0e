//! Dates, times and decimals as text.

use std::fmt::Write;

pub(crate) const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub(crate) const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;
pub(crate) const MILLIS_PER_HOUR: i64 = 3_600_000;
pub(crate) const MILLIS_PER_DAY: i64 = 24 * MILLIS_PER_HOUR;
pub(crate) const MONTH_NAMES: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// The day number of a proleptic Gregorian date. A month or day out of range counts on into the next.
pub(crate) fn day_number(year: i64, month: i64, day: i64) -> i64 {
    let from_march = year * 12 + month - 3;
    let year = from_march.div_euclid(12);
    let month = from_march.rem_euclid(12);
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 + day - 1 - 719_468
}

/// A time as `yyyyMMddHHmmssSSS`. One outside the years of four digits gives the nearest within them.
pub(crate) fn digits_of(millis: i64) -> String {
    let first = day_number(0, 1, 1) * MILLIS_PER_DAY;
    let end = day_number(10_000, 1, 1) * MILLIS_PER_DAY;
    let mut text = String::new();
    push_timestamp(&mut text, i128::from(millis.clamp(first, end - 1)) * 1_000_000, ' ', 3);
    text.retain(|c| c.is_ascii_digit());
    text
}

/// The proleptic Gregorian date of a day number, in ISO form. Unlike chrono's, it covers every day that Java stores.
pub(crate) fn push_date(out: &mut String, days: i64) {
    let from_march = days + 719_468;
    let era = from_march.div_euclid(146_097);
    let day_of_era = from_march.rem_euclid(146_097);
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let shifted_month = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * shifted_month + 2) / 5 + 1;
    let month = (shifted_month + 2) % 12 + 1;
    let year = era * 400 + year_of_era + i64::from(month <= 2);
    if (0..10_000).contains(&year) {
        push_digits(out, year as u64, 4);
    } else {
        let _infallible = write!(out, "{year:+05}");
    }
    for part in [month, day] {
        out.push('-');
        push_digits(out, part as u64, 2);
    }
}

/// `HH:mm:ss`, then exactly `digits` fraction digits.
pub(crate) fn push_time(out: &mut String, nanos_of_day: u64, digits: u8) {
    let seconds = nanos_of_day / NANOS_PER_SECOND as u64;
    push_digits(out, seconds / 3600, 2);
    for part in [seconds / 60 % 60, seconds % 60] {
        out.push(':');
        push_digits(out, part, 2);
    }
    if digits > 0 {
        out.push('.');
        push_digits(out, nanos_of_day % NANOS_PER_SECOND as u64 / 10u64.pow(9 - u32::from(digits)), digits.into());
    }
}

pub(crate) fn push_timestamp(out: &mut String, nanos: i128, separator: char, digits: u8) {
    let days = nanos.div_euclid(NANOS_PER_DAY);
    push_date(out, days as i64);
    out.push(separator);
    push_time(out, (nanos - days * NANOS_PER_DAY) as u64, digits);
}

/// Plain notation with exactly `scale` fraction digits.
pub(crate) fn push_decimal(out: &mut String, unscaled: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(unscaled.unsigned_abs());
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale.into()));
    if unscaled < 0 {
        out.push('-');
    }
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', usize::from(scale) - fraction.len()));
        out.push_str(fraction);
    }
}

fn push_digits(out: &mut String, value: u64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value);
    out.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
    out.push_str(digits);
}
