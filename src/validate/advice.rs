//! Finds what makes an undamaged table slow to read.

use super::remedies::Remedies;
use super::report::Advice;
use crate::collections::Map;
use crate::history::{BucketId, ReplayCursor};
use crate::spec::index_manifest::IndexEntry;
use crate::table::layout::Layout;
use crate::table::options::{Options, POSTPONE_BUCKET};
use crate::table::state::sorted_runs;

const COMPACT: &str = "compact";

/// The code, what its figure counts, and the compaction that helps.
const KINDS: [(&str, &str, &str); 4] = [
    ("sorted-runs", "sorted runs that every read must merge", COMPACT),
    ("small-files", "small files", COMPACT),
    ("many-deletes", "deleted records that are still stored", "compact with the strategy deletes"),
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
    let options = Options(layout.schema);
    let count = |key| options.number::<u64>(key).ok().flatten().unwrap_or(5);
    let (most_runs, least_files) =
        (count("num-sorted-run.compaction-trigger"), count("compaction.min.file-num").max(2));
    let share: f64 = options.number("compaction.delete-ratio-threshold").ok().flatten().unwrap_or(0.1);
    let small_size = options.target_file_size().and_then(|target| options.small_file_size(target)).unwrap_or(0);
    let frees_deletes = !options.is("data-evolution.enabled", "true");
    // For each kind: how many buckets, and the worst with its figure.
    let mut found: [(u64, Option<(u64, &BucketId)>); 4] = Default::default();
    for id in replay.buckets() {
        let files = || replay.live_in(id).map(|entry| &entry.file);
        let vectors = indexes.get(id).into_iter().flatten().flat_map(|index| index.file.ranges());
        let deletes = files().map(|file| file.delete_row_count).chain(vectors.map(|range| range.cardinality));
        let deleted = deletes.flatten().fold(0, u64::saturating_add);
        let records = files().map(|file| file.row_count).fold(0, u64::saturating_add);
        let runs = sorted_runs(files().map(|file| file.level)) as u64;
        let small = files().filter(|file| file.file_size < small_size).count() as u64;
        let is_placed = id.1 != POSTPONE_BUCKET;
        let has_many_runs = is_placed && !layout.schema.is_append() && runs > most_runs;
        let figures = [
            has_many_runs.then_some(runs),
            (is_placed && small >= least_files).then_some(small),
            (is_placed && frees_deletes && deleted as f64 > share * records as f64).then_some(deleted),
            (!is_placed && records > 0).then_some(records),
        ];
        for ((buckets, worst), figure) in found.iter_mut().zip(figures) {
            *buckets += u64::from(figure.is_some());
            *worst = (*worst).max(figure.map(|figure| (figure, id)));
        }
    }
    let advice = KINDS.into_iter().zip(found).filter_map(|((code, what, compaction), (buckets, worst))| {
        let (figure, (partition, bucket)) = worst?;
        let others = if buckets > 1 { format!(", the most among {buckets} such buckets") } else { String::new() };
        let (file, message) = (layout.directory(partition, *bucket).ok()?, format!("it has {figure} {what}{others}"));
        Some(DraftAdvice { code, file, message, compaction })
    });
    advice.collect()
}
