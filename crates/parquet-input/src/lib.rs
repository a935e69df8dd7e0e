//! Decodes a Parquet file from anywhere into Arrow batches, with the `parquet` crate's own reader.
//!
//! Call [`Decoder::step`] until it is done. It holds about one page of each column, however large the row groups are.
//!
//! This is a crate of its own because the reader is too large for lithify's main WebAssembly module. Rust programs
//! link it; for JavaScript it is a second module, which is loaded when a Parquet file is written to a table.

mod file;
mod footer;
mod schema;
#[cfg(target_arch = "wasm32")]
#[expect(unreachable_pub, reason = "wasm-bindgen exports only what is public")]
mod wasm;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::RecordBatch;
use arrow_schema::ArrowError;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;

pub use self::file::ReadAt;
use self::file::Window;

const DAMAGED: &str = "damaged Parquet: ";

/// Why a file cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is not Parquet, or it is damaged.
    #[error("{0}")]
    Invalid(String),
    /// It may be sound, but uses what is not implemented or is past a limit.
    #[error("{0}")]
    Unsupported(String),
    /// Reading it failed.
    #[error("{0}")]
    Unreadable(std::io::Error),
}

type Result<T> = std::result::Result<T, Error>;

/// What a [`Decoder`] has next.
#[derive(Debug)]
pub enum Step {
    /// Until the next such step, only these bytes are read. A host that has to wait for a file fetches them first.
    WillRead(Range<u64>),
    /// The next rows.
    Batch(RecordBatch),
    /// There are no more rows.
    Done,
}

/// Decodes one file. After an error it must not be used again.
pub struct Decoder {
    window: Window,
    file_bytes: u64,
    state: State,
}

enum State {
    Start,
    /// The last bytes say where the footer begins.
    Tail,
    Footer,
    Rows(Box<Rows>),
}

struct Rows {
    metadata: ArrowReaderMetadata,
    footer_start: u64,
    /// How many row groups have been begun.
    groups_begun: usize,
    reader: Option<ParquetRecordBatchReader>,
    /// What the footer promises of the current row group, less what has been decoded.
    rows_left: i64,
}

impl Decoder {
    /// For a file of that size.
    pub fn new(file: impl ReadAt, file_bytes: u64) -> Self {
        Self { window: Window::new(file), file_bytes, state: State::Start }
    }

    /// Decodes one batch at most.
    pub fn step(&mut self) -> Result<Step> {
        catching_panics(|| self.advance()).map_err(|cause| self.window.failure().unwrap_or(cause))
    }

    fn advance(&mut self) -> Result<Step> {
        match &mut self.state {
            State::Start => {
                self.window.range = footer::tail_range(self.file_bytes)?;
                self.state = State::Tail;
            }
            State::Tail => {
                self.window.range = footer::range(&self.window.read_all()?, self.file_bytes)?;
                self.state = State::Footer;
            }
            State::Footer => {
                let metadata = footer::open(&self.window.read_all()?)?;
                let footer_start = self.window.range.start;
                let rows = Rows { metadata, footer_start, groups_begun: 0, reader: None, rows_left: 0 };
                self.state = State::Rows(Box::new(rows));
                return self.advance();
            }
            State::Rows(rows) => return rows.step(&mut self.window),
        }
        Ok(Step::WillRead(self.window.range.clone()))
    }
}

impl Rows {
    fn step(&mut self, window: &mut Window) -> Result<Step> {
        match self.reader.as_mut().and_then(Iterator::next).transpose()? {
            Some(batch) if batch.num_rows() as i64 <= self.rows_left => {
                self.rows_left -= batch.num_rows() as i64;
                return Ok(Step::Batch(batch));
            }
            None if self.rows_left == 0 => self.reader = None,
            _ => return Err(damaged("a row group has other than the number of rows that the footer states")),
        }
        let mut groups = self.metadata.metadata().row_groups().iter().enumerate().skip(self.groups_begun);
        let Some((index, group)) = groups.find(|(_, group)| group.num_rows() != 0) else { return Ok(Step::Done) };
        window.range = footer::pages_of(group, self.footer_start)?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(window.clone(), self.metadata.clone());
        self.reader = Some(builder.with_row_groups(vec![index]).with_batch_size(footer::batch_rows(group)).build()?);
        self.groups_begun = index + 1;
        self.rows_left = group.num_rows();
        Ok(Step::WillRead(window.range.clone()))
    }
}

/// Some damage makes the `parquet` crate panic. In WebAssembly that traps, and JavaScript catches it instead.
fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(damaged(text.unwrap_or("it cannot be decoded")))
    })
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("{DAMAGED}{cause}"))
}

impl From<ParquetError> for Error {
    fn from(cause: ParquetError) -> Self {
        match cause {
            ParquetError::NYI(what) => Self::Unsupported(format!("this Parquet is not supported: {what}")),
            ParquetError::General(text) | ParquetError::EOF(text) | ParquetError::ArrowError(text) => damaged(text),
            other => damaged(other),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(cause: ArrowError) -> Self {
        match cause {
            ArrowError::ParquetError(text) => match text.strip_prefix("NYI: ") {
                Some(what) => ParquetError::NYI(what.into()).into(),
                None => damaged(text.trim_start_matches("Parquet error: ").trim_start_matches(DAMAGED)),
            },
            other => damaged(other),
        }
    }
}
