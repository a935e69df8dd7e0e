//! The options that say how stored files and their manifest entries are to be understood.

use super::compaction::{DEFAULT_RUN_TRIGGER, RUN_TRIGGER};
use super::{Options, Setting};
use crate::spec::file_format::FileFormat;

#[derive(Debug)]
pub(crate) struct DecodingOptions {
    /// Whether a column's name must have the same case in a Parquet or ORC file as in the schema.
    pub(crate) is_case_sensitive: Setting<bool>,
    /// Whether ORC files store instants as local times of their writer's zone.
    pub(crate) has_legacy_orc_instants: Setting<bool>,
    /// Whether Java writes ORC at some level of the table.
    pub(crate) asks_for_orc: bool,
    /// Files are sorted by other columns than the primary key, and their entries give the range of those.
    pub(crate) is_clustered: bool,
    /// A commit records its snapshot's id as its files' range of sequence numbers, whatever numbers they hold.
    pub(crate) orders_by_snapshot: bool,
    /// The rows in each batch of Java's reader.
    pub(crate) java_batch_rows: u64,
    /// With more sorted runs than this, Java's reader first copies the smallest to a disk.
    pub(crate) java_spill_threshold: usize,
}

impl DecodingOptions {
    pub(super) fn of(options: Options) -> Self {
        let per_level = options.names("file.format.per.level").into_iter().filter_map(|pair| pair.rsplit(':').next());
        let mut formats = per_level.chain(options.text("file.format"));
        // A count that does not parse is taken as absent, since reading must not fail on it.
        let count = |key| options.number::<usize>(key).ok().flatten();
        let trigger = count(RUN_TRIGGER).unwrap_or(DEFAULT_RUN_TRIGGER.into());
        let stop_trigger = count("num-sorted-run.stop-trigger").unwrap_or(trigger.saturating_add(3)).max(trigger);
        Self {
            is_case_sensitive: options.flag("case-sensitive", true).into(),
            has_legacy_orc_instants: options.flag("orc.timestamp-ltz.legacy.type", true).into(),
            asks_for_orc: formats.any(|name| FileFormat::named(name.trim()) == Some(FileFormat::Orc)),
            is_clustered: options.is("pk-clustering-override", "true"),
            orders_by_snapshot: options.is("sequence.snapshot-ordering", "true"),
            java_batch_rows: count("read.batch-size").unwrap_or(1024).max(1) as u64,
            java_spill_threshold: count("sort-spill-threshold").unwrap_or(stop_trigger.saturating_add(1)),
        }
    }
}
