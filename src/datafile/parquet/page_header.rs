//! Page headers.

use super::thrift::{Fields, Struct};
use crate::error::{Result, error};
use crate::spec::crc32::crc32;
use crate::spec::cursor::{Cursor, to_size};

pub(super) const PLAIN: i64 = 0;
pub(super) const PLAIN_DICTIONARY: i64 = 2;
pub(super) const RLE: i64 = 3;
pub(super) const BIT_PACKED: i64 = 4;
pub(super) const DELTA_BINARY_PACKED: i64 = 5;
pub(super) const DELTA_LENGTH_BYTE_ARRAY: i64 = 6;
pub(super) const DELTA_BYTE_ARRAY: i64 = 7;
pub(super) const RLE_DICTIONARY: i64 = 8;

pub(super) const DATA_PAGE: i64 = 0;
pub(super) const DICTIONARY_PAGE: i64 = 2;
const DATA_PAGE_V2: i64 = 3;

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

impl PageHeader {
    pub(super) fn read(cursor: &mut Cursor) -> Result<Self> {
        Fields::read(cursor).and_then(|fields| Self::of(&fields)).map_err(|cause| cause.at("a page header"))
    }

    fn of(outer: &Fields) -> Result<Self> {
        let size = |fields: &Fields, id| to_size(fields.required(id)? as i32);
        let (kind, encoding, inner) = match outer.required(1)? {
            DATA_PAGE => {
                let inner = outer.fields(5)?;
                let (definition_encoding, repetition_encoding) = (inner.required(3)?, inner.required(4)?);
                (PageKind::Data { definition_encoding, repetition_encoding }, 2, inner)
            }
            DICTIONARY_PAGE => (PageKind::Dictionary, 2, outer.fields(7)?),
            DATA_PAGE_V2 => {
                let inner = outer.fields(8)?;
                let (definition_bytes, repetition_bytes) = (size(&inner, 5)?, size(&inner, 6)?);
                let is_compressed = inner.number(7) != Some(0);
                (PageKind::DataV2 { definition_bytes, repetition_bytes, is_compressed }, 4, inner)
            }
            other => return Err(error!(Corrupt, "{other} is not a kind of page")),
        };
        Ok(Self {
            kind,
            plain_size: size(outer, 2)?,
            stored_size: size(outer, 3)?,
            checksum: outer.number(4).map(|checksum| checksum as u32),
            values: size(&inner, 1)?,
            encoding: inner.required(encoding)?,
        })
    }
}

/// The header of a dictionary page, or of a version 1 data page with run-length levels.
pub(super) fn write(is_dictionary: bool, encoding: i64, values: usize, plain_size: usize, stored: &[u8]) -> Vec<u8> {
    let (mut outer, mut inner, mut out) = (Struct::default(), Struct::default(), Vec::new());
    outer.int(1, if is_dictionary { DICTIONARY_PAGE } else { DATA_PAGE });
    outer.int(2, plain_size as i64).int(3, stored.len() as i64).int(4, (crc32(stored) as i32).into());
    inner.int(1, values as i64).int(2, encoding);
    let outer = if is_dictionary { outer.part(7, &inner) } else { outer.part(5, inner.int(3, RLE).int(4, RLE)) };
    outer.write_to(&mut out);
    out
}
