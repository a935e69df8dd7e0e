//! Finds the rows of a row group that a predicate can match, by statistics, bloom filters and the page index.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use parquet::basic::Type as Physical;
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use twox_hash::XxHash64;

use super::page_index::{Page, column_index, offset_index_of, page_bounds, pages_of};
use super::shape::Leaf;
use crate::collections::Arranged;
use crate::datafile::parquet::thrift::{self, I32};
use crate::datafile::window::{Source, Window};
use crate::error::{Result, ensure};
use crate::io::try_join;
use crate::predicate::{Predicate, Test};
use crate::spec::cursor::Cursor;
use crate::spec::datum::Datum;
use crate::spec::stats::ColumnStats;
use crate::spec::types::Kind;

/// Each value that is looked up in a bloom filter costs a request.
const MOST_BLOOM_VALUES: usize = 16;
const BLOOM_HEADER_BYTES: u64 = 32;
const BLOOM_BLOCK_BYTES: u64 = 32;

pub(super) struct Skipper {
    pub(super) metadata: ParquetMetaData,
    pub(super) predicate: Rc<Predicate>,
    /// One for each of the predicate's conditions.
    pub(super) subjects: Vec<Subject<(usize, Kind)>>,
}

/// Where to learn whether a condition can hold.
#[derive(Clone)]
pub(crate) enum Subject<Column> {
    Stored(Column),
    /// The answer is the same for all of the file.
    Known(bool),
}

/// The first row of each of a column's pages, and whether a condition can hold there.
type Verdicts = Vec<(u64, bool)>;

impl Skipper {
    /// Rising ranges of the group's rows, outside which none matches.
    pub(super) async fn rows_in(&self, source: &Rc<Source>, leaves: &[Leaf], group: usize) -> Result<Vec<Range<u64>>> {
        let group = self.metadata.row_group(group);
        let rows = group.num_rows() as u64;
        let chunk_of = |index: usize| match &self.subjects[index] {
            Subject::Known(answer) => Subject::Known(*answer),
            Subject::Stored((leaf, kind)) => {
                let leaf = &leaves[*leaf];
                let test = &self.predicate.conditions[index].test;
                Subject::Stored(TestedChunk { source, leaf, kind, chunk: group.column(leaf.index), rows, test })
            }
        };
        let chunks: Vec<_> = (0..self.subjects.len()).map(chunk_of).collect();
        let may_match = self.predicate.evaluate(&mut |index, _| match &chunks[index] {
            Subject::Known(answer) => *answer,
            Subject::Stored(chunk) => chunk.may_hold(),
        });
        if !may_match {
            return Ok(Vec::new());
        }
        let verdicts = try_join(chunks.iter().map(|chunk| async move {
            match chunk {
                Subject::Known(answer) => Ok(vec![(0, *answer)]),
                Subject::Stored(chunk) => chunk.verdicts().await,
            }
        }));
        Ok(self.matching(&verdicts.await?, rows))
    }

    /// Pages of different columns begin at different rows, so each stretch between two beginnings is judged.
    fn matching(&self, verdicts: &[Verdicts], rows: u64) -> Vec<Range<u64>> {
        let starts = verdicts.iter().flatten().map(|(row, _)| *row).chain([0, rows]).arranged().dedup();
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (start, end) in starts.tuple_windows() {
            let verdict_at = |pages: &Verdicts| pages[pages.partition_point(|(row, _)| *row <= start) - 1].1;
            if self.predicate.evaluate(&mut |index, _| verdict_at(&verdicts[index])) {
                let start = ranges.pop_if(|last| last.end == start).map_or(start, |last| last.start);
                ranges.push(start..end);
            }
        }
        ranges
    }
}

/// A column chunk, and a condition on its column.
#[derive(Clone)]
struct TestedChunk<'a> {
    source: &'a Rc<Source>,
    leaf: &'a Leaf,
    kind: &'a Kind,
    chunk: &'a ColumnChunkMetaData,
    rows: u64,
    test: &'a Test,
}

impl TestedChunk<'_> {
    fn may_hold(&self) -> bool {
        let Some(stats) = self.chunk.statistics() else { return true };
        // The older fields order bytes as signed.
        let bounds = [stats.min_bytes_opt(), stats.max_bytes_opt()]
            .map(|bound| bound.filter(|_| !stats.is_min_max_deprecated()));
        self.may_hold_within(bounds, stats.null_count_opt().map(|count| count as i64), self.rows)
    }

    fn may_hold_within(&self, bounds: [Option<&[u8]>; 2], null_count: Option<i64>, rows: u64) -> bool {
        let is_ordered = self.chunk.column_type() != Physical::INT96;
        let [min, max] = bounds.map(|bound| {
            bound
                .filter(|_| is_ordered)
                .and_then(|bytes| self.leaf.conversion.datum(self.kind, bytes))
                .unwrap_or(Datum::Null)
        });
        self.test.may_hold(&ColumnStats { min, max, null_count }, rows)
    }

    async fn verdicts(&self) -> Result<Verdicts> {
        if !self.may_hold() || !self.passes_bloom_filter().await? {
            return Ok(vec![(0, false)]);
        }
        let (Some(pages), Some(index)) = (
            pages_of(self.source, offset_index_of(self.chunk), self.rows).await?,
            column_index(self.source, self.chunk).await?,
        ) else {
            return Ok(vec![(0, true)]);
        };
        ensure!(index.num_pages() == pages.len() as u64, Corrupt, "its page indexes disagree on the number of pages");
        let verdict = |(number, Page { rows, .. }): (usize, &Page)| {
            (
                rows.start,
                self.may_hold_within(page_bounds(&index, number), index.null_count(number), rows.end - rows.start),
            )
        };
        Ok(pages.iter().enumerate().map(verdict).collect())
    }

    /// A filter takes a megabyte by default, so only the block in which each value would lie is fetched.
    async fn passes_bloom_filter(&self) -> Result<bool> {
        let (Some(offset), Some(values)) = (self.chunk.bloom_filter_offset(), self.stored_values()) else {
            return Ok(true);
        };
        let fetch =
            async |start: u64, length: u64| Window::fetch(self.source, start..start.saturating_add(length)).await;
        let header = fetch(offset as u64, BLOOM_HEADER_BYTES).await?;
        let mut cursor = Cursor(&header);
        let mut filter_bytes = 0;
        thrift::for_each_field(&mut cursor, |cursor, id, wire_type| match (id, wire_type) {
            (1, I32) => cursor.zigzag().map(|bytes| filter_bytes = u64::from(bytes as u32)),
            _ => thrift::skip(cursor, wire_type),
        })?;
        let first_block = offset as u64 + (header.len() - cursor.0.len()) as u64;
        for value in values {
            let block = ((XxHash64::oneshot(0, &value) >> 32) * (filter_bytes / BLOOM_BLOCK_BYTES)) >> 32;
            if Sbbf::new(&fetch(first_block + block * BLOOM_BLOCK_BYTES, BLOOM_BLOCK_BYTES).await?).check(&value) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The plain bytes of the few values for which the condition holds, if they have only one stored form.
    fn stored_values(&self) -> Option<Vec<Vec<u8>>> {
        let values = self.test.listed_values().filter(|values| values.len() <= MOST_BLOOM_VALUES)?;
        let stored = |value: &&Datum| match (value, self.chunk.column_type(), self.kind) {
            (_, _, Kind::Time(_)) => None,
            (Datum::Int(number), Physical::INT32, _) => Some((*number as i32).to_le_bytes().to_vec()),
            (Datum::Int(number), Physical::INT64, _) => Some(number.to_le_bytes().to_vec()),
            (Datum::Bytes(bytes), Physical::BYTE_ARRAY, _) => Some(bytes.clone()),
            _ => None,
        };
        values.iter().map(stored).collect()
    }
}
