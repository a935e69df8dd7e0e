//! What `info` reports.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::state::sorted_runs;
use super::{Bucket, TableState};
use crate::spec::manifest::DataFileMeta;
use crate::spec::types::Field;

/// A table's schema, options, snapshot and files.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TableInfo {
    /// The newest snapshot's id; `None` before the first commit.
    pub snapshot: Option<i64>,
    /// `APPEND`, `COMPACT`, `OVERWRITE` or `ANALYZE`.
    pub commit_kind: Option<String>,
    /// When that snapshot was committed, in milliseconds since 1970.
    pub commit_time_millis: Option<i64>,
    /// The newest schema's id.
    pub schema_id: i64,
    /// The columns in order.
    pub columns: Vec<ColumnInfo>,
    /// Empty for an append table.
    pub primary_keys: Vec<String>,
    /// Empty for a table without partitions.
    pub partition_keys: Vec<String>,
    /// The options that are set. Values that may be credentials are masked.
    pub options: BTreeMap<String, String>,
    /// The live data files, summed.
    #[serde(flatten)]
    pub totals: FileTotals,
    /// The buckets that hold files.
    pub buckets: Vec<BucketInfo>,
    /// The names of the branch's tags; `None` if the store cannot list, and for a Rust planner.
    pub tags: Option<Vec<String>>,
    /// The names of the table's branches besides `main`, likewise.
    pub branches: Option<Vec<String>>,
}

/// One column.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct ColumnInfo {
    /// The name.
    pub name: String,
    /// The type in SQL, such as `BIGINT NOT NULL`.
    #[serde(rename = "type")]
    pub data_type: String,
}

/// Sums over a table's live data files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FileTotals {
    /// How many there are.
    pub files: u64,
    /// The size of those files.
    pub bytes: u64,
    /// Stored records, which include superseded rows and deletes.
    pub records: u64,
    /// The most sorted runs that a reader of any one bucket must merge.
    pub max_sorted_runs: u64,
}

/// One bucket of one partition.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct BucketInfo {
    /// The partition's values as text, by column.
    pub partition: BTreeMap<String, Option<String>>,
    /// The bucket's number.
    pub bucket: i32,
    /// Its folder, relative to the table.
    pub directory: String,
    /// How many sorted runs a reader must merge.
    pub sorted_runs: u64,
    /// The levels that hold files, lowest first.
    pub levels: Vec<LevelInfo>,
}

/// The files at one level of a bucket.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct LevelInfo {
    /// Level 0 holds what has not been compacted.
    pub level: i32,
    /// How many files there are.
    pub files: u64,
    /// The size of those files.
    pub bytes: u64,
    /// Their stored records.
    pub records: u64,
}

impl ColumnInfo {
    pub(crate) fn of(field: &Field) -> ColumnInfo {
        ColumnInfo { name: field.name.clone(), data_type: field.data_type.to_string() }
    }
}

impl TableState {
    /// The schema, options, snapshot and files.
    pub fn info(&self) -> TableInfo {
        let schema = &self.schema;
        let snapshot = self.snapshot.as_ref();

        let mut options = schema.options.clone();
        options.iter_mut().for_each(|(key, value)| *value = masked(key, value));
        TableInfo {
            snapshot: self.snapshot_id(),
            commit_kind: snapshot.map(|snapshot| snapshot.commit_kind.clone()),
            commit_time_millis: snapshot.map(|snapshot| snapshot.time_millis),
            schema_id: schema.id,
            columns: schema.fields.iter().map(ColumnInfo::of).collect(),
            primary_keys: schema.primary_keys.clone(),
            partition_keys: schema.partition_keys.clone(),
            options,
            totals: self.totals(),
            buckets: self.buckets.iter().map(|bucket| bucket_info(self, bucket)).collect(),
            tags: None,
            branches: None,
        }
    }

    pub(crate) fn totals(&self) -> FileTotals {
        self.totals_of(self.buckets.iter().map(|bucket| bucket.files.iter().map(|file| &file.meta).collect()))
    }

    /// The totals that this table would have with these files in its buckets.
    pub(crate) fn totals_of<'a>(&self, buckets: impl Iterator<Item = Vec<&'a DataFileMeta>>) -> FileTotals {
        let mut totals = FileTotals::default();
        for files in buckets {
            totals.files += files.len() as u64;
            totals.bytes += files.iter().map(|file| file.file_size).sum::<u64>();
            totals.records += files.iter().map(|file| file.row_count).sum::<u64>();
            if self.has_primary_key() {
                let runs = sorted_runs(files.iter().map(|file| file.level));
                totals.max_sorted_runs = totals.max_sorted_runs.max(runs as u64);
            }
        }
        totals
    }
}

fn bucket_info(table: &TableState, bucket: &Bucket) -> BucketInfo {
    let mut levels: Vec<LevelInfo> = Vec::new();
    for file in bucket.files.iter().map(|file| &file.meta) {
        let at = levels.partition_point(|level| level.level < file.level);
        if levels.get(at).is_none_or(|level| level.level != file.level) {
            levels.insert(at, LevelInfo { level: file.level, ..LevelInfo::default() });
        }
        levels[at].files += 1;
        levels[at].bytes += file.file_size;
        levels[at].records += file.row_count;
    }
    let is_sorted = bucket.files.iter().any(|file| !file.min_key.is_empty());
    BucketInfo {
        partition: table.partition_text(bucket),
        bucket: bucket.number,
        directory: bucket.directory.clone(),
        sorted_runs: if is_sorted { bucket.sorted_runs() as u64 } else { 0 },
        levels,
    }
}

/// People keep storage and metastore credentials among a table's options.
fn masked(key: &str, value: &str) -> String {
    const TELLTALES: [&str; 12] = [
        "secret",
        "password",
        "passwd",
        "token",
        "credential",
        "accesskey",
        "accountkey",
        "apikey",
        "privatekey",
        "jaas",
        "encryption",
        "authorization",
    ];
    let letters = key.to_ascii_lowercase().replace(['.', '-', '_'], "");
    let in_name = !key.starts_with("fields.") && TELLTALES.iter().any(|word| letters.contains(word));
    let in_url = value.contains("://") && value.contains(['@', '?', ';']);
    if in_name || in_url || key.ends_with("http.params") { "***".into() } else { value.into() }
}
