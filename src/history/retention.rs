//! How long a table's options keep its snapshots and changelogs.

use crate::error::{Result, ensure, error};
use crate::format::paths;
use crate::table::options::Options;

/// What is kept: at least `least` versions, and beyond those the ones younger than `millis`, up to `most`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Window {
    pub(crate) least: i64,
    pub(crate) most: i64,
    pub(crate) millis: i64,
}

pub(crate) struct Retention {
    pub(crate) snapshots: Window,
    /// `None` unless the table sets a window for changelogs.
    pub(crate) changelogs: Option<Window>,
    /// The most that one run expires, if the table sets it.
    pub(crate) limit: Option<i64>,
    pub(crate) consumers_hold_snapshots: bool,
}

impl Retention {
    pub(crate) fn of(options: Options) -> Result<Self> {
        let snapshots =
            Window::of(options, "snapshot", Window { least: 10, most: i32::MAX.into(), millis: 3_600_000 })?;
        let Window { least, most, .. } = snapshots;
        let ordered = || {
            ensure!(least > 0, Corrupt, "snapshot.num-retained.min must be at least 1");
            ensure!(least <= most, Corrupt, "snapshot.num-retained.min is above snapshot.num-retained.max");
            Ok(())
        };
        ordered().map_err(|cause| cause.in_file(&paths::schema(options.0.id)))?;
        let keys = ["num-retained.min", "num-retained.max", "time-retained"];
        let has_own = keys.iter().any(|key| options.text(&format!("changelog.{key}")).is_some());
        Ok(Self {
            snapshots,
            changelogs: has_own.then(|| Window::of(options, "changelog", snapshots)).transpose()?,
            limit: options.number::<i32>("snapshot.expire.limit")?.map(Into::into),
            consumers_hold_snapshots: !options.flag("consumer.changelog-only", false)?,
        })
    }
}

impl Window {
    pub(crate) fn exceeds(self, other: Self) -> bool {
        self.least > other.least || self.most > other.most || self.millis > other.millis
    }

    fn of(options: Options, prefix: &str, default: Self) -> Result<Self> {
        let count = |key| Ok(options.number::<i32>(&format!("{prefix}.num-retained.{key}"))?.map(i64::from));
        let key = format!("{prefix}.time-retained");
        let invalid =
            |text| error!(Corrupt, "{text:?} is not a valid value of {key}").in_file(&paths::schema(options.0.id));
        let millis = options.text(&key).map(|text| parse_millis(text).ok_or_else(|| invalid(text))).transpose()?;
        Ok(Self {
            least: count("min")?.unwrap_or(default.least),
            most: count("max")?.unwrap_or(default.most),
            millis: millis.unwrap_or(default.millis),
        })
    }
}

fn parse_millis(text: &str) -> Option<i64> {
    let text = text.trim().to_lowercase();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number: i64 = text[..text.len() - unit.len()].parse().ok()?;
    Some(match unit.trim() {
        "ns" | "nano" | "nanos" | "nanosecond" | "nanoseconds" => number / 1_000_000,
        "µs" | "micro" | "micros" | "microsecond" | "microseconds" => number / 1000,
        "" | "ms" | "milli" | "millis" | "millisecond" | "milliseconds" => number,
        "s" | "sec" | "secs" | "second" | "seconds" => number.saturating_mul(1000),
        "m" | "min" | "minute" | "minutes" => number.saturating_mul(60_000),
        "h" | "hour" | "hours" => number.saturating_mul(3_600_000),
        "d" | "day" | "days" => number.saturating_mul(86_400_000),
        _ => return None,
    })
}
