//! What a row group's page index says of each page, once it is known to agree with the footer.

use std::ops::Range;
use std::rc::Rc;

use parquet::file::metadata::ColumnChunkMetaData;

use crate::datafile::parquet::read::page_index::{Page, column_index, offset_index_of, page_bounds, pages_of};
use crate::datafile::parquet::read::shape::Leaf;
use crate::datafile::window::Source;
use crate::error::{Result, ensure};
use crate::spec::datum::Datum;
use crate::spec::stats::ColumnStats;
use crate::spec::types::Kind;

pub(crate) struct GroupIndex {
    pub(super) number: usize,
    pub(super) chunks: Vec<ChunkIndex>,
}

pub(super) struct ChunkIndex {
    pages: Vec<(Page, ColumnStats)>,
    /// If not, the bounds of text may have been cut short.
    has_exact_bounds: bool,
    is_text: bool,
}

/// Rows of a row group at whose start and end every column begins a page.
pub(crate) struct Stretch {
    pub(crate) rows: Range<u64>,
    /// Without the dictionaries.
    pub(crate) stored_bytes: u64,
    /// Those of one column.
    pub(crate) stats: ColumnStats,
}

impl Stretch {
    /// With the one that follows it.
    pub(crate) fn joined(&self, next: &Self) -> Self {
        let mut stats = self.stats.clone();
        stats.include(&next.stats);
        Self { rows: self.rows.start..next.rows.end, stored_bytes: self.stored_bytes + next.stored_bytes, stats }
    }
}

impl GroupIndex {
    /// The shortest stretches, in order. `column` is the one whose statistics they get.
    pub(crate) fn stretches(&self, column: usize) -> Vec<Stretch> {
        let mut stretches = Vec::new();
        let mut start = 0;
        for end in self.chunks[column].pages.iter().map(|(page, _)| page.rows.end) {
            let ends_there =
                |chunk: &ChunkIndex| chunk.pages_in(&(0..end)).last().is_some_and(|(page, _)| page.rows.end == end);
            if self.chunks.iter().all(ends_there) {
                let rows = std::mem::replace(&mut start, end)..end;
                let pages = self.chunks.iter().flat_map(|chunk| chunk.pages_in(&rows));
                let stored_bytes = pages.map(|(page, _)| page.bytes.end - page.bytes.start).sum();
                stretches.push(Stretch { stored_bytes, stats: self.chunks[column].stats_in(&rows), rows });
            }
        }
        stretches
    }
}

impl ChunkIndex {
    /// `None` if a page lacks bounds. Without decoding, nothing could then vouch for it.
    pub(super) async fn read(
        source: &Rc<Source>,
        (kind, leaf): &(Kind, Leaf),
        chunk: &ColumnChunkMetaData,
        rows: u64,
    ) -> Result<Option<Self>> {
        let Some(footer) = chunk.statistics().filter(|stats| stats.nan_count_opt().unwrap_or(0) == 0) else {
            return Ok(None);
        };
        let Some(index) = column_index(source, chunk).await? else { return Ok(None) };
        let Some(places) = pages_of(source, offset_index_of(chunk), rows).await? else { return Ok(None) };
        ensure!(index.num_pages() == places.len() as u64, Corrupt, "its page indexes disagree on the number of pages");
        let decoded = |bounds: [Option<&[u8]>; 2], null_count: Option<i64>| {
            let datum = |bytes| leaf.conversion.datum(kind, bytes).filter(|datum| !datum.is_nan());
            let [min, max] = bounds.map(|bound| bound.and_then(datum).unwrap_or(Datum::Null));
            ColumnStats { min, max, null_count }
        };
        let mut own = Self { pages: Vec::new(), has_exact_bounds: false, is_text: kind.is_text() };
        for (number, page) in places.into_iter().enumerate() {
            let stats = decoded(page_bounds(&index, number), index.null_count(number));
            if !is_complete(&stats, page.rows.end - page.rows.start) {
                return Ok(None);
            }
            own.pages.push((page, stats));
        }
        // The older fields order bytes as signed.
        let bounds = [footer.min_bytes_opt(), footer.max_bytes_opt()];
        let bounds = bounds.map(|bound| bound.filter(|_| !footer.is_min_max_deprecated()));
        let whole = decoded(bounds, footer.null_count_opt().map(|count| count as i64));
        // A footer has no checksum, so it must agree with the page index. There long text is cut short.
        let paged = own.stats_in(&(0..rows));
        let agrees = is_same(&paged.min, &whole.min) && is_same(&paged.max, &whole.max);
        let covers = own.is_text && paged.min <= whole.min && whole.max <= paged.max;
        own.has_exact_bounds = agrees && (!own.is_text || footer.min_is_exact() && footer.max_is_exact());
        let is_sound = is_complete(&whole, rows) && (agrees || covers) && paged.null_count == whole.null_count;
        Ok(is_sound.then_some(own))
    }

    /// Where the first page after the dictionary lies.
    pub(super) fn data_start(&self) -> u64 {
        self.pages.first().map_or(0, |(page, _)| page.bytes.start)
    }

    /// The pages that begin within the rows.
    pub(super) fn pages_in(&self, rows: &Range<u64>) -> &[(Page, ColumnStats)] {
        let first_from = |row: u64| self.pages.partition_point(|(page, _)| page.rows.start < row);
        &self.pages[first_from(rows.start)..first_from(rows.end)]
    }

    /// Where those pages lie.
    pub(super) fn bytes_of(&self, rows: &Range<u64>) -> Range<u64> {
        let pages = self.pages_in(rows);
        pages.first().zip(pages.last()).map_or(0..0, |((first, _), (last, _))| first.bytes.start..last.bytes.end)
    }

    pub(super) fn stats_in(&self, rows: &Range<u64>) -> ColumnStats {
        let mut stats = ColumnStats::EMPTY;
        self.pages_in(rows).iter().for_each(|(_, page)| stats.include(page));
        stats
    }

    /// Only the footer tells whether text was cut short, and only for the whole chunk.
    pub(super) fn has_exact_bounds(&self, is_whole: bool) -> bool {
        self.has_exact_bounds && (is_whole || !self.is_text)
    }
}

/// Writers widen a bound at either zero to cover both, but not everywhere.
fn is_same(a: &Datum, b: &Datum) -> bool {
    a == b || [a, b].iter().all(|bound| matches!(bound, Datum::Float(0.0) | Datum::Double(0.0)))
}

/// Whether the nulls are counted, and any other values have bounds.
fn is_complete(stats: &ColumnStats, rows: u64) -> bool {
    match stats.null_count.and_then(|nulls| rows.checked_sub(nulls.try_into().ok()?)) {
        None => false,
        Some(0) => stats.min.is_null() && stats.max.is_null(),
        Some(_) => !stats.min.is_null() && stats.min <= stats.max,
    }
}
