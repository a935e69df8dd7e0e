//! Matches the names in an input to a table's columns.

use super::KIND_COLUMN;
use crate::error::{Result, ensure, error};
use crate::spec::types::Field;

/// The position that stands for `_kind`.
pub(super) const KIND: usize = usize::MAX;

/// The names that an input may use. Case and spacing may differ where that leaves no doubt.
pub(super) struct Names<'a> {
    fields: &'a [Field],
    allows_kind: bool,
}

impl<'a> Names<'a> {
    /// A table's columns, and `_kind`.
    pub(super) fn of_row(fields: &'a [Field]) -> Self {
        Self { fields, allows_kind: true }
    }

    /// The fields of a nested ROW.
    pub(super) fn of_nested(fields: &'a [Field]) -> Self {
        Self { fields, allows_kind: false }
    }

    /// For each name, the position of its field.
    pub(super) fn positions<'n>(&self, names: impl Iterator<Item = &'n str>) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for name in names {
            let position = self.find(name).ok_or_else(|| {
                let hint = format!("The columns are {}.", self.listed());
                error!(InvalidInput, "there is no such column").in_column(name).with_hint(hint)
            })?;
            ensure!(!positions.contains(&position), InvalidInput, "column {name:?} is given twice");
            positions.push(position);
        }
        Ok(positions)
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        if let Some(exact) = self.fields.iter().position(|field| field.name == name) {
            return Some(exact);
        }
        if self.allows_kind && name.trim().eq_ignore_ascii_case(KIND_COLUMN) {
            return Some(KIND);
        }
        let mut alike = (0..self.fields.len()).filter(|at| folded(&self.fields[*at].name).eq(folded(name)));
        alike.next().filter(|_| alike.next().is_none())
    }

    pub(super) fn listed(&self) -> String {
        self.fields.iter().map(|field| &*field.name).collect::<Vec<_>>().join(", ")
    }
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).flat_map(char::to_lowercase)
}
