//! Page headers, in Thrift's compact protocol. The parquet crate keeps its own private.

use crate::error::{Result, ensure, error};
use crate::format::cursor::{Cursor, put_zigzag, to_size};
use crate::format::limits;

pub(super) const PLAIN: i64 = 0;
pub(super) const PLAIN_DICTIONARY: i64 = 2;
pub(super) const RLE: i64 = 3;
pub(super) const BIT_PACKED: i64 = 4;
pub(super) const DELTA_BINARY_PACKED: i64 = 5;
pub(super) const DELTA_LENGTH_BYTE_ARRAY: i64 = 6;
pub(super) const DELTA_BYTE_ARRAY: i64 = 7;
pub(super) const RLE_DICTIONARY: i64 = 8;

const I32: u8 = 5;
const STRUCT: u8 = 12;
const MOST_DEPTH: u8 = 8;

pub(super) struct PageHeader {
    pub(super) kind: PageKind,
    pub(super) plain_size: usize,
    pub(super) stored_size: usize,
    pub(super) checksum: Option<u32>,
    /// Nulls count too.
    pub(super) values: usize,
    pub(super) encoding: i64,
}

pub(super) enum PageKind {
    Dictionary,
    Data {
        definition_encoding: i64,
        repetition_encoding: i64,
    },
    /// Its levels come first and are never compressed.
    DataV2 {
        definition_bytes: usize,
        repetition_bytes: usize,
        is_compressed: bool,
    },
}

/// A struct's integer and boolean fields, by id.
type Numbers = [Option<i64>; 9];

impl PageHeader {
    pub(super) fn read(cursor: &mut Cursor) -> Result<Self> {
        let mut inner = Numbers::default();
        let outer = read_struct(cursor, 0, &mut inner)?;
        let required = |field: Option<i64>| field.ok_or_else(|| error!(Corrupt, "a page header lacks a field"));
        let size = |field| to_size(required(field)? as i32);
        let (kind, encoding) = match required(outer[1])? {
            0 => (
                PageKind::Data { definition_encoding: required(inner[3])?, repetition_encoding: required(inner[4])? },
                inner[2],
            ),
            2 => (PageKind::Dictionary, inner[2]),
            3 => {
                let (definition_bytes, repetition_bytes) = (size(inner[5])?, size(inner[6])?);
                (PageKind::DataV2 { definition_bytes, repetition_bytes, is_compressed: inner[7] != Some(0) }, inner[4])
            }
            other => return Err(error!(Corrupt, "{other} is not a kind of page")),
        };
        Ok(Self {
            kind,
            plain_size: size(outer[2])?,
            stored_size: size(outer[3])?,
            checksum: outer[4].map(|checksum| checksum as u32),
            values: size(inner[1])?,
            encoding: required(encoding)?,
        })
    }
}

/// The header of a dictionary page, or of a version 1 data page with run-length levels.
pub(super) fn write(is_dictionary: bool, encoding: i64, values: usize, plain_size: usize, stored: &[u8]) -> Vec<u8> {
    let push_numbers = |out: &mut Vec<u8>, numbers: &[i64]| {
        for number in numbers {
            out.push(1 << 4 | I32);
            put_zigzag(out, *number);
        }
    };
    let (page_type, field_step, inner_fields) = if is_dictionary { (2, 3, 2) } else { (0, 1, 4) };
    let checksum = super::checksum::crc32(stored) as i32;
    let mut out = Vec::with_capacity(32);
    push_numbers(&mut out, &[page_type, plain_size as i64, stored.len() as i64, checksum.into()]);
    out.push(field_step << 4 | STRUCT);
    push_numbers(&mut out, &[values as i64, encoding, RLE, RLE][..inner_fields]);
    out.extend([0, 0]);
    out
}

/// The `parquet` crate builds a footer's schema by recursion, so one that nests without end would overflow the stack.
pub(super) fn ensure_shallow_schema(footer: &[u8]) -> Result<()> {
    const VERSION: u8 = 1 << 4 | I32;
    const SCHEMA: u8 = 1 << 4 | 9;
    const CHILD_COUNT: usize = 5;
    let mut cursor = Cursor(footer);
    // Thrift writes fields in the order of their ids, and requires both of these.
    let (version, _, schema, list) = (cursor.byte()?, cursor.varint()?, cursor.byte()?, cursor.byte()?);
    ensure!((version, schema) == (VERSION, SCHEMA), Corrupt, "a damaged footer: it does not begin with a schema");
    let count = if list >> 4 == 15 { cursor.varint()? } else { (list >> 4).into() };
    // For each group that is open, its children that are still to come.
    let mut open: Vec<i32> = Vec::new();
    for _ in 0..count {
        let element = read_struct(&mut cursor, 0, &mut Numbers::default()).map_err(|e| e.at("a damaged footer"))?;
        open.last_mut().into_iter().for_each(|left| *left -= 1);
        open.push(element[CHILD_COUNT].unwrap_or(0) as i32);
        while open.pop_if(|left| *left <= 0).is_some() {}
        limits::FILE_SCHEMA_DEPTH.check(open.len())?;
    }
    Ok(())
}

/// `child` receives the numbers of the last struct directly inside.
fn read_struct(cursor: &mut Cursor, depth: u8, child: &mut Numbers) -> Result<Numbers> {
    let (mut numbers, mut id) = (Numbers::default(), 0i64);
    loop {
        let tag = cursor.byte()?;
        if tag == 0 {
            return Ok(numbers);
        }
        id = if tag >> 4 == 0 { cursor.zigzag()? } else { id.saturating_add((tag >> 4).into()) };
        let number = match tag & 15 {
            1 => Some(1),
            2 => Some(0),
            other => read_value(cursor, other, depth + 1, child)?,
        };
        if let Some(slot) = usize::try_from(id).ok().and_then(|id| numbers.get_mut(id)) {
            *slot = number;
        }
    }
}

fn read_value(cursor: &mut Cursor, thrift_type: u8, depth: u8, child: &mut Numbers) -> Result<Option<i64>> {
    ensure!(depth < MOST_DEPTH, Corrupt, "a page header is nested too deeply");
    match thrift_type {
        1..=3 => drop(cursor.byte()?),
        4..=6 => return cursor.zigzag().map(Some),
        7 => drop(cursor.take(8)?),
        8 => {
            let length = to_size(cursor.varint()?)?;
            cursor.take(length)?;
        }
        9 | 10 => {
            let tag = cursor.byte()?;
            let count = if tag >> 4 == 15 { cursor.varint()? } else { (tag >> 4).into() };
            for _ in 0..count {
                read_value(cursor, tag & 15, depth + 1, &mut Numbers::default())?;
            }
        }
        STRUCT => *child = read_struct(cursor, depth, &mut Numbers::default())?,
        _ => return Err(error!(Corrupt, "a damaged page header")),
    }
    Ok(None)
}
