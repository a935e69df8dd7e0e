//! Gathers rows, value by value, into a batch of columns.

use arrow_array::ArrayRef;

use crate::column::{Records, RowKind, build};
use crate::error::Result;
use crate::input::coerce::{Given, coerce};
use crate::input::names::KIND;
use crate::input::{Batch, KIND_COLUMN, Origin, row_kind};
use crate::spec::datum::Datum;
use crate::spec::types::{Field, Kind, UNBOUNDED};

/// These bound how far one batch can overshoot the write buffer.
const MOST_ROWS: usize = 4096;
const MOST_TEXT_BYTES: usize = 1 << 20;

pub(super) struct RowBuffer {
    columns: Vec<Column>,
    kinds: Vec<RowKind>,
    lines: Vec<u64>,
    text_bytes: usize,
}

/// Each ends with the last row that was given a value. The rest are null.
enum Column {
    Values(Vec<Datum>),
    /// Text is kept back to back, which spares each value an allocation.
    Text {
        most_characters: usize,
        data: Vec<u8>,
        ends: Vec<usize>,
        is_valid: Vec<bool>,
    },
}

impl RowBuffer {
    pub(super) fn new(fields: &[Field]) -> Self {
        Self { columns: fields.iter().map(Column::new).collect(), kinds: Vec::new(), lines: Vec::new(), text_bytes: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.kinds.len() >= MOST_ROWS || self.text_bytes >= MOST_TEXT_BYTES
    }

    /// Adds an insert of nulls, whose values `set` then gives.
    pub(super) fn begin_row(&mut self, line: Option<u64>, text_bytes: usize) {
        self.kinds.push(RowKind::Insert);
        self.lines.extend(line);
        self.text_bytes += text_bytes;
    }

    /// `position` is among `fields`, or is [`KIND`]. A row sets each only once.
    pub(super) fn set(&mut self, fields: &[Field], position: usize, given: Result<Given>) -> Result<()> {
        let row = self.kinds.len() - 1;
        if position != KIND {
            let field = &fields[position];
            let stored = given.and_then(|given| self.columns[position].push(row, field.kind(), given));
            return stored.map_err(|cause| cause.in_column(&field.name));
        }
        let text = given.and_then(|given| coerce(&Kind::VarChar(UNBOUNDED), given));
        let kind = text.and_then(|text| if text.is_null() { Ok(RowKind::Insert) } else { row_kind(text.bytes()) });
        self.kinds[row] = kind.map_err(|cause| cause.in_column(KIND_COLUMN))?;
        Ok(())
    }

    /// For a value that fits its column, which must not be one of text.
    #[inline(always)]
    pub(super) fn set_fitted(&mut self, position: usize, value: Datum) {
        if let Column::Values(values) = self.columns[position].filled_to(self.kinds.len() - 1) {
            values.push(value);
        }
    }

    pub(super) fn take(&mut self, fields: &[Field], origin: Origin) -> Result<Batch> {
        let Self { columns, kinds, lines, .. } = std::mem::replace(self, Self::new(fields));
        let array = |(field, column): (&Field, Column)| column.finish(field.kind(), kinds.len());
        let columns = fields.iter().zip(columns).map(array).collect::<Result<_>>()?;
        let inserts = Records::inserts(kinds.len(), columns);
        Ok(Batch { records: Records { kinds, ..inserts }, origin: Origin { lines, ..origin } })
    }
}

impl Column {
    fn new(field: &Field) -> Self {
        match *field.kind() {
            Kind::Char(length) | Kind::VarChar(length) => Self::Text {
                most_characters: length as usize,
                data: Vec::new(),
                ends: Vec::new(),
                is_valid: Vec::new(),
            },
            _ => Self::Values(Vec::new()),
        }
    }

    #[inline(always)]
    fn push(&mut self, row: usize, kind: &Kind, given: Given) -> Result<()> {
        match self.filled_to(row) {
            Self::Values(values) => values.push(coerce(kind, given)?),
            Self::Text { most_characters, data, ends, is_valid } => {
                match given {
                    Given::Null => return Ok(()),
                    Given::Text(text) if text.len() <= *most_characters => data.extend_from_slice(text.as_bytes()),
                    other => data.extend_from_slice(coerce(kind, other)?.bytes()),
                }
                ends.push(data.len());
                is_valid.push(true);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn filled_to(&mut self, rows: usize) -> &mut Self {
        if self.len() != rows {
            self.fill_to(rows);
        }
        self
    }

    fn len(&self) -> usize {
        match self {
            Self::Values(values) => values.len(),
            Self::Text { ends, .. } => ends.len(),
        }
    }

    fn fill_to(&mut self, rows: usize) {
        match self {
            Self::Values(values) => values.resize(rows, Datum::Null),
            Self::Text { data, ends, is_valid, .. } => {
                ends.resize(rows, data.len());
                is_valid.resize(rows, false);
            }
        }
    }

    fn finish(mut self, kind: &Kind, rows: usize) -> Result<ArrayRef> {
        self.fill_to(rows);
        match self {
            Self::Values(values) => build::from_datums(kind, &Vec::from_iter(&values)),
            Self::Text { mut data, ends, is_valid, .. } => {
                // The write buffer counts only the bytes that are used.
                data.shrink_to_fit();
                build::bytes(&ends, data, build::validity(rows, |row| is_valid[row]))
            }
        }
    }
}
