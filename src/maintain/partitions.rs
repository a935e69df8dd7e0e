//! Decides, by Java's rules, which partitions have expired.

use crate::collections::Arrange;
use crate::error::Result;
use crate::io::Io;
use crate::note::{Note, NoteCode, some_of};
use crate::spec::binary_row::BinaryRow;
use crate::spec::java_text;
use crate::spec::jvm::ZONE_HINT;
use crate::spec::paths;
use crate::table::config::partitions::PartitionTime;
use crate::table::horizon::{Horizon, Passed};
use crate::table::layout::partition_fields;
use crate::table::time_zone::writers_zone;
use crate::table::{Bucket, TableState};

#[derive(Default)]
pub(crate) struct Overdue<'a> {
    /// In the order in which Java drops them, each by its folder too.
    pub(crate) partitions: Vec<(&'a BinaryRow, &'a str)>,
    pub(crate) notes: Vec<Note>,
}

pub(crate) async fn overdue_partitions<'a>(io: &Io, table: &'a TableState, horizon: &Horizon) -> Result<Overdue<'a>> {
    let (Some(expiry), Some(newest)) = (table.config().partition_expiry.as_ref()?, &table.snapshot) else {
        return Ok(Overdue::default());
    };
    let zone = match &table.jvm.zone {
        None => writers_zone(io, newest, false).await?,
        known => known.clone(),
    };
    let default_name = &table.config().paths.partition_naming.as_ref()?.default_name;
    let mut expired = Vec::new();
    let mut unparsed = Vec::new();
    let mut doubtful = Vec::new();
    for bucket in table.partitions().map(|buckets| &buckets[0]) {
        let folder = bucket.directory.strip_suffix(paths::file_name(&bucket.directory)).unwrap_or_default();
        let folder = folder.trim_end_matches('/');
        let texts = texts_of(table, bucket);
        let time = match &expiry.time {
            PartitionTime::Update => table.last_created.get(&bucket.partition).copied(),
            PartitionTime::Values { pattern, format } => {
                timestamp_text(&table.schema.partition_keys, &texts, pattern.as_deref())
                    .and_then(|text| format.parse(&text))
            }
        };
        match time.map(|time| horizon.has_passed_locally(zone.as_ref(), time, expiry.millis)) {
            Some(Passed::Yes) => {
                let values: Vec<&str> = texts.iter().map(|text| text.as_deref().unwrap_or(default_name)).collect();
                expired.push((values.join(","), &bucket.partition, folder));
            }
            Some(Passed::No) => {}
            Some(Passed::InSomeZones) => doubtful.push(folder),
            None => unparsed.push(folder),
        }
    }
    expired.arrange_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
    let kept = |folders: &[&str], why: &str| {
        (!folders.is_empty()).then(|| Note::new(NoteCode::PartitionsKept, format!("Kept {}: {why}", some_of(folders))))
    };
    let notes = [
        kept(&unparsed, "the values do not parse as a time. Check partition.timestamp-pattern and -formatter."),
        kept(&doubtful, &format!("expired in some time zones, but not yet in all. {ZONE_HINT}")),
    ];
    Ok(Overdue {
        partitions: expired.into_iter().map(|(_, partition, folder)| (partition, folder)).collect(),
        notes: notes.into_iter().flatten().collect(),
    })
}

/// As Java's values print themselves, whatever the folders show: a date is its day number.
fn texts_of(table: &TableState, bucket: &Bucket) -> Vec<Option<String>> {
    let fields = partition_fields(&table.schema);
    fields
        .iter()
        .zip(&bucket.partition_values)
        .map(|(field, value)| java_text::to_string(field.kind(), value))
        .collect()
}

/// Columns are filled in one after another, so `$d` is also found within `$day`. Any null gives no text.
fn timestamp_text(columns: &[String], values: &[Option<String>], pattern: Option<&str>) -> Option<String> {
    let Some(pattern) = pattern else { return values.first()?.clone() };
    columns.iter().zip(values).try_fold(pattern.to_owned(), |text, (column, value)| {
        let value = value.as_deref()?;
        let variable = format!("${column}");
        // Java would take these for references to groups, and fail or change the value.
        let is_garbled = value.contains(['$', '\\']) && text.contains(&variable);
        (!is_garbled).then(|| text.replace(&variable, value))
    })
}
