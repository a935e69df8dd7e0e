//! The offsets of Java's time zones. ORC stores a local time as an instant, with the name of the writer's zone.

use crate::error::{Result, error};
use crate::format::codec::read_limited;
use crate::format::cursor::{Cursor, to_size};

/// Made by `scripts/TimeZones.java`, which describes it.
const ZONES: &[u8] = include_bytes!("zones.bin");
const SECONDS_PER_DAY: i64 = 86_400;
/// The table ends with the 28 years from here, which hold every form of calendar and only rules that go on for ever.
const FIRST_STEADY_YEAR: i64 = 2038;

/// From when each offset holds, both in seconds. Empty for UTC.
pub(super) struct Zone(Vec<(i64, i64)>);

impl Zone {
    pub(super) fn named(name: &str) -> Result<Self> {
        if matches!(name, "" | "UTC" | "GMT" | "Etc/UTC") {
            return Ok(Self(Vec::new()));
        }
        if let Some(offset) = fixed_offset(name) {
            return Ok(Self(vec![(i64::MIN, offset)]));
        }
        let table = read_limited("deflate", &mut flate2::bufread::DeflateDecoder::new(ZONES), 1 << 20)?;
        let mut cursor = Cursor(&table);
        while !cursor.0.is_empty() {
            let mut part = || to_size(cursor.varint()?).and_then(|length| cursor.take(length));
            let (names, changes) = (part()?, part()?);
            if names.split(|byte| *byte == b' ').any(|known| known == name.as_bytes()) {
                return Self::decode(Cursor(changes));
            }
        }
        Err(error!(Unsupported, "the time zone {name:?} that it was written in is not supported"))
    }

    fn decode(mut cursor: Cursor) -> Result<Self> {
        let (mut changes, mut last_two) = (vec![(i64::MIN, cursor.zigzag()?)], [(0, 0); 2]);
        while !cursor.0.is_empty() {
            let [(time, offset), last] = last_two;
            last_two = [last, (time + cursor.zigzag()?, offset + cursor.zigzag()?)];
            changes.push(last_two[1]);
        }
        Ok(Self(changes))
    }

    pub(super) fn offset_at(&self, seconds: i64) -> i64 {
        let Some((_, first)) = self.0.first() else { return 0 };
        let seconds = within_table(seconds);
        self.0[..self.0.partition_point(|(start, _)| *start <= seconds)].last().map_or(*first, |(_, offset)| *offset)
    }
}

/// Such as `GMT+08:00`.
fn fixed_offset(name: &str) -> Option<i64> {
    let (sign, time) = name.strip_prefix("GMT")?.split_at_checked(1)?;
    let (hours, minutes) = time.split_once(':')?;
    let seconds = i64::from(hours.parse::<u8>().ok()?) * 3600 + i64::from(minutes.parse::<u8>().ok()?) * 60;
    [("+", seconds), ("-", -seconds)].into_iter().find(|(known, _)| *known == sign).map(|(_, offset)| offset)
}

/// Moves a time beyond the table to a year with the same calendar.
fn within_table(seconds: i64) -> i64 {
    let first_day = |year: i64| 365 * (year - 1970) + (year - 1969) / 4 - (year - 1901) / 100 + (year - 1601) / 400;
    let day = seconds.div_euclid(SECONDS_PER_DAY);
    if day < first_day(FIRST_STEADY_YEAR + 28) {
        return seconds;
    }
    let about = 1970 + day * 400 / 146_097;
    let year = (about - 1..=about + 1).rfind(|year| first_day(*year) <= day).unwrap_or(about);
    let calendar = |year| (first_day(year) % 7, first_day(year + 1) - first_day(year));
    let twin = (FIRST_STEADY_YEAR..FIRST_STEADY_YEAR + 28).find(|twin| calendar(*twin) == calendar(year));
    seconds - (first_day(year) - first_day(twin.unwrap_or(year))) * SECONDS_PER_DAY
}
