//! Finds the separator and the header of a CSV file: those that name the most columns.

use super::csv::without_formula_guard;
use super::csv_records::CsvRecords;
use crate::collections::Arrange;
use crate::error::{Result, error};
use crate::input::location::Line;
use crate::input::names::Names;
use crate::input::{DecimalMark, InputOptions};
use crate::spec::types::Field;

const SEPARATORS: [u8; 4] = *b",;\t|";
const MOST_ROWS_ABOVE_HEADER: usize = 30;

pub(super) struct HeaderPosition {
    pub(super) separator: u8,
    pub(super) line: u64,
    /// Whether anything but empty lines stands above it.
    pub(super) has_title: bool,
}

/// One of the first records, as some separator cuts it.
struct Candidate {
    line: u64,
    cells: usize,
    filled_cells: usize,
    /// The columns that it names.
    positions: Vec<usize>,
}

pub(super) fn find_header(
    head: &str,
    file: Option<&str>,
    fields: &[Field],
    options: &InputOptions,
) -> Result<HeaderPosition> {
    let names = Names::of_row(fields);
    let by_separator = SEPARATORS.map(|separator| (separator, candidates(head, separator, &names)));
    let all = by_separator.iter().flat_map(|(separator, rows)| {
        rows.iter().enumerate().map(move |(index, row)| (*separator, &rows[..index], row))
    });
    let refusal = |number: u64, cause: &str| {
        let hint = format!("The header must name some of: {}.", names.listed());
        Line { file, number }.blame(error!(InvalidInput, "{cause}").with_hint(hint))
    };
    // Of equals, `max_by_key` takes the last.
    let best = all.filter(|(.., row)| !row.positions.is_empty()).rev().max_by_key(|(.., row)| row.positions.len());
    let (separator, above, header) = best.ok_or_else(|| refusal(1, "found no header"))?;
    if let Some(row) = above.iter().find(|row| row.filled_cells > 2 && row.filled_cells >= header.filled_cells) {
        return Err(refusal(row.line, "this looks like a row of data, but stands above the header"));
    }
    // A header of one cell shows no separator. Where commas are decimal marks, spreadsheets leave them unquoted.
    let is_numeric = header.positions.iter().all(|at| fields.get(*at).is_some_and(|field| field.kind().is_numeric()));
    let keeps_commas =
        header.cells == 1 && separator == b',' && (is_numeric || options.decimal == Some(DecimalMark::Comma));
    Ok(HeaderPosition {
        separator: if keeps_commas { b';' } else { separator },
        line: header.line,
        has_title: above.iter().any(|row| row.filled_cells > 0),
    })
}

fn candidates(head: &str, separator: u8, names: &Names) -> Vec<Candidate> {
    let mut records = CsvRecords::new(separator);
    records.push(head);
    let next = || {
        let record = records.next(true)?;
        let filled = record.cells().map(|cell| cell.text).filter(|text| !text.is_empty());
        let named = filled.clone().filter(|_| record.fault.is_none());
        let mut positions: Vec<usize> = named.filter_map(|text| names.find(without_formula_guard(text))).collect();
        positions.arrange_by(Ord::cmp);
        positions.dedup();
        Some(Candidate { line: record.line, cells: record.cells().len(), filled_cells: filled.count(), positions })
    };
    std::iter::from_fn(next).take(MOST_ROWS_ABOVE_HEADER).collect()
}
