//! Steps over values in Thrift's compact protocol, for page headers and for the check of a footer.

use crate::error::{Result, ensure, error};
use crate::spec::cursor::{Cursor, to_size};

pub(super) const TRUE: u8 = 1;
pub(super) const FALSE: u8 = 2;
pub(super) const BYTE: u8 = 3;
pub(super) const I16: u8 = 4;
pub(super) const I32: u8 = 5;
pub(super) const I64: u8 = 6;
pub(super) const DOUBLE: u8 = 7;
pub(super) const BINARY: u8 = 8;
pub(super) const LIST: u8 = 9;
pub(super) const SET: u8 = 10;
pub(super) const STRUCT: u8 = 12;
/// Parquet's own structs nest eight deep.
const MAX_DEPTH: u8 = 16;

/// Calls `read` with the id and type of each field of a struct. It must read or skip the field's value.
pub(super) fn for_each_field(
    cursor: &mut Cursor,
    mut read: impl FnMut(&mut Cursor, i16, u8) -> Result<()>,
) -> Result<()> {
    let mut id = 0i16;
    loop {
        let tag = cursor.byte()?;
        if tag & 15 == 0 {
            return Ok(());
        }
        id = if tag >> 4 == 0 { cursor.zigzag()? as i16 } else { id.saturating_add((tag >> 4).into()) };
        read(cursor, id, tag & 15)?;
    }
}

/// The number of a list's items, and their type.
pub(super) fn list_header(cursor: &mut Cursor) -> Result<(usize, u8)> {
    let tag = cursor.byte()?;
    let count = if tag >> 4 == 15 { to_size(cursor.varint()?)? } else { (tag >> 4).into() };
    // A boolean takes a byte in a list, and none in a field.
    Ok((count, if matches!(tag & 15, TRUE | FALSE) { BYTE } else { tag & 15 }))
}

pub(super) fn skip(cursor: &mut Cursor, wire_type: u8) -> Result<()> {
    skip_at(cursor, wire_type, 0)
}

fn skip_at(cursor: &mut Cursor, wire_type: u8, depth: u8) -> Result<()> {
    ensure!(depth < MAX_DEPTH, Corrupt, "its structs are nested too deeply");
    match wire_type {
        TRUE | FALSE => Ok(()),
        BYTE => cursor.byte().map(drop),
        I16 | I32 | I64 => cursor.varint().map(drop),
        DOUBLE => cursor.take(8).map(drop),
        BINARY => {
            let length = to_size(cursor.varint()?)?;
            cursor.take(length).map(drop)
        }
        LIST | SET => {
            let (count, item_type) = list_header(cursor)?;
            (0..count).try_for_each(|_| skip_at(cursor, item_type, depth + 1))
        }
        STRUCT => for_each_field(cursor, |cursor, _, field_type| skip_at(cursor, field_type, depth + 1)),
        _ => Err(error!(Corrupt, "a field is of no known type")),
    }
}
