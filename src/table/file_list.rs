//! The live files, as planners of users' own and the preview page see them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::config::TableKind;
use super::sections::newest_first;
use super::{Bucket, LiveFile, TableState};
use crate::collections::Arranged;
use crate::error::Result;
use crate::kinds::append::order::in_reading_order;
use crate::spec::datum::Datum;
use crate::spec::java_text::cast_to_string;
use crate::spec::types::Field;

/// A table's live data files at one snapshot.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FileList {
    /// `None` before the first commit.
    pub snapshot: Option<i64>,
    /// The oldest snapshot that has not expired. Finding it takes requests, so a Rust planner is not told.
    pub earliest_snapshot: Option<i64>,
    /// False for an append table.
    pub has_primary_key: bool,
    /// The buckets that hold files.
    pub buckets: Vec<BucketFiles>,
}

/// One bucket of one partition.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BucketFiles {
    /// Its folder, relative to the table.
    pub directory: String,
    /// The partition's values as text, by column.
    pub partition: BTreeMap<String, Option<String>>,
    /// The bucket's number.
    pub bucket: i32,
    /// Where a full compaction puts its files; 0 in an append table.
    pub top_level: i32,
    /// How many sorted runs a reader must merge.
    pub sorted_runs: u64,
    /// With a primary key, the newest run first; without, in the order of reading.
    pub files: Vec<FileInfo>,
}

/// One live data file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FileInfo {
    /// Relative to the table.
    pub path: String,
    /// The last part of the path.
    pub name: String,
    /// Level 0 holds what has not been compacted.
    pub level: i32,
    /// The size of the file.
    pub bytes: u64,
    /// Its stored records.
    pub records: u64,
    /// Those of them that are retractions or in its deletion vector; `None` if unknown.
    pub deleted_records: Option<u64>,
    /// By its writer's clock, in milliseconds since 1970.
    pub created_millis: Option<i64>,
    /// Its first key, as text; empty in an append table.
    pub min_key: String,
    /// Its last key, as text.
    pub max_key: String,
    /// Its place within the bucket's keys or, without a key, rows, from 0 to 1. Ranges overlap where the keys do.
    pub key_range: [f64; 2],
}

impl TableState {
    /// The live files, bucket by bucket.
    pub fn file_list(&self) -> Result<FileList> {
        let buckets = self.buckets.iter().map(|bucket| self.bucket_files(bucket)).collect::<Result<_>>()?;
        Ok(FileList {
            snapshot: self.snapshot_id(),
            earliest_snapshot: None,
            has_primary_key: self.has_primary_key(),
            buckets,
        })
    }

    pub(crate) fn top_level(&self, bucket: &Bucket) -> Result<i32> {
        let has_levels = self.has_primary_key() || self.config().clusters_incrementally();
        let least = if has_levels { self.config().compaction.top_level.get()? } else { 0 };
        Ok(bucket.files.iter().map(|file| file.meta.level).fold(least, i32::max))
    }

    pub(crate) fn partition_text(&self, bucket: &Bucket) -> BTreeMap<String, Option<String>> {
        let values = self.schema.partition_positions().into_iter().zip(&bucket.partition_values);
        let text = |field: &Field, value| (field.name.clone(), cast_to_string(field.kind(), value));
        let mut texts = BTreeMap::new();
        texts.extend(values.map(|(position, value)| text(&self.schema.fields[position], value)));
        texts
    }

    fn bucket_files(&self, bucket: &Bucket) -> Result<BucketFiles> {
        let files = match self.kind() {
            TableKind::Keyed => newest_first(&bucket.files).concat(),
            TableKind::Append | TableKind::Evolution => in_reading_order(bucket),
        };
        let ranges = if self.has_primary_key() { key_ranges(&files) } else { row_ranges(&files) };
        let key_fields = self.schema.fields_at(&self.schema.key_positions());
        let text = |key: &[Datum]| {
            let parts = key_fields.iter().zip(key).filter_map(|(field, value)| cast_to_string(field.kind(), value));
            parts.collect::<Vec<_>>().join(", ")
        };
        let describe = |(file, key_range): (&LiveFile, [f64; 2])| FileInfo {
            path: bucket.path_of(&file.meta),
            name: file.meta.file_name.clone(),
            level: file.meta.level,
            bytes: file.meta.file_size,
            records: file.meta.row_count,
            deleted_records: file.deleted_records(),
            created_millis: file.meta.creation_time.filter(|millis| millis.unsigned_abs() < 1 << 53),
            min_key: text(&file.min_key),
            max_key: text(&file.max_key),
            key_range,
        };
        Ok(BucketFiles {
            directory: bucket.directory.clone(),
            partition: self.partition_text(bucket),
            bucket: bucket.number,
            top_level: self.top_level(bucket)?,
            sorted_runs: if self.has_primary_key() { bucket.sorted_runs() as u64 } else { 0 },
            files: files.into_iter().zip(ranges).map(describe).collect(),
        })
    }
}

fn row_ranges(files: &[&LiveFile]) -> Vec<[f64; 2]> {
    let total = files.iter().map(|file| file.meta.row_count).sum::<u64>().max(1) as f64;
    let range = |start: &mut u64, file: &&LiveFile| {
        let end = *start + file.meta.row_count;
        Some([std::mem::replace(start, end) as f64 / total, end as f64 / total])
    };
    files.iter().scan(0, range).collect()
}

/// Keys of any type have ranks. Each file spreads its records evenly over the ranks that it spans, so that the
/// stretch between two ranks is about as wide as its share of the records.
fn key_ranges(files: &[&LiveFile]) -> Vec<[f64; 2]> {
    let bounds = files.iter().flat_map(|file| [&file.min_key, &file.max_key]).arranged().dedup().collect_vec();
    let rank = |key: &Vec<Datum>| bounds.partition_point(|bound| *bound < key);
    // A bound has a width of its own, so that a file of one key has one too.
    let spans: Vec<[usize; 2]> =
        files.iter().map(|file| [2 * rank(&file.min_key), 2 * rank(&file.max_key) + 1]).collect();
    let mut positions = vec![0.0; 2 * bounds.len()];
    for (file, [from, to]) in files.iter().zip(&spans) {
        let density = file.meta.row_count.max(1) as f64 / (to - from) as f64;
        positions[*from] += density;
        positions[*to] -= density;
    }
    let mut density = 0.0;
    let mut total = 0.0;
    for position in &mut positions {
        density += std::mem::replace(position, total);
        total += f64::max(density, 0.0);
    }
    spans.iter().map(|span| span.map(|at| positions[at] / total)).collect()
}
