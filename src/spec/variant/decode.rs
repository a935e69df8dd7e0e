//! Takes a stored VARIANT apart.

use super::{ARRAY, OBJECT, SHORT_TEXT, VERSION, Variant, types};
use crate::error::{Error, Result, ensure, error};
use crate::spec::cursor::{Cursor, cut_short};
use crate::spec::limits;

/// The size of each primitive type's values. Text and binary values state their own.
const WIDTHS: [usize; 21] = [0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 0, 0, 8, 8, 8, 16];

/// A value's metadata: the names that its objects refer to by number.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    offsets: Numbers<'a>,
    text: &'a [u8],
}

/// Little-endian numbers of one width.
#[derive(Clone, Copy)]
struct Numbers<'a> {
    bytes: &'a [u8],
    width: usize,
}

impl<'a> Numbers<'a> {
    fn take(cursor: &mut Cursor<'a>, count: usize, width: u8) -> Result<Self> {
        Ok(Self { bytes: cursor.take(count.saturating_mul(width.into()))?, width: width.into() })
    }

    fn get(self, index: usize) -> Result<usize> {
        let bytes = self.bytes.chunks(self.width).nth(index).ok_or_else(cut_short)?;
        Ok(bytes.iter().rfold(0, |number, byte| number << 8 | usize::from(*byte)))
    }
}

impl<'a> Names<'a> {
    pub(crate) fn parse(metadata: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor(metadata);
        let header = cursor.byte().map_err(damaged)?;
        ensure!(header & 0xf == VERSION, Unsupported, "version {} of VARIANT is not supported", header & 0xf);
        let width = (header >> 6) + 1;
        let count = Numbers::take(&mut cursor, 1, width).and_then(|count| count.get(0)).map_err(damaged)?;
        let offsets = Numbers::take(&mut cursor, count.saturating_add(1), width).map_err(damaged)?;
        Ok(Self { offsets, text: cursor.0 })
    }

    pub(crate) fn decode(self, value: &'a [u8]) -> Result<Variant<'a>> {
        self.value(value, &mut value.len(), 0).map_err(damaged)
    }

    fn name(self, id: usize) -> Result<&'a str> {
        let bytes = self.text.get(self.offsets.get(id)?..self.offsets.get(id + 1)?).ok_or_else(cut_short)?;
        str::from_utf8(bytes).map_err(|_| error!(Corrupt, "a name is not valid UTF-8"))
    }

    /// `unspent` counts the bytes that no value has claimed. Otherwise items that point at the same bytes could multiply.
    fn value(self, bytes: &'a [u8], unspent: &mut usize, depth: usize) -> Result<Variant<'a>> {
        limits::VARIANT_DEPTH.check(depth)?;
        let mut cursor = Cursor(bytes);
        let first = cursor.byte()?;
        let form = first & 3;
        let header = first >> 2;
        let mut spend = |rest: Cursor| {
            let left = unspent.checked_sub(bytes.len() - rest.0.len());
            left.map(|left| *unspent = left).ok_or_else(|| error!(Corrupt, "its items overlap"))
        };
        if form != OBJECT && form != ARRAY {
            let (of_type, width) = match header {
                _ if form == SHORT_TEXT => (types::TEXT, header.into()),
                types::TEXT | types::BINARY => (header, Numbers::take(&mut cursor, 1, 4)?.get(0)?),
                _ => {
                    (header, *WIDTHS.get(usize::from(header)).ok_or_else(|| error!(Corrupt, "it has an unknown type"))?)
                }
            };
            let primitive = Variant::Primitive(of_type, cursor.take(width)?.into());
            return spend(cursor).map(|()| primitive);
        }
        let is_large = header >> if form == OBJECT { 4 } else { 2 } & 1 == 1;
        let count = Numbers::take(&mut cursor, 1, if is_large { 4 } else { 1 })?.get(0)?;
        let ids = Numbers::take(&mut cursor, if form == OBJECT { count } else { 0 }, (header >> 2 & 3) + 1)?;
        let offsets = Numbers::take(&mut cursor, count.saturating_add(1), (header & 3) + 1)?;
        spend(cursor)?;
        let mut items = Vec::new();
        let mut fields = Vec::new();
        for index in 0..count {
            let item = self.value(cursor.0.get(offsets.get(index)?..).ok_or_else(cut_short)?, unspent, depth + 1)?;
            match form {
                OBJECT => fields.push((self.name(ids.get(index)?)?.into(), item)),
                _ => items.push(item),
            }
        }
        Ok(if form == OBJECT { Variant::Object(fields) } else { Variant::Array(items) })
    }
}

fn damaged(cause: Error) -> Error {
    cause.at("a VARIANT value")
}
