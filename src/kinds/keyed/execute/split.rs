//! Splits a large task into ranges of keys, for threads to merge side by side.

use std::ops::Range;

use super::copy::merges_in_pieces;
use crate::collections::Arrange;
use crate::column::Records;
use crate::datafile::{DataFileReader, Projection, ReadContext};
use crate::error::{Result, error};
use crate::execute::Executor;
use crate::io::try_join;
use crate::plan::BucketTask;
use crate::spec::datum::Datum;
use crate::spec::file_format::FileFormat;
use crate::table::LiveFile;
use crate::table::config::BucketKind;

const SAMPLES_PER_PART: u64 = 16;
const FILES_AT_ONCE: usize = 8;
/// A search goes through this many rows rather than halve them again. It is about a page.
const SCANNED_ROWS: u64 = 20_000;
/// The fractions of its multiples spread evenly, and have no period.
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

/// The rows with keys in one range, for each file that a task rewrites.
pub(crate) type Part = Vec<Range<u64>>;

impl<'a> Executor<'a> {
    /// Each part ends a file of its own, so each must have at least a full file to read.
    pub(crate) fn most_parts(&self, task: &BucketTask) -> Result<usize> {
        let files = || task.rewrites.iter().flatten();
        let can_seek = files().all(|file| matches!(FileFormat::of(&file.meta.file_name), Ok(FileFormat::Parquet)));
        if self.table.kind_of(task.bucket) != BucketKind::Keyed || !can_seek || !merges_in_pieces(self.table, task) {
            return Ok(1);
        }
        let target = self.options.target_file_bytes.map_or_else(|| self.table.target_file_size(), Ok)?;
        let bytes = files().map(|file| file.meta.file_size).fold(0, u64::saturating_add);
        Ok((bytes / target.max(1)).clamp(1, usize::MAX as u64) as usize)
    }

    /// So many parts of about one size, in the order of their keys. All the records of a key lie in one.
    pub(crate) async fn split(&self, task: &BucketTask<'a>, count: usize) -> Result<Vec<Part>> {
        let files = task.rewrites.concat();
        let keys = Keys { executor: self, task, context: ReadContext::new(self.io, &self.memory, 8 * FILES_AT_ONCE) };
        let samples = keys.sample(&files, SAMPLES_PER_PART * count as u64).await?;
        let mut starts = vec![0; files.len()];
        let mut parts = Vec::new();
        for number in 1..count {
            let cut = &samples[samples.len() * number / count];
            let mut ends = Vec::new();
            for (files, starts) in files.chunks(FILES_AT_ONCE).zip(starts.chunks(FILES_AT_ONCE)) {
                let searches = files.iter().zip(starts).map(|(file, start)| keys.first_row_from(cut, file, *start));
                ends.extend(try_join(searches).await?);
            }
            parts.push(starts.iter().zip(&ends).map(|(start, end)| *start..*end).collect());
            starts = ends;
        }
        parts.push(starts.into_iter().zip(files).map(|(start, file)| start..file.meta.row_count).collect());
        Ok(parts)
    }
}

/// The groups of a task, with only the rows of one part.
pub(crate) fn files_in(task: &BucketTask, part: &Part) -> Vec<Vec<LiveFile>> {
    let mut rows = part.iter().cloned();
    let of_group = |group: &Vec<&LiveFile>| group.iter().zip(&mut rows).map(|(file, rows)| file.part(rows)).collect();
    task.rewrites.iter().map(of_group).collect()
}

/// Reads single keys out of a task's files.
struct Keys<'k> {
    executor: &'k Executor<'k>,
    task: &'k BucketTask<'k>,
    context: ReadContext,
}

impl Keys<'_> {
    /// Keys in order. Each is from a place further into its file, and from a file that is drawn by its share of the records.
    /// That suits files that all overlap as well as files that follow each other.
    async fn sample(&self, files: &[&LiveFile], count: u64) -> Result<Vec<Vec<Datum>>> {
        let records: f64 = files.iter().map(|file| file.meta.row_count as f64).sum();
        let place = |number: u64| {
            let mut record = ((number as f64 * GOLDEN_RATIO).fract() * records) as u64;
            for file in files {
                if record < file.meta.row_count {
                    return Some((*file, file.meta.row_count * number / count));
                }
                record -= file.meta.row_count;
            }
            None
        };
        let mut samples = Vec::from_iter(files.iter().map(|file| &file.min_key).min().cloned());
        for places in Vec::from_iter((1..count).filter_map(place)).chunks(FILES_AT_ONCE) {
            samples.extend(try_join(places.iter().map(|(file, row)| self.key_at(file, *row))).await?);
        }
        samples.arrange_by(Ord::cmp);
        Ok(samples)
    }

    /// The first row whose key is not below `cut`. It is known not to lie before `low`.
    async fn first_row_from(&self, cut: &[Datum], file: &LiveFile, mut low: u64) -> Result<u64> {
        let mut high = file.meta.row_count;
        if *cut <= *file.min_key || *file.max_key < *cut {
            return Ok(if *cut <= *file.min_key { low } else { high });
        }
        while high - low > SCANNED_ROWS {
            let middle = low.midpoint(high);
            if *self.key_at(file, middle).await? < *cut { low = middle + 1 } else { high = middle }
        }
        let part = file.part(low..high);
        let mut reader = self.open(&part).await?;
        while let Some(records) = reader.next().await? {
            let below = Vec::from_iter(0..records.len()).partition_point(|row| *self.key(&records, *row) < *cut);
            low += below as u64;
            if below < records.len() {
                break;
            }
        }
        Ok(low)
    }

    async fn key_at(&self, file: &LiveFile, row: u64) -> Result<Vec<Datum>> {
        let part = file.part(row..row + 1);
        let mut reader = self.open(&part).await?;
        let records =
            reader.next().await?.ok_or_else(|| error!(Corrupt, "it has no row {row}").in_file(&reader.path))?;
        Ok(self.key(&records, 0))
    }

    async fn open<'r>(&'r self, part: &'r LiveFile) -> Result<DataFileReader<'r>> {
        let table = self.executor.table;
        let positions = self.executor.table.schema.key_positions();
        DataFileReader::open_some(&self.context, table, self.task.bucket, part, Projection::Only(&positions)).await
    }

    fn key(&self, records: &Records, row: usize) -> Vec<Datum> {
        let schema = &self.executor.table.schema;
        records.values_at(&schema.fields, &schema.key_positions(), row)
    }
}
