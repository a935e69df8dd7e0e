//! Reads the blobs of one file, row after row.

use std::rc::Rc;

use super::window::{Source, Window};
use super::{ReadContext, Reservation};
use crate::error::{Error, Result, ensure};
use crate::io::compiled_once;
use crate::spec::blob::{self, FOOTER_BYTES};
use crate::spec::cursor::{cut_short, to_size};
use crate::spec::datum::Datum;
use crate::spec::manifest::DataFileMeta;
use crate::spec::types::Kind;

pub(crate) struct BlobReader {
    source: Rc<Source>,
    /// One for each row that has not been passed.
    lengths: std::vec::IntoIter<i64>,
    /// Where the next record begins, and the last one ends.
    offset: u64,
    end: u64,
    /// It goes when a record is skipped, so that a blob that has been replaced is not fetched.
    window: Option<Window>,
    _memory: Reservation,
}

impl BlobReader {
    #[compiled_once(?Send)]
    pub(crate) async fn open(context: &ReadContext, path: &str, meta: &DataFileMeta) -> Result<Self> {
        let source = Rc::new(Source::open(context, path, meta.file_size).await?);
        let index_end = meta.file_size.checked_sub(FOOTER_BYTES).ok_or_else(cut_short)?;
        let index_bytes = blob::index_bytes(&Window::fetch(&source, index_end..meta.file_size).await?)?;
        let end = index_end.checked_sub(index_bytes).ok_or_else(cut_short)?;
        let mut memory = context.memory.reservation();
        memory.resize(to_size(index_bytes)?.saturating_mul(size_of::<i64>()))?;
        let lengths = blob::lengths(&Window::fetch(&source, end..index_end).await?)?;
        if lengths.len() as u64 != meta.row_count {
            return Err(Error::miscount(&lengths.len(), meta.row_count));
        }
        let total = lengths.iter().fold(0, |sum: i64, length| sum.saturating_add(*length.max(&0)));
        ensure!(total as u64 == end, Corrupt, "the lengths of its blobs do not add up to its size");
        Ok(Self { source, lengths: lengths.into_iter(), offset: 0, end, window: None, _memory: memory })
    }

    pub(crate) fn skip(&mut self) {
        if let Some(length @ 1..) = self.lengths.next() {
            self.offset += length as u64;
            self.window = None;
        }
    }

    /// `None` if the file leaves this row to an older one.
    pub(crate) async fn next(&mut self, kind: &Kind) -> Result<Option<Datum>> {
        let length = match self.lengths.next().ok_or_else(cut_short)? {
            blob::PLACEHOLDER => return Ok(None),
            blob::NULL => return Ok(Some(Datum::Null)),
            length => length as u64,
        };
        let window = match &mut self.window {
            Some(window) => window,
            none => none.insert(Window::new(&self.source, self.offset..self.end, self.source.context.bytes_per_file)?),
        };
        self.offset += length;
        blob::value_of(kind, blob::payload_of(&window.take(to_size(length)?).await?)?).map(Some)
    }
}
