//! Rewrites the usual spellings of numbers, dates and booleans in the one form that `coerce` reads.
//!
//! What is not recognised goes on as it is, for `coerce` to refuse.

mod convention;
mod dates;
mod numbers;

use std::borrow::Cow;

use self::convention::Value;
use self::dates::{Dates, clock};
use self::numbers::Numbers;
use super::InputOptions;
use super::coerce::Given;
use super::location::Line;
use crate::error::Result;
use crate::note::Note;
use crate::spec::datum::Datum;
use crate::spec::literal;
use crate::spec::types::{Field, Kind};

/// One for all the files of a write, since a value can only be judged beside the others.
pub(super) struct Spellings<'a> {
    options: &'a InputOptions,
    numbers: Numbers,
    dates: Dates,
}

/// Whether the type has spellings, unlike text, bytes and nested values.
pub(super) fn has_spellings(kind: &Kind) -> bool {
    kind.is_numeric() || matches!(kind, Kind::Boolean | Kind::Date | Kind::Time(_) | Kind::Timestamp { .. })
}

impl<'a> Spellings<'a> {
    pub(super) fn new(options: &'a InputOptions) -> Self {
        Self { options, numbers: Numbers::default(), dates: Dates::default() }
    }

    /// The value of a number or a date as programs write it, which is what respelling and fitting it would give. Those take
    /// several times as long, and are left all else.
    #[inline(always)]
    pub(super) fn plain(&mut self, text: &str, position: usize, field: &Field, line: Line) -> Result<Option<Datum>> {
        match field.kind() {
            Kind::Date => Ok(literal::date(text).filter(|_| text.len() == 10).map(Datum::Int)),
            kind => self.numbers.plain(Value { text, position, column: &field.name, line }, kind, self.options.decimal),
        }
    }

    /// For a field that [`has_spellings`], at that `position` among the table's. An error names the line and the column.
    pub(super) fn respell<'t>(
        &mut self,
        text: &'t str,
        position: usize,
        field: &Field,
        line: Line,
    ) -> Result<Given<'t>> {
        let text = normalized(text);
        if text.is_empty() || text.eq_ignore_ascii_case("null") {
            return Ok(Given::Null);
        }
        let value = Value { text: &text, position, column: &field.name, line };
        let respelt = match field.kind() {
            Kind::Boolean => return Ok(boolean(&text).map_or(Given::Text(text), Given::Boolean)),
            Kind::Time(_) => clock(&text),
            Kind::Date | Kind::Timestamp { .. } => self.dates.respell(value, self.options)?,
            kind => self.numbers.respell(value, kind, self.options.decimal)?,
        };
        Ok(Given::Text(respelt.map_or(text, Cow::Owned)))
    }

    pub(super) fn into_notes(self) -> Option<Note> {
        self.dates.century_note
    }
}

/// Trimmed, with single plain spaces, and with ASCII for the full-width characters that East Asian keyboards type.
fn normalized(text: &str) -> Cow<'_, str> {
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    // A timestamp has one space, between its date and its time.
    let is_graphic = |part: &[u8]| part.iter().all(u8::is_ascii_graphic);
    let is_normal = match text.as_bytes().split_at_checked(10) {
        Some((date, [b' ', time @ ..])) => !time.is_empty() && is_graphic(date) && is_graphic(time),
        _ => is_graphic(text.as_bytes()),
    };
    if is_normal {
        return text.into();
    }
    let narrow = |c: char| match c {
        '，'..='：' => char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET).unwrap_or(c),
        '−' => '-',
        _ => c,
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().map(narrow).collect()
}

fn boolean(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_among(["true", "t", "yes", "y", "1"]) {
        return Some(true);
    }
    is_among(["false", "f", "no", "n", "0"]).then_some(false)
}
