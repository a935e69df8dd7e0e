//! Holds each column to one way of spelling, where a value could have been meant in another.

use crate::error::{Error, Result, error};
use crate::input::location::Line;

/// A value, and where it stands.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub(super) text: &'a str,
    /// Of its column among the table's.
    pub(super) position: usize,
    pub(super) column: &'a str,
    pub(super) line: Line<'a>,
}

impl Value<'_> {
    /// An error whose message is the value, and then `complaint`.
    #[cold]
    pub(super) fn refusal(self, complaint: &str, hint: &str) -> Error {
        self.line.blame(error!(InvalidInput, "{:?} {complaint}", self.text).in_column(self.column).with_hint(hint))
    }
}

/// A way of spelling, which each column chooses once.
pub(super) trait Choice: Copy + PartialEq {
    /// What to do about a column that mixes them.
    const HINT: &str;

    /// Completes "the value has …".
    fn description(self) -> &'static str;
}

/// By column, the first value that showed its choice.
pub(super) struct Convention<C>(Vec<Option<Precedent<C>>>);

struct Precedent<C> {
    choice: C,
    text: String,
    file: Option<String>,
    line: u64,
}

impl<C> Default for Convention<C> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<C: Choice> Convention<C> {
    /// Refuses a value that contradicts an earlier one of its column.
    #[inline(always)]
    pub(super) fn observe(&mut self, choice: C, value: Value) -> Result<()> {
        match self.0.get(value.position) {
            Some(Some(first)) if first.choice == choice => Ok(()),
            _ => self.set_or_refuse(choice, value),
        }
    }

    #[cold]
    fn set_or_refuse(&mut self, choice: C, value: Value) -> Result<()> {
        if self.0.len() <= value.position {
            self.0.resize_with(value.position + 1, || None);
        }
        let Line { file, number } = value.line;
        let first = self.0[value.position].get_or_insert_with(|| Precedent {
            choice,
            text: value.text.into(),
            file: file.map(Into::into),
            line: number,
        });
        if first.choice == choice {
            return Ok(());
        }
        let other_file = first.file.as_deref().filter(|name| Some(*name) != file);
        let complaint = format!(
            "has {}, but {:?} on line {}{} was read with {}",
            choice.description(),
            first.text,
            first.line,
            other_file.map(|name| format!(" of {name}")).unwrap_or_default(),
            first.choice.description()
        );
        Err(value.refusal(&complaint, C::HINT))
    }
}
