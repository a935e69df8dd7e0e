//! The offsets of Java's time zones.

use std::sync::Arc;

use super::calendar::NANOS_PER_SECOND;
use super::codec::read_limited;
use super::cursor::{Cursor, to_size};
use crate::error::Result;

/// Made by `scripts/TimeZones.java`, which describes it.
const ZONES: &[u8] = include_bytes!("zones.bin");
const SECONDS_PER_DAY: i64 = 86_400;
/// From this year on, no zone's rules change. The table ends 28 years later, when every possible calendar has occurred.
const FIRST_STEADY_YEAR: i64 = 2038;
const START_OF_1900: i64 = -2_208_988_800;

#[derive(Debug, Clone)]
pub(crate) struct Zone {
    /// The offsets of `java.time`, which casts and clocks use.
    offsets: Offsets,
    /// The offsets of `java.util.TimeZone`, which ORC uses and which has no history before 1900. If there is only one,
    /// it applies before 1900, and `offsets` apply from then on.
    sql_offsets: Offsets,
}

/// Pairs of a time and the offset that applies from then on, both in seconds. The first time is `i64::MIN`.
#[derive(Debug, Clone)]
struct Offsets(Arc<[(i64, i64)]>);

impl Zone {
    pub(crate) fn utc() -> Self {
        Self::fixed(0)
    }

    pub(crate) fn fixed(offset_seconds: i64) -> Self {
        let offsets = Offsets(Arc::new([(i64::MIN, offset_seconds)]));
        Self { sql_offsets: offsets.clone(), offsets }
    }

    /// `None` if Java has no zone of that name.
    pub(crate) fn named(name: &str) -> Result<Option<Self>> {
        if matches!(name, "UTC" | "GMT" | "Etc/UTC" | "Z") {
            return Ok(Some(Self::utc()));
        }
        if let Some(offset) = fixed_offset(name) {
            return Ok(Some(Self::fixed(offset)));
        }
        let table = read_limited("deflate", &mut flate2::bufread::DeflateDecoder::new(ZONES), 1 << 20)?;
        let mut cursor = Cursor(&table);
        while !cursor.0.is_empty() {
            let mut part = || to_size(cursor.varint()?).and_then(|length| cursor.take(length));
            let names = part()?;
            let offsets = part()?;
            let sql_offsets = part()?;
            if names.split(|byte| *byte == b' ').any(|known| known == name.as_bytes()) {
                return Ok(Some(Self {
                    offsets: Offsets::decode(offsets)?,
                    sql_offsets: Offsets::decode(sql_offsets)?,
                }));
            }
        }
        Ok(None)
    }

    /// What the zone's clocks show at an instant. Both are in nanoseconds since 1970.
    pub(crate) fn local_time(&self, instant: i128) -> i128 {
        instant + i128::from(self.offsets.at(whole_seconds(instant))) * NANOS_PER_SECOND
    }

    /// When the zone's clocks show a time. As in Java, one that is skipped or repeated has the offset before the
    /// change.
    pub(crate) fn instant(&self, local_time: i128) -> i128 {
        let local = whole_seconds(local_time);
        let before = self.offsets.at(local.saturating_sub(SECONDS_PER_DAY));
        let after = self.offsets.at(local.saturating_add(SECONDS_PER_DAY));
        let fits = |offset: &i64| self.offsets.at(local.saturating_sub(*offset)) == *offset;
        let offset = [before, after].into_iter().find(fits).unwrap_or(before);
        local_time - i128::from(offset) * NANOS_PER_SECOND
    }

    /// What the zone's clocks show at an instant, in milliseconds.
    pub(crate) fn local_millis(&self, instant: i64) -> i64 {
        instant.saturating_add(1000 * self.offsets.at(instant.div_euclid(1000)))
    }

    /// When the zone's clocks show a time, in milliseconds.
    pub(crate) fn instant_millis(&self, local_time: i64) -> i64 {
        const NANOS_PER_MILLI: i128 = NANOS_PER_SECOND / 1000;
        i64::try_from(self.instant(i128::from(local_time) * NANOS_PER_MILLI) / NANOS_PER_MILLI).unwrap_or(local_time)
    }

    /// The offset by which `java.sql.Timestamp` turns an instant into a local time, both in seconds.
    pub(crate) fn sql_offset_at(&self, seconds: i64) -> i64 {
        let agrees = self.sql_offsets.0.len() == 1 && seconds >= START_OF_1900;
        if agrees { self.offsets.at(seconds) } else { self.sql_offsets.at(seconds) }
    }
}

impl Offsets {
    fn decode(bytes: &[u8]) -> Result<Self> {
        let mut cursor = Cursor(bytes);
        let mut changes = vec![(i64::MIN, seconds(&mut cursor)?)];
        let mut last_two = [(0, 0); 2];
        while !cursor.0.is_empty() {
            let [(time, offset), last] = last_two;
            last_two = [last, (time + seconds(&mut cursor)?, offset + seconds(&mut cursor)?)];
            changes.push(last_two[1]);
        }
        Ok(Self(changes.into()))
    }

    fn at(&self, seconds: i64) -> i64 {
        if let [(_, fixed)] = *self.0 {
            return fixed;
        }
        let seconds = within_table(seconds);
        self.0[self.0.partition_point(|(start, _)| *start <= seconds) - 1].1
    }
}

fn seconds(cursor: &mut Cursor) -> Result<i64> {
    const UNITS: [i64; 4] = [7 * SECONDS_PER_DAY, SECONDS_PER_DAY, 900, 1];
    let number = cursor.zigzag()?;
    Ok((number >> 2) * UNITS[(number & 3) as usize])
}

fn whole_seconds(nanos: i128) -> i64 {
    nanos.div_euclid(NANOS_PER_SECOND) as i64
}

/// The seconds of an offset such as `GMT+08:00`, `UTC+8` or `-05:00`.
fn fixed_offset(name: &str) -> Option<i64> {
    let signed = name.strip_prefix("GMT").or(name.strip_prefix("UTC")).unwrap_or(name);
    let (sign, time) = signed.split_at_checked(1)?;
    let (hours, minutes) = time.split_once(':').unwrap_or((time, "0"));
    let below = |limit: u8, digits: &str| digits.parse::<u8>().ok().filter(|number| *number < limit).map(i64::from);
    let seconds = below(24, hours)? * 3600 + below(60, minutes)? * 60;
    match sign {
        "+" => Some(seconds),
        "-" => Some(-seconds),
        _ => None,
    }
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
