//! Dates and times as people and spreadsheets write them.

use super::convention::{Choice, Convention, Value};
use crate::error::Result;
use crate::input::location::note_on;
use crate::input::{DateOrder, InputOptions};
use crate::note::{Note, NoteCode};
use crate::spec::literal::is_digits;

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];

#[derive(Default)]
pub(super) struct Dates {
    orders: Convention<DateOrder>,
    /// About the first year whose century was assumed.
    pub(super) century_note: Option<Note>,
}

/// The year is as it was spelt: two digits, or four.
#[derive(Clone, Copy, PartialEq)]
struct Date<'a> {
    year: &'a str,
    month: u32,
    day: u32,
}

impl Choice for DateOrder {
    const HINT: &str = "A column has one date order in all the files of a write. Spell its dates alike.";

    fn description(self) -> &'static str {
        match self {
            Self::Dmy => "the day first",
            Self::Mdy => "the month first",
            Self::Ymd => "the year first",
        }
    }
}

impl Dates {
    /// A date, with or without a time, as ISO 8601 spells it; `None` if the text is to stay as it is.
    pub(super) fn respell(&mut self, value: Value, options: &InputOptions) -> Result<Option<String>> {
        if is_plain_iso(value.text) {
            return Ok(None);
        }
        let (text, time) = split_time(value.text);
        let value = Value { text, ..value };
        let date = match year_first(text).or_else(|| with_month_name(text, options.date_order)) {
            Some(date) => Some(date),
            None => self.in_some_order(value, options.date_order)?,
        };
        let time = time.map_or(Some(String::new()), |time| Some(format!("T{}", clock(time)?)));
        let Some((Date { year, month, day }, time)) = date.zip(time) else { return Ok(None) };
        let year = self.full_year(year, value, options.earliest_year)?;
        Ok(Some(format!("{year:04}-{month:02}-{day:02}{time}")))
    }

    /// Three numbers, of which the last has two digits or four.
    fn in_some_order<'a>(&mut self, value: Value<'a>, named: Option<DateOrder>) -> Result<Option<Date<'a>>> {
        let Some((separator, [first, second, third])) = three_numbers(value.text) else { return Ok(None) };
        let read = |order| match order {
            DateOrder::Dmy => date(third, small_number(second)?, first),
            DateOrder::Mdy => date(third, small_number(first)?, second),
            DateOrder::Ymd => date(first, small_number(second)?, third),
        };
        // Points between the parts are only used day first.
        let known = named.filter(|order| *order != DateOrder::Ymd || third.len() <= 2);
        let orders = match known.or((separator == '.').then_some(DateOrder::Dmy)) {
            Some(order) => vec![order],
            None => vec![DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd],
        };
        let readings: Vec<_> = orders.into_iter().filter_map(|order| Some((order, read(order)?))).collect();
        let Some(&(order, date)) = readings.first() else { return Ok(None) };
        if readings.iter().any(|(_, other)| *other != date) {
            let (parts, flags): (Vec<_>, Vec<_>) =
                readings.iter().map(|(order, _)| first_part_and_flag(*order)).unzip();
            let complaint = format!("is ambiguous: {} could be first", parts.join(" or "));
            return Err(value.refusal(&complaint, &format!("Say which with {}.", flags.join(" or "))));
        }
        if readings.len() == 1 && small_number(first) != small_number(second) {
            self.orders.observe(order, value)?;
        }
        Ok(Some(date))
    }

    fn full_year(&mut self, spelt: &str, value: Value, earliest: Option<u16>) -> Result<u32> {
        let year: u32 = spelt.parse().unwrap_or_default();
        if spelt.len() > 2 {
            return Ok(year);
        }
        if let Some(earliest) = earliest.map(u32::from) {
            return Ok(earliest + (year + 100 - earliest % 100) % 100);
        }
        // Excel's century begins in 1930, and that of POSIX in 1969. Only what both agree on is assumed.
        let full = match year {
            ..30 => 2000 + year,
            69.. => 1900 + year,
            _ => {
                let complaint = format!("is ambiguous: the year could be 19{spelt} or 20{spelt}");
                let hint = "Name the earliest year that two digits can mean, as in --earliest-year 1950.";
                return Err(value.refusal(&complaint, hint));
            }
        };
        self.century_note.get_or_insert_with(|| {
            let remark = format!("years of two digits were read as 1969 to 2029, so {:?} is in {full}.", value.text);
            note_on(value.line.file, NoteCode::CenturyAssumed, &remark)
        });
        Ok(full)
    }
}

fn first_part_and_flag(order: DateOrder) -> (&'static str, &'static str) {
    match order {
        DateOrder::Dmy => ("the day", "--date-order dmy"),
        DateOrder::Mdy => ("the month", "--date-order mdy"),
        DateOrder::Ymd => ("the year", "--date-order ymd"),
    }
}

/// What programs write, which needs no work.
fn is_plain_iso(text: &str) -> bool {
    match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', _, _] => is_digits(&text[..4]),
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', rest @ ..] => {
            rest.iter().all(|byte| byte.is_ascii_digit() || b":.Z".contains(byte))
        }
        _ => false,
    }
}

/// The time begins with the digits before the first colon, behind a space or a T.
fn split_time(text: &str) -> (&str, Option<&str>) {
    let split = text.split_once(':').and_then(|(before, _)| {
        let with_separator = before.trim_end_matches(|c: char| c.is_ascii_digit());
        let date = with_separator.strip_suffix([' ', 'T', 't'])?;
        Some((date.strip_suffix(',').unwrap_or(date), Some(&text[with_separator.len()..])))
    });
    split.unwrap_or((text, None))
}

fn date<'a>(year: &'a str, month: u32, day: &str) -> Option<Date<'a>> {
    let day = small_number(day).filter(|day| (1..=31).contains(day))?;
    (is_digits(year) && matches!(year.len(), 2 | 4) && (1..=12).contains(&month)).then_some(Date { year, month, day })
}

/// One digit, or two.
fn small_number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| is_digits(text) && text.len() <= 2)
}

fn three_numbers(text: &str) -> Option<(char, [&str; 3])> {
    let separator = text.chars().find(|c| matches!(c, '-' | '/' | '.'))?;
    let parts: [&str; 3] = text.splitn(3, separator).collect::<Vec<_>>().try_into().ok()?;
    parts.iter().all(|part| is_digits(part)).then_some((separator, parts))
}

/// `2026/3/4` or `20260304`.
fn year_first(text: &str) -> Option<Date<'_>> {
    if text.len() == 8 && is_digits(text) && matches!(&text[..2], "19" | "20") {
        return date(&text[..4], small_number(&text[4..6])?, &text[6..]);
    }
    let (_, [year, month, day]) = three_numbers(text).filter(|(_, [year, ..])| year.len() == 4)?;
    date(year, small_number(month)?, day)
}

/// `4 Mar 2026`, `4-Mar-26` or `March 4th, 2026`.
fn with_month_name(text: &str, named: Option<DateOrder>) -> Option<Date<'_>> {
    let words = text.splitn(3, [' ', '-', '/']).map(|word| word.trim_end_matches([',', '.']));
    let [first, second, third]: [&str; 3] = words.collect::<Vec<_>>().try_into().ok()?;
    if let Some(month) = month_named(first) {
        let ordinal = second.to_ascii_lowercase();
        let day = ["st", "nd", "rd", "th"].iter().find_map(|ending| ordinal.strip_suffix(ending));
        return date(third, month, day.unwrap_or(second));
    }
    let is_year_first = first.len() == 4 || named == Some(DateOrder::Ymd) && third.len() <= 2;
    let (year, day) = if is_year_first { (first, third) } else { (third, first) };
    date(year, month_named(second)?, day)
}

fn month_named(word: &str) -> Option<u32> {
    let begins =
        |name: &&str| word.len() >= 3 && name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    MONTHS.iter().position(begins).map(|index| index as u32 + 1)
}

/// `5:06 pm` or `17:06:07,120 UTC`, as ISO 8601 spells it.
pub(super) fn clock(text: &str) -> Option<String> {
    let text = text.to_ascii_lowercase();
    let (digits, rest) = text.split_at(text.find(|c| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(text.len()));
    let (hours, behind_hours) = digits.split_once(':')?;
    let hours = small_number(hours)?;
    let rest = rest.trim_start();
    let (hours, zone) = match (rest.strip_prefix("am"), rest.strip_prefix("pm")) {
        (None, None) => (hours, rest),
        _ if !(1..=12).contains(&hours) => return None,
        (Some(zone), _) => (hours % 12, zone),
        (_, Some(zone)) => (hours % 12 + 12, zone),
    };
    let zone = match zone.trim_start() {
        "z" | "utc" | "gmt" => "Z",
        offset if offset.is_empty() || offset.starts_with(['+', '-']) => offset,
        _ => return None,
    };
    Some(format!("{hours:02}:{}{zone}", behind_hours.replace(',', ".")))
}
