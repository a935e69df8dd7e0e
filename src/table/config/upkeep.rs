//! The options that say what `maintain` does to a table: lithify's own, and those by which Java times full compactions.

use super::Options;
use super::iceberg::LOCATION;
use crate::error::{Result, error};
use crate::spec::calendar::{MILLIS_PER_DAY, MILLIS_PER_HOUR};
use crate::spec::paths;

const OWN_PREFIX: &str = "lithify.";
const MAINTAIN: &str = "lithify.maintain";
const COMPACTION: &str = "lithify.compaction";
const IDLE_TIME: &str = "lithify.idle-time";
const OTHER_WRITER_TIME: &str = "lithify.other-writer-time";
const CLEAN: &str = "lithify.clean";
const CLEAN_INTERVAL: &str = "lithify.clean-interval";
const ORPHAN_AGE: &str = "lithify.orphan-age";
const OWN_OPTIONS: [&str; 8] =
    [LOCATION, MAINTAIN, COMPACTION, IDLE_TIME, OTHER_WRITER_TIME, CLEAN, CLEAN_INTERVAL, ORPHAN_AGE];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Upkeep {
    pub(crate) compaction: Compacting,
    /// A partition without a new file for this long is compacted in full.
    pub(crate) idle_millis: i64,
    /// Another writer is taken to be at work for this long after its commit.
    pub(crate) other_writer_millis: i64,
    /// The time between two searches for orphans; `None` for no search.
    pub(crate) clean_interval_millis: Option<i64>,
    pub(crate) orphan_millis: i64,
    /// The longest that a bucket with several sorted runs goes without a full compaction.
    pub(crate) full_interval_millis: Option<i64>,
    /// A full compaction follows so many commits of new rows.
    pub(crate) full_after_commits: Option<usize>,
    pub(crate) off_peak: Option<OffPeak>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Compacting {
    /// Tiered while a partition is written to, and full when that pays.
    Auto,
    Full,
    Tiered,
    Never,
}

/// The local hours in which tiered compaction takes larger runs along.
#[derive(Debug, Clone, Copy)]
pub(crate) struct OffPeak {
    pub(crate) start_hour: i64,
    pub(crate) end_hour: i64,
    pub(crate) extra_ratio_percent: u32,
}

impl Upkeep {
    /// `None` if the table has opted out.
    pub(super) fn of(options: Options) -> Result<Option<Self>> {
        if !options.flag(MAINTAIN, true)? {
            return Ok(None);
        }
        // A misspelt option may have been meant to keep lithify away.
        if let Some(key) =
            options.0.options.keys().find(|key| key.starts_with(OWN_PREFIX) && !OWN_OPTIONS.contains(&&***key))
        {
            let unknown = error!(Unsupported, "there is no table option {key}").in_file(&paths::schema(options.0.id));
            return Err(unknown.with_hint(format!("lithify's own are {}.", OWN_OPTIONS.join(", "))));
        }
        let ways = [
            ("auto", Compacting::Auto),
            ("full", Compacting::Full),
            ("tiered", Compacting::Tiered),
            ("none", Compacting::Never),
        ];
        let clean_interval = options.span_millis(CLEAN_INTERVAL)?.unwrap_or(MILLIS_PER_DAY);
        let full_after_commits = options.number::<i32>("full-compaction.delta-commits")?.filter(|count| *count > 0);
        // Such a table's changes reach its streaming readers only through a full compaction.
        let for_changelog = options.is("changelog-producer", "full-compaction").then_some(1);
        let hour = |key| options.number_or(key, -1);
        let start_hour = hour("compaction.offpeak.start.hour")?;
        let end_hour = hour("compaction.offpeak.end.hour")?;
        let off_peak =
            OffPeak { start_hour, end_hour, extra_ratio_percent: options.number_or("compaction.offpeak-ratio", 0)? };
        Ok(Some(Self {
            compaction: options.choice(COMPACTION, &ways)?,
            idle_millis: options.span_millis(IDLE_TIME)?.unwrap_or(MILLIS_PER_DAY),
            other_writer_millis: options.span_millis(OTHER_WRITER_TIME)?.unwrap_or(MILLIS_PER_HOUR),
            clean_interval_millis: options.flag(CLEAN, true)?.then_some(clean_interval),
            orphan_millis: options.span_millis(ORPHAN_AGE)?.unwrap_or(MILLIS_PER_DAY),
            full_interval_millis: options.span_millis("compaction.optimization-interval")?,
            full_after_commits: full_after_commits.map(|count| count as usize).or(for_changelog),
            off_peak: (start_hour >= 0 && end_hour >= 0 && start_hour != end_hour).then_some(off_peak),
        }))
    }
}
