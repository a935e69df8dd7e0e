//! The options that say when a partition expires.

use super::Options;
use crate::error::Result;
use crate::spec::calendar::MILLIS_PER_HOUR;
use crate::spec::time_format::TimeFormat;

pub(super) const STRATEGY: &str = "partition.expiration-strategy";
const FORMATTER: &str = "partition.timestamp-formatter";

#[derive(Debug)]
pub(crate) struct PartitionExpiry {
    pub(crate) millis: i64,
    pub(crate) time: PartitionTime,
    /// The most partitions that go within one check interval.
    pub(crate) most: usize,
    pub(crate) check_interval_millis: i64,
    /// The most partitions that go in one commit.
    pub(crate) batch_size: usize,
}

/// What a partition's age is counted from.
#[derive(Debug)]
pub(crate) enum PartitionTime {
    /// The time that its values spell: the first one, or the pattern with each `$column` filled in.
    Values { pattern: Option<String>, format: TimeFormat },
    /// The creation of its newest file.
    Update,
}

impl PartitionExpiry {
    /// `None` if partitions never expire.
    pub(super) fn of(options: Options) -> Result<Option<Self>> {
        let millis = options.span_millis("partition.expiration-time")?;
        let Some(millis) = millis.filter(|_| !options.0.partition_keys.is_empty()) else { return Ok(None) };
        let time = match options.text(STRATEGY) {
            None | Some("values-time") => {
                let format =
                    options.text(FORMATTER).map_or(Some(TimeFormat::paimons_default()), TimeFormat::of_pattern);
                let pattern = options.text("partition.timestamp-pattern").map(Into::into);
                PartitionTime::Values { pattern, format: format.ok_or_else(|| options.refusal(FORMATTER))? }
            }
            Some("update-time") => PartitionTime::Update,
            Some(_) => return Err(options.refusal(STRATEGY)),
        };
        let batch_size = options.number::<i32>("partition.expiration-batch-size")?.filter(|size| *size > 0);
        Ok(Some(Self {
            millis,
            time,
            most: options.number_or("partition.expiration-max-num", 100)?,
            check_interval_millis: options
                .span_millis("partition.expiration-check-interval")?
                .unwrap_or(MILLIS_PER_HOUR),
            batch_size: batch_size.map_or(usize::MAX, |size| size as usize),
        }))
    }
}
