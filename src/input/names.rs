//! Matches the names in an input to a table's columns.

use super::KIND_COLUMN;
use crate::error::{Result, ensure, error};
use crate::spec::types::Field;

/// The position that stands for `_kind`.
pub(super) const KIND: usize = usize::MAX;

/// For each name, its field. Case and spacing may differ where that leaves no doubt.
pub(super) fn positions<'a>(
    fields: &[Field],
    names: impl Iterator<Item = &'a str>,
    allows_kind: bool,
) -> Result<Vec<usize>> {
    let mut positions = Vec::new();
    for name in names {
        let position = position(fields, name, allows_kind)?;
        ensure!(!positions.contains(&position), InvalidInput, "column {name:?} is given twice");
        positions.push(position);
    }
    Ok(positions)
}

fn position(fields: &[Field], name: &str, allows_kind: bool) -> Result<usize> {
    if let Some(exact) = fields.iter().position(|field| field.name == name) {
        return Ok(exact);
    }
    let wanted = folded(name);
    match (0..fields.len()).filter(|at| folded(&fields[*at].name) == wanted).collect::<Vec<_>>()[..] {
        _ if allows_kind && name.trim().eq_ignore_ascii_case(KIND_COLUMN) => Ok(KIND),
        [only] => Ok(only),
        _ => {
            let known: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
            Err(error!(InvalidInput, "there is no such column")
                .in_column(name)
                .with_hint(format!("The columns are {}.", known.join(", "))))
        }
    }
}

fn folded(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).flat_map(char::to_lowercase).collect()
}
