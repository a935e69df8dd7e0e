//! How long a table's options keep its snapshots and changelogs.

use crate::error::{Result, ensure};
use crate::spec::paths;
use crate::spec::schema::Schema;
use crate::table::gate::{Access, ensure_options_supported};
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

/// Iceberg's metadata names files too, so none may be removed.
pub(crate) fn ensure_files_removable(schema: &Schema) -> Result<()> {
    const ICEBERG: &str = "metadata.iceberg.storage";
    let options = Options(schema);
    if options.text(ICEBERG).is_some() && !options.is(ICEBERG, "disabled") {
        return Err(options.refusal(ICEBERG));
    }
    ensure_options_supported(schema, Access::Inspect)
}

/// Java makes tags by time just before it expires their snapshots.
pub(crate) fn ensure_expirable(schema: &Schema) -> Result<()> {
    const AUTOMATIC_TAGS: &str = "tag.automatic-creation";
    let options = Options(schema);
    if ["process-time", "watermark"].iter().any(|mode| options.is(AUTOMATIC_TAGS, mode)) {
        return Err(options.refusal(AUTOMATIC_TAGS));
    }
    ensure_files_removable(schema)
}

impl Window {
    pub(crate) fn exceeds(self, other: Self) -> bool {
        self.least > other.least || self.most > other.most || self.millis > other.millis
    }

    fn of(options: Options, prefix: &str, default: Self) -> Result<Self> {
        let count = |key| Ok(options.number::<i32>(&format!("{prefix}.num-retained.{key}"))?.map(i64::from));
        let millis = options.duration_millis(&format!("{prefix}.time-retained"))?;
        Ok(Self {
            least: count("min")?.unwrap_or(default.least),
            most: count("max")?.unwrap_or(default.most),
            millis: millis.map_or(default.millis, |millis| millis.try_into().unwrap_or(i64::MAX)),
        })
    }
}
