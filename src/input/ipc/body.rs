//! Hands the buffers of one IPC message to its columns.

use std::rc::Rc;

use arrow_buffer::{BooleanBuffer, Buffer};

use super::schema::Field;
use crate::error::{Result, ensure, error};
use crate::input::column::{Column, Form, Rows};
use crate::spec::codec::{read_limited, undecodable};
use crate::spec::cursor::{Cursor, cut_short, to_size};
use crate::spec::flatbuffer::Table;

/// Columns of the type Null take no bytes, so a few more rows than bits are let through.
const SPARE_ROWS: usize = 1 << 20;
const MOST_EXPANDED_BYTES: usize = 1 << 30;

/// By id, the pieces of each dictionary.
pub(super) type Dictionaries = Vec<(i64, Rc<[(usize, Rc<Column>)]>)>;

pub(super) struct Body<'a> {
    bytes: Buffer,
    dictionaries: &'a Dictionaries,
    /// What the header lists for the columns, depth first.
    nodes: Cursor<'a>,
    buffers: Cursor<'a>,
    view_buffer_counts: Cursor<'a>,
    codec: Option<i64>,
    length: usize,
    longest_column: usize,
    expanded_bytes: usize,
}

impl<'a> Body<'a> {
    pub(super) fn new(header: Table<'a>, bytes: &[u8], dictionaries: &'a Dictionaries) -> Result<Self> {
        let length = to_size(header.number(0, 8, 0)?)?;
        Ok(Self {
            bytes: bytes.into(),
            dictionaries,
            nodes: Cursor(header.items(1, 16)?),
            buffers: Cursor(header.items(2, 16)?),
            view_buffer_counts: Cursor(header.items(4, 8)?),
            codec: header.table(3)?.map(|compression| compression.number(0, 1, 0)).transpose()?,
            length,
            longest_column: length,
            expanded_bytes: 0,
        })
    }

    pub(super) fn into_rows(mut self, fields: &[Field]) -> Result<Rows> {
        let columns = fields.iter().map(|field| self.column(field)).collect::<Result<Vec<_>>>()?;
        ensure!(columns.iter().all(|column| column.rows.len() == self.length), Corrupt, "its columns differ in length");
        self.ensure_plausible().map(|()| Rows { length: self.length, columns })
    }

    /// For a message that holds a piece of the field's dictionary.
    pub(super) fn into_values(mut self, field: &Field) -> Result<Column> {
        let values = self.values(field)?;
        self.ensure_plausible().map(|()| values)
    }

    fn ensure_plausible(&self) -> Result<()> {
        let bytes = self.bytes.len() + self.expanded_bytes;
        ensure!(self.longest_column.saturating_sub(SPARE_ROWS) / 8 <= bytes, Corrupt, "it has more rows than bits");
        Ok(())
    }

    fn column(&mut self, field: &Field) -> Result<Column> {
        let Some((id, keys)) = &field.dictionary else { return self.values(field) };
        let pieces = self.dictionaries.iter().find(|(known, _)| known == id).map(|(_, pieces)| pieces.clone());
        Ok(Column { children: pieces.unwrap_or_default(), ..self.childless(field, keys)? })
    }

    fn values(&mut self, field: &Field) -> Result<Column> {
        let own = self.childless(field, &field.form)?;
        let children = field.children.iter().map(|child| Ok((0, self.column(child)?.into())));
        Ok(Column { children: children.collect::<Result<_>>()?, ..own })
    }

    fn childless(&mut self, field: &Field, form: &Form) -> Result<Column> {
        let (length, nulls) = (next_size(&mut self.nodes)?, next_size(&mut self.nodes)?);
        self.longest_column = self.longest_column.max(length);
        let mut validity = None;
        if *form != Form::Null {
            let bits = self.buffer()?;
            ensure!(nulls == 0 || bits.len() >= length.div_ceil(8), Corrupt, "a column's nulls are cut short");
            validity = (nulls > 0).then(|| BooleanBuffer::new(bits, 0, length));
        }
        let count = match form {
            Form::Null | Form::Struct | Form::FixedList(_) => 0,
            Form::Bytes { .. } => 2,
            Form::View { .. } => next_size(&mut self.view_buffer_counts)?.saturating_add(1),
            _ => 1,
        };
        let buffers = (0..count).map(|_| self.buffer()).collect::<Result<_>>()?;
        let (name, form, children) = (field.name.clone(), form.clone(), Rc::default());
        Ok(Column { name, form, rows: 0..length, validity, buffers, children })
    }

    fn buffer(&mut self) -> Result<Buffer> {
        let (offset, length) = (next_size(&mut self.buffers)?, next_size(&mut self.buffers)?);
        self.bytes.get(offset..offset.saturating_add(length)).ok_or_else(cut_short)?;
        let stored = self.bytes.slice_with_length(offset, length);
        let Some(codec) = self.codec.filter(|_| length > 0) else { return Ok(stored) };
        let mut rest = Cursor(&stored);
        let size = match i64::from_le_bytes(rest.array()?) {
            -1 | 0 => return Ok(stored.slice(8)),
            size => to_size(size)?,
        };
        self.expanded_bytes = self.expanded_bytes.saturating_add(size);
        ensure!(self.expanded_bytes <= MOST_EXPANDED_BYTES, Unsupported, "an Arrow batch above 1 GiB is not supported");
        let plain = match codec {
            0 => read_limited("lz4", &mut lz4_flex::frame::FrameDecoder::new(rest.0), size),
            1 => {
                let mut decoder = zstd::Decoder::with_buffer(rest.0).map_err(|cause| undecodable("zstd", cause))?;
                read_limited("zstd", &mut decoder, size)
            }
            _ => Err(error!(Unsupported, "the Arrow codec {codec} is not supported")),
        }?;
        ensure!(plain.len() == size, Corrupt, "a buffer is shorter than it says");
        Ok(Buffer::from_vec(plain))
    }
}

fn next_size(numbers: &mut Cursor) -> Result<usize> {
    to_size(i64::from_le_bytes(numbers.array()?))
}
