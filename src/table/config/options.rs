//! A schema's options as text, and the forms in which Java spells their values.

use std::str::FromStr;

use super::older_names::{stored_name, value_of};
use crate::error::{Error, Result, error};
use crate::spec::paths;
use crate::spec::schema::Schema;

#[derive(Clone, Copy)]
pub(crate) struct Options<'a>(pub(crate) &'a Schema);

impl<'a> Options<'a> {
    /// Finds the option under its older names too, and so do all the methods here.
    pub(crate) fn text(self, key: &str) -> Option<&'a str> {
        value_of(self.0, key)
    }

    /// Java reads its enumerations in any case.
    pub(crate) fn is(self, key: &str, value: &str) -> bool {
        self.text(key).is_some_and(|text| text.eq_ignore_ascii_case(value))
    }

    pub(crate) fn flag(self, key: &str, default: bool) -> Result<bool> {
        Ok(self.parsed(key, |text| text.to_ascii_lowercase().parse().ok())?.unwrap_or(default))
    }

    pub(crate) fn number<T: FromStr>(self, key: &str) -> Result<Option<T>> {
        self.parsed(key, |text| text.parse().ok())
    }

    pub(crate) fn number_or<T: FromStr>(self, key: &str, default: T) -> Result<T> {
        Ok(self.number(key)?.unwrap_or(default))
    }

    /// Java allows spaces around such a number, and a letter for its type after it.
    pub(crate) fn fraction(self, key: &str) -> Result<Option<f64>> {
        self.parsed(key, |text| {
            let text = text.trim();
            text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok()
        })
    }

    pub(crate) fn refusal(self, key: &str) -> Error {
        let key = stored_name(self.0, key);
        let value = self.text(key).unwrap_or_default();
        // Some options hold credentials, and those are never one short word.
        let is_word = value.len() <= 24 && value.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        let setting = if is_word { format!("{key}={value}") } else { key.into() };
        error!(Unsupported, "the table option {setting} is not supported").in_file(&paths::schema(self.0.id))
    }

    /// A list with commas between its items.
    pub(crate) fn names(self, key: &str) -> Vec<&'a str> {
        self.untrimmed_names(key).into_iter().map(str::trim).collect()
    }

    /// For the lists in which Java takes spaces as part of a name. In any list, it overlooks commas at the end.
    pub(crate) fn untrimmed_names(self, key: &str) -> Vec<&'a str> {
        self.text(key).iter().flat_map(|names| names.trim_end_matches(',').split(',')).collect()
    }

    pub(crate) fn size(self, key: &str) -> Result<Option<u64>> {
        self.parsed(key, |text| {
            let text = text.trim().to_ascii_lowercase();
            let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let shift = match unit.trim() {
                "" | "b" | "bytes" => 0,
                "k" | "kb" | "kibibytes" => 10,
                "m" | "mb" | "mebibytes" => 20,
                "g" | "gb" | "gibibytes" => 30,
                "t" | "tb" | "tebibytes" => 40,
                _ => return None,
            };
            text[..text.len() - unit.len()].parse::<u64>().ok()?.checked_mul(1 << shift)
        })
    }

    pub(crate) fn size_or(self, key: &str, default: u64) -> Result<u64> {
        Ok(self.size(key)?.unwrap_or(default))
    }

    /// Such as `7 d` or `90min`. A bare number counts milliseconds.
    pub(crate) fn duration_millis(self, key: &str) -> Result<Option<u64>> {
        self.parsed(key, |text| {
            let text = text.trim().to_ascii_lowercase();
            let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
            let nanos: u128 = match unit.trim() {
                "d" | "day" | "days" => 86_400_000_000_000,
                "h" | "hour" | "hours" => 3_600_000_000_000,
                "m" | "min" | "minute" | "minutes" => 60_000_000_000,
                "s" | "sec" | "secs" | "second" | "seconds" => 1_000_000_000,
                "" | "ms" | "milli" | "millis" | "millisecond" | "milliseconds" => 1_000_000,
                "µs" | "micro" | "micros" | "microsecond" | "microseconds" => 1000,
                "ns" | "nano" | "nanos" | "nanosecond" | "nanoseconds" => 1,
                _ => return None,
            };
            let count: u64 = text[..text.len() - unit.len()].parse().ok()?;
            (u128::from(count) * nanos / 1_000_000).try_into().ok()
        })
    }

    /// A duration, in the type that times have.
    pub(crate) fn span_millis(self, key: &str) -> Result<Option<i64>> {
        Ok(self.duration_millis(key)?.map(|millis| millis.try_into().unwrap_or(i64::MAX)))
    }

    /// What the option's word means. The first of `meanings` is the default.
    pub(crate) fn choice<T: Copy>(self, key: &str, meanings: &[(&str, T)]) -> Result<T> {
        let meaning =
            |text: &str| meanings.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)).map(|found| found.1);
        Ok(self.parsed(key, meaning)?.unwrap_or(meanings[0].1))
    }

    /// The well-formed pairs of an option such as `0:avro,5:orc`. A level or a value may stand in quotes.
    pub(crate) fn by_level(self, key: &str) -> Vec<(i32, &'a str)> {
        let bare = |text: &'a str| text.trim().trim_matches(['\'', '"']);
        let pairs = self.names(key).into_iter().filter_map(|pair| pair.split_once(':'));
        pairs.filter_map(|(level, value)| Some((bare(level).parse().ok()?, bare(value)))).collect()
    }

    pub(super) fn parsed<T>(self, key: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let invalid = |text| {
            error!(Corrupt, "{text:?} is not a valid value of {}", stored_name(self.0, key))
                .in_file(&paths::schema(self.0.id))
        };
        self.text(key).map(|text| parse(text).ok_or_else(|| invalid(text))).transpose()
    }
}
