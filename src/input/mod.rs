//! Turns what users hand in into a table's columns. A value that does not fit is an error, never changed to fit.

pub(crate) mod arrow;
mod coerce;
pub(crate) mod ipc;
pub(crate) mod json;
mod names;

use crate::column::{Records, RowKind};
use crate::error::{Error, Result, error};

/// The column that gives a row's kind.
const KIND_COLUMN: &str = "_kind";

/// Rows to be written, with no sequence numbers yet.
pub(crate) struct Batch {
    pub(crate) records: Records,
    pub(crate) origin: Origin,
}

/// Where a batch came from, for messages.
#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
    pub(crate) file: Option<String>,
    /// Each row's line in a text file. If empty, rows are counted instead.
    pub(crate) lines: Vec<u32>,
    pub(crate) rows_before: u64,
}

impl Origin {
    pub(crate) fn blame(&self, cause: Error) -> Error {
        cause.blaming_input().with_file(self.file.clone())
    }

    pub(crate) fn blame_row(&self, row: usize, cause: Error) -> Error {
        self.blame(match self.lines.get(row) {
            Some(line) => cause.at(format_args!("line {line}")),
            None => cause.at(format_args!("row {}", self.rows_before + row as u64 + 1)),
        })
    }
}

pub(crate) fn row_kind(text: &[u8]) -> Result<RowKind> {
    let position = [b"+I", b"-U", b"+U", b"-D"].iter().position(|name| name.eq_ignore_ascii_case(text));
    let unknown =
        || error!(InvalidInput, "{:?} is not a row kind: use +I, -U, +U or -D", String::from_utf8_lossy(text));
    position.map(|position| RowKind::ALL[position]).ok_or_else(unknown)
}
