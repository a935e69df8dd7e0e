//! Page headers.
//!
//! The `parquet` crate keeps its type for them private. Its page writer leaves out the checksum, and its page reader
//! does not tell the uncompressed size, which must be counted against the memory budget before a page is decompressed.

use parquet::basic::{Encoding, PageType};

use super::thrift::{self, FALSE, I16, I32, I64, STRUCT, TRUE};
use crate::error::{Result, ensure, error};
use crate::spec::cursor::{Cursor, put_zigzag, to_size};

pub(super) struct PageHeader {
    pub(super) kind: PageKind,
    pub(super) uncompressed_size: usize,
    pub(super) compressed_size: usize,
    pub(super) checksum: Option<u32>,
    /// The number of values, nulls included.
    pub(super) values: usize,
    pub(super) encoding: Encoding,
}

#[derive(Clone, Copy)]
pub(super) enum PageKind {
    Dictionary,
    Data {
        definition_encoding: Encoding,
        repetition_encoding: Encoding,
    },
    /// Its levels come first and are never compressed.
    DataV2 {
        nulls: usize,
        rows: usize,
        definition_bytes: usize,
        repetition_bytes: usize,
        is_compressed: bool,
    },
}

/// The integers and booleans of a struct, by field id.
#[derive(Default)]
struct Numbers([Option<i32>; 8]);

impl PageHeader {
    pub(super) fn read(cursor: &mut Cursor) -> Result<Self> {
        Self::read_fields(cursor).map_err(|cause| cause.at("a page header"))
    }

    fn read_fields(cursor: &mut Cursor) -> Result<Self> {
        let mut outer = Numbers::default();
        let mut inner = Numbers::default();
        thrift::for_each_field(cursor, |cursor, id, wire_type| match (id, wire_type) {
            (5 | 7 | 8, STRUCT) => thrift::for_each_field(cursor, |cursor, id, wire| inner.read(cursor, id, wire)),
            _ => outer.read(cursor, id, wire_type),
        })?;
        let code = outer.required(1)?;
        let kind = match PageType::VARIANTS.iter().find(|known| **known as i32 == code) {
            Some(PageType::DICTIONARY_PAGE) => PageKind::Dictionary,
            Some(PageType::DATA_PAGE) => {
                PageKind::Data { definition_encoding: inner.encoding(3)?, repetition_encoding: inner.encoding(4)? }
            }
            Some(PageType::DATA_PAGE_V2) => PageKind::DataV2 {
                nulls: inner.size(2)?,
                rows: inner.size(3)?,
                definition_bytes: inner.size(5)?,
                repetition_bytes: inner.size(6)?,
                is_compressed: inner.0[7] != Some(0),
            },
            Some(PageType::INDEX_PAGE) | None => return Err(error!(Corrupt, "{code} is not a kind of page")),
        };
        Ok(Self {
            kind,
            uncompressed_size: outer.size(2)?,
            compressed_size: outer.size(3)?,
            checksum: outer.0[4].map(|checksum| checksum as u32),
            values: inner.size(1)?,
            encoding: inner.encoding(if matches!(kind, PageKind::DataV2 { .. }) { 4 } else { 2 })?,
        })
    }

    pub(super) fn ensure_intact(&self, body: &[u8]) -> Result<()> {
        let is_intact = self.checksum.is_none_or(|checksum| checksum == crc32fast::hash(body));
        ensure!(is_intact, Corrupt, "a page fails its checksum");
        Ok(())
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        // A field's tag holds the distance from the last field's id, which is 1 for all of these.
        let put = |out: &mut Vec<u8>, numbers: &[i32]| {
            for number in numbers {
                out.push(1 << 4 | I32);
                put_zigzag(out, (*number).into());
            }
        };
        let mut out = Vec::new();
        put(&mut out, &[self.kind.page_type() as i32, self.uncompressed_size as i32, self.compressed_size as i32]);
        put(&mut out, self.checksum.map(|checksum| checksum as i32).as_slice());
        let last_id = if self.checksum.is_some() { 4 } else { 3 };
        let struct_tag = |id: u8| (id - last_id) << 4 | STRUCT;
        let values = self.values as i32;
        let encoding = self.encoding as i32;
        match self.kind {
            PageKind::Data { definition_encoding, repetition_encoding } => {
                out.push(struct_tag(5));
                put(&mut out, &[values, encoding, definition_encoding as i32, repetition_encoding as i32]);
            }
            PageKind::Dictionary => {
                out.push(struct_tag(7));
                put(&mut out, &[values, encoding]);
            }
            PageKind::DataV2 { nulls, rows, definition_bytes, repetition_bytes, is_compressed } => {
                out.push(struct_tag(8));
                put(&mut out, &[values, nulls as i32, rows as i32, encoding]);
                put(&mut out, &[definition_bytes as i32, repetition_bytes as i32]);
                out.push(1 << 4 | if is_compressed { TRUE } else { FALSE });
            }
        }
        // Each of the two structs ends with a zero.
        out.extend([0, 0]);
        out
    }
}

impl PageKind {
    pub(super) fn page_type(self) -> PageType {
        match self {
            Self::Dictionary => PageType::DICTIONARY_PAGE,
            Self::Data { .. } => PageType::DATA_PAGE,
            Self::DataV2 { .. } => PageType::DATA_PAGE_V2,
        }
    }
}

impl Numbers {
    fn read(&mut self, cursor: &mut Cursor, id: i16, wire_type: u8) -> Result<()> {
        let number = match wire_type {
            TRUE => 1,
            FALSE => 0,
            I16 | I32 | I64 => cursor.zigzag()? as i32,
            _ => return thrift::skip(cursor, wire_type),
        };
        if let Some(slot) = self.0.get_mut(id as usize) {
            *slot = Some(number);
        }
        Ok(())
    }

    fn required(&self, id: usize) -> Result<i32> {
        self.0[id].ok_or_else(|| error!(Corrupt, "a field is missing or of the wrong type"))
    }

    fn size(&self, id: usize) -> Result<usize> {
        to_size(self.required(id)?)
    }

    fn encoding(&self, id: usize) -> Result<Encoding> {
        let code = self.required(id)?;
        let known = Encoding::VARIANTS.iter().find(|known| **known as i32 == code);
        known.copied().ok_or_else(|| error!(Unsupported, "the Parquet encoding {code} is not supported"))
    }
}
