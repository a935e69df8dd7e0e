//! Cuts JSON Lines, or a JSON array, into its outermost objects. `serde_json` then checks what is inside each.

use std::borrow::Cow;

use super::ensure_row_within;
use crate::error::{Result, error};
use crate::input::location::{Line, LineCounter};

const UNCLOSED: &str = "an object or a string is never closed";

#[derive(Default)]
pub(super) struct JsonObjects {
    input: String,
    /// In `input`: the first byte that `lines` has not passed, and the next byte to look at.
    start: usize,
    position: usize,
    lines: LineCounter,
    /// How many objects are open.
    depth: usize,
    strings: StringTracker,
    is_in_array: bool,
}

/// Tells, byte by byte, what lies within a string.
#[derive(Default)]
struct StringTracker {
    is_open: bool,
    is_escaped: bool,
}

impl StringTracker {
    /// Whether the byte is part of a string, its quotes included.
    fn holds(&mut self, byte: u8) -> bool {
        let was_open = self.is_open;
        self.is_open ^= byte == b'"' && !self.is_escaped;
        self.is_escaped = was_open && byte == b'\\' && !self.is_escaped;
        was_open || self.is_open
    }
}

impl JsonObjects {
    pub(super) fn push(&mut self, piece: &str) {
        let read = std::mem::take(&mut self.start);
        self.input.drain(..read);
        self.position -= read;
        self.input.push_str(piece);
    }

    /// `None` until more has been pushed or, if the text `has_ended`, after the last object.
    pub(super) fn next<'a>(&mut self, file: Option<&'a str>, has_ended: bool) -> Result<Option<(&str, Line<'a>)>> {
        if self.depth == 0 {
            self.skip_to_object(file)?;
        }
        let line = Line { file, number: self.lines.line() };
        let invalid = |line: Line, cause: &str| line.blame(error!(InvalidInput, "not valid JSON: {cause}"));
        while let Some(&byte) = self.input.as_bytes().get(self.position) {
            self.position += 1;
            match (byte, self.strings.holds(byte)) {
                (b'\r' | b'\n', true) => {
                    self.pass_to(self.position - 1);
                    return Err(invalid(Line { file, number: self.lines.line() }, "a string is not closed"));
                }
                (b'{', false) => self.depth += 1,
                (b'}', false) if self.depth > 1 => self.depth -= 1,
                (b'}', false) => {
                    self.depth = 0;
                    let object = self.start..self.position;
                    ensure_row_within(object.len(), line, UNCLOSED)?;
                    self.pass_to(object.end);
                    return Ok(Some((&self.input[object], line)));
                }
                _ => {}
            }
        }
        ensure_row_within(self.position - self.start, line, UNCLOSED)?;
        match (has_ended, self.depth, self.is_in_array) {
            (true, 1.., _) => Err(invalid(line, "an object is never closed")),
            (true, 0, true) => Err(invalid(line, "the array is never closed")),
            _ => Ok(None),
        }
    }

    fn skip_to_object(&mut self, file: Option<&str>) -> Result<()> {
        while let Some(character) = self.input[self.position..].chars().next().filter(|character| *character != '{') {
            if character == if self.is_in_array { ']' } else { '[' } {
                self.is_in_array = !self.is_in_array;
            } else if !character.is_whitespace() && !matches!(character, ',' | '\u{feff}') {
                let cause =
                    error!(InvalidInput, "expected an object for each row, and found {:?}", character.to_string());
                return Err(Line { file, number: self.lines.line() }.blame(cause));
            }
            self.position += character.len_utf8();
            self.pass_to(self.position);
        }
        Ok(())
    }

    fn pass_to(&mut self, end: usize) {
        self.lines.pass(&self.input.as_bytes()[self.start..end]);
        self.start = end;
    }
}

/// Python and DuckDB print NaN and the infinities without quotes, which JSON does not allow.
pub(super) fn with_specials_quoted(json: &str) -> Cow<'_, str> {
    if !json.contains("NaN") && !json.contains("Infinity") {
        return json.into();
    }
    let mut strings = StringTracker::default();
    let mut quoted = String::new();
    let mut copied = 0;
    for (at, byte) in json.bytes().enumerate() {
        if strings.holds(byte) || at < copied {
            continue;
        }
        let rest = &json.as_bytes()[at..];
        if let Some(word) = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word.as_bytes()))
        {
            quoted.extend([&json[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
    }
    quoted.push_str(&json[copied..]);
    quoted.into()
}
