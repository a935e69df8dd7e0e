//! How long a table's options keep its snapshots and changelogs.

use super::Options;
use crate::error::{Result, ensure};
use crate::spec::paths;

/// Paimon's `num-retained.min`, `num-retained.max` and `time-retained`: at least `min` versions are kept, and beyond
/// those the ones younger than `millis`, up to `max`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Window {
    pub(crate) min: i64,
    pub(crate) max: i64,
    pub(crate) millis: i64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Retention {
    pub(crate) snapshots: Window,
    /// `None` unless the table sets a window for changelogs.
    pub(crate) changelogs: Option<Window>,
    /// `snapshot.expire.limit`: the greatest number of versions that one run expires.
    pub(crate) limit: Option<i64>,
    pub(crate) consumers_hold_snapshots: bool,
    /// A consumer that has not moved for this long is removed.
    pub(crate) consumer_millis: Option<i64>,
}

impl Retention {
    pub(super) fn of(options: Options) -> Result<Self> {
        let snapshots = Window::of(options, "snapshot", Window { min: 10, max: i32::MAX.into(), millis: 3_600_000 })?;
        let Window { min, max, .. } = snapshots;
        let ordered = || {
            ensure!(min > 0, Corrupt, "snapshot.num-retained.min must be at least 1");
            ensure!(min <= max, Corrupt, "snapshot.num-retained.min is above snapshot.num-retained.max");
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
            consumer_millis: options.span_millis("consumer.expiration-time")?,
        })
    }
}

impl Window {
    pub(crate) fn exceeds(self, other: Self) -> bool {
        self.min > other.min || self.max > other.max || self.millis > other.millis
    }

    fn of(options: Options, prefix: &str, default: Self) -> Result<Self> {
        let count = |key| Ok(options.number::<i32>(&format!("{prefix}.num-retained.{key}"))?.map(i64::from));
        let millis = options.span_millis(&format!("{prefix}.time-retained"))?;
        Ok(Self {
            min: count("min")?.unwrap_or(default.min),
            max: count("max")?.unwrap_or(default.max),
            millis: millis.unwrap_or(default.millis),
        })
    }
}
