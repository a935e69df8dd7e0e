//! The options that say which tags are made, and how long tags stay.

use super::{Options, Setting};
use crate::error::{Result, ensure};
use crate::spec::calendar::{MILLIS_PER_DAY, MILLIS_PER_HOUR};
use crate::spec::paths;
use crate::spec::tag::TagPeriod;
use crate::spec::zone::Zone;

const PERIOD_DURATION: &str = "tag.creation-period-duration";

#[derive(Debug)]
pub(crate) struct TagOptions {
    pub(crate) automatic: Option<AutomaticTags>,
    /// Whether a tag goes once the time that it was made with has passed.
    pub(crate) expire_by_time: bool,
    /// How long a new tag stays, unless it is made with a time of its own.
    pub(crate) retained_millis: Setting<Option<i64>>,
    pub(crate) have_success_files: bool,
    /// It fails if Java does more than lithify can when a tag is made or removed.
    pub(crate) callbacks: Setting<()>,
}

#[derive(Debug)]
pub(crate) struct AutomaticTags {
    /// Whether a snapshot's time is its watermark, rather than that of its commit.
    pub(crate) by_watermark: bool,
    /// The zone of that time; `None` for that of the writers' JVMs.
    pub(crate) zone: Option<Zone>,
    pub(crate) period: TagPeriod,
    pub(crate) delay_millis: i64,
    /// Whether periods without a commit get tags too, one for each later snapshot.
    pub(crate) fills_gaps: bool,
    pub(crate) most: Option<usize>,
}

impl TagOptions {
    pub(super) fn of(options: Options) -> Result<Self> {
        let mut callbacks = ["tag.callbacks", "metastore.tag-to-partition"].into_iter();
        let callback = callbacks.find(|key| options.text(key).is_some_and(|text| !text.is_empty()));
        // A batch job tags its own end.
        let modes = [("none", None), ("batch", None), ("process-time", Some(false)), ("watermark", Some(true))];
        let by_watermark = options.choice("tag.automatic-creation", &modes)?;
        Ok(Self {
            automatic: by_watermark.map(|by_watermark| AutomaticTags::of(options, by_watermark)).transpose()?,
            expire_by_time: options.flag("tag.time-expire-enabled", true)?,
            retained_millis: options.span_millis("tag.default-time-retained").into(),
            have_success_files: options.flag("tag.create-success-file", false)?,
            callbacks: callback.map_or(Ok(()), |key| Err(options.refusal(key))).into(),
        })
    }
}

impl AutomaticTags {
    fn of(options: Options, by_watermark: bool) -> Result<Self> {
        let zone_key = if by_watermark { "sink.watermark-time-zone" } else { "sink.process-time-zone" };
        let zone = options.parsed(zone_key, |name| Zone::named(name).ok().flatten())?;
        let tags = Self {
            by_watermark,
            zone: zone.or(by_watermark.then(Zone::utc)),
            period: period(options)?,
            delay_millis: options.span_millis("tag.creation-delay")?.unwrap_or(0),
            fills_gaps: options.flag("tag.automatic-completion", false)?,
            most: options.number("tag.num-retained-max")?,
        };
        let checked = || {
            ensure!(
                tags.delay_millis < tags.period.millis,
                Corrupt,
                "tag.creation-delay must be shorter than the period"
            );
            ensure!(tags.most != Some(0), Unsupported, "tag.num-retained-max=0 is not supported");
            Ok(())
        };
        checked().map(|()| tags).map_err(|cause| cause.in_file(&paths::schema(options.0.id)))
    }
}

fn period(options: Options) -> Result<TagPeriod> {
    const WITH_DASHES: (&str, &str) = ("####-##-##", "####-##-## ##");
    match options.span_millis(PERIOD_DURATION)? {
        // Names have no seconds, so they could not tell such periods apart.
        Some(millis) if millis == 0 || millis % 60_000 != 0 => return Err(options.refusal(PERIOD_DURATION)),
        Some(millis) => return Ok(TagPeriod { millis, template: "############" }),
        None => {}
    }
    let templates = [
        ("with_dashes", WITH_DASHES),
        ("without_dashes", ("########", "######## ##")),
        ("without_dashes_and_spaces", ("########", "##########")),
    ];
    let (daily, hourly) = options.choice("tag.period-formatter", &templates)?;
    let periods = [
        ("daily", TagPeriod { millis: MILLIS_PER_DAY, template: daily }),
        ("hourly", TagPeriod { millis: MILLIS_PER_HOUR, template: hourly }),
        ("two-hours", TagPeriod { millis: 2 * MILLIS_PER_HOUR, template: WITH_DASHES.1 }),
    ];
    options.choice("tag.creation-period", &periods)
}
