//! Rows from CSV as people save it: any usual separator, a title above the header, empty rows.

use super::csv_header::find_header;
use super::csv_records::{Cell, CsvRecords, Record, UNCLOSED};
use super::json::with_nested;
use super::{Context, ensure_row_within};
use crate::error::{Result, error};
use crate::input::coerce::Given;
use crate::input::location::{Line, note_on};
use crate::input::names::Names;
use crate::input::spelling::has_spellings;
use crate::input::{InputOptions, Spaces};
use crate::note::NoteCode;
use crate::spec::literal::is_digits;
use crate::spec::types::Field;

/// Null, when it has no quotes. So is an empty cell.
const NULL_CELL: &str = "\\N";

pub(super) struct CsvReader {
    records: CsvRecords,
    header_line: u64,
    spaces: Option<Spaces>,
    header: Option<Header>,
}

struct Header {
    /// For each cell of a row, its column; `None` where the header's cell is empty.
    positions: Vec<Option<usize>>,
    /// Whether the file quotes every cell, so that `""` says nothing.
    quotes_all: bool,
    /// What the user has said, or a padded header shows.
    spaces: Option<Spaces>,
    has_noted_index: bool,
}

impl CsvReader {
    pub(super) fn new(head: &str, options: &InputOptions, context: &mut Context) -> Result<Self> {
        let found = find_header(head, context.file, context.fields, options)?;
        if found.has_title {
            let remark = format!("the header is on line {}; what stands above it was skipped.", found.line);
            context.notes.push(note_on(context.file, NoteCode::InputSkipped, &remark));
        }
        let mut records = CsvRecords::new(found.separator);
        records.push(head);
        Ok(Self { records, header_line: found.line, spaces: options.spaces, header: None })
    }

    pub(super) fn push(&mut self, piece: &str) {
        self.records.push(piece);
    }

    /// Reads one record, and says whether there was one.
    pub(super) fn read_row(&mut self, context: &mut Context) -> Result<bool> {
        let file = context.file;
        let Some(record) = self.records.next(context.has_ended) else {
            let (number, bytes) = self.records.unfinished();
            return ensure_row_within(bytes, Line { file, number }, UNCLOSED).map(|()| false);
        };
        let line = Line { file, number: record.line };
        ensure_row_within(record.text_bytes(), line, UNCLOSED)?;
        match (&mut self.header, record.fault) {
            (None, _) if record.line < self.header_line => {}
            (_, Some(fault)) => return Err(line.blame(error!(InvalidInput, "{fault}"))),
            (None, None) => {
                self.header = Some(Header::new(record, self.spaces, context).map_err(|cause| line.blame(cause))?)
            }
            (Some(header), None) => header.read_row(record, line, context)?,
        }
        Ok(true)
    }
}

impl Header {
    fn new(record: &Record, spaces: Option<Spaces>, context: &Context) -> Result<Self> {
        let named = record.cells().map(|cell| without_formula_guard(cell.text)).filter(|name| !name.is_empty());
        let mut found = Names::of_row(context.fields).positions(named)?.into_iter();
        let is_word = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        Ok(Self {
            positions: record.cells().map(|cell| if cell.text.is_empty() { None } else { found.next() }).collect(),
            quotes_all: record.cells().next().is_some_and(|first| first.is_quoted && is_word(first.text)),
            spaces: spaces.or(record.cells().any(Cell::has_outer_spaces).then_some(Spaces::Trim)),
            has_noted_index: false,
        })
    }

    fn read_row(&mut self, record: &Record, line: Line, context: &mut Context) -> Result<()> {
        let cells = record.cells();
        // `""` is empty text, and so a value, unless the file quotes every cell.
        if cells.clone().all(|cell| cell.text.is_empty() && (self.quotes_all || !cell.is_quoted)) {
            return Ok(());
        }
        let count = cells.len();
        let width = self.positions.len();
        if count < width
            || count > width && cells.clone().skip(width).any(|cell| !cell.text.is_empty() && !is_null(cell))
        {
            let cause = error!(InvalidInput, "it has {count} cells, but the header has {width}");
            return Err(line.blame(cause.with_hint("A value that holds the separator needs quotes.")));
        }
        context.rows.begin_row(Some(line.number), record.text_bytes());
        for (index, cell) in (0..width).zip(cells) {
            match self.positions[index] {
                Some(position)
                    if cell.has_outer_spaces() && self.keeps_spaces(record, index, line, context.fields)? =>
                {
                    read_cell(cell.untrimmed, position, line, context)?;
                }
                _ if is_null(cell) => {}
                Some(position) => read_cell(cell.text, position, line, context)?,
                None if cell.text.is_empty() => {}
                None => self.skip_index(index, cell.text, line, context)?,
            }
        }
        Ok(())
    }

    /// Whether the spaces around a cell belong to its value. Programs write them only around text that has them, but people
    /// pad any cell.
    fn keeps_spaces(&self, record: &Record, index: usize, line: Line, fields: &[Field]) -> Result<bool> {
        let text_field = |index: usize| {
            let field = fields.get((*self.positions.get(index)?)?)?;
            field.kind().is_text().then_some(field)
        };
        let Some(field) = text_field(index) else { return Ok(false) };
        if let Some(spaces) = self.spaces {
            return Ok(spaces == Spaces::Keep);
        }
        if record.cells().enumerate().any(|(at, cell)| cell.has_outer_spaces() && text_field(at).is_none()) {
            return Ok(false);
        }
        let cause = error!(InvalidInput, "the text has spaces around it but no quotes, so they may be padding");
        let hint = "Give --spaces keep if a program exported the file, or --spaces trim.";
        Err(line.blame(cause.in_column(&field.name).with_hint(hint)))
    }

    /// pandas and R save row numbers first, under no name. Any other value without a header may be data.
    fn skip_index(&mut self, index: usize, text: &str, line: Line, context: &mut Context) -> Result<()> {
        if !is_digits(text) || self.positions[..index].iter().any(Option::is_some) {
            let cause = error!(InvalidInput, "cell {} has a value but no header", index + 1);
            return Err(
                line.blame(cause.with_hint("Name that column, or leave it out, as index=False does in pandas."))
            );
        }
        if !std::mem::replace(&mut self.has_noted_index, true) {
            let remark = "its row numbers, which have no header, were skipped.";
            context.notes.push(note_on(line.file, NoteCode::InputSkipped, remark));
        }
        Ok(())
    }
}

fn is_null(cell: Cell) -> bool {
    !cell.is_quoted && (cell.text.is_empty() || cell.text == NULL_CELL)
}

fn read_cell(text: &str, position: usize, line: Line, context: &mut Context) -> Result<()> {
    let Context { fields, rows, spellings, .. } = context;
    let stored = match fields.get(position) {
        Some(field) if has_spellings(field.kind()) => match spellings.plain(text, position, field, line)? {
            Some(value) => {
                rows.set_fitted(position, value);
                return Ok(());
            }
            None => rows.set(fields, position, Ok(spellings.respell(text, position, field, line)?)),
        },
        Some(field) if !field.kind().is_nested() => {
            rows.set(fields, position, Ok(Given::Text(without_formula_guard(text).into())))
        }
        _ if text.is_empty() => Ok(()),
        Some(_) => with_nested(text, |given| rows.set(fields, position, given)),
        None => rows.set(fields, position, Ok(Given::Text(without_formula_guard(text).into()))),
    };
    stored.map_err(|cause| line.blame(cause))
}

/// `read` puts an apostrophe before text that a spreadsheet would run as a formula, also behind other apostrophes.
pub(super) fn without_formula_guard(text: &str) -> &str {
    let [b'\'', ..] = text.as_bytes() else { return text };
    let guarded = &text[1..];
    let bare = guarded.trim_start_matches('\'');
    let is_number = bare.strip_prefix('-').is_some_and(|number| number.splitn(2, '.').all(is_digits));
    if bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_number { guarded } else { text }
}
