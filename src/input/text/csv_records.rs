//! Cuts CSV into records. `csv-core` reads cells with quotes; this keeps what it drops: lines, and which cells had quotes.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::column::bytes::{SPARE_BYTES, copy_ahead, first_equal, word_at};
use crate::input::location::LineCounter;

/// More than a table or a spreadsheet has columns. Endless separators would otherwise take much memory.
const MOST_CELLS: usize = 1 << 16;
pub(super) const UNCLOSED: &str = "a quote is never closed";

pub(super) struct CsvRecords {
    reader: Reader,
    separator: u8,
    input: Vec<u8>,
    /// In `input`: where the current record and its current cell begin, and the next byte to read.
    record_start: usize,
    cell_start: usize,
    position: usize,
    lines: LineCounter,
    record: Record,
    /// Whether `record` has been handed out, so that the next call begins another.
    is_complete: bool,
}

#[derive(Default)]
pub(super) struct Record {
    /// The cells' text, one after another, in the first `filled` bytes.
    text: Vec<u8>,
    filled: usize,
    cell_start: usize,
    /// How many blanks the current cell begins with. They are part of it only if no quote follows.
    blanks: usize,
    /// Where each cell's text lies, and whether it had quotes.
    cells: Vec<(Range<usize>, bool)>,
    pub(super) line: u64,
    /// What is wrong with it. That matters only if it turns out to be a row.
    pub(super) fault: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    /// Trimmed, unless it had quotes.
    pub(super) text: &'a str,
    pub(super) untrimmed: &'a str,
    pub(super) is_quoted: bool,
}

impl Cell<'_> {
    pub(super) fn has_outer_spaces(self) -> bool {
        self.text.len() < self.untrimmed.len()
    }
}

impl Record {
    pub(super) fn cells(&self) -> impl ExactSizeIterator<Item = Cell<'_>> + Clone {
        // The input is text, and is cut only at ASCII characters.
        let all = str::from_utf8(&self.text[..self.filled]).unwrap_or_default();
        self.cells.iter().map(move |(range, is_quoted)| {
            let text = all.get(range.clone()).unwrap_or_default();
            let is_trim = matches!(text.as_bytes(), [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~']);
            Cell {
                text: if *is_quoted || is_trim { text } else { text.trim() },
                untrimmed: text,
                is_quoted: *is_quoted,
            }
        })
    }

    pub(super) fn text_bytes(&self) -> usize {
        self.filled
    }

    /// `spelt` is the cell as the file has it, without what ended it.
    fn end_cell(&mut self, spelt: &[u8], is_last_in_file: bool) {
        let is_quoted = spelt.first() == Some(&b'"');
        let mut range = self.cell_start..self.filled;
        if is_quoted {
            range.start += self.blanks;
            // `csv-core` takes any quotes. Sound ones are the outer two, and two for each one in the text.
            let quotes = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'"').count();
            let outer = quotes(spelt).saturating_sub(2 * quotes(&self.text[range.clone()]));
            let trimmed = spelt.trim_ascii_end();
            if outer == 2 && trimmed.ends_with(b"\"") {
                range.end -= spelt.len() - trimmed.len();
            } else {
                let is_unclosed = outer == 1 && is_last_in_file;
                self.fault.get_or_insert(if is_unclosed { UNCLOSED } else { "its quotes are misplaced" });
            }
        }
        self.add_cell(range, is_quoted);
    }

    #[inline(always)]
    fn add_cell(&mut self, range: Range<usize>, is_quoted: bool) {
        if self.cells.len() < MOST_CELLS {
            self.cells.push((range, is_quoted));
        } else {
            self.fault.get_or_insert("it has more than 65536 cells");
        }
        self.cell_start = self.filled;
        self.blanks = 0;
    }

    fn add_blank(&mut self, byte: u8) {
        self.make_room();
        self.text[self.filled] = byte;
        self.filled += 1;
        self.blanks += 1;
    }

    /// Makes sure of room for at least one more byte.
    fn make_room(&mut self) {
        if self.filled == self.text.len() {
            self.text.resize((2 * self.filled).max(1024), 0);
        }
    }
}

impl CsvRecords {
    pub(super) fn new(separator: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(separator).build(),
            separator,
            input: Vec::new(),
            record_start: 0,
            cell_start: 0,
            position: 0,
            lines: LineCounter::default(),
            record: Record::default(),
            is_complete: false,
        }
    }

    pub(super) fn push(&mut self, piece: &str) {
        let read = std::mem::take(&mut self.record_start);
        self.input.drain(..read);
        self.cell_start -= read;
        self.position -= read;
        self.input.extend_from_slice(piece.as_bytes());
    }

    /// The line and the size so far of the record that `next` could not finish.
    pub(super) fn unfinished(&self) -> (u64, usize) {
        (self.lines.line(), (self.position - self.record_start).max(self.record.filled))
    }

    /// `None` until more has been pushed or, if the text `has_ended`, after the last record. Empty lines are skipped.
    pub(super) fn next(&mut self, has_ended: bool) -> Option<&Record> {
        if std::mem::take(&mut self.is_complete) {
            let text = std::mem::take(&mut self.record.text);
            let mut cells = std::mem::take(&mut self.record.cells);
            cells.clear();
            self.record = Record { text, cells, ..Record::default() };
        }
        loop {
            self.skip_blanks();
            match self.read_unquoted_cell() {
                Some(true) => return Some(self.end_record()),
                Some(false) => continue,
                None => {}
            }
            let rest = &self.input[self.position..];
            if rest.is_empty() && (!has_ended || self.position == self.record_start) {
                return None;
            }
            let record = &mut self.record;
            record.make_room();
            let (outcome, read, written) = self.reader.read_field(rest, &mut record.text[record.filled..]);
            self.position += read;
            record.filled += written;
            let ends_record = match outcome {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
                ReadFieldResult::Field { record_end } => record_end,
                ReadFieldResult::End => true,
            };
            let is_last_in_file = rest.is_empty();
            record
                .end_cell(&self.input[self.cell_start..self.position - usize::from(!is_last_in_file)], is_last_in_file);
            self.cell_start = self.position;
            if ends_record {
                return Some(self.end_record());
            }
        }
    }

    /// Reads a cell that has no opening quote and has arrived whole, and says whether it ends its record. `csv-core` takes
    /// several times as long to find that nothing in it is special. It does read the first line, for a byte-order mark.
    #[inline(always)]
    fn read_unquoted_cell(&mut self) -> Option<bool> {
        let rest = &self.input[self.position..];
        if self.position != self.cell_start || rest.first() == Some(&b'"') || self.lines.line() == 1 {
            return None;
        }
        let length = cell_end(rest, self.separator)?;
        let record = &mut self.record;
        if record.text.len() < record.filled + length + SPARE_BYTES {
            record.text.resize(2 * (record.filled + SPARE_BYTES) + length, 0);
        }
        copy_ahead(&mut record.text[record.filled..], rest, length);
        record.filled += length;
        record.add_cell(record.cell_start..record.filled, false);
        self.position += length + 1;
        self.cell_start = self.position;
        Some(rest[length] != self.separator)
    }

    fn end_record(&mut self) -> &Record {
        self.record.line = self.lines.line();
        self.begin_record();
        self.is_complete = true;
        &self.record
    }

    /// Passes over blank lines before a record and spaces before a cell, so that a quote behind those opens the cell.
    fn skip_blanks(&mut self) {
        while let Some(&byte) = self.input.get(self.position).filter(|_| self.position == self.cell_start) {
            let is_space = byte != self.separator && matches!(byte, b' ' | b'\t');
            let is_before_record = self.position == self.record_start;
            let is_blank_line = is_before_record && matches!(byte, b'\r' | b'\n');
            if !is_space && !is_blank_line {
                return;
            }
            if is_space {
                self.record.add_blank(byte);
            } else {
                self.record.filled = 0;
                self.record.blanks = 0;
            }
            self.position += 1;
            self.cell_start += 1;
            if is_before_record {
                self.begin_record();
            }
        }
    }

    fn begin_record(&mut self) {
        self.lines.pass(&self.input[self.record_start..self.position]);
        self.record_start = self.position;
    }
}

/// The position of the first separator or line end.
#[inline(always)]
fn cell_end(bytes: &[u8], separator: u8) -> Option<usize> {
    let mut start = 0;
    while start < bytes.len() {
        let word = word_at(bytes, start);
        let found = first_equal(word, separator) | first_equal(word, b'\n') | first_equal(word, b'\r');
        if found != 0 {
            return Some(start + found.trailing_zeros() as usize / 8);
        }
        start += 8;
    }
    None
}

#[test]
fn cells_are_those_that_the_library_alone_finds_however_the_text_arrives() {
    let mut random = crate::testing::Random(1);
    let cells =
        ["", "a", " \tb ", "é€", "twenty-one characters", "a\"b", "\"\"", "\"x,\r\n\"\"y\"", &"long".repeat(300)];
    for _ in 0..2000 {
        let mut text = String::new();
        for _ in 0..random.below(12) {
            text.extend([*random.pick(&cells), *random.pick(&[",", ",", "\n", "\r\n", "\r"])]);
        }
        text += *random.pick(&cells);

        let mut expected = vec![Vec::new()];
        let mut library = Reader::new();
        let mut rest = text.as_bytes();
        let mut cell = Vec::new();
        let mut buffer = [0; 2000];
        loop {
            let (outcome, read, written) = library.read_field(rest, &mut buffer);
            rest = &rest[read..];
            cell.extend(&buffer[..written]);
            match outcome {
                ReadFieldResult::End => break,
                ReadFieldResult::Field { record_end } => {
                    expected.last_mut().unwrap().push(String::from_utf8(std::mem::take(&mut cell)).unwrap());
                    expected.extend(record_end.then(Vec::new));
                }
                _ => {}
            }
        }
        expected.pop();

        let mut found = Vec::new();
        let mut records = CsvRecords::new(b',');
        let characters = Vec::from_iter(text.chars());
        let pieces = characters.chunks(1 + random.below(40) as usize).map(|piece| Some(String::from_iter(piece)));
        for piece in pieces.chain([None]) {
            records.push(piece.as_deref().unwrap_or_default());
            while let Some(record) = records.next(piece.is_none()) {
                found.push(Vec::from_iter(record.cells().map(|cell| cell.untrimmed.to_owned())));
            }
        }
        assert_eq!(found, expected, "{text:?}");
    }
}
