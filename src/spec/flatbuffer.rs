//! FlatBuffers, as far as the headers of Arrow IPC use them.

use super::cursor::{cut_short, to_size};
use crate::error::Result;

/// A stored table, whose fields are known by their numbers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Table<'a> {
    /// From its start to the end of the buffer.
    bytes: &'a [u8],
    /// Where each field lies within those, or 0.
    places: &'a [[u8; 2]],
    /// Its list of places may lie anywhere.
    buffer: &'a [u8],
}

impl<'a> Table<'a> {
    pub(crate) fn root(buffer: &'a [u8]) -> Result<Self> {
        Self::at(buffer, follow(buffer)?)
    }

    /// A signed number of `size` bytes.
    pub(crate) fn number(&self, field: usize, size: usize, default: i64) -> Result<i64> {
        self.field(field)?.map_or(Ok(default), |bytes| signed(bytes, size))
    }

    pub(crate) fn table(&self, field: usize) -> Result<Option<Self>> {
        self.field(field)?.map(|bytes| Self::at(self.buffer, follow(bytes)?)).transpose()
    }

    /// The bytes of a string, or of a vector whose items have that size. An absent one is empty.
    pub(crate) fn items(&self, field: usize, size: usize) -> Result<&'a [u8]> {
        let (count, items) = self.vector(field)?;
        count.checked_mul(size).and_then(|length| items.get(..length)).ok_or_else(cut_short)
    }

    pub(crate) fn tables(&self, field: usize) -> Result<Vec<Self>> {
        let (count, items) = self.vector(field)?;
        let item = |index| Self::at(self.buffer, follow(items.get(4 * index..).ok_or_else(cut_short)?)?);
        (0..count).map(item).collect()
    }

    fn at(buffer: &'a [u8], bytes: &'a [u8]) -> Result<Self> {
        let start = to_size((buffer.len() - bytes.len()) as i64 - signed(bytes, 4)?)?;
        let list = buffer.get(start..).ok_or_else(cut_short)?;
        let places = list.get(4..usize::from(signed(list, 2)? as u16)).ok_or_else(cut_short)?;
        Ok(Self { bytes, places: places.as_chunks().0, buffer })
    }

    fn field(&self, field: usize) -> Result<Option<&'a [u8]>> {
        let place = self.places.get(field).map(|place| u16::from_le_bytes(*place)).filter(|place| *place > 0);
        place.map(|place| self.bytes.get(place.into()..).ok_or_else(cut_short)).transpose()
    }

    /// Its length, and the bytes from its first item on.
    fn vector(&self, field: usize) -> Result<(usize, &'a [u8])> {
        let Some(vector) = self.field(field)?.map(follow).transpose()? else { return Ok((0, &[])) };
        Ok((to_size(signed(vector, 4)?)?, &vector[4..]))
    }
}

/// The little-endian number that `bytes` begin with.
pub(crate) fn signed(bytes: &[u8], size: usize) -> Result<i64> {
    let mut wide = [0; 8];
    wide[8 - size..].copy_from_slice(bytes.get(..size).ok_or_else(cut_short)?);
    Ok(i64::from_le_bytes(wide) >> (64 - 8 * size))
}

fn follow(offset: &[u8]) -> Result<&[u8]> {
    offset.get(to_size(signed(offset, 4)?)?..).ok_or_else(cut_short)
}

/// A value to be stored.
pub(crate) enum Item<'a> {
    Absent,
    /// Of any size: it gets eight bytes, of which a reader takes the first.
    Number(i64),
    Text(&'a str),
    Table(Vec<Item<'a>>),
    Tables(Vec<Item<'a>>),
    /// A vector of structs of two 64-bit numbers.
    Pairs(Vec<[u64; 2]>),
}

impl Item<'_> {
    /// A buffer with this table at its root, of a length that eight divides.
    pub(crate) fn into_buffer(self) -> Vec<u8> {
        let mut out = vec![0; 8];
        self.write(0, &mut out);
        out
    }

    /// Fills the `slot`, and adds what that points at. The length stays a multiple of eight.
    fn write(&self, slot: usize, out: &mut Vec<u8>) {
        let put = |out: &mut Vec<u8>, at: usize, bytes: &[u8]| out[at..at + bytes.len()].copy_from_slice(bytes);
        let begin = |out: &mut Vec<u8>, first_word: usize| {
            let distance = (out.len() - slot) as u32;
            put(out, slot, &distance.to_le_bytes());
            out.extend_from_slice(&(first_word as u32).to_le_bytes());
        };
        let pad = |out: &mut Vec<u8>, bytes: usize| out.resize((out.len() + bytes).next_multiple_of(8), 0);
        match self {
            Self::Absent => {}
            Self::Number(number) => put(out, slot, &number.to_le_bytes()),
            Self::Text(text) => {
                begin(out, text.len());
                out.extend_from_slice(text.as_bytes());
                pad(out, 1);
            }
            Self::Table(fields) => {
                let list = out.len();
                let place = |(at, field): (usize, &Self)| if let Self::Absent = field { 0 } else { 8 + 8 * at };
                let sizes = [4 + 2 * fields.len(), 8 + 8 * fields.len()];
                for number in sizes.into_iter().chain(fields.iter().enumerate().map(place)) {
                    out.extend_from_slice(&(number as u16).to_le_bytes());
                }
                pad(out, 0);
                let start = out.len();
                begin(out, start - list);
                pad(out, 8 * fields.len());
                fields.iter().enumerate().for_each(|(at, field)| field.write(start + 8 + 8 * at, out));
            }
            Self::Tables(tables) => {
                begin(out, tables.len());
                let start = out.len();
                pad(out, 4 * tables.len());
                tables.iter().enumerate().for_each(|(at, table)| table.write(start + 4 * at, out));
            }
            Self::Pairs(pairs) => {
                out.extend_from_slice(&[0; 4]);
                begin(out, pairs.len());
                pairs.as_flattened().iter().for_each(|number| out.extend_from_slice(&number.to_le_bytes()));
            }
        }
    }
}
