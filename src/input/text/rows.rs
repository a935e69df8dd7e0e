//! Gathers rows, value by value, into a batch of columns.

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
    /// By column, then by row.
    values: Vec<Vec<Datum>>,
    kinds: Vec<RowKind>,
    lines: Vec<u64>,
    text_bytes: usize,
}

impl RowBuffer {
    pub(super) fn new(fields: &[Field]) -> Self {
        Self { values: vec![Vec::new(); fields.len()], kinds: Vec::new(), lines: Vec::new(), text_bytes: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.kinds.len() >= MOST_ROWS || self.text_bytes >= MOST_TEXT_BYTES
    }

    /// Adds an insert of nulls, whose values `set` then gives.
    pub(super) fn begin_row(&mut self, line: Option<u64>, text_bytes: usize) {
        self.values.iter_mut().for_each(|column| column.push(Datum::Null));
        self.kinds.push(RowKind::Insert);
        self.lines.extend(line);
        self.text_bytes += text_bytes;
    }

    /// `position` is among `fields`, or is [`KIND`].
    pub(super) fn set(&mut self, fields: &[Field], position: usize, given: Result<Given>) -> Result<()> {
        let row = self.kinds.len() - 1;
        if position != KIND {
            let field = &fields[position];
            let value = given.and_then(|given| coerce(field.kind(), given));
            self.values[position][row] = value.map_err(|cause| cause.in_column(&field.name))?;
            return Ok(());
        }
        let text = given.and_then(|given| coerce(&Kind::VarChar(UNBOUNDED), given));
        let kind = text.and_then(|text| if text.is_null() { Ok(RowKind::Insert) } else { row_kind(text.bytes()) });
        self.kinds[row] = kind.map_err(|cause| cause.in_column(KIND_COLUMN))?;
        Ok(())
    }

    pub(super) fn take(&mut self, fields: &[Field], origin: Origin) -> Result<Batch> {
        let Self { values, kinds, lines, .. } = std::mem::replace(self, Self::new(fields));
        let column = |(field, values): (&Field, Vec<Datum>)| build::from_datums(field.kind(), &Vec::from_iter(&values));
        let columns = fields.iter().zip(values).map(column).collect::<Result<_>>()?;
        let inserts = Records::inserts(kinds.len(), columns);
        Ok(Batch { records: Records { kinds, ..inserts }, origin: Origin { lines, ..origin } })
    }
}
