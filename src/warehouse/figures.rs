//! The figures behind a table's health, and the names of what may be due.

use serde::Serialize;

use crate::note::{Note, NoteCode};
use crate::spec::file_format::is_dedicated;
use crate::table::TableState;

/// One kind of maintenance. They are done in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Chore {
    /// Dropping the partitions that are past `partition.expiration-time`.
    ExpirePartitions,
    /// Merging or joining files.
    Compact,
    /// Bringing Iceberg metadata up to the newest snapshot.
    PublishIceberg,
    /// Making automatic tags.
    CreateTags,
    /// Removing the tags that are too many or too old.
    ExpireTags,
    /// Removing the consumers that are past `consumer.expiration-time`.
    ExpireConsumers,
    /// Removing old snapshots and changelogs, and the files that only they need.
    ExpireSnapshots,
}

/// The state of one branch.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Figures {
    /// The snapshots that are kept.
    pub snapshots: u64,
    /// The live data files.
    pub files: u64,
    /// The size of those files.
    pub bytes: u64,
    /// Those below `target-file-size` × `compaction.small-file-ratio` that share their bucket with another such.
    pub small_files: u64,
    /// The most sorted runs that a reader of any one bucket must merge.
    pub max_sorted_runs: u64,
    /// The records that readers skip until a compaction.
    pub invisible_rows: u64,
    /// What the compaction that is due would read.
    pub bytes_to_rewrite: u64,
    /// The partitions that are past `partition.expiration-time`.
    pub overdue_partitions: u64,
    /// The automatic tags that are yet to be made.
    pub missing_tags: u64,
    /// The tags that are too many or too old.
    pub overdue_tags: u64,
    /// The consumers that are past `consumer.expiration-time`.
    pub overdue_consumers: u64,
    /// The snapshots and changelogs that the table's retention lets go.
    pub overdue_snapshots: u64,
    /// What expiring those tags, consumers and snapshots would free now.
    pub reclaimable_bytes: u64,
    /// The partitions whose files were written for another number of buckets than the option `bucket` names.
    pub partitions_awaiting_rescale: u64,
}

impl Figures {
    /// Those that the live files alone show.
    pub(super) fn of_files(table: &TableState) -> Self {
        let totals = table.totals();
        let config = table.config();
        let small_size =
            table.target_file_size().and_then(|target| config.compaction.small_file_size(target)).unwrap_or(0);
        let mut figures = Self {
            files: totals.files,
            bytes: totals.bytes,
            max_sorted_runs: totals.max_sorted_runs,
            ..Self::default()
        };
        for bucket in &table.buckets {
            let joinable = bucket.files.iter().map(|file| &file.meta).filter(|file| !is_dedicated(&file.file_name));
            let small = joinable.filter(|file| file.file_size < small_size).count() as u64;
            figures.small_files += if small > 1 { small } else { 0 };
            let hides_level_zero = table.has_primary_key() && table.hides_level_zero();
            let hidden =
                bucket.files.iter().filter(|file| bucket.is_postponed() || hides_level_zero && file.meta.level == 0);
            figures.invisible_rows += hidden.map(|file| file.meta.row_count).sum::<u64>();
        }
        if let Some(count) = config.buckets.ok().and_then(|mode| mode.fixed_count()) {
            let stale = table.partitions().filter(|buckets| {
                buckets
                    .iter()
                    .flat_map(|bucket| &bucket.files)
                    .any(|file| file.total_buckets > 0 && file.total_buckets != count)
            });
            figures.partitions_awaiting_rescale = stale.count() as u64;
        }
        figures
    }

    pub(super) fn rescale_note(&self) -> Option<Note> {
        let count = self.partitions_awaiting_rescale;
        let text = format!(
            "Partitions with another number of buckets than the option bucket names: {count}. \
             Run lithify rescale."
        );
        (count > 0).then(|| Note::new(NoteCode::RescaleAwaited, text))
    }
}
