//! Reads a column chunk's page index, and chooses the pages that hold some rows.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use parquet::data_type::AsBytes;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::page_index::index_reader::{decode_column_index, decode_offset_index};

use super::footer_check;
use crate::datafile::window::{Source, Window};
use crate::error::{Error, Result, ensure, error};

#[derive(Clone)]
pub(super) struct Page {
    /// They are counted within the row group.
    pub(super) rows: Range<u64>,
    pub(super) bytes: Range<u64>,
}

/// The part of a column chunk that is to be read.
pub(super) struct ChosenPages {
    /// Where the dictionary lies. The range is empty if there is none.
    pub(super) dictionary: Range<u64>,
    /// Pages that follow each other, and so are fetched together.
    pub(super) runs: VecDeque<Vec<Page>>,
}

pub(super) fn offset_index_of(chunk: &ColumnChunkMetaData) -> Option<Range<u64>> {
    range_of(chunk.offset_index_offset(), chunk.offset_index_length())
}

/// `None` if the chunk has no offset index.
pub(super) async fn pages_of(
    source: &Rc<Source>,
    offset_index: Option<Range<u64>>,
    rows: u64,
) -> Result<Option<Vec<Page>>> {
    let Some(range) = offset_index else { return Ok(None) };
    let bytes = Window::fetch(source, range).await?;
    source.context.memory.reservation().resize(footer_check::check_offset_index(&bytes)?)?;
    let index = decode_offset_index(&bytes).map_err(damaged)?;
    let ends = index.page_locations().iter().skip(1).map(|next| next.first_row_index as u64).chain([rows]);
    let mut pages = Vec::new();
    for (page, end) in index.page_locations().iter().zip(ends) {
        let first = page.first_row_index as u64;
        let bytes = range_of(Some(page.offset), Some(page.compressed_page_size));
        ensure!(first < end && (first == 0) == pages.is_empty(), Corrupt, "the rows in its page index do not rise");
        pages.push(Page {
            rows: first..end,
            bytes: bytes.ok_or_else(|| error!(Corrupt, "its page index holds a negative size"))?,
        });
    }
    Ok(Some(pages).filter(|pages| !pages.is_empty()))
}

pub(super) async fn column_index(
    source: &Rc<Source>,
    chunk: &ColumnChunkMetaData,
) -> Result<Option<ColumnIndexMetaData>> {
    let Some(range) = range_of(chunk.column_index_offset(), chunk.column_index_length()) else { return Ok(None) };
    let bytes = Window::fetch(source, range).await?;
    source.context.memory.reservation().resize(footer_check::check_column_index(&bytes)?)?;
    decode_column_index(&bytes, chunk.column_type()).map(Some).map_err(damaged)
}

pub(super) fn page_bounds(index: &ColumnIndexMetaData, page: usize) -> [Option<&[u8]>; 2] {
    fn bytes<T: AsBytes>(bounds: [Option<&T>; 2]) -> [Option<&[u8]>; 2] {
        bounds.map(|bound| bound.map(T::as_bytes))
    }
    match index {
        ColumnIndexMetaData::BOOLEAN(index) => bytes([index.min_value(page), index.max_value(page)]),
        ColumnIndexMetaData::INT32(index) => bytes([index.min_value(page), index.max_value(page)]),
        ColumnIndexMetaData::INT64(index) => bytes([index.min_value(page), index.max_value(page)]),
        ColumnIndexMetaData::FLOAT(index) => bytes([index.min_value(page), index.max_value(page)]),
        ColumnIndexMetaData::DOUBLE(index) => bytes([index.min_value(page), index.max_value(page)]),
        ColumnIndexMetaData::BYTE_ARRAY(index) | ColumnIndexMetaData::FIXED_LEN_BYTE_ARRAY(index) => {
            [index.min_value(page), index.max_value(page)]
        }
        ColumnIndexMetaData::INT96(_) => [None; 2],
    }
}

impl ChosenPages {
    /// `pages` are all those of a chunk that begins at `chunk_start`, and `rows` rise.
    pub(super) fn holding(pages: Vec<Page>, chunk_start: u64, rows: &[Range<u64>]) -> Self {
        let dictionary = chunk_start..pages.first().map_or(chunk_start, |page| page.bytes.start);
        let is_needed = |page: &Page| {
            let next = rows.get(rows.partition_point(|range| range.end <= page.rows.start));
            next.is_some_and(|range| range.start < page.rows.end)
        };
        let needed: Vec<Page> = pages.into_iter().filter(is_needed).collect();
        Self {
            dictionary,
            runs: needed.chunk_by(|page, next| page.rows.end == next.rows.start).map(<[_]>::to_vec).collect(),
        }
    }
}

fn range_of(offset: Option<i64>, length: Option<i32>) -> Option<Range<u64>> {
    let start = u64::try_from(offset?).ok()?;
    Some(start..start + u64::try_from(length?).ok()?)
}

fn damaged(cause: ParquetError) -> Error {
    error!(Corrupt, "a damaged page index: {cause}")
}
