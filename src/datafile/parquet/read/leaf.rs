//! Walks the pages of one column chunk by their headers, so that it needs no page index.

use std::rc::Rc;

use bytes::Buf;

use super::footer::Chunk;
use super::page::{DataPage, PageDecoder, count_equal};
use super::page_index::{ChosenPages, Page};
use super::shape::Leaf;
use super::values::Values;
use crate::datafile::Reservation;
use crate::datafile::parquet::page_header::{PageHeader, PageKind};
use crate::datafile::parquet::uses_dictionary;
use crate::datafile::window::{Source, Window, WindowSize};
use crate::error::{Result, ensure, error};
use crate::io::out_of_line;
use crate::spec::cursor::Cursor;

/// Headers are tiny unless they carry statistics of long values.
const MAX_HEADER_BYTES: usize = 16 << 20;

pub(super) struct LeafReader {
    window: Window,
    decoder: PageDecoder,
    page: Option<DataPage>,
    /// The number of values in the pages that are not yet decoded.
    values_left: u64,
    values_per_row: usize,
    /// The number of the next row within the row group.
    next_row: u64,
    /// It is set if only some pages are read.
    chosen: Option<Box<Chosen>>,
}

struct Chosen {
    source: Rc<Source>,
    window_size: WindowSize,
    pages: ChosenPages,
    /// The pages of the window that have not been decoded.
    in_window: std::vec::IntoIter<Page>,
}

/// Whole rows of one leaf.
#[derive(Default)]
pub(super) struct LeafBatch {
    /// Outside lists, it is empty if there are no nulls.
    pub(super) definitions: Vec<u8>,
    pub(super) repetitions: Vec<u8>,
    pub(super) values: Values,
}

/// How many rows can be read at about a known size each.
pub(super) struct BatchEstimate {
    pub(super) rows: usize,
    pub(super) bytes_per_row: usize,
}

impl LeafReader {
    /// With `pages`, it reads only those, and must first [`seek`](Self::seek) a row in them.
    pub(super) fn new(
        source: &Rc<Source>,
        leaf: &Leaf,
        chunk: &Chunk,
        rows: u64,
        window_size: WindowSize,
        pages: Option<ChosenPages>,
    ) -> Result<Self> {
        let chosen =
            |pages| Box::new(Chosen { source: source.clone(), window_size, pages, in_window: Default::default() });
        Ok(Self {
            window: Window::growing(source, if pages.is_some() { 0..0 } else { chunk.range.clone() }, window_size)?,
            decoder: PageDecoder::new(&source.context, leaf, chunk.codec),
            page: None,
            values_left: chunk.values,
            values_per_row: chunk.values.div_ceil(rows).try_into().unwrap_or(usize::MAX),
            next_row: 0,
            chosen: pages.map(chosen),
        })
    }

    /// Goes forwards to a row, and loads its page.
    pub(super) async fn seek(&mut self, row: u64) -> Result<()> {
        if let Some(chosen) = &mut self.chosen
            && let Some(run) = chosen.pages.runs.pop_front_if(|run| run[0].rows.start <= row)
        {
            let bytes = run[0].bytes.start..run[run.len() - 1].bytes.end;
            self.window = Window::growing(&chosen.source, bytes, chosen.window_size)?;
            self.page = None;
            self.next_row = run[0].rows.start;
            chosen.in_window = run.into_iter();
        }
        while self.next_row < row {
            let context = self.decoder.context.clone();
            let rows = self.estimate((row - self.next_row).min(context.memory.batch_rows as u64) as usize).await?.rows;
            self.read(rows.max(1), &mut context.memory.reservation()).await?;
            context.io.checkpoint().await?;
        }
        self.load_page().await
    }

    pub(super) async fn estimate(&mut self, max_rows: usize) -> Result<BatchEstimate> {
        self.load_page().await?;
        let page = self.page.as_ref().ok_or_else(|| error!(Corrupt, "it has fewer values than the file has rows"))?;
        // The next page's values may be of quite another size.
        let varies = self.decoder.width.bytes().is_none() || self.decoder.levels.repetition > 0;
        let rows = if varies { self.decoder.rows_within_batch(page, max_rows) } else { max_rows };
        Ok(BatchEstimate { rows, bytes_per_row: page.value_bytes.saturating_mul(self.values_per_row) })
    }

    pub(super) async fn read(&mut self, rows: usize, memory: &mut Reservation) -> Result<LeafBatch> {
        let levels = self.decoder.levels;
        let mut batch = LeafBatch::default();
        let mut rows_begun = 0;
        // A row of lists ends only where the next begins, which may be on a later page.
        while rows_begun < rows || levels.repetition > 0 {
            self.load_page().await?;
            let Some(page) = &mut self.page else { break };
            let start = page.position;
            let wanted = rows - rows_begun;
            let end = if levels.repetition == 0 {
                page.length.min(start + wanted)
            } else {
                let mut row_starts = (start..page.length).filter(|index| page.repetitions[*index] == 0);
                row_starts.nth(wanted).unwrap_or(page.length)
            };
            let repetitions = page.repetitions.get(start..end).unwrap_or_default();
            let definitions = page.definitions.get(start..end).unwrap_or_default();
            let new_rows = if levels.repetition == 0 { end - start } else { count_equal(repetitions, 0) };
            let levels_before = rows_begun.max(batch.repetitions.len());
            rows_begun += new_rows;
            page.rows_left -= new_rows;
            let count = if definitions.is_empty() { end - start } else { count_equal(definitions, levels.present) };
            memory.grow(self.decoder.decoded_bytes(page, count).saturating_add(2 * (end - start)))?;
            batch.repetitions.extend_from_slice(repetitions);
            if !definitions.is_empty() {
                batch.definitions.resize(levels_before, levels.present);
                batch.definitions.extend_from_slice(definitions);
            }
            self.decoder.take_values(page, count, &mut batch.values)?;
            page.position = end;
            if end < page.length {
                break;
            }
        }
        if !batch.definitions.is_empty() && batch.definitions.len() < rows {
            batch.definitions.resize(rows, levels.present);
        }
        // Drop a finished page now, or a long value would be held twice.
        self.page.take_if(|page| page.position == page.length);
        let starts_a_row = batch.repetitions.first().is_none_or(|level| *level == 0);
        ensure!(rows_begun == rows && starts_a_row, Corrupt, "its values do not match its rows");
        self.next_row += rows as u64;
        Ok(batch)
    }

    /// No value may remain after the row group's last row.
    pub(super) fn ensure_exhausted(&self) -> Result<()> {
        ensure!(self.values_left == 0 && self.page.is_none(), Corrupt, "its values do not match its rows");
        Ok(())
    }

    /// Afterwards `page` has unread values, or is `None` if the chunk has ended.
    async fn load_page(&mut self) -> Result<()> {
        while self.page.as_ref().is_none_or(|page| page.position == page.length) {
            self.page = None;
            let indexed = self.chosen.as_mut().map(|chosen| chosen.in_window.next());
            if self.values_left == 0 || matches!(indexed, Some(None)) {
                break;
            }
            let header = read_header(&mut self.window).await?;
            let stored = self.window.take(header.compressed_size).await?;
            let fits = matches!(header.kind, PageKind::Dictionary) || header.values as u64 <= self.values_left;
            ensure!(fits, Corrupt, "a page has more values than its chunk");
            if indexed.is_some() && uses_dictionary(header.encoding) {
                out_of_line(self.load_dictionary()).await?;
            }
            self.page = self.decoder.decode(&header, stored)?;
            self.values_left -= self.page.as_ref().map_or(0, |page| page.length as u64);
            if let Some(Page { rows, .. }) = indexed.flatten() {
                let agrees = self.page.as_ref().is_some_and(|page| page.rows_left as u64 == rows.end - rows.start);
                ensure!(agrees, Corrupt, "a page has another number of rows than its page index says");
            }
        }
        Ok(())
    }

    /// A writer gives up on a dictionary that grows too large, so the chosen pages may not need it.
    async fn load_dictionary(&mut self) -> Result<()> {
        let Some(chosen) = self.chosen.as_ref().filter(|_| self.decoder.dictionary.is_none()) else { return Ok(()) };
        let mut window = Window::growing(&chosen.source, chosen.pages.dictionary.clone(), chosen.window_size)?;
        let header = read_header(&mut window).await?;
        self.decoder.decode(&header, window.take(header.compressed_size).await?).map(drop)
    }
}

/// A header does not state its length, so a failure may only mean that more bytes are needed.
async fn read_header(window: &mut Window) -> Result<PageHeader> {
    loop {
        let buffered = window.buffered.len();
        let mut cursor = Cursor(&window.buffered);
        match PageHeader::read(&mut cursor) {
            Ok(header) => {
                window.buffered.advance(buffered - cursor.0.len());
                return Ok(header);
            }
            Err(cause) if buffered as u64 == window.remaining() || buffered > MAX_HEADER_BYTES => return Err(cause),
            Err(_) => window.extend().await?,
        }
    }
}
