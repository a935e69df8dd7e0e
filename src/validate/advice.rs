//! Finds what makes an undamaged table slow to read.

use super::remedies::Remedies;
use super::report::Advice;
use crate::collections::Map;
use crate::history::{BucketId, ReplayCursor};
use crate::spec::file_format::is_dedicated;
use crate::spec::index_manifest::IndexEntry;
use crate::table::config::BucketKind;
use crate::table::layout::Layout;
use crate::table::state::sorted_runs;

const COMPACT: &str = "compact";

/// The code, what its figure counts, and the compaction that helps.
const KINDS: [(&str, &str, &str); 4] = [
    ("sorted-runs", "sorted runs that every read must merge", COMPACT),
    ("small-files", "small files", COMPACT),
    ("many-deletes", "deleted records that are still stored", "compact --strategy deletes"),
    ("postponed-rows", "records that no reader sees until they are placed in buckets", COMPACT),
];

/// Advice without its remedy, which depends on the faults that are found.
pub(super) struct DraftAdvice {
    code: &'static str,
    file: String,
    message: String,
    compaction: &'static str,
}

impl DraftAdvice {
    pub(super) fn into_advice(self, remedies: &Remedies) -> Advice {
        Advice { code: self.code, file: self.file, message: self.message, remedy: remedies.compaction(self.compaction) }
    }
}

pub(super) fn advise(
    layout: &Layout,
    replay: &ReplayCursor,
    indexes: &Map<BucketId, Vec<IndexEntry>>,
) -> Vec<DraftAdvice> {
    let config = layout.schema.config();
    let options = &config.compaction;
    // An option that does not parse is reported as a fault, and no advice rests on it.
    let most_runs = options.universal.ok().map_or(u64::MAX, |universal| universal.max_sorted_runs.into());
    let least_files = options.min_small_files.get().unwrap_or(u64::MAX).max(2);
    let share = options.deleted_share.get().unwrap_or(f64::INFINITY);
    let small_size = config.data_files.target_bytes.get().and_then(|size| options.small_file_size(size)).unwrap_or(0);
    // For each kind: how many buckets, and the worst with its figure.
    let mut found: [(u64, Option<(u64, &BucketId)>); 4] = Default::default();
    for id in replay.buckets() {
        let files = || replay.live_in(id).map(|entry| &entry.file);
        let vectors = indexes.get(id).into_iter().flatten().flat_map(|index| index.file.ranges());
        let deletes = files().map(|file| file.delete_row_count).chain(vectors.map(|range| range.cardinality));
        let deleted = deletes.flatten().fold(0, u64::saturating_add);
        let records = files().map(|file| file.row_count).fold(0, u64::saturating_add);
        let runs = sorted_runs(files().map(|file| file.level)) as u64;
        let small = files().filter(|file| file.file_size < small_size && !is_dedicated(&file.file_name)).count() as u64;
        let small = (small >= least_files).then_some(small);
        let deleted = (deleted as f64 > share * records as f64).then_some(deleted);
        let figures = match config.kind.of_bucket(id.1) {
            BucketKind::Keyed => [(runs > most_runs).then_some(runs), small, deleted, None],
            BucketKind::Append => [None, small, deleted, None],
            // No compaction frees its deleted rows.
            BucketKind::Evolution => [None, small, None, None],
            BucketKind::Postponed => [None, None, None, (records > 0).then_some(records)],
        };
        for ((buckets, worst), figure) in found.iter_mut().zip(figures) {
            *buckets += u64::from(figure.is_some());
            *worst = (*worst).max(figure.map(|figure| (figure, id)));
        }
    }
    let advice = KINDS.into_iter().zip(found).filter_map(|((code, what, compaction), (buckets, worst))| {
        let (figure, (partition, bucket)) = worst?;
        let others = if buckets > 1 { format!(", the most among {buckets} such buckets") } else { String::new() };
        let file = layout.directory(partition, *bucket).ok()?;
        let message = format!("it has {figure} {what}{others}");
        Some(DraftAdvice { code, file, message, compaction })
    });
    advice.collect()
}
