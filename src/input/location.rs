//! Where in the input something stands, for messages.

use crate::column::bytes::first_equal;
use crate::error::Error;
use crate::note::{Note, NoteCode};

/// Where a batch came from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
    pub(crate) file: Option<String>,
    /// Each row's line in a text file. If empty, rows are counted instead.
    pub(crate) lines: Vec<u64>,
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

/// A line of a text file.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) file: Option<&'a str>,
    pub(super) number: u64,
}

impl Line<'_> {
    #[cold]
    pub(super) fn blame(self, cause: Error) -> Error {
        cause.at(format_args!("line {}", self.number)).with_file(self.file.map(Into::into))
    }
}

/// Counts the lines of text that comes in pieces. A line ends with LF, CRLF or CR.
#[derive(Default)]
pub(super) struct LineCounter {
    ended: u64,
    is_after_return: bool,
}

impl LineCounter {
    /// The line of the next byte, from 1.
    pub(super) fn line(&self) -> u64 {
        self.ended + 1
    }

    pub(super) fn pass(&mut self, bytes: &[u8]) {
        // Most words hold no line end, and are passed over whole.
        let (words, rest) = bytes.as_chunks::<8>();
        for word in words {
            let bits = u64::from_le_bytes(*word);
            if first_equal(bits, b'\n') | first_equal(bits, b'\r') != 0 {
                self.pass_each(word);
            } else {
                self.is_after_return = false;
            }
        }
        self.pass_each(rest);
    }

    fn pass_each(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.ended += u64::from(byte == b'\r' || byte == b'\n' && !self.is_after_return);
            self.is_after_return = byte == b'\r';
        }
    }
}

pub(super) fn note_on(file: Option<&str>, code: NoteCode, remark: &str) -> Note {
    Note::new(code, format!("{}: {remark}", file.unwrap_or("The input")))
}
